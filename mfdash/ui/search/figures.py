"""The charts of measurements. An index has one colour and one symbol in all of them."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mfdash.search.advice import best_trade_offs
from mfdash.search.comparison import Result
from mfdash.search.names import INDEXES
from mfdash.ui import charts

SYMBOLS = ("diamond", "circle", "square", "triangle-up", "triangle-down", "x", "pentagon")
LOOKS = dict(zip(INDEXES, zip(charts.PALETTE, SYMBOLS, strict=False), strict=True))
SPEED = "Queries a second"
LOG_AXIS = {"type": "log", "dtick": "D2", "tickformat": "~s"}


def trade_offs(results: Sequence[Result], need: float, single: bool) -> go.Figure:
    chart = charts.figure("Recall", SPEED, height=440, yaxis=LOG_AXIS)
    for name in INDEXES:
        if own := [result for result in results if result.index == name]:
            recalls, speeds = [one.full_recall for one in own], [one.speed(single) for one in own]
            hover = "%{text}<br>recall %{x:.3f}<br>%{y:,.0f} a second"
            chart.add_trace(_line(name, recalls, speeds, [one.setting for one in own], hover))
            if name == "exact":
                chart.data[-1].update(mode="markers+text", textposition="middle right", marker_size=11)
    front = best_trade_offs(results, single)
    chart.add_scatter(
        x=[result.full_recall for result in front],
        y=[result.speed(single) for result in front],
        name="best trade-offs",
        mode="markers",
        marker={"symbol": "circle-open", "size": 19, "color": charts.GREY, "line": {"width": 2}},
        hoverinfo="skip",
    )
    chart.add_vline(need, line={"dash": "dot", "color": charts.GREY, "width": 1})
    lowest = min([need, 0.9, *(result.full_recall for result in results)])
    ticks = [round(step * (0.1 if lowest < 0.7 else 0.05), 2) for step in range(11 if lowest < 0.7 else 21)]
    chart.update_traces(cliponaxis=False)
    return chart.update_layout(
        xaxis={"range": [lowest - 0.02, 1 + 0.04 * (1 - lowest)], "tickvals": ticks}, margin_r=64
    )


def scaling(table: pd.DataFrame) -> go.Figure:
    chart = charts.figure("Vectors", SPEED, xaxis=LOG_AXIS, yaxis=LOG_AXIS)
    for name, rows in table.groupby("index", sort=False):
        if len(rows) > 1 or table["vectors"].nunique() == 1:
            hover = "%{text}<br>%{x:,} vectors<br>%{y:,.0f} a second"
            chart.add_trace(_line(str(name), rows["vectors"], rows["queries_per_second"], rows["setting"], hover))
    return chart.update_layout(showlegend=True)


def textbook(results: Sequence[Result]) -> go.Figure:
    chart = charts.figure("Milliseconds a query", "Precision", xaxis={"type": "log", "dtick": "D2", "tickformat": "~g"})
    for name, shown in (("annoy", results), ("exact", results[:1])):
        own = [result for result in shown if result.index == name]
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
