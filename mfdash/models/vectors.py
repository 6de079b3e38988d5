"""Scorers whose score is the product of two vectors. They get the pruned top-N, indexes, factors and neighbours."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from mfdash import parallel
from mfdash.compiled import dot, kernel
from mfdash.models.histories import Histories
from mfdash.models.scorer import Scorer
from mfdash.models.topn import Catalogue, Lists, top_n


@dataclass(frozen=True, eq=False)
class VectorScorer(Scorer):
    """It has `item_vectors`, as a field or a cached property: float32, a row for each item."""

    if TYPE_CHECKING:

        @cached_property
        def item_vectors(self) -> np.ndarray: ...

    @abstractmethod
    def queries(self, histories: Histories) -> np.ndarray:
        """Each person's vector, in float32."""

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return pair_products(self.queries(histories), self.item_vectors, owner, item)

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        return top_n(self.queries(histories), self.catalogue(allowed), n, histories.seen)

    @property
    def vectors(self) -> "VectorScorer":
        return self

    @property
    def leading(self) -> "VectorScorer":
        """Itself, with just the factors that say which items or users are alike."""
        return self

    def catalogue(self, allowed: np.ndarray) -> Catalogue:
        return self._catalogues.of(allowed)

    @cached_property
    def _catalogues(self) -> "Catalogues":
        return Catalogues(self.item_vectors)


class Catalogues:
    """Keeps item vectors ready for the last two sets of allowed items."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._ready = lru_cache(2)(lambda allowed: Catalogue.of(vectors, np.frombuffer(allowed, bool)))

    def of(self, allowed: np.ndarray) -> Catalogue:
        return self._ready(allowed.tobytes())


def pair_products(users: np.ndarray, items: np.ndarray, user: np.ndarray, item: np.ndarray) -> np.ndarray:
    """users[user] . items[item], row by row, without gathering either."""
    products = np.empty(len(user), np.float32)
    pairs = np.require(user, np.int32, ["C", "W"]), np.require(item, np.int32, ["C", "W"])
    parallel.over(parallel.blocks(len(user), 100_000), _pair_products, users, items, *pairs, products)
    return products


@kernel
def fold(indptr: np.ndarray, item: np.ndarray, weights: np.ndarray, table: np.ndarray) -> np.ndarray:
    """[person, view] is the sum over the person's items of weights[:, view] * table[item]."""
    sums = np.zeros((len(indptr) - 1, weights.shape[1], table.shape[1]), np.float32)
    for person in range(len(sums)):
        for at in range(indptr[person], indptr[person + 1]):
            row = table[item[at]]
            for view in range(weights.shape[1]):
                weight, total = weights[at, view], sums[person, view]
                if weight != 0:
                    for column in range(len(row)):
                        total[column] += weight * row[column]
    return sums


@kernel
def _pair_products(
    start: int, stop: int, users: np.ndarray, items: np.ndarray, user: np.ndarray, item: np.ndarray, out: np.ndarray
) -> None:
    for row in range(start, stop):
        out[row] = dot(users[user[row]], items[item[row]])
