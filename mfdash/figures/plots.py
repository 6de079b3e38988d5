"""Bars and histograms of what a model learned."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mfdash.data.ids import shortened
from mfdash.figures.labels import hover
from mfdash.figures.style import BLUE, GREY, NEGATIVE, POSITIVE, figure


def bars(
    labels: Iterable[str], values: np.ndarray, axis: str, notes: Iterable[str] | None = None, style: str = "+.2f"
) -> go.Figure:
    """Named bars from the top down, coloured by sign. `notes` go into the hover text."""
    labels, values, places = list(labels), np.asarray(values), np.arange(len(values))
    chart = figure(axis, height=62 + 25 * len(labels), bargap=0.28, margin={"t": 4, "r": 20})
    chart.add_bar(
        x=values,
        y=places,
        orientation="h",
        marker={"color": np.where(values < 0, NEGATIVE, POSITIVE), "cornerradius": 3},
        text=[format(value, style).replace("-", "−") for value in values],
        textposition="outside",
        cliponaxis=False,
        hovertext=[
            f"{hover(label)}<br>{hover(note)}" for label, note in zip(labels, notes or [""] * len(labels), strict=True)
        ],
        hoverinfo="text",
    )
    low, high = values.min(initial=0), values.max(initial=0)
    room = 0.22 * (high - low) or 1
    chart.update_xaxes(range=[low - room * (low < 0), high + room * (high > 0)], fixedrange=True)
    ticks = [hover(shortened(label, 36)) for label in labels]
    return chart.update_yaxes(
        tickvals=places, ticktext=ticks, range=[len(labels) - 0.5, -0.5], showgrid=False, fixedrange=True
    )


def factor_bars(names: Iterable[str], variance: Iterable[float]) -> go.Figure:
    numbered = [f"{place}. {name}" for place, name in enumerate(names, 1)]
    return bars(numbered, np.asarray(variance), "Variance explained", style=".1%").update_xaxes(tickformat=".0%")


def variance_bars(variance: pd.DataFrame) -> go.Figure:
    terms = variance["term"]
    chart = bars(terms.str.capitalize(), variance["share"].to_numpy(), "Share of the variance", style=".0%")
    return chart.update_traces(marker_color=np.where(terms == "left unexplained", GREY, BLUE)).update_xaxes(
        tickformat=".0%"
    )


def histogram(values: np.ndarray, axis: str, counted: str, colour: str = BLUE) -> go.Figure:
    counts, edges = np.histogram(np.asarray(values, np.float64), 40)
    chart = figure(axis, counted, height=260, bargap=0.05, margin={"t": 4})
    return chart.add_bar(
        x=(edges[:-1] + edges[1:]) / 2,
        y=counts,
        marker_color=colour,
        hovertemplate="%{y:,} near %{x:.2f}<extra></extra>",
    )


def diameters(counts: np.ndarray, smallest: float = 4, largest: float = 22) -> np.ndarray:
    return np.round(smallest + (largest - smallest) * np.sqrt(counts / max(1, counts.max(initial=0))), 1)
