"""faiss's optimised product quantiser, with 4-bit codes that it scans in SIMD registers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mfdash import checks
from mfdash.errors import InputError
from mfdash.models.linear import lengths
from mfdash.search.adapters.efforts import shortlists, widened
from mfdash.search.adapters.native import load_faiss

BITS = 4
MOST_PIECES = 128  # of two dimensions each; the rotation drops the dimensions beyond
TRAINING_POINTS = 4096
BY_CODE = 64  # places on a shortlist that always go by the codes


@dataclass(frozen=True, eq=False)
class Opq:
    serialised: np.ndarray
    longest: np.ndarray  # ids of the vectors that stand out by their norm, the longest first

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray | None) -> "Opq":
        faiss = load_faiss()
        count, dimensions = points.shape
        if count < 2**BITS:
            raise InputError(f"opq needs at least {2**BITS} vectors to learn its codes from, and there are {count}.")
        pieces = min(-(-dimensions // 2), MOST_PIECES)
        rotation = faiss.OPQMatrix(dimensions, pieces, 2 * pieces)
        quantiser = faiss.ProductQuantizer(2 * pieces, pieces, BITS)
        rotation.pq, rotation.niter, rotation.niter_pq_0, rotation.niter_pq = quantiser, 4, 4, 2
        codes = faiss.IndexPQFastScan(2 * pieces, pieces, BITS, faiss.METRIC_INNER_PRODUCT)
        index = faiss.IndexPreTransform(rotation, codes)
        # Long vectors are the likely answers, so the codes are fitted to them above all.
        weights = lengths(points).astype(np.float64) + 1e-30
        index.train(points[np.random.default_rng(0).choice(count, TRAINING_POINTS, p=weights / weights.sum())])
        index.add(points)
        longest = np.argsort(-weights)[: np.count_nonzero(weights > 2 * np.median(weights))]
        return cls(faiss.serialize_index(index), longest.astype(np.int32))

    @cached_property
    def _index(self) -> Any:
        return load_faiss().deserialize_index(self.serialised)

    def check(self, count: int, dimensions: int) -> None:
        """faiss checks the codes as it reads them."""
        faiss = load_faiss()
        checks.require(isinstance(self._index, faiss.IndexPreTransform))
        codes = faiss.downcast_index(self._index.index)
        checks.require(isinstance(codes, faiss.IndexPQFastScan))
        checks.require((self._index.ntotal, codes.ntotal, self._index.d) == (count, count, dimensions))
        checks.positions(self.longest, len(self.longest), count)

    def efforts(self) -> list[int]:
        return shortlists(self._index.ntotal)

    def setting(self, effort: int) -> str:
        return f"shortlist {effort:,}"

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        # A code's error grows with the norm, so a long shortlist gives some of its places to the longest vectors.
        width = min(widened(effort, k), self._index.ntotal)
        found = self._index.search(queries, width)[1]
        longest = self.longest[: max(width - max(k, BY_CODE), 0) // 2]
        if width < self._index.ntotal:
            found[:, width - len(longest) :] = longest
        return np.where(found < 0, np.arange(width), found)  # faiss finds nothing where all codes tie
