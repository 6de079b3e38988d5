"""Exact search: the pruned top-N that serves every list by default, and brute force beside it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mfdash import checks
from mfdash.models.topn import Catalogue, top_n

PRUNED, BRUTE_FORCE = 1, 2


@dataclass(frozen=True, eq=False)
class Exact:
    catalogue: Catalogue

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray | None) -> "Exact":
        return cls(Catalogue.of(points))

    def check(self, count: int, dimensions: int) -> None:
        checks.table(self.catalogue.vectors, count, dimensions, types=(np.float32,))
        checks.table(self.catalogue.norms, count)
        checks.positions(self.catalogue.ids, count, count)
        checks.positions(self.catalogue.places, count, count)

    def efforts(self) -> list[int]:
        return [PRUNED, BRUTE_FORCE]

    def setting(self, effort: int) -> str:
        return "pruned" if effort == PRUNED else "brute force"

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        return top_n(queries, self.catalogue if effort == PRUNED else self._unpruned, k)[0]

    @cached_property
    def _unpruned(self) -> Catalogue:
        """With no bound on any norm, every vector is scored."""
        return replace(self.catalogue, norms=np.full_like(self.catalogue.norms, np.inf))
