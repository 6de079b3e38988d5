"""A built index: an adapter proposes candidates, and the full vectors decide among them."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from mfdash import checks, parallel, storage
from mfdash.errors import InputError
from mfdash.models.linear import unit
from mfdash.search.adapters import ADAPTERS, Adapter
from mfdash.search.geometry import best_of, leading_axes
from mfdash.search.names import COSINE, SIMILAR_ITEMS, SIMILAR_USERS
from mfdash.search.problem import Problem
from mfdash.search.vectors import as_vectors

SPARES = 4  # candidates for each place, where the adapter sees the leading dimensions only
QUERIES_A_BLOCK = 256


@dataclass(frozen=True, eq=False, repr=False)
class Index:
    name: str
    adapter: Adapter
    effort: int
    question: str
    vectors: np.ndarray
    rows: np.ndarray
    axes: np.ndarray | None = None  # the leading dimensions, where only they are indexed

    @classmethod
    def build(cls, problem: Problem, name: str, axes: np.ndarray | None = None, **options: Any) -> "Index":
        """At its highest effort."""
        examples = problem.examples
        adapter = ADAPTERS[known(name)].build(
            along(axes, problem.vectors), None if examples is None else along(axes, examples), **options
        )
        return cls(name, adapter, adapter.efforts()[-1], problem.question, problem.vectors, problem.rows, axes)

    def check(self) -> None:
        """On loading, since native code follows the positions in an adapter's arrays without a look at them."""
        count, dimensions = self.vectors.shape
        checks.require(count and self.effort > 0 and isinstance(self.adapter, ADAPTERS[self.name]))
        checks.table(self.vectors, count, dimensions, types=(np.float32,))
        checks.table(self.rows, count, types=(np.int32, np.int64))
        indexed = dimensions if self.axes is None else self.axes.shape[1]
        checks.table(self.axes, dimensions, indexed, types=(np.float32,))
        self.adapter.check(count, indexed)

    def at(self, effort: int) -> "Index":
        """The same index, at another effort."""
        return replace(self, effort=whole("effort", effort))

    def __repr__(self) -> str:
        count, dimensions = self.vectors.shape
        return f"<Index {self.name} ({self.setting}) for {self.question}: {count:,} vectors of {dimensions} dimensions>"

    @property
    def setting(self) -> str:
        return self.adapter.setting(self.effort)

    def search(self, queries: Any, k: int = 10) -> tuple[np.ndarray, np.ndarray]:
        """For each query, the rows of its best k vectors and their exact scores. A short list ends in -1 and -inf."""
        queries = as_vectors(np.atleast_2d(queries), "The queries")
        if queries.shape[1] != self.vectors.shape[1]:
            raise InputError(f"The queries have {queries.shape[1]} dimensions; the index has {self.vectors.shape[1]}.")
        if self.question in (COSINE, SIMILAR_ITEMS, SIMILAR_USERS):
            queries = unit(queries)
        ids, scores = self.nearest(queries, whole("k", k))
        return np.where(ids >= 0, self.rows[ids], -1), scores

    def nearest(self, queries: np.ndarray, k: int, effort: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """As `search`, for float32 queries that need no checks, and giving places in `vectors`."""
        if len(queries) > QUERIES_A_BLOCK:
            bounds = parallel.blocks(len(queries), QUERIES_A_BLOCK)
            ids, scores = zip(*parallel.over(bounds, lambda a, b: self.nearest(queries[a:b], k, effort)), strict=True)
            return np.vstack(ids), np.vstack(scores)
        width = k if self.axes is None else SPARES * k
        return best_of(self.vectors, queries, self.candidates(queries, width, effort or self.effort), k)

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        return self.adapter.candidates(along(self.axes, queries), min(k, len(self.vectors)), effort)

    def save(self, path: storage.Place) -> None:
        storage.save(self, path)


def axes_for(problem: Problem, dimensions: int | None) -> np.ndarray | None:
    """The leading dimensions, or None where that is all of them."""
    if dimensions is None or whole("dimensions", dimensions) >= problem.vectors.shape[1]:
        return None
    typical = problem.vectors if problem.examples is None else problem.examples
    return leading_axes(problem.vectors, typical, dimensions)


def along(axes: np.ndarray | None, vectors: np.ndarray) -> np.ndarray:
    return vectors if axes is None else vectors @ axes


def known(name: Any) -> str:
    if not isinstance(name, str) or name not in ADAPTERS:
        raise InputError(f"There is no index called {name!r}. Choose from {', '.join(ADAPTERS)}.")
    return name


def whole(name: str, value: Any, most: int = 1_000_000) -> int:
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}.")
    return int(value)
