"""Building and timing one index. A `Worker` runs this, so every index gets one thread and a process of its own."""

import sys
import time
from typing import Any, NamedTuple

import numpy as np

from mfdash import parallel, storage
from mfdash.search.index import Index
from mfdash.search.problem import Problem

BATCH_SECONDS = 0.06  # a quick batch is repeated for this long, and its best time counts
SINGLE_SECONDS = 0.5
FEWEST_SINGLES = 30

# Time on the processor, so that other work on the machine counts against no index. Windows ticks it too coarsely.
clock = time.perf_counter if sys.platform == "win32" else time.thread_time


class Built(NamedTuple):
    seconds: float
    size: int
    settings: dict[int, str]


class Timed(NamedTuple):
    found: np.ndarray
    batch_seconds: float
    latencies: np.ndarray


class IndexTimer:
    index: Index

    def warm_up(self, name: str, with_examples: bool) -> None:
        """Import the library and compile its code, so that no timing includes either."""
        points = np.random.default_rng(0).standard_normal((600, 40), np.float32)
        for vectors in (points, points[:, :8].copy()):
            problem = Problem.of_vectors(vectors, "inner-product" if with_examples else "cosine")
            Index.build(problem, name).nearest(vectors[:2], 10)

    def build(self, problem: Problem, name: str, axes: np.ndarray | None, options: dict[str, Any]) -> Built:
        started = clock()
        self.index = Index.build(problem, name, axes, **options)
        efforts = self.index.adapter.efforts()
        self.index.nearest(problem.vectors[:1], 1, efforts[0])  # some adapters finish on their first query
        seconds = clock() - started
        settings = {effort: self.index.adapter.setting(effort) for effort in efforts}
        return Built(seconds, storage.array_bytes(self.index.adapter), settings)

    def time(self, queries: np.ndarray, k: int, effort: int) -> Timed:
        """The queries as one batch, then one at a time."""
        search, latencies = self.index.nearest, []
        batches: list[float] = []
        with parallel.serial_blas():
            search(queries[:8], k, effort)
            while sum(batches) < BATCH_SECONDS:
                started = clock()
                found = search(queries, k, effort)[0]
                batches.append(clock() - started)
            deadline = clock() + SINGLE_SECONDS
            for query in queries[:, None]:
                started = clock()
                search(query, k, effort)
                latencies.append(clock() - started)
                if started > deadline and len(latencies) >= FEWEST_SINGLES:
                    break
        return Timed(found, min(batches), np.array(latencies))

    def nearest(self, queries: np.ndarray, k: int, effort: int) -> tuple[np.ndarray, np.ndarray, float]:
        """Ids, scores, and the seconds that they took."""
        started = clock()
        return *self.index.nearest(queries, k, effort), clock() - started

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        return self.index.candidates(queries, k, effort)

    def saved(self, problem: Problem, name: str, axes: np.ndarray | None, effort: int) -> bytes:
        """The bytes of an index's file."""
        self.build(problem, name, axes, {})
        return storage.as_bytes(self.index.at(effort))
