"""A sum drawn as steps."""

import numpy as np
import plotly.graph_objects as go

from mfdash.data.ids import shortened
from mfdash.recommend.steps import Steps
from mfdash.ui import charts, text


def waterfall(steps: Steps, total: str, axis: str) -> go.Figure:
    labels, amounts, starts, ends = steps.labels, steps.amounts, steps.starts, steps.ends
    places, first, (low, width) = np.arange(len(labels) + 1), int(steps.from_mean), steps.scale
    chart = charts.figure(axis, height=70 + 27 * len(places), showlegend=False, bargap=0.3, margin={"t": 4, "r": 56})
    chart.add_scatter(
        x=[x for end in ends for x in (end, end, None)],
        y=[y for place in places[:-1] for y in (place, place + 1, None)],
        mode="lines",
        line={"color": charts.faint(charts.GREY, 0.6), "width": 1},
        hoverinfo="skip",
    )
    chart.add_bar(
        x=amounts[first:],
        base=starts[first:],
        y=places[first:-1],
        orientation="h",
        marker={"color": np.where(amounts[first:] < 0, charts.NEGATIVE, charts.POSITIVE), "cornerradius": 2},
        hovertext=[f"{text.hover(label)}: {amount:+.4g}" for label, amount in zip(labels, amounts, strict=True)][
            first:
        ],
        hoverinfo="text",
    )
    chart.add_scatter(
        x=np.maximum(ends, starts)[first:],
        y=places[first:-1],
        mode="text",
        text=[" " + steps.spelled(amount, "+") for amount in amounts[first:]],
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
    )
    points = [0, -1] if first else [-1]
    chart.add_scatter(
        x=ends[points],
        y=places[points],
        mode="markers+text",
        marker={"symbol": "diamond", "size": 13, "color": [charts.GREY, charts.GREEN][-len(points) :]},
        text=[f" <b>{steps.spelled(end)}</b>" for end in ends[points]],
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
    )
    ticks = [*(text.hover(shortened(label, 38)) for label in labels), f"<b>{total}</b>"]
    chart.update_yaxes(tickvals=places, ticktext=ticks, range=[places[-1] + 0.6, -0.6], showgrid=False, fixedrange=True)
    return chart.update_xaxes(range=[low - 0.06 * width, low + 1.06 * width], showgrid=True, fixedrange=True)
