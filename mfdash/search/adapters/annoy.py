"""Our own forest."""

from dataclasses import dataclass

import numpy as np

from mfdash.search.adapters.efforts import doubling, widened
from mfdash.search.forest import Forest

TREES = 32


@dataclass(frozen=True, eq=False)
class Annoy:
    forest: Forest

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray | None, trees: int = TREES) -> "Annoy":
        return cls(Forest.grow(points, trees))

    def efforts(self) -> list[int]:
        count = len(self.forest.points)
        return doubling(128, min(len(self.forest.members), max(2 * count, 16_384), 131_072))

    def setting(self, effort: int) -> str:
        return f"limit {effort:,}"

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        return self.forest.search(queries, k, widened(effort, k, a_place=32))
