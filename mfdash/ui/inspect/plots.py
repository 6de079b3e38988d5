"""Charts that several views of the Inspect page draw."""

from collections.abc import Iterable

import numpy as np
import plotly.graph_objects as go

from mfdash.api.tables import shortened
from mfdash.ui import charts, text


def bars(
    labels: Iterable[str], values: np.ndarray, axis: str, notes: Iterable[str] | None = None, style: str = "+.2f"
) -> go.Figure:
    """Named bars from the top down, coloured by sign. `notes` go into the hover text."""
    labels, values, places = list(labels), np.asarray(values), np.arange(len(values))
    chart = charts.figure(axis, height=62 + 25 * len(labels), bargap=0.28, margin={"t": 4, "r": 20})
    chart.add_bar(
        x=values,
        y=places,
        orientation="h",
        marker={"color": np.where(values < 0, charts.NEGATIVE, charts.POSITIVE), "cornerradius": 3},
        text=[format(value, style).replace("-", "−") for value in values],
        textposition="outside",
        cliponaxis=False,
        hovertext=[
            f"{text.hover(label)}<br>{text.hover(note)}"
            for label, note in zip(labels, notes or [""] * len(labels), strict=True)
        ],
        hoverinfo="text",
    )
    low, high = values.min(initial=0), values.max(initial=0)
    room = 0.22 * (high - low) or 1
    chart.update_xaxes(range=[low - room * (low < 0), high + room * (high > 0)], fixedrange=True)
    ticks = [text.hover(shortened(label, 36)) for label in labels]
    return chart.update_yaxes(
        tickvals=places, ticktext=ticks, range=[len(labels) - 0.5, -0.5], showgrid=False, fixedrange=True
    )


def histogram(values: np.ndarray, axis: str, counted: str, colour: str = charts.BLUE) -> go.Figure:
    counts, edges = np.histogram(np.asarray(values, np.float64), 40)
    chart = charts.figure(axis, counted, height=260, bargap=0.05, margin={"t": 4})
    return chart.add_bar(
        x=(edges[:-1] + edges[1:]) / 2,
        y=counts,
        marker_color=colour,
        hovertemplate="%{y:,} near %{x:.2f}<extra></extra>",
    )


def diameters(counts: np.ndarray, smallest: float = 4, largest: float = 22) -> np.ndarray:
    return np.round(smallest + (largest - smallest) * np.sqrt(counts / max(1, counts.max(initial=0))), 1)
