"""The charts of measurements. An index has one colour and one symbol in all of them."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mfdash.api.search import INDEXES, Advice, Measurement, best_trade_offs
from mfdash.ui import charts

SYMBOLS = ("diamond", "circle", "square", "triangle-up", "triangle-down", "x", "pentagon")
LOOKS = dict(zip(INDEXES, zip(charts.PALETTE, SYMBOLS, strict=False), strict=True))
RECALL_TICKS = (0, 0.5, 0.8, 0.9, 0.95, 0.99, 1)
SPEED = "Queries a second"
LOG_AXIS = {"type": "log", "dtick": "D2", "tickformat": "~s"}


def trade_offs(results: Sequence[Measurement], need: float, advice: Advice | None) -> go.Figure:
    """The speed is the one that the advice goes by."""
    single, lists = (advice.single, advice.lists) if advice else (False, False)
    speed = "Lists a second" if lists else SPEED
    ticks = {"tickvals": _stretched(RECALL_TICKS), "ticktext": [f"{tick:g}" for tick in RECALL_TICKS], "tickangle": 0}
    chart = charts.figure("Recall", speed, height=440, xaxis=ticks, yaxis=LOG_AXIS, margin_r=64, showlegend=True)
    for rank, name in reversed(list(enumerate(INDEXES))):  # exact search on top, and first in the legend
        if own := [result for result in results if result.index == name]:
            if name != "exact":  # once nothing is missed, more effort is only slower
                own = own[: next((place for place, one in enumerate(own, 1) if one.full_recall == 1), None)]
            recalls, speeds = [one.full_recall for one in own], [one.speed(single, lists) for one in own]
            hover = "%{text}<br>recall %{customdata:.3f}<br>%{y:,.0f} a second"
            line = _line(name, _stretched(recalls), speeds, [one.setting for one in own], hover)
            if name == "exact":
                line.update(mode="markers+text", texttemplate="  %{text}", textposition=["top right", "bottom right"])
            chart.add_trace(line.update(customdata=recalls, legendrank=rank))
    front = best_trade_offs(results, single, lists)
    chart.add_scatter(
        x=_stretched([result.full_recall for result in front]),
        y=[result.speed(single, lists) for result in front],
        showlegend=False,
        mode="markers",
        marker={"symbol": "circle-open", "size": 17, "color": charts.GREY, "line": {"width": 2}},
        hoverinfo="skip",
    )
    if advised := advice and advice.choice:
        chart.add_annotation(
            x=_stretched([advised.full_recall])[0],
            y=math.log10(advised.speed(single, lists)),
            text=f"<b>{advised.index}, {advised.setting}</b>",
            ax=-24,
            ay=-30,
            xanchor="right",
            arrowcolor=charts.GREY,
            arrowhead=2,
            standoff=9,
        )
    chart.add_vline(_stretched([need])[0], line={"dash": "dot", "color": charts.GREY, "width": 1})
    low, high = _stretched([min([need, 0.9, *(result.full_recall for result in results)]), 1])
    return chart.update_traces(cliponaxis=False).update_xaxes(range=[low - 0.08, high + 0.05])


def _stretched(recalls: Sequence[float]) -> list[float]:
    """Places on an axis that spreads out the recalls near 1, where the choice is made."""
    return [-math.log10(1.005 - recall) for recall in recalls]


def scaling(table: pd.DataFrame) -> go.Figure:
    chart = charts.figure("Vectors", SPEED, xaxis=LOG_AXIS, yaxis=LOG_AXIS)
    for name, rows in table.groupby("index", sort=False):
        if len(rows) > 1 or table["vectors"].nunique() == 1:
            hover = "%{text}<br>%{x:,} vectors<br>%{y:,.0f} a second"
            chart.add_trace(_line(str(name), rows["vectors"], rows["queries_per_second"], rows["setting"], hover))
    return chart.update_layout(showlegend=True)


def textbook(results: Sequence[Measurement], exact: Measurement | None) -> go.Figure:
    chart = charts.figure("Milliseconds a query", "Precision", xaxis={"type": "log", "dtick": "D2", "tickformat": "~g"})
    forest = [result for result in results if result.index == "annoy"]
    for name, own in (("annoy", forest), ("exact", [] if exact is None else [exact])):
        labels = [result.setting if name == "annoy" else "exact" for result in own]
        times = [1000 / result.single_queries_per_second for result in own]
        line = _line(name, times, [one.recall for one in own], labels, "%{text}<br>%{y:.1%} in %{x:.3f} ms")
        chart.add_trace(line.update(mode="lines+markers+text", textposition="top center", cliponaxis=False))
    return chart.update_yaxes(range=[0, 1.1], tickformat=".0%", dtick=0.25)


def _line(name: str, x: Any, y: Any, labels: Any, hover: str) -> go.Scatter:
    colour, symbol = LOOKS[name]
    return go.Scatter(
        x=list(x),
        y=list(y),
        text=list(labels),
        name=name,
        mode="lines+markers",
        line={"color": colour, "width": 2},
        marker={"color": colour, "symbol": symbol, "size": 8},
        hovertemplate=hover,
    )
