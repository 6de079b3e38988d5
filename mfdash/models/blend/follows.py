"""What follows what. C[a, b] counts how often b came d baskets after a, by 1 / d, over (n_a + 10)^0.75 (n_b + 10)^0.25.

A second count, scaled alike, is of b in the same basket as a, or before it. Each item keeps only its strongest links.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.compiled import admit, kernel
from mfdash.data.dataset import Dataset
from mfdash.models.blend.profiles import VIEWS, EvidenceRules, profiles, trusted
from mfdash.models.blend.signal import Pairs, Signal, wording
from mfdash.models.histories import Histories
from mfdash.models.scorer import NewRows
from mfdash.models.topn import Lists, SparseRows, top_n_of_links

REACH = 10  # baskets
MOST_ROWS = 100  # on either side, so that a huge basket costs no more than a large one
MOST_LINKS = 200
LINKS_IN_ALL = 6_000_000
BESIDE = 0.5  # what such a link counts for, against one that says "after"


@dataclass(frozen=True, eq=False)
class FollowsSignal(Signal):
    tag = "follows-signal"
    name, columns = "follows", tuple(f"{side}_{view}" for side in ("after", "beside") for view in VIEWS)
    shapes: ClassVar = {"after": ("items", "items"), "beside": ("items", "items")}

    after: sparse.csr_array
    beside: sparse.csr_array

    @classmethod
    def of(cls, data: Dataset, rules: EvidenceRules) -> "FollowsSignal":
        rows, items = trusted(data, rules), len(data.items)
        basket, weight, order, starts = _baskets(rows.indptr, rows.item, rows.time, items)
        counts = np.diff(starts).astype(np.float32) + 10
        most = int(np.clip(LINKS_IN_ALL // items, 30, MOST_LINKS))
        arguments = rows.item, basket, weight, order, starts, counts**-0.25, most
        blocks = parallel.over(parallel.balanced(starts, grain=20_000), _link, *arguments)
        lengths, linked, strengths = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        strengths *= np.repeat(counts**-0.75, lengths)[:, None]
        indptr = np.append(0, lengths.cumsum()).astype(np.int32)
        after, beside = (sparse.csr_array((side, linked, indptr), (items, items), copy=True) for side in strengths.T)
        after.eliminate_zeros()
        beside.eliminate_zeros()
        return cls(after, beside, rules=rules)

    def updated(self, rows: NewRows) -> "FollowsSignal":
        return replace(self.of(rows.after, self.rules), scales=self.scales)

    @property
    def mix(self) -> np.ndarray:
        return np.append(self.rules.mix, BESIDE * self.rules.mix)

    @cached_property
    def _sides(self) -> tuple[SparseRows, SparseRows]:
        return SparseRows.of(self.after), SparseRows.of(self.beside)

    @cached_property
    def _both(self) -> SparseRows:
        return SparseRows.of(self.after + BESIDE * self.beside)

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        people = profiles(histories, self.rules)
        weighted = SparseRows(people.indptr, people.item, people.views @ self.rules.mix)
        return top_n_of_links(weighted, self._both, allowed, n, histories.seen)

    def values(self, histories: Histories, pairs: Pairs, had: np.ndarray) -> np.ndarray:
        history = profiles(histories, self.rules)[:3]
        return np.hstack([_sums(history, tuple(side), pairs.indptr, pairs.item) for side in self._sides])

    def reason(self, histories: Histories, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        is_after = self.telling(values, slopes)[:, 0] > 0
        return wording((is_after, "often follows {}"), (~is_after, "often goes with {}"))

    def telling(self, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        sides = (values * slopes).reshape(len(values), 2, len(VIEWS)).sum(axis=2)
        return np.eye(2, dtype=np.float32).repeat(len(VIEWS), axis=1)[sides.argmax(axis=1)]

    def contributions(self, histories: Histories, entries: np.ndarray, item: np.ndarray) -> np.ndarray:
        people = profiles(histories, self.rules)
        views, had = people.views[entries], people.item[entries]
        return np.hstack([views * _strengths(tuple(side), had, item)[:, None] for side in self._sides])


@kernel
def _baskets(indptr: np.ndarray, item: np.ndarray, time: np.ndarray, items: int) -> tuple:
    """Each row's basket, numbered with a gap between people, and its weight; then the rows of each item."""
    basket, weight = np.empty(len(item), np.int64), np.empty(len(item), np.float32)
    starts, number = np.zeros(items + 1, np.int64), 0
    for person in range(len(indptr) - 1):
        begin = indptr[person]
        number += REACH
        while begin < indptr[person + 1]:
            end = begin + np.searchsorted(time[begin : indptr[person + 1]], time[begin], "right")
            basket[begin:end], weight[begin:end] = number, (end - begin) ** -0.5
            begin, number = end, number + 1
    for one in item:
        starts[one + 1] += 1
    starts = np.cumsum(starts)
    order, free = np.empty(len(item), np.int32), starts.copy()
    for row, one in enumerate(item):
        order[free[one]] = row
        free[one] += 1
    return basket, weight, order, starts


@kernel
def _link(
    start: int,
    stop: int,
    item: np.ndarray,
    basket: np.ndarray,
    weight: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    damping: np.ndarray,
    most: int,
) -> tuple:
    totals, met = np.zeros((len(damping), 2), np.float32), np.empty(len(damping) + 1, np.int32)
    lengths = np.zeros(stop - start, np.int64)
    linked, strengths = np.empty((stop - start) * most, np.int32), np.empty(((stop - start) * most, 2), np.float32)
    scores, best = np.empty(most, np.float32), np.empty(most, np.int32)
    nearness = (1 / np.maximum(np.arange(REACH + 1), 1)).astype(np.float32)
    filled = 0
    for source in range(start, stop):
        count = 0
        for row in order[starts[source] : starts[source + 1]]:
            for step in (1, -1):
                for other in range(row + step, max(-1, min(len(item), row + step * MOST_ROWS)), step):
                    gap = basket[other] - basket[row]
                    if abs(gap) > REACH:
                        break
                    target = item[other]
                    if target != source:
                        met[count] = target
                        count += totals[target, 0] + totals[target, 1] == 0
                        totals[target, int(gap <= 0)] += weight[row] * weight[other] * nearness[abs(gap)]
        scores[:], best[:] = 0, -1
        for target in met[:count]:
            score = (totals[target, 0] + BESIDE * totals[target, 1]) * damping[target]
            if score > scores[0]:
                admit(scores, best, score, target)
        for target in np.sort(best):
            if target >= 0:
                linked[filled] = target
                for side in range(2):
                    strengths[filled, side] = totals[target, side] * damping[target]
                lengths[source - start] += 1
                filled += 1
        for target in met[:count]:
            totals[target, 0], totals[target, 1] = 0, 0
    return lengths, linked[:filled].copy(), strengths[:filled].copy()


@kernel
def _sums(history: tuple, links: tuple, indptr: np.ndarray, item: np.ndarray) -> np.ndarray:
    (starts, had, views), (firsts, linked, strength) = history, links
    sums, places = np.zeros((len(item), views.shape[1]), np.float32), np.full(len(firsts) - 1, -1, np.int32)
    hits = np.empty(len(places) + 1, np.uint64)
    for person in range(len(indptr) - 1):
        first = indptr[person]
        if first == indptr[person + 1]:
            continue
        for at in range(first, indptr[person + 1]):
            places[item[at]] = at
        for row in range(starts[person], starts[person + 1]):
            count = np.uint64(0)  # whether a link hits is too random for a branch
            for link in range(np.uint64(firsts[had[row]]), np.uint64(firsts[had[row] + 1])):
                hits[count] = link
                count += np.uint64(places[np.uint32(linked[link])] >= first)
            for link in hits[:count]:
                place, weight = np.uint32(places[np.uint32(linked[link])]), strength[link]
                for view in range(len(VIEWS)):
                    sums[place, view] += weight * views[row, view]
        for at in range(first, indptr[person + 1]):  # an item may be asked for twice
            for view in range(len(VIEWS)):
                sums[at, view] = sums[places[item[at]], view]
    return sums


@kernel
def _strengths(links: tuple, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    firsts, linked, strength = links
    found = np.zeros(len(source), np.float32)
    for at, one in enumerate(source):
        link = firsts[one] + np.searchsorted(linked[firsts[one] : firsts[one + 1]], target[at])
        if link < firsts[one + 1] and linked[link] == target[at]:
            found[at] = strength[link]
    return found
