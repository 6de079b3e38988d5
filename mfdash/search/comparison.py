"""The comparison: build each index once, sweep its effort, and score what it finds against exact search."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mfdash.errors import InputError
from mfdash.machine import free_memory
from mfdash.models.model import Model
from mfdash.search.bench import Built, IndexTimer, Timed
from mfdash.search.index import axes_for, known
from mfdash.search.judge import Judge, truth_of
from mfdash.search.names import FOR_USER, INDEXES
from mfdash.search.problem import Problem
from mfdash.search.recall import TrueNeighbours
from mfdash.search.worker import Failed, Worker

SLOW_STARTER = "pynndescent"
COMPILING = "pynndescent is compiling. That happens once on a machine, and takes two or three minutes"
USUAL_START = 8  # seconds


def bytes_a_value(names: Sequence[str]) -> int:
    """Over all the copies of the vectors that a comparison holds at once. The k-d tree's are in double precision."""
    return 48 if "kdtree" in names else 28


class Step(NamedTuple):
    stage: str
    done: float | None  # None for a wait whose length is unknown


@dataclass(frozen=True, eq=False)
class Measurement:
    """One index at one effort. A query is for 10 neighbours, and every speed is on one thread."""

    index: str
    setting: str
    effort: int
    recall: float  # against exact search on the vectors as they were indexed
    full_recall: float  # against exact search on all dimensions
    fresh_recall: float  # the same, on queries kept for checking the advice
    list_recall: float  # of the model's real top 10
    queries_per_second: float  # in a batch
    single_queries_per_second: float
    median_ms: float
    p99_ms: float
    build_seconds: float
    megabytes: float
    found: np.ndarray = field(repr=False)  # for each measured query
    lists_per_second: float = np.nan  # whole lists for users, in a batch
    single_lists_per_second: float = np.nan

    def reaches(self, recall: float) -> bool:
        return min(self.full_recall, self.fresh_recall, self.list_recall) >= recall

    def speed(self, single: bool, lists: bool = False) -> float:
        if lists:
            return self.single_lists_per_second if single else self.lists_per_second
        return self.single_queries_per_second if single else self.queries_per_second


@dataclass(eq=False)
class IndexComparison:
    """`run` only appends, so another thread may read the results as they arrive."""

    problem: Problem
    names: Sequence[str] = tuple(INDEXES)
    dimensions: int | None = None  # to index; exact search, as the yardstick, always has them all
    model: Model | None = None
    enough: float = 2  # a sweep ends early at this recall
    efforts: dict[str, dict[int, str]] = field(default_factory=dict)  # with their settings, in place of an index's own
    options: dict[str, dict[str, Any]] = field(default_factory=dict)  # for an adapter's `build`
    results: list[Measurement] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        asked = {known(name) for name in self.names}
        self.names = [name for name in INDEXES if name in asked or name == "exact"]
        if not self.problem.measured:
            raise InputError("There are too few queries to measure with: a comparison needs at least 3.")

    def _require_memory(self) -> None:
        (count, width), free = self.problem.vectors.shape, free_memory()
        if (needed := bytes_a_value(self.names) * count * width) > free:
            fitting = float(f"{count * free / needed:.1g}")
            raise InputError(
                f"Comparing indexes on {count:,} vectors would need about {needed / 1e9:.1f} GB of memory, and "
                f"{free / 1e9:.1f} GB is free. A sample of about {fitting:,.0f} would fit."
            )

    @property
    def table(self) -> pd.DataFrame:
        columns = [name for name in Measurement.__annotations__ if name != "found"]
        return pd.DataFrame([vars(result) for result in list(self.results)], columns=columns)

    @property
    def idle_columns(self) -> set[str]:
        """Those that say nothing about this question."""
        return (
            set()
            if self.problem.question == FOR_USER
            else {"list_recall", "lists_per_second", "single_lists_per_second"}
        )

    @cached_property
    def truth(self) -> TrueNeighbours:
        return truth_of(self.problem, slice(self.problem.measured))

    def run(self, stop: threading.Event) -> Generator[Step, None, None]:
        """Measure, saying how far it is. Raises `Stopped` once `stop` is set; the results so far remain."""
        self._require_memory()
        yield Step("Finding the true neighbours", 0)
        axes = axes_for(self.problem, self.dimensions)
        self.dimensions = None if axes is None else axes.shape[1]
        with ExitStack() as children:

            @cache
            def started(name: str) -> Worker:
                worker = children.enter_context(Worker(IndexTimer, stop))
                worker.send("warm_up", name, self.problem.examples is not None)
                return worker

            if SLOW_STARTER in self.names:
                started(SLOW_STARTER)
            judge = Judge(self.problem, self.model, axes)
            for place, name in enumerate(self.names):
                yield Step(f"Starting {name}", place / len(self.names))
                for following in self.names[place : place + 2]:  # the next one loads its library meanwhile
                    started(following)
                with started(name) as worker:
                    if name == SLOW_STARTER and not worker.answers_within(USUAL_START):
                        yield Step(COMPILING, None)
                    try:
                        for stage, done in self._sweep(name, worker, judge):
                            yield Step(stage, (place + done) / len(self.names))
                    except Failed as failure:
                        self.failures[name] = str(failure)

    def _sweep(self, name: str, worker: Worker, judge: Judge) -> Iterator[tuple[str, float]]:
        worker.receive()
        yield f"Building {name}", 0.1
        axes = None if name == "exact" else judge.axes
        built: Built = worker.call("build", self.problem, name, axes, self.options.get(name, {}))
        settings = self.efforts.get(name, built.settings)
        for place, (effort, setting) in enumerate(settings.items()):
            yield f"Measuring {name}, {setting}", 0.3 + 0.7 * place / len(settings)
            timed: Timed = worker.call("time", self.truth.queries, self.truth.asked, effort)
            self.results.append(
                result := Measurement(
                    name,
                    setting,
                    effort,
                    **judge.marks(name, worker, effort, timed.found),
                    queries_per_second=len(timed.found) / timed.batch_seconds,
                    single_queries_per_second=float(1 / timed.latencies.mean()),
                    median_ms=1000 * float(np.median(timed.latencies)),
                    p99_ms=1000 * float(np.quantile(timed.latencies, 0.99)),
                    build_seconds=built.seconds,
                    megabytes=built.size / 1e6,
                    found=timed.found,
                )
            )
            if result.reaches(self.enough):
                break
