"""Our own forest."""

from dataclasses import dataclass

import numpy as np

from mfdash.search.adapters.efforts import doubling, widened
from mfdash.search.forest import Forest

TREES = 32
HIGHEST_LIMIT = 262_144  # far past the size of most catalogues, since the limit also sets how soon a search gives up


@dataclass(frozen=True, eq=False)
class Annoy:
    forest: Forest

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray | None, trees: int = TREES) -> "Annoy":
        return cls(Forest.grow(points, trees))

    def check(self, count: int, dimensions: int) -> None:
        self.forest.check(count, dimensions)

    def efforts(self) -> list[int]:
        return doubling(128, min(4 * len(self.forest.members), HIGHEST_LIMIT))

    def setting(self, effort: int) -> str:
        return f"limit {effort:,}"

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        return self.forest.search(queries, k, widened(effort, k, a_place=32))
