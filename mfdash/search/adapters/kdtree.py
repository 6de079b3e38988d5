"""scikit-learn's k-d tree, on lifted points."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mfdash import checks
from mfdash.search.geometry import level, lift


@dataclass(frozen=True, eq=False)
class KdTree:
    lifted: np.ndarray  # the tree has no format but pickle, so it is grown again from these

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray | None) -> "KdTree":
        return cls(lift(points.astype(np.float64)))

    @cached_property
    def _tree(self) -> Any:
        from sklearn.neighbors import KDTree

        return KDTree(self.lifted)

    def check(self, count: int, dimensions: int) -> None:
        checks.table(self.lifted, count, dimensions + 1)

    def efforts(self) -> list[int]:
        return [1]

    def setting(self, effort: int) -> str:
        return "exact"

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        return self._tree.query(level(queries), k, return_distance=False)
