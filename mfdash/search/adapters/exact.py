"""Exact search: the pruned top-N that serves every list by default, and brute force beside it."""

from dataclasses import dataclass

import numpy as np

from mfdash.analysis.topn import Catalogue, top_n

PRUNED, BRUTE_FORCE = 1, 2
SCORES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Exact:
    catalogue: Catalogue

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray | None) -> "Exact":
        return cls(Catalogue.of(points))

    def efforts(self) -> list[int]:
        return [PRUNED, BRUTE_FORCE]

    def setting(self, effort: int) -> str:
        return "pruned" if effort == PRUNED else "brute force"

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        if effort == PRUNED:
            return top_n(queries, self.catalogue, k)[0]
        vectors, found = self.catalogue.vectors, np.empty((len(queries), k), np.int32)
        step = max(16, SCORES_AT_ONCE // len(vectors))
        for start in range(0, len(queries), step):
            scores = queries[start : start + step] @ vectors.T
            found[start : start + step] = self.catalogue.ids[np.argpartition(scores, -k)[:, -k:]]
        return found
