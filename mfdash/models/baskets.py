"""What goes with a basket. A mix of: ridge regression of each item on the rest of its orders (EASE); the orders most
like this one; likeness of titles and genres; what is selling; and for a known user, what they have taken before.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from mfdash.compiled import admit, kernel
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.models.histories import Histories
from mfdash.models.mixing import Mix
from mfdash.models.popular import WIDELY_CHOSEN, Popular
from mfdash.models.scorer import Part, Renumbering, Scorer, in_blocks
from mfdash.models.topn import Lists, Skip, top_n_of_table

SIGNALS = ("together", "alike", "similar baskets", "rising", "selling", "again", "usual")
TOGETHER, ALIKE, SIMILAR, RISING, SELLING, AGAIN, USUAL = range(len(SIGNALS))
FLOOR = 0.05  # of an average item's sales: added to both rates whose ratio says how fast an item is rising
NEIGHBOURS = 200  # baskets
AGAIN_DAYS = 120  # what a user took so long ago counts half
USUAL_ITEMS = 50  # the latest of a history
CELLS_A_BLOCK = 500_000


@dataclass(frozen=True, eq=False)
class Selling(Popular):
    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        return [
            Part(
                "selling",
                self.share[item],
                reason="much chosen lately" if histories.trained.has_dates else WIDELY_CHOSEN,
            )
        ]


@dataclass(frozen=True, eq=False)
class BasketScorer(Scorer):
    """Its histories are baskets. Where one has a known user, that user's own history counts too."""

    shapes: ClassVar = {
        "slots": ("items",),
        "terms": ("items", "terms"),
        "baskets": ("baskets", "items"),
        "rarity": ("items",),
        "trend": ("trends", "items"),
    }

    slots: np.ndarray  # each item's row and column of `links`, from 1 up; 0 for the rarely taken, which have none
    links: np.ndarray  # what an item in the basket says of each other
    terms: sparse.csr_array  # TF-IDF
    baskets: sparse.csr_array  # the latest, each entry holding its basket's weight
    rarity: np.ndarray
    trend: np.ndarray  # how fast each item's sales are rising, and how high they are; that is 0 if it never sold
    mix: Mix

    @cached_property
    def sold(self) -> np.ndarray:
        return self.trend[1] > 0

    @cached_property
    def informative(self) -> np.ndarray:
        """A mask of the items that say anything of what goes with them."""
        is_held = np.bincount(self.baskets.indices, minlength=len(self.slots)) > 0
        return (self.slots > 0) | is_held | (np.diff(self.terms.indptr) > 0)

    @cached_property
    def selling(self) -> Scorer:
        """For a basket that says nothing: the sales of the last few days, over an average item's."""
        return Selling((np.exp(self.trend[0]) * (self.trend[1] + FLOOR) - FLOOR) * self.sold)

    def for_items(self, places: Renumbering, terms: sparse.csr_array) -> "BasketScorer":
        """What it has learned, for a data set with more items, which have these terms."""
        return replace(self.renumbered(places), terms=terms)

    def values(self, baskets: Histories) -> np.ndarray:
        """Signals by baskets by items. The last two signals are left out where no basket has a known user."""
        pairs, is_personal = baskets.pairs, bool((baskets.users >= 0).any())
        values = np.zeros((len(SIGNALS) if is_personal else AGAIN, len(baskets), len(self.slots)), np.float32)
        rows, weights = Skip(pairs.indptr, pairs.item).arrays, _weights(baskets)
        _add_links(*rows, weights, self.slots, self.links, self._linked, values[TOGETHER])
        _add_likeness(*rows, weights, *self._term_rows, values[ALIKE])
        _add_similar(*rows, self.rarity, *self._basket_rows, values[SIMILAR])
        values[RISING:AGAIN] = self.trend[:, None]
        if is_personal:
            self._add_own(baskets.trained, baskets.users, values)
        return values

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return self.mix.scores(self._of_pairs(histories, owner, item))

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        items = np.flatnonzero(allowed & self.sold)

        def best(block: Histories) -> Lists:
            table = self.mix.scores(self.values(block)).take(items, axis=1)
            return top_n_of_table(table, items, len(allowed), n, block.seen)

        return in_blocks(histories, self.block_size, best)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        entries, indptr = histories.pairs.entries_of(owner)
        had, asked = histories.pairs.item[entries], item.repeat(np.diff(indptr))
        links = np.stack([self.links[self.slots[had], self.slots[asked]], (self.terms[had] * self.terms[asked]).sum(1)])
        links[ALIKE] **= 3
        links *= _weights(histories)[entries]
        words = {TOGETHER: "often chosen with {}", ALIKE: "like {}", SIMILAR: "often in baskets like this"}
        parts = [
            self.mix.part(SIGNALS[one], range(one, one + 1), links[[one]], indptr, words[one])
            for one in (TOGETHER, ALIKE)
        ]
        for one, values in list(enumerate(self._of_pairs(histories, owner, item)))[SIMILAR:]:
            parts.append(Part(SIGNALS[one], self.mix.term(one, values), reason=words.get(one, "")))
        again = parts[AGAIN]._replace(reason="you have chosen this before", strength=parts[AGAIN].amounts)
        return [*parts[:AGAIN], again, *parts[USUAL:]]

    def answers(self, histories: Histories) -> np.ndarray:
        return np.ones(len(histories), bool)

    @property
    def block_size(self) -> int:
        return max(1, CELLS_A_BLOCK // len(self.slots))

    def _of_pairs(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        values = np.zeros((len(SIGNALS), len(owner)), np.float32)
        for start in range(0, len(histories), self.block_size):
            own = np.flatnonzero((owner >= start) & (owner < start + self.block_size))
            table = self.values(histories.take(slice(start, start + self.block_size)))
            values[: len(table), own] = table[:, owner[own] - start, item[own]]
        return values

    def _add_own(self, data: Dataset, users: np.ndarray, values: np.ndarray) -> None:
        events, pairs = data.evidence.of(users), data.pairs.of(users)
        ages = np.zeros(len(events))
        if events.time is not None and data.has_dates:
            ages = np.maximum((data.now or 0) - events.time, 0) / DAY
        values[AGAIN] = events.matrix(len(self.slots), (0.5 ** (ages / AGAIN_DAYS)).astype(np.float32)).toarray()
        values[AGAIN] /= np.sqrt(np.maximum(values[AGAIN].max(axis=1, keepdims=True), 1))
        latest = pairs.where(pairs.indptr[1:][pairs.owner] - np.arange(len(pairs)) <= USUAL_ITEMS)
        weights = (latest.counts[latest.owner] ** -0.5).astype(np.float32)
        _add_links(
            *Skip(latest.indptr, latest.item).arrays, weights, self.slots, self.links, self._linked, values[USUAL]
        )

    @cached_property
    def _linked(self) -> np.ndarray:
        """The item of each slot from 1 up."""
        items = np.flatnonzero(self.slots)
        return items[np.argsort(self.slots[items])].astype(np.int32)

    @cached_property
    def _term_rows(self) -> tuple[tuple, tuple]:
        return _both_ways(self.terms)

    @cached_property
    def _basket_rows(self) -> tuple[tuple, tuple]:
        return _both_ways(self.baskets)


def _weights(baskets: Histories) -> np.ndarray:
    pairs = baskets.pairs
    return (np.maximum(pairs.counts, 1) ** -0.5).astype(np.float32).repeat(pairs.counts)


def _both_ways(matrix: sparse.csr_array) -> tuple[tuple, tuple]:
    rows, columns = ((*Skip(one.indptr, one.indices).arrays, one.data) for one in (matrix, matrix.T.tocsr()))
    return rows, columns


@kernel
def _add_links(
    indptr: np.ndarray,
    item: np.ndarray,
    weights: np.ndarray,
    slots: np.ndarray,
    links: np.ndarray,
    linked: np.ndarray,
    out: np.ndarray,
) -> None:
    sums = np.empty(len(links), np.float32)
    for basket in range(len(out)):
        sums[:] = 0
        for at in range(indptr[basket], indptr[basket + 1]):
            row, weight = links[slots[item[at]]], weights[at]
            for slot in range(len(sums)):
                sums[slot] += weight * row[slot]
        for slot, other in enumerate(linked):
            out[basket, other] = sums[slot + 1]


@kernel
def _add_likeness(
    indptr: np.ndarray, item: np.ndarray, weights: np.ndarray, by_item: tuple, by_term: tuple, out: np.ndarray
) -> None:
    """The sum of cubed cosines with the basket's items."""
    (firsts, terms, own), (starts, holders, theirs) = by_item, by_term
    cosines, met = np.zeros(out.shape[1], np.float32), np.empty(out.shape[1], np.int32)
    for basket in range(len(out)):
        for at in range(indptr[basket], indptr[basket + 1]):
            count = 0
            for entry in range(firsts[item[at]], firsts[item[at] + 1]):
                for place in range(starts[terms[entry]], starts[terms[entry] + 1]):
                    if cosines[holders[place]] == 0:
                        met[count] = holders[place]
                        count += 1
                    cosines[holders[place]] += own[entry] * theirs[place]
            for other in met[:count]:
                out[basket, other] += weights[at] * cosines[other] * cosines[other] * cosines[other]
                cosines[other] = 0


@kernel
def _add_similar(
    indptr: np.ndarray, item: np.ndarray, rarity: np.ndarray, by_basket: tuple, by_item: tuple, out: np.ndarray
) -> None:
    """The weighted share of the most similar baskets that hold each item. They are those that hold most of this one."""
    firsts, held, own = by_basket
    starts, holders, _ = by_item
    overlaps, met = np.zeros(len(firsts) - 1, np.float32), np.empty(len(firsts) - 1, np.int32)
    strengths, nearest = np.empty(NEIGHBOURS, np.float32), np.empty(NEIGHBOURS, np.int32)
    for basket in range(len(out)):
        count, whole = 0, 0.0
        for one in item[indptr[basket] : indptr[basket + 1]]:
            whole += rarity[one]
            for other in holders[starts[one] : starts[one + 1]]:
                if overlaps[other] == 0:
                    met[count] = other
                    count += 1
                overlaps[other] += rarity[one]
        strengths[:] = 0
        for other in met[:count]:
            strength = np.float32((overlaps[other] / whole) ** 4 * own[firsts[other]])
            overlaps[other] = 0
            if strength > strengths[0]:
                admit(strengths, nearest, strength, other)
        total = strengths.sum()
        for at in np.nonzero(strengths)[0]:
            for one in held[firsts[nearest[at]] : firsts[nearest[at] + 1]]:
                out[basket, one] += strengths[at] / total
