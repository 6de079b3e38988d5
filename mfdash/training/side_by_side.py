"""Spare cores run the trials that a search will probably ask for next. It still takes them in its own order."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Generic, Self

from mfdash.models.learner import Weights
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training.loop import Outcome

GLANCE = 0.1  # seconds between looks at a trial's progress


class SideBySide(Generic[Weights]):
    """A trial that is never asked for leaves no trace, so the result and the log are those of one thread."""

    def __init__(self, work: Callable[[Settings, Monitor], Outcome[Weights]], monitor: Monitor, most: int) -> None:
        self._work, self._monitor, self._most = work, monitor, most
        self._pool = ThreadPoolExecutor(most, thread_name_prefix="mfdash-trial")
        self._begun: dict[Settings, tuple[Monitor, Future[Outcome[Weights]]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.expect([])
        self._pool.shutdown()

    def expect(self, coming: list[Settings]) -> None:
        """One more is queued than can run, so that a core which finishes early has work."""
        wanted = coming[: self._most + 1] if self._most > 1 and not self._monitor.stopped else []
        for candidate in self._begun.keys() - set(wanted):
            own, future = self._begun.pop(candidate)
            own.stop.set()
            future.cancel()
        for candidate in wanted:
            if candidate not in self._begun:
                own = Monitor()
                self._begun[candidate] = own, self._pool.submit(self._work, candidate, own)

    def attempt(self, candidate: Settings) -> Outcome[Weights]:
        if candidate not in self._begun:
            return self._work(candidate, self._monitor)
        (own, future), log = self._begun[candidate], self._monitor.log
        trial, drawn, is_done = log.next_trial, 0, False
        while not is_done:
            if self._monitor.stopped:
                own.stop.set()
            is_done = bool(wait([future], GLANCE).done)
            for point in own.log.points[drawn:]:
                log.points.append(replace(point, stage=self._monitor.stage, trial=trial))
                drawn += 1
            self._monitor.advance(own.fraction)
        del self._begun[candidate]
        log.trials += own.log.trials
        return replace(future.result(), trial=trial)
