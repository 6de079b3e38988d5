"""What a log of events reveals: how often people come back to an item, their baskets, and how fast demand moves."""

from dataclasses import dataclass

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY, first_time

BEST_SELLERS = 20
_MOST_PERIODS, _MOST_LAGS = 52, 12


@dataclass(frozen=True, eq=False)
class Turnover:
    period: str  # "week" or "day"
    best: int  # how many of each period's items count as its best sellers
    staying: np.ndarray  # how many of those are still among them 1, 2, 3 and more periods later, on average


def times_taken(data: Dataset) -> np.ndarray:
    """For each signed-in user and item that met, on how many occasions: moments, or else orders, or else rows."""
    log = data.log.take(data.taken & (data.log.user >= 0))
    pair = log.user.astype(np.int64) * len(data.items) + log.item
    if log.time is not None:  # the stored order puts the lines of one moment side by side
        pair = pair[np.append(True, (np.diff(pair) != 0) | (np.diff(log.time) != 0))[: len(pair)]]
    elif log.order is not None:
        pair = np.unique(np.column_stack([pair, log.order]), axis=0)[:, 0]
    return np.unique(pair, return_counts=True)[1]


def basket_sizes(data: Dataset) -> np.ndarray | None:
    """The number of different items in each order; without orders, in each moment of a signed-in user."""
    log = data.log
    if log.order is not None:
        log = log.take(data.taken & (log.order >= 0))
        basket = log.order
    elif log.time is not None:
        time, log = log.time[kept := data.taken & (log.user >= 0)], log.take(kept)
        basket = np.append(0, (np.diff(log.user) != 0) | (np.diff(time) != 0)).cumsum()[: len(log)]
    else:
        return None
    assert basket is not None
    lines = np.sort(basket.astype(np.int64) * len(data.items) + log.item)
    sizes = np.bincount(lines[np.append(True, np.diff(lines) != 0)[: len(lines)]] // len(data.items))
    return sizes[sizes > 0] if sizes.max(initial=0) > 1 else None


def turnover(data: Dataset) -> Turnover | None:
    """Over the last 52 whole periods, counted back from now. Items rank by their number of lines."""
    log = data.log.take(data.taken)
    if log.time is None or data.now is None or not data.has_dates or not len(log):
        return None
    span = data.now - first_time(log.time)
    period, length = ("week", 7 * DAY) if span >= 28 * DAY else ("day", DAY)
    periods, back = min(span // length, _MOST_PERIODS), (data.now - log.time) // length
    best = min(BEST_SELLERS, data.active_items // 4)
    inside = (back >= 0) & (back < periods)
    counts = np.bincount(back[inside] * len(data.items) + log.item[inside], minlength=periods * len(data.items))
    tops = []
    for sold in counts.reshape(periods, len(data.items)):
        items = np.flatnonzero(sold)
        top = items[np.argsort(-sold[items], kind="stable")[:best]]
        tops.append(set(top) if best and len(top) == best and sold[top].min() > 1 else None)  # or ties would decide
    staying = []
    for lag in range(1, min(periods, _MOST_LAGS + 1)):
        if not (shared := [len(one & other) for one, other in zip(tops, tops[lag:], strict=False) if one and other]):
            break
        staying.append(np.mean(shared))
    return Turnover(period, best, np.array(staying)) if staying else None
