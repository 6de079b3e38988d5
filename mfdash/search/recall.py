"""Recall that does not punish ties, and does not reward repeats."""

from dataclasses import dataclass

import numpy as np

from mfdash.models.linear import lengths
from mfdash.models.topn import Catalogue, top_n
from mfdash.search.geometry import best_of

K = 10
TIE = 2e-6  # of |query| |vector|: products closer than this differ by float32's rounding alone


@dataclass(frozen=True, eq=False)
class TrueNeighbours:
    """The true neighbours of some queries, by exact search."""

    vectors: np.ndarray
    queries: np.ndarray
    own: np.ndarray | None
    ids: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(
        cls, vectors: np.ndarray, queries: np.ndarray, own: np.ndarray | None = None, k: int = K
    ) -> "TrueNeighbours":
        found = top_n(queries, Catalogue.of(vectors), k + (own is not None))[0]
        return cls(
            vectors, queries, own, *_others(vectors, queries, own, found, min(k, len(vectors) - (own is not None)))
        )

    @property
    def asked(self) -> int:
        """How many neighbours to ask an index for: one more where a query will find itself."""
        return self.ids.shape[1] + (self.own is not None)

    def kept(self, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best distinct ids among those found, and whether each is as good as the last true neighbour."""
        ids, scores = _others(self.vectors, self.queries, self.own, found, self.ids.shape[1])
        slack = TIE * lengths(self.queries) * lengths(self.vectors[self.ids[:, -1]])
        return ids, scores >= (self.scores[:, -1] - slack)[:, None]

    def recalls(self, found: np.ndarray) -> np.ndarray:
        """For each query, the share of its true neighbours that were found. Places left empty count as misses."""
        return self.kept(found)[1].mean(axis=1)

    def fates(self, found: np.ndarray, query: int) -> np.ndarray:
        """For each true neighbour of one query: "found", "missed", or "tied" where one just as near took its place."""
        ids, hits = (part[query] for part in self.kept(found))
        absent = ~np.isin(self.ids[query], ids)
        return np.select([~absent, np.cumsum(absent) <= np.sum(~hits)], ["found", "missed"], "tied")


def _others(
    vectors: np.ndarray, queries: np.ndarray, own: np.ndarray | None, found: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    return best_of(vectors, queries, found if own is None else np.where(found == own[:, None], -1, found), k)


def list_recall(scores: np.ndarray, true_scores: np.ndarray) -> float:
    """The share of the places in true lists that other lists fill as well. Both are best first, padded with -inf."""
    real = np.isfinite(true_scores)
    last = np.where(real, true_scores, np.inf).min(axis=1, keepdims=True)
    slack = 5 * TIE * np.abs(np.where(real, true_scores, 0)).max(axis=1, keepdims=True)
    return float((real & (scores >= last - slack)).sum() / real.sum()) if real.any() else 1.0
