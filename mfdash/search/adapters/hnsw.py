"""faiss's layered graph, in its own inner-product mode: on lifted points it misses far more."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mfdash import checks
from mfdash.search.adapters.efforts import beams
from mfdash.search.adapters.native import load_faiss

LINKS = 32
BUILD_BEAM = 128


@dataclass(frozen=True, eq=False)
class Hnsw:
    serialised: np.ndarray

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray | None) -> "Hnsw":
        faiss = load_faiss()
        index = faiss.IndexHNSWFlat(points.shape[1], LINKS, faiss.METRIC_INNER_PRODUCT)
        index.hnsw.efConstruction = BUILD_BEAM
        index.add(points)
        return cls(faiss.serialize_index(index))

    @cached_property
    def _index(self) -> Any:
        return load_faiss().deserialize_index(self.serialised)

    def check(self, count: int, dimensions: int) -> None:
        """faiss checks the links as it reads them."""
        checks.require(isinstance(self._index, load_faiss().IndexHNSWFlat))
        checks.require((self._index.ntotal, self._index.d) == (count, dimensions))

    def efforts(self) -> list[int]:
        return beams(self._index.ntotal)

    def setting(self, effort: int) -> str:
        return f"beam {effort:,}"

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        faiss = load_faiss()
        parameters = faiss.SearchParametersHNSW()
        parameters.efSearch = min(max(effort, k), self._index.ntotal)
        return self._index.search(queries, k, params=parameters)[1]
