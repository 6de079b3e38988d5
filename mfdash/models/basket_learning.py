"""Learns what goes with a basket from every order, and the mix by hiding one item of each of the latest orders."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY, Events
from mfdash.data.ids import UNKNOWN
from mfdash.memo import public
from mfdash.models.baskets import AGAIN, ALIKE, FLOOR, SELLING, SIGNALS, SIMILAR, TOGETHER, BasketScorer
from mfdash.models.histories import Histories
from mfdash.models.inverse import invert
from mfdash.models.mixing import Mix
from mfdash.models.tfidf import item_terms

LINKED_ITEMS = 4096  # the most taken: their links are a dense square
MOST_PAIRS = 2e8  # of items within a basket, over all the baskets that are learned from
SEARCHED_BASKETS = 30_000
LATEST_OF_A_HISTORY = 50
PENALTIES = (0.15, 0.6, 2.4)  # in units of a usual item's weight
HALF_LIFE = 180  # days, or the log's span if that is shorter
HIDDEN_SHARE, HIDDEN_BASKETS, LARGEST_HIDDEN = 0.07, 3000, 30
QUESTIONS, CANDIDATES = 4000, 150
STARTING = [1.5, 0.4, 0.6, 0.2, 0.1, 0.5, 0.1]


class Baskets(NamedTuple):
    """Oldest first."""

    items: sparse.csr_array  # ones
    user: np.ndarray
    time: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Baskets":
        return Baskets(self.items[rows], self.user[rows], self.time[rows])

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.items.indptr)


@public
def basket_unit(data: Dataset) -> str:
    """What a basket is: an "order"; else a user's "moment", where those often hold several items; else a "history"."""
    data.require_rows()
    if data.log.order is not None and (data.log.order[data.taken] >= 0).any():
        return "order"
    events = data.evidence
    if events.time is None or data.kind == "ratings" or len(events) < 2:
        return "history"
    together = (np.diff(events.owner) == 0) & (np.diff(events.time) == 0) & (np.diff(events.item) != 0)
    return "moment" if together.mean() > 0.25 else "history"


def baskets_of(data: Dataset) -> Baskets:
    """Anonymous orders count too. Of a very long log, the latest."""
    if (unit := basket_unit(data)) == "order":
        rows = data.log.take(data.taken & (data.log.order >= 0))  # type: ignore[operator]
        user, item, time, number = rows.user, rows.item, rows.time, pd.factorize(rows.order)[0]
    else:
        own = data.evidence if unit == "moment" else data.pairs
        if unit == "history":
            is_late = own.indptr[1:][own.owner] - np.arange(len(own)) <= LATEST_OF_A_HISTORY
            middle = (np.fmin.reduce(own.value) + np.fmax.reduce(own.value)) / 2 if data.kind == "ratings" else 0
            own = own.where(is_late & ~(own.value < middle))
        user, item, time = own.owner, own.item, own.time
        begins = np.diff(user, prepend=-1) != 0
        number = np.cumsum(begins if time is None or unit != "moment" else begins | (np.diff(time, prepend=0) != 0)) - 1
    count = int(number.max(initial=-1)) + 1
    users, times = np.zeros(count, np.int32), np.zeros(count, np.int64)
    users[number], times[number] = user, 0 if time is None else np.minimum(time, data.now or 0)
    items = sparse.csr_array((np.ones(len(item), np.float32), (number, item)), (count, len(data.items))).sign()
    # Steps are counted apart for each user, so they say nothing of which user's basket came first.
    order = np.lexsort((np.random.default_rng(0).random(count), times * data.has_dates))
    pairs = (np.diff(items.indptr)[order][::-1].astype(np.float64) ** 2).cumsum()
    return Baskets(items, users, times).take(order[-max(1, int(np.searchsorted(pairs, MOST_PAIRS))) :])


@public
@parallel.serial_blas()
def basket_scorer(data: Dataset) -> BasketScorer:
    baskets = baskets_of(data)
    count = len(baskets.user)
    cut = count - min(int(HIDDEN_SHARE * count), HIDDEN_BASKETS)
    item_terms(data)  # once, before the threads ask for it
    earlier, later = baskets.take(slice(cut)), baskets.take(slice(cut, None))
    (scorer, gram), counted_earlier = parallel.each(partial(_counted, data), (baskets, earlier))
    penalty, mix = _validated(data, *counted_earlier, earlier, later)
    return replace(scorer, links=_links(gram, penalty), mix=mix)


def _counted(data: Dataset, baskets: Baskets) -> tuple[BasketScorer, np.ndarray]:
    """All but the links and the mix; and the weighted counts of pairs that the links are solved from."""
    sizes, items = np.maximum(baskets.sizes, 1), baskets.items
    ages = (baskets.time.max(initial=0) - baskets.time) / DAY * data.has_dates
    freshness = 0.5 ** (ages / min(HALF_LIFE, max(ages.max(initial=0), 1)))
    weights = (freshness * sizes**-0.75 * (sizes > 1)).astype(np.float32)
    taken, holders = weights @ items, items.sum(axis=0)
    linked = np.argsort(-taken, kind="stable")[: min(LINKED_ITEMS, np.count_nonzero(taken))]
    slots = np.zeros(len(taken), np.int32)
    slots[linked] = np.arange(1, len(linked) + 1)
    among = items[:, linked]
    gram = (among.T @ (among * weights[:, None]).tocsr()).toarray()
    latest = np.flatnonzero(sizes > 1)[-SEARCHED_BASKETS:]
    searched = (items[latest] * (freshness * sizes**-1.5)[latest, None]).tocsr().astype(np.float32)
    rarity = np.log1p(len(sizes) / (1 + holders), dtype=np.float32)
    fast, slow = ((0.5 ** np.minimum(ages / days, 50) / np.sqrt(sizes)) @ items for days in (4, 30))
    fast, slow = (one / max(one.sum(), 1e-30) * np.count_nonzero(holders) for one in (fast, slow))
    trend = np.array([np.log((fast + FLOOR) / (slow + FLOOR)), (slow + 1e-6) * (holders > 0)], np.float32)
    mix = Mix(np.array(STARTING, np.float32), np.ones(len(SIGNALS), np.float32))
    return BasketScorer(
        slots, np.zeros((1, 1), np.float32), item_terms(data).matrix, searched, rarity, trend, mix
    ), gram


def _links(gram: np.ndarray, penalty: float) -> np.ndarray:
    """With an empty first row and column, for the items that have no slot."""
    if not len(gram):
        return np.zeros((1, 1), np.float32)
    own = gram.diagonal()
    ridged = np.array(gram, np.float32, order="C")
    ridged[np.diag_indices(len(gram))] += penalty * np.average(own, weights=own)
    inverse = invert(ridged)
    inverse /= -inverse.diagonal()
    np.fill_diagonal(inverse, 0)
    return np.ascontiguousarray(np.pad(inverse, (1, 0)))


def _validated(
    data: Dataset, scorer: BasketScorer, gram: np.ndarray, earlier: Baskets, later: Baskets
) -> tuple[float, Mix]:
    """The penalty and the mix that best find a hidden item of the later baskets. Their users' own terms come last."""
    later = later.take((later.sizes > 1) & (later.sizes <= LARGEST_HIDDEN))
    is_tested = len(later.user) > 0
    if not is_tested:  # too few baskets to learn a mix from, but the signals still need their scales
        later = earlier.take(np.flatnonzero(earlier.sizes)[-100:])
    questions, hidden = _questions(data, later)
    best = None
    for penalty in PENALTIES if is_tested else PENALTIES[1:2]:
        scorer = replace(scorer, links=_links(gram, penalty))
        gain = _gain_of_links(scorer, questions, hidden)
        if best and gain <= best[0]:
            break
        best = gain, penalty, scorer
    assert best
    _, penalty, scorer = best
    values, hits = _candidates(scorer, questions, hidden)
    mix = Mix.starting(STARTING, values)
    if not is_tested:
        return penalty, mix
    anonymous = Mix(mix.weights[:AGAIN], mix.scales[:AGAIN]).learned(values[:AGAIN], hits)
    mix = Mix(np.append(anonymous.weights, mix.weights[AGAIN:]), mix.scales)
    return penalty, mix.learned(values, hits, slice(AGAIN, None))


def _questions(data: Dataset, baskets: Baskets) -> tuple[Histories, np.ndarray]:
    """Baskets that each lack one item, and those items. A user's history ends before the first of their baskets."""
    rng = np.random.default_rng(0)
    asked = baskets.take(np.resize(rng.permutation(len(baskets.user)), min(QUESTIONS, 4 * len(baskets.user))))
    lacking = asked.items.indptr[:-1] + rng.integers(asked.sizes)
    owner, item = np.delete(asked.items.tocoo().row, lacking), np.delete(asked.items.indices, lacking)
    events = Events(owner.astype(np.int32), item.astype(np.int32), np.ones(len(item), np.float32))
    source = Dataset("events", pd.Index(np.arange(len(lacking))).astype("str"), data.items, events)
    users, past = np.full(len(lacking), UNKNOWN), data
    if data.log.time is not None and basket_unit(data) != "history" and len(lacking):
        first = np.full(len(data.users) + 1, np.iinfo(np.int64).max)
        np.minimum.at(first, baskets.user, baskets.time)
        users, past = asked.user.astype(np.int64), data.take_events(data.log.time < first[data.log.user])
    return Histories(past, users, source, np.arange(len(lacking))), asked.items.indices[lacking]


def _gain_of_links(scorer: BasketScorer, questions: Histories, hidden: np.ndarray) -> float:
    """The DCG of the hidden items, by the links alone."""
    pairs = questions.pairs
    given = sparse.csr_array(
        (np.ones(len(pairs), np.float32), scorer.slots[pairs.item], pairs.indptr), (len(hidden), len(scorer.links))
    )
    table, wanted = parallel.product(given, scorer.links), scorer.slots[hidden]
    table[pairs.owner, scorer.slots[pairs.item]] = -np.inf
    ranks = (table >= table[np.arange(len(hidden)), wanted][:, None]).sum(axis=1)
    return float(np.sum((wanted > 0) / np.log2(1 + ranks)))


def _candidates(scorer: BasketScorer, questions: Histories, hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signals of each question's likeliest items, and a mask of the hidden one among them."""
    width = max(1, min(CANDIDATES, len(scorer.slots) - int(questions.pairs.counts.max(initial=0))))
    values, hits = np.zeros((len(SIGNALS), len(hidden), width), np.float32), np.zeros((len(hidden), width), bool)

    def fill(start: int, stop: int) -> None:
        block = questions.take(slice(start, stop))
        table = scorer.values(block)
        rough = table[TOGETHER] + np.float32(0.05) * (table[ALIKE] + table[SIMILAR]) + np.float32(1e-4) * table[SELLING]
        rough[block.pairs.owner, block.pairs.item] = -np.inf
        top = np.argpartition(-rough, width - 1, axis=1)[:, :width]
        values[: len(table), start:stop] = np.take_along_axis(table, top[None], 2)
        hits[start:stop] = top == hidden[start:stop, None]

    parallel.over(parallel.blocks(len(hidden), scorer.block_size), fill)
    return values, hits
