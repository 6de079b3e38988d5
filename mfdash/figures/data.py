"""The values, the long tails, the activity over time and what a log reveals, each with a sentence."""

from itertools import pairwise

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mfdash.data import habits
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.data.reading.inferring.scales import tally
from mfdash.figures import style

_HEIGHT, _MOST_BARS = 260, 25


def values(data: Dataset) -> tuple[str, go.Figure]:
    levels, counts = tally(data.value)
    if data.kind == "events":
        middle, high = levels[np.searchsorted(counts.cumsum(), np.array([0.5, 0.995]) * counts.sum())]
        doublings = np.floor(np.log2(levels.clip(max=high))).astype(int)
        heights = pd.Series(counts).groupby(doublings).sum().reindex(range(doublings[0], doublings[-1] + 1))
        chart = style.figure("Count for one user and item", "Pairs", _HEIGHT, xaxis_type="category")
        chart.add_bar(x=[f"{2.0**power:,g}+" for power in heights.index], y=heights)
        return f"The typical pair counts {middle:,g}, and the largest {levels[-1]:,.0f}.", chart
    sentence = f"The mean is {np.average(levels, weights=counts):.3g}"
    if len(levels) > _MOST_BARS:
        counts, edges = np.histogram(levels, _MOST_BARS, weights=counts)
        levels = (edges[1:] + edges[:-1]) / 2
    else:
        sentence += f", and the commonest rating is {levels[counts.argmax()]:g}"
    chart = style.figure("Rating", "Ratings", _HEIGHT)
    chart.add_bar(x=levels, y=counts, hovertemplate="%{x:.3~g}: %{y:,}<extra></extra>")
    return sentence + ".", chart.update_xaxes(tickvals=levels if len(levels) <= 11 else None, tickformat=".3~g")


def long_tail(data: Dataset) -> tuple[str, go.Figure]:
    chart = style.figure("Rank, busiest first", "Rows", _HEIGHT, xaxis_type="log", yaxis_type="log")
    shares = {}
    for name, counts in (("Users", data.user_counts), ("Items", data.item_counts)):
        counts = np.sort(counts[counts > 0])[::-1]
        ranks = np.unique(np.geomspace(1, len(counts), 150).round().astype(int))
        chart.add_scatter(
            x=ranks, y=counts[ranks - 1], name=name, mode="lines", hovertemplate="No. %{x:,}: %{y:,} rows"
        )
        shares[name] = counts[: max(1, len(counts) // 10)].sum() / len(data)
    if len(data) > 1000:  # smaller data may not span a power of ten
        chart.update_xaxes(dtick=1).update_yaxes(dtick=1)
    return f"The top tenth of items has {shares['Items']:.0%} of the rows, and of users {shares['Users']:.0%}.", chart


def activity(data: Dataset) -> tuple[str, go.Figure]:
    assert data.log.time is not None
    time = data.log.time[data.log.time <= data.now]
    first, last = int(time.min()), int(time.max())
    if data.dates is None:
        counts, edges = np.histogram(time, 60)
        chart = style.figure("Time", "Rows", _HEIGHT).add_bar(x=edges[:-1], y=counts)
        return f"Times run from {first:,} to {last:,}.", chart
    days = np.bincount(time // DAY - first // DAY)
    daily = pd.Series(days, pd.date_range(pd.Timestamp(first // DAY, unit="D"), periods=len(days)))
    rule, period = ("D", "day") if len(days) < 150 else ("W-MON", "week") if len(days) < 1000 else ("MS", "month")
    totals = daily.resample(rule, label="left", closed="left").sum()
    chart = style.figure("Date", f"Rows a {period}", _HEIGHT, bargap=0.1).add_bar(x=totals.index, y=totals)
    when = totals.idxmax().strftime({"day": "%d %B %Y", "week": "that of %d %B %Y", "month": "%B %Y"}[period])
    sentence = f"The busiest {period} was {when}, with {totals.max():,} rows."
    return sentence + " Each pair counts once, at its latest event." * data.merged, chart


def repeats(data: Dataset) -> tuple[str, go.Figure] | None:
    if data.merged or not len(taken := habits.times_taken(data)):
        return None
    share = 1 - len(taken) / taken.sum()
    if not share:
        return None
    sentence = f"{share:.0%} of the times that a user takes an item, they have taken it before."
    return sentence, _bars(taken, [1, 2, 3, 4, 5, 10], "Times that a user took an item", "Pairs")


def baskets(data: Dataset) -> tuple[str, go.Figure] | None:
    if data.merged or (sizes := habits.basket_sizes(data)) is None:
        return None
    usual, single = int(np.quantile(sizes, 0.5, method="lower")), np.mean(sizes == 1)
    sentence = f"The typical basket has {usual:,} different item{'s' * (usual > 1)}, and {single:.0%} have just one."
    return sentence, _bars(sizes, [1, 2, 5, 10, 30], "Different items", "Baskets")


def best_sellers(data: Dataset) -> tuple[str, go.Figure] | None:
    if data.merged or (found := habits.turnover(data)) is None:
        return None
    period, staying = found.period, found.staying
    sentence = f"Of a {period}'s top {found.best}, {staying[0]:.0f} are still there a {period} later"
    sentence += f", and {staying[-1]:.0f} after {len(staying)} {period}s." if len(staying) > 1 else "."
    chart = style.figure(f"{period.title()}s later", "Still at the top", _HEIGHT, yaxis_range=[0, found.best])
    chart.add_scatter(
        x=np.arange(1, len(staying) + 1), y=staying, mode="lines+markers", hovertemplate="%{y:.1f}<extra></extra>"
    )
    return sentence, chart


def _bars(counts: np.ndarray, edges: list[int], x: str, y: str) -> go.Figure:
    edges = [edge for edge in (edges if counts.max() > 8 else range(1, 9)) if edge <= counts.max()]
    names = [str(low) if high == low + 1 else f"{low}–{high - 1}" for low, high in pairwise(edges)]
    heights = np.bincount(np.searchsorted(edges, counts, side="right") - 1)
    names.append(f"{edges[-1]}" + "+" * bool(counts.max() > edges[-1]))
    return style.figure(x, y, _HEIGHT, xaxis_type="category").add_bar(x=names, y=heights)
