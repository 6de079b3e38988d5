"""Ratings from `neighbours`. With e_uj a rating less its biases, and s_ij the shrunk cosine of two items' e:

r(u, i) = mean + b_u + b_i + sum_j s_ij e_uj / (damping + sum_j s_ij),   over the neighbours j of i that u rated
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse

from mfdash import checks, parallel
from mfdash.compiled import kernel
from mfdash.data.dataset import Dataset
from mfdash.data.interactions import Interactions
from mfdash.models.histories import Histories
from mfdash.models.learner import Dimension, Epoch
from mfdash.models.nearest import nearest_items
from mfdash.models.ratings import biases
from mfdash.models.ratings.learners import RatingLearner
from mfdash.models.ratings.scorer import RatingScorer
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.scorer import CELLS_A_BLOCK, NewRows, Part, Renumbering, in_blocks, picked
from mfdash.models.settings import Settings
from mfdash.models.topn import Lists, Skip, top_n_of_table
from mfdash.monitor import Monitor

USER_EXTRA = 5  # a user's bias is held back as if by this many ratings that surprise nobody
LINKS = 300  # more than lists need, as only the neighbours that a user rated have a say


@dataclass(frozen=True, eq=False)
class NeighbourWeights(RatingWeights):
    tag = "neighbour weights"

    cosines: sparse.csr_array = field(kw_only=True)  # a row holds that item's neighbours
    surprises: sparse.csr_array = field(kw_only=True)  # e_uj
    damping: float = field(kw_only=True)

    def unclipped(
        self, user: np.ndarray, item: np.ndarray, time: np.ndarray | None, cells: list[np.ndarray] | None = None
    ) -> np.ndarray:
        return super().unclipped(user, item, None) + self.pulls(self.surprises, user, item)[0]

    def pulls(self, surprises: sparse.csr_array, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """Two rows: what the neighbours add to each pair, and what their sum was divided by."""
        found = np.zeros((2, len(user)), np.float32)
        found[1] = self.damping
        known = np.flatnonzero((user >= 0) & (item >= 0))
        order = known[np.argsort(user[known], kind="stable")]
        sides = ((*Skip(rows.indptr, rows.indices).arrays, rows.data) for rows in (surprises, self.cosines))
        pairs = order, user.astype(np.int64), item.astype(np.int64)
        parallel.over(parallel.blocks(len(order), 20_000), _pull, *pairs, *sides, found)
        return found

    def of_people(self, pairs: Interactions) -> tuple[np.ndarray, sparse.csr_array]:
        """b_u and e_uj, which follow from the histories alone."""
        return _user_side(pairs, self.mean, self.items.bias)

    def check(self, data: Dataset) -> None:
        super().check(data)
        checks.table(self.cosines, len(data.items), len(data.items), types=(np.float32,))
        checks.table(self.surprises, len(data.users), len(data.items), types=(np.float32,))
        checks.require(self.damping > 0)

    def renumbered(self, places: Renumbering) -> "NeighbourWeights":
        cosines = picked(picked(self.cosines, places.items), places.items, 1)
        links = self.surprises.copy()
        links.data = np.arange(1, links.nnz + 1)  # a surprise of zero is still a rating, and products would drop it
        surprises = picked(picked(links, places.users), places.items, 1)
        surprises.data = self.surprises.data[surprises.data - 1]
        moved = super().renumbered(places)
        return replace(self, users=moved.users, items=moved.items, cosines=cosines, surprises=surprises)


@dataclass(frozen=True, eq=False)
class NeighbourRatings(RatingScorer):
    tag = "neighbour ratings"

    weights: NeighbourWeights

    def people(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        rows = self.user_rows(histories)
        return rows[:, 0] + np.float32(self.weights.mean), np.ascontiguousarray(rows[:, 1:])

    def user_rows(self, histories: Histories) -> np.ndarray:
        return np.pad(self.weights.of_people(histories.pairs)[0][:, None], ((0, 0), (0, 1)))

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        weights = self.weights
        bias, surprises = weights.of_people(histories.pairs)
        return weights.mean + bias[owner] + weights.items.bias[item] + weights.pulls(surprises, owner, item)[0]

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        weights, items = self.weights, np.flatnonzero(allowed)

        def best(block: Histories) -> Lists:
            bias, surprises = weights.of_people(block.pairs)
            rated = sparse.csr_array(
                (np.ones_like(surprises.data), surprises.indices, surprises.indptr), surprises.shape
            )
            pulls, masses = parallel.each(lambda rows: (rows @ self._pointing).toarray(), (surprises, rated))
            table = pulls / (masses + weights.damping) + weights.items.bias[:-1] + (weights.mean + bias[:, None])
            return top_n_of_table(table[:, items], items, len(allowed), n, block.seen)

        return in_blocks(histories, max(1, CELLS_A_BLOCK // len(allowed)), best)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        weights, pairs = self.weights, histories.pairs
        (bias, surprises), (entries, indptr) = weights.of_people(pairs), pairs.entries_of(owner)
        pair, had = np.arange(len(owner)).repeat(np.diff(indptr)), pairs.item[entries]
        surprise = np.nan_to_num(pairs.value[entries] - weights.mean - weights.items.bias[had] - bias[owner[pair]])
        cosines = self._pointing[had, item[pair]] * (item[pair] >= 0) if len(had) else 0
        shares = cosines * surprise / weights.pulls(surprises, owner, item)[1, pair]
        return [*self.baseline(histories, owner, item), Part.of_shares("taste", shares, indptr)]

    @property
    def vectors(self) -> None:  # type: ignore[override]
        return None

    def similarities(self, items: np.ndarray) -> sparse.csr_array:
        return self.weights.cosines[items]

    def updated(self, rows: NewRows) -> "NeighbourRatings":
        fresh = next(NeighbourhoodLearner(rows.after).solve(rows.settings, Monitor())).weights()
        assert isinstance(fresh, NeighbourWeights)
        return replace(self, weights=replace(fresh, noise=self.weights.noise, reach=self.weights.reach))

    @cached_property
    def _pointing(self) -> sparse.csr_array:
        """A row holds the items of which that one is a neighbour."""
        return self.weights.cosines.T.tocsr()


class NeighbourhoodLearner(RatingLearner):
    dimensions = (
        Dimension("rating_damping", ratio=2, bounds=(0.005, 10)),
        Dimension("rating_shrinkage", ratio=4, bounds=(1, 1000)),
    )

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._last: dict[float, sparse.csr_array] = {}

    def defaults(self, settings: Settings) -> dict[str, Any]:
        return {"rating_damping": 0.2, "rating_shrinkage": 30.0}

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RatingWeights]]:
        (base, surprises), shrinkage = self._baseline, settings["rating_shrinkage"]
        if (cosines := self._last.get(shrinkage)) is None:
            cosines = nearest_items(surprises / np.float32(base.noise**0.5), shrinkage, LINKS)
            self._last = {shrinkage: cosines}
        terms = {"cosines": cosines, "surprises": surprises, "damping": settings["rating_damping"]}
        yield Epoch(cache(lambda: NeighbourWeights(**vars(base), **terms)))

    @cached_property
    def _baseline(self) -> tuple[RatingWeights, sparse.csr_array]:
        base = biases.fit(self.data)
        bias, surprises = _user_side(self.data.pairs, base.mean, base.items.bias)
        return replace(base, users=replace(base.users, bias=np.pad(bias, (0, 1)))), surprises


def _user_side(pairs: Interactions, mean: float, item_bias: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    rated = pairs.where(~np.isnan(pairs.value))
    left = rated.value - np.float32(mean) - item_bias[rated.item]
    bias = (np.bincount(rated.owner, left, len(rated.counts)) / (rated.counts + USER_EXTRA)).astype(np.float32)
    return bias, rated.matrix(len(item_bias) - 1, left - bias[rated.owner])


@kernel
def _pull(
    start: int,
    stop: int,
    order: np.ndarray,
    user: np.ndarray,
    item: np.ndarray,
    surprises: tuple,
    cosines: tuple,
    found: np.ndarray,
) -> None:
    (firsts, had, values), (starts, others, weights) = surprises, cosines
    surprise, rater, person = np.zeros(len(starts), np.float32), np.full(len(starts), -1), -1
    for pair in order[start:stop]:
        if user[pair] != person:
            person = user[pair]
            for entry in range(firsts[person], firsts[person + 1]):
                surprise[had[entry]], rater[had[entry]] = values[entry], person
        if firsts[person] == firsts[person + 1]:
            continue
        pull, mass = np.float32(0), found[1, pair]
        for link in range(np.uint64(starts[item[pair]]), np.uint64(starts[item[pair] + 1])):
            other = np.uint32(others[link])
            weight = weights[link] * np.float32(rater[other] == person)
            pull, mass = pull + weight * surprise[other], mass + weight
        found[0, pair], found[1, pair] = pull / mass, mass
