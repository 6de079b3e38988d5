"""A run's time line."""

import numpy as np
import plotly.graph_objects as go

from mfdash.evaluation.periods import AFTER, LEARNED, TESTED, TUNED, Periods
from mfdash.figures import style

COLOURS = {LEARNED: style.SKY, TUNED: style.ORANGE, TESTED: style.GREEN, AFTER: style.GREY}


def periods_chart(periods: Periods) -> go.Figure:
    edges, height = periods.edges, np.zeros(len(periods.edges) - 1, np.int64)
    middles = ((edges[:-1] + edges[1:]) // 2).astype("datetime64[s]")
    starts = edges[:-1].astype("datetime64[s]").astype("datetime64[D]").astype(str)
    label = f"Rows in {periods.unit}" if " " in periods.unit else f"Rows a {periods.unit}"
    chart = style.figure("Date", label, height=220, barmode="overlay", showlegend=True)
    for role, counts in periods.counts.items():
        shown = counts > 0
        chart.add_bar(
            x=middles[shown],
            y=counts[shown],
            base=height[shown],
            width=850 * int(edges[1] - edges[0]),  # in milliseconds, less a gap
            name=role,
            marker_color=COLOURS[role],
            hovertext=[f"{count:,} rows from {day}" for count, day in zip(counts[shown], starts[shown], strict=True)],
            hoverinfo="text+name",
        )
        height = height + counts
    return chart.update_xaxes(type="date")
