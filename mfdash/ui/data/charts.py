"""The values, the long tails and the activity over time."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mfdash.data.dataset import Dataset
from mfdash.data.reading.scales import tally
from mfdash.data.times import DAY
from mfdash.ui import charts, state

_HEIGHT, _MOST_BARS = 260, 25


def draw(data: Dataset) -> None:
    left, right = st.columns(2)
    views = [(left, "Values", values), (right, "The long tail", long_tail)]
    if data.time is not None:
        views.append((st.container(), "Activity over time", activity))
    for place, title, view in views:
        sentence, chart = state.data_memo(title, lambda view=view: view(data))  # type: ignore[misc]
        with place.container(border=True, height="stretch", gap="xsmall"):
            st.markdown(f"**{title}**")
            st.caption(sentence)
            charts.show(chart, key=f"chart-{title}", alt=sentence)


def values(data: Dataset) -> tuple[str, go.Figure]:
    levels, counts = tally(data.value)
    if data.kind == "events":
        doublings = np.floor(np.log2(levels)).astype(int)
        heights = pd.Series(counts).groupby(doublings).sum().reindex(range(doublings[0], doublings[-1] + 1))
        chart = charts.figure("Events for one user and item, from", "Pairs", _HEIGHT, xaxis_type="category")
        chart.add_bar(x=[f"{2.0**power:,g}" for power in heights.index], y=heights)
        middle = levels[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
        return f"The typical pair counts {middle:,g}, and the largest {levels[-1]:,.0f}.", chart
    sentence = f"The mean is {np.average(levels, weights=counts):.3g}"
    if len(levels) > _MOST_BARS:
        counts, edges = np.histogram(levels, _MOST_BARS, weights=counts)
        levels = (edges[1:] + edges[:-1]) / 2
    else:
        sentence += f", and the commonest rating is {levels[counts.argmax()]:g}"
    chart = charts.figure("Rating", "Ratings", _HEIGHT)
    chart.add_bar(x=levels, y=counts, hovertemplate="%{x:.3~g}: %{y:,}<extra></extra>")
    return sentence + ".", chart.update_xaxes(tickvals=levels if len(levels) <= 11 else None, tickformat=".3~g")


def long_tail(data: Dataset) -> tuple[str, go.Figure]:
    chart = charts.figure("Rank, busiest first", "Rows", _HEIGHT, xaxis_type="log", yaxis_type="log")
    shares = {}
    for name, counts in (("Users", data.user_counts), ("Items", data.item_counts)):
        counts = np.sort(counts[counts > 0])[::-1]
        ranks = np.unique(np.geomspace(1, len(counts), 150).round().astype(int))
        chart.add_scatter(
            x=ranks, y=counts[ranks - 1], name=name, mode="lines", hovertemplate="No. %{x:,}: %{y:,} rows"
        )
        shares[name] = counts[: max(1, len(counts) // 10)].sum() / len(data)
    chart.update_xaxes(dtick=1).update_yaxes(dtick=1)
    return f"The top tenth of items has {shares['Items']:.0%} of the rows, and of users {shares['Users']:.0%}.", chart


def activity(data: Dataset) -> tuple[str, go.Figure]:
    assert data.time is not None
    first, last = int(data.time.min()), int(data.time.max())
    if last < 1e8:  # steps, not dates
        counts, edges = np.histogram(data.time, 60)
        chart = charts.figure("Time", "Rows", _HEIGHT).add_bar(x=edges[:-1], y=counts)
        return f"Times run from {first:,} to {last:,}.", chart
    days = np.bincount(data.time // DAY - first // DAY)
    daily = pd.Series(days, pd.date_range(pd.Timestamp(first // DAY, unit="D"), periods=len(days)))
    rule, period = ("D", "day") if len(days) < 150 else ("W-MON", "week") if len(days) < 1000 else ("MS", "month")
    totals = daily.resample(rule, label="left", closed="left").sum()
    chart = charts.figure("Date", f"Rows a {period}", _HEIGHT, bargap=0.1).add_bar(x=totals.index, y=totals)
    sentence = f"The busiest {period} began on {totals.idxmax():%d %B %Y}, with {totals.max():,} rows."
    return sentence + " Each pair counts once, at its latest event." * (data.kind == "events"), chart
