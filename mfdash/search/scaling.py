"""Where exact search wins: measure it against the next fastest indexes on ever larger catalogues of like vectors."""

import threading
from collections.abc import Generator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mfdash.errors import InputError
from mfdash.machine import free_memory
from mfdash.models.linear import lengths, unit
from mfdash.search.advice import Advice
from mfdash.search.comparison import IndexComparison, Step, bytes_a_value
from mfdash.search.problem import Problem

GROWTH = 4
MOST_VECTORS = 1_000_000
MOST_VALUES = 2**27
BLUR = 0.5  # of a unit direction; a copy then has a cosine of about 0.9 with its original
RUNNERS_UP = 2
ROWS_AT_ONCE = 16_384


@dataclass(eq=False)
class Scaling:
    """`run` only appends, so another thread may read the rungs as they arrive."""

    comparison: IndexComparison
    advice: Advice
    most: int = MOST_VECTORS
    rungs: list[tuple[int, Advice]] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def run(self, stop: threading.Event) -> Generator[Step, None, None]:
        problem, advice = self.comparison.problem, self.advice
        if advice.lists:  # the larger catalogues have no users' histories, so every rung is of bare queries
            advice = Advice.of(self.comparison.results, advice.need, advice.single, bare=True)
        runners_up = [result.index for result in advice.ranking if result.index != "exact"][:RUNNERS_UP]
        if not runners_up:
            raise InputError(f"No other index reached a recall of {advice.need:g}, so none could take over.")
        self.rungs.append((len(problem.vectors), advice))
        sizes, done = self._sizes(runners_up), 0
        for size in sizes:
            if not self.rungs[-1][1].exact_wins:
                return
            larger = IndexComparison(
                enlarged(problem, size), runners_up, self.comparison.dimensions, enough=advice.need
            )
            for step in larger.run(stop):
                share = None if step.done is None else (done + size * step.done) / sum(sizes)
                yield Step(f"{size:,} vectors: {step.stage}", share)
            done += size
            self.failures = self.failures | larger.failures
            self.rungs.append((size, Advice.of(larger.results, advice.need, advice.single)))

    def _sizes(self, runners_up: list[str]) -> list[int]:
        count, dimensions = self.comparison.problem.vectors.shape
        values = min(MOST_VALUES, int(0.8 * free_memory() / bytes_a_value(runners_up)))
        most, sizes = min(self.most, values // dimensions), []
        while 1.5 * count <= most:
            sizes.append(count := min(GROWTH * count, most))
        return sizes

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            (size, result.index, result.setting, result.full_recall, result.speed(advice.single))
            for size, advice in list(self.rungs)
            for result in advice.ranking
        ]
        return pd.DataFrame(rows, columns=["vectors", "index", "setting", "recall", "queries_per_second"])

    @property
    def verdict(self) -> str:
        return self._finding + " That is for bare queries. Whole lists need more candidates." * self.advice.lists

    @property
    def _finding(self) -> str:
        size, last = self.rungs[-1]
        if last.exact_wins:
            return f"Exact search is still the fastest at {size:,} vectors, the most that were measured."
        gain = last.choice.speed(last.single) / last.exact.speed(last.single)
        if len(self.rungs) == 1:
            return f"{last.choice.index} is already faster than exact search, at {size:,} vectors."
        return (
            f"Exact search loses its lead between {self.rungs[-2][0]:,} and {size:,} vectors. "
            f"At {size:,}, {last.choice.index} ({last.choice.setting}) is {gain:.1f} times as fast."
        )


def enlarged(problem: Problem, size: int) -> Problem:
    """The vectors, then blurred copies of them. A copy keeps its norm, and is blurred along other vectors' directions,
    so the spread of norms and the principal axes stay as they were."""
    random, count = np.random.default_rng(0), len(problem.vectors)
    norms, directions = lengths(problem.vectors), unit(problem.vectors)
    vectors = np.empty((size, directions.shape[1]), np.float32)
    vectors[:count] = problem.vectors
    for start in range(count, size, ROWS_AT_ONCE):
        block = vectors[start : start + ROWS_AT_ONCE]
        original, toward, away = random.integers(count, size=(3, len(block)))
        blur = (directions[toward] - directions[away]) * np.float32(BLUR / np.sqrt(2))
        block[:] = unit(directions[original] + blur) * norms[original, None]
    return replace(problem, vectors=vectors, rows=np.arange(size), whole=None)
