"""Finished lists: a scorer's best items, shaped by the rules that go beyond a mask of items."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.compiled import kernel
from mfdash.data.dataset import Dataset
from mfdash.memo import remembered
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.new_items import new_item_scorer
from mfdash.models.scorer import Scorer
from mfdash.models.topn import Lists, Skip
from mfdash.recommend.filters import Filters
from mfdash.recommend.lists import PEOPLE_A_BATCH, lists_for
from mfdash.recommend.variety import pool_size, varied_order

SLOTS = ("pinned", "repeat", "pick", "new item")  # in the order in which a list shows them
PINNED, REPEAT, PICK, NEW_ITEM = range(len(SLOTS))
DEEPER = 6  # times as many candidates, for someone whose first ones the rules used up
DEEPEST = 1000  # candidates, beyond those that were sent before
CELLS_A_BATCH = 2_000_000


class Picks(NamedTuple):
    """A row a person. A short list ends in -1."""

    items: np.ndarray
    scores: np.ndarray
    slots: np.ndarray  # positions among SLOTS


class Pool(NamedTuple):
    slot: int
    lists: Lists
    places: int  # the most that it may fill


@parallel.serial_blas()
def finished_lists(model: Model, scorer: Scorer, histories: Histories, n: int, filters: Filters) -> Picks:
    if filters.is_plain:
        items, scores = lists_for(scorer, histories, n, filters.allowed, filters.seen)
        return Picks(items, scores, np.full(items.shape, PICK, np.int8))
    picks = Picks(*Lists.empty(len(histories), n), np.full((len(histories), n), PICK, np.int8))
    sent, waiting = filters.sent_to(histories.users), np.arange(len(histories))
    most = max(int(np.count_nonzero(filters.allowed)), int(np.count_nonzero(filters.new)), 1)
    depth, reachable = min(_first_depth(n, filters, sent), most), min(n, longest_by_genre(model.data, filters))
    deepest = min(most, max(depth, DEEPEST + n) + (0 if sent is None else np.diff(sent.indptr).max(initial=0)))
    while len(waiting):
        again = []
        for people in np.split(waiting, parallel.blocks(len(waiting), _batch_size(depth))[1:-1]):
            batch, own = histories.take(people), None if sent is None else sent[people]
            found, has_more = _shaped(model, scorer, batch, n, filters, own, depth, reachable)
            picks.items[people], picks.scores[people], picks.slots[people] = found
            again.append(people[has_more & (depth < deepest)])
        waiting, depth = np.concatenate(again), min(DEEPER * depth, deepest)
    return picks


def longest_by_genre(data: Dataset, filters: Filters) -> int:
    """No list can be longer, given the most items of a genre."""
    listable, tags = filters.allowed | filters.new, data.item_tags
    if not filters.rules.per_genre:
        return len(listable)
    sizes = np.bincount(tags.tag[listable[tags.owner]])
    without = listable & (np.bincount(tags.owner, minlength=len(listable)) == 0)
    return int(np.minimum(sizes, filters.rules.per_genre).sum() + without.sum()) + len(filters.pin)


def _batch_size(depth: int) -> int:
    return max(1, min(PEOPLE_A_BATCH, CELLS_A_BATCH // depth))


def _first_depth(n: int, filters: Filters, sent: sparse.csr_array | None) -> int:
    """Enough for most people. A boost can bring in an item from that many times further down."""
    rules, usually_sent = filters.rules, 0 if sent is None else -(-2 * sent.nnz // max(1, sent.shape[0]))
    boosted = n if filters.boost is None else int(np.ceil(n * filters.boost.max())) + n
    return max(pool_size(n, rules.variety or 0), boosted, 3 * n if rules.per_genre else n) + min(usually_sent, DEEPEST)


def _shaped(
    model: Model,
    scorer: Scorer,
    people: Histories,
    n: int,
    filters: Filters,
    sent: sparse.csr_array | None,
    depth: int,
    reachable: int,
) -> tuple[Picks, np.ndarray]:
    """The lists from so many candidates, and a mask of the people for whom more candidates might fill more places."""
    rules, pools = filters.rules, []

    def add(slot: int, lists: Lists, places: int) -> None:
        pools.append(Pool(slot, _preferred(model, lists, filters, sent, n, slot == PICK), places))
        is_full.append(lists.items[:, -1] >= 0)

    is_full: list[np.ndarray] = []
    if len(filters.pin):
        pools.append(Pool(PINNED, _without(_pinned(model, scorer, people, filters), sent), n))
        is_full.append(np.zeros(len(people), bool))
    new = new_item_scorer(model.data).candidates(people, depth, filters.new) if filters.new.any() else None
    if new is not None and rules.new_items:
        add(NEW_ITEM, new, rules.new_items)
    if rules.repeats:
        add(REPEAT, lists_for(scorer, people, depth, filters.allowed, "only"), rules.repeats)
    if filters.allowed.any():
        add(PICK, lists_for(scorer, people, depth, filters.allowed, filters.seen), n)
    if new is not None and rules.allow is not None:
        add(NEW_ITEM, new, n)
    picks, filled = _merged(pools, len(people), n, model.data, rules.per_genre or n)
    has_room = filled.sum(axis=1)[:, None] < reachable
    lacking = [filled[:, at] < pool.places if pool.places < n else has_room[:, 0] for at, pool in enumerate(pools)]
    return picks, np.any([np.zeros(len(people), bool), *map(np.logical_and, lacking, is_full)], axis=0)


def _pinned(model: Model, scorer: Scorer, people: Histories, filters: Filters) -> Lists:
    """Nobody is pinned what they rejected, nor what they have unless the list may hold repeats."""
    owner, item = np.arange(len(people)).repeat(len(filters.pin)), np.tile(filters.pin, len(people))
    barred, has = people.rejected.find(owner, item) >= 0, people.pairs.find(owner, item) >= 0
    if filters.seen == "only":
        barred |= ~has
    elif not (filters.seen or filters.rules.repeats):
        barred |= has
    scores = (scorer.with_repeats if filters.seen else scorer).scores(people, owner, item)
    if (new := ~filters.touched[item]).any() and model.data.has_rows:
        scores[new] = new_item_scorer(model.data).scores(people, owner[new], item[new])
    return Lists(np.where(barred, -1, item).reshape(len(people), -1), scores.reshape(len(people), -1))


def _preferred(
    model: Model, lists: Lists, filters: Filters, sent: sparse.csr_array | None, n: int, is_varied: bool
) -> Lists:
    """The candidates in the order in which they should be taken. One may come twice."""
    items, scores = lists = _without(lists, sent)
    if filters.boost is not None:
        ranks = np.arange(1, items.shape[1] + 1, dtype=np.float32) / filters.boost[items]
        items, scores = _in_order(lists, np.argsort(np.where(items < 0, np.inf, ranks), axis=1, kind="stable"))
    if is_varied and (variety := filters.rules.variety):
        width = pool_size(n, variety)
        first = varied_order(model, items[:, :width], lists.scores[:, :width], min(n, items.shape[1]), variety)
        return Lists(*(np.hstack([np.take_along_axis(one, first, 1), one]) for one in (items, scores)))
    return Lists(items, scores)


def _without(lists: Lists, sent: sparse.csr_array | None) -> Lists:
    if sent is None or not sent.nnz:
        return lists
    items, scores = np.array(lists.items, np.int32), lists.scores.copy()
    _drop(items, scores, *Skip(sent.indptr, sent.indices).arrays, sent.shape[1])
    return Lists(items, scores)


def _in_order(lists: Lists, order: np.ndarray) -> Lists:
    return Lists(*(np.take_along_axis(one, order, 1) for one in lists))


def _merged(pools: list[Pool], people: int, n: int, data: Dataset, per_genre: int) -> tuple[Picks, np.ndarray]:
    """The lists, and how many places of each list each pool filled."""
    chosen, filled = np.full((people, n), -1), np.zeros((people, len(pools)), np.int64)
    nothing = Lists.empty(people, 1)  # what the -1 of a short list finds
    items, scores = map(np.hstack, zip(*(pool.lists for pool in pools), nothing, strict=True))
    widths = np.array([pool.lists.items.shape[1] for pool in pools], np.int64)
    places, slots = (np.array([getattr(pool, name) for pool in pools], np.int64) for name in ("places", "slot"))
    genres = _genre_rows(data)
    rows = Skip(genres.indptr, genres.indices).arrays
    _choose(items.astype(np.int32), widths, places, slots != PINNED, *rows, genres.shape[1], per_genre, chosen, filled)
    slot = np.append(slots.repeat(widths), len(SLOTS)).astype(np.int8)
    chosen = np.take_along_axis(chosen, np.argsort(slot[chosen], axis=1, kind="stable"), 1)
    return Picks(*_in_order(Lists(items, scores), chosen), slot[chosen]), filled


@remembered
def _genre_rows(data: Dataset) -> sparse.csr_array:
    return data.item_tags.matrix(len(data.items))


@kernel
def _drop(items: np.ndarray, scores: np.ndarray, indptr: np.ndarray, dropped: np.ndarray, count: int) -> None:
    barred = np.full(count, -1, np.int32)
    for person in range(len(items)):
        for at in range(indptr[person], indptr[person + 1]):
            barred[dropped[at]] = person
        kept = 0
        for column in range(items.shape[1]):
            item = items[person, column]
            if item >= 0 and barred[item] != person:
                items[person, kept], scores[person, kept] = item, scores[person, column]
                kept += 1
        items[person, kept:], scores[person, kept:] = -1, -np.inf


@kernel
def _choose(
    items: np.ndarray,
    widths: np.ndarray,
    places: np.ndarray,
    is_capped: np.ndarray,
    indptr: np.ndarray,
    genre: np.ndarray,
    genres: int,
    per_genre: int,
    chosen: np.ndarray,
    filled: np.ndarray,
) -> None:
    """Each pool in turn fills its places with its first candidates that are not yet listed and overfill no genre."""
    listed, counts = np.full(len(indptr) - 1, -1, np.int32), np.zeros(genres, np.int64)
    for person in range(len(items)):
        counts[:], length, start = 0, 0, 0
        for pool in range(len(widths)):
            for column in range(start, start + widths[pool]):
                if length == chosen.shape[1] or filled[person, pool] == places[pool]:
                    break
                item = items[person, column]
                if item < 0 or listed[item] == person:
                    continue
                fits = True
                for at in range(indptr[item], indptr[item + 1]):
                    fits = fits and counts[genre[at]] < per_genre
                if fits or not is_capped[pool]:
                    for at in range(indptr[item], indptr[item + 1]):
                        counts[genre[at]] += 1
                    chosen[person, length], listed[item] = column, person
                    length += 1
                    filled[person, pool] += 1
            start += widths[pool]
