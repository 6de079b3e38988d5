"""`neighbours`: each item keeps its nearest by cosine, shrunk where few users back it. A history adds them up."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from mfdash.data.dataset import Dataset
from mfdash.models.histories import Histories
from mfdash.models.learner import Dimension, Epoch, Learner, Space, Stage
from mfdash.models.nearest import nearest_items
from mfdash.models.popular import WIDELY_CHOSEN, user_share
from mfdash.models.scorer import NewRows, Part, Scorer, total
from mfdash.models.settings import Settings
from mfdash.models.topn import Lists, top_n_of_sums
from mfdash.models.weighting import Weighting
from mfdash.monitor import Monitor

TIE_BREAK = 1e-4  # the weight of popularity, which orders the items that are nobody's neighbours
NOISE = 0.003
MOST_LINKS = 12_000_000  # items times neighbours, unless the user asks for more


@dataclass(frozen=True, eq=False)
class Neighbours(Scorer):
    tag = "neighbours"
    shapes: ClassVar = {"cosines": ("items", "items"), "popularity": ("items",)}

    cosines: sparse.csr_array  # a row holds what that item adds to its neighbours
    popularity: np.ndarray
    weighting: Weighting

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return total(self.parts(histories, owner, item))

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        touches = histories.pairs.matrix(len(allowed), self.weighting.weights(histories.pairs))
        return top_n_of_sums(touches, self.cosines, self.popularity, allowed, n, histories.seen)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        entries, indptr = histories.pairs.entries_of(owner)
        had, asked = histories.pairs.item[entries], item.repeat(np.diff(indptr))
        cosines = self._sorted[had, asked] if len(had) else np.empty(0, np.float32)
        return [
            Part.of_shares("taste", cosines * self.weighting.weights(histories.pairs)[entries], indptr),
            Part("popularity", self.popularity[item], reason=WIDELY_CHOSEN),
        ]

    def similarities(self, items: np.ndarray) -> sparse.csr_array:
        return self.cosines[items]

    def updated(self, rows: NewRows) -> "Neighbours":
        return rows.recounted(self.tag)

    @cached_property
    def _sorted(self) -> sparse.csr_array:
        return self.cosines.sorted_indices()


class NeighboursLearner(Learner[Neighbours]):
    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._last: dict[tuple, sparse.csr_array] = {}  # one table serves every memory and power of counts

    def defaults(self, settings: Settings) -> dict[str, Any]:
        return Weighting.plain(self.data)

    def space(self, settings: Settings) -> Space:
        shrinkage = Dimension("regularization", (0.0, 10.0, 100.0, 1000.0))
        counts = (count for count in (10, 30, 100, 300) if count <= max(100, MOST_LINKS / self.data.active_items))
        dimensions = (shrinkage, *Weighting.dimensions(self.data, settings), Dimension("neighbours", tuple(counts)))
        return Space((Stage(dimensions, repeats=False),), margin=NOISE)

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Neighbours]]:
        data, weighting = self.data, Weighting.of(self.data, settings)
        of_columns = replace(weighting, count_power=0.0, memory=0.0)
        key = of_columns, settings["regularization"], settings["neighbours"]
        if key not in self._last:
            weights = of_columns.weights(data.pairs)
            if data.weight is not None:  # the shrinkage counts users, whatever the scale of their weights
                weights /= weights.mean() or 1
            self._last = {key: nearest_items(data.matrix(weights), *key[1:])}
        cosines = self._last[key]
        yield Epoch(lambda: Neighbours(cosines, TIE_BREAK * user_share(data), weighting))
