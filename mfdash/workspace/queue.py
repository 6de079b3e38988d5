"""Background jobs, and the fair queue in which they wait for a turn."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from mfdash.errors import InputError
from mfdash.monitor import Monitor

if TYPE_CHECKING:  # the server starts without the engine
    from mfdash.workspace.unsaved import Unsaved

UNEXPECTED = "Something went wrong on our side. Nothing that was saved is lost, and the server's log has the details."


def explain(error: BaseException) -> str:
    """What to tell the user. Whatever they cannot mend goes to the log instead."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("mfdash").error("Unexpected error", exc_info=error)
    return "There is not enough memory for this." if isinstance(error, MemoryError) else UNEXPECTED


@dataclass(eq=False)
class Job:
    owner: Hashable
    title: str
    work: Callable[[Monitor], Any] | None  # dropped once it has run, with all that it held
    about: str = ""  # the id of the data set or run that it works on
    light: bool = False
    monitor: Monitor = field(default_factory=Monitor)
    status: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    turn: int = 0  # the round of the queue in which it starts
    result: Any = None
    error: str | None = None
    unsaved: "Unsaved | None" = None

    @property
    def active(self) -> bool:
        return self.status in ("waiting", "running")


class Queue:
    """Runs a few jobs at a time. Owners take turns, so nobody's second job goes before another's first.

    Light jobs have a line and slots of their own, so that reading an upload never waits for someone's training.
    """

    def __init__(self, slots: float) -> None:
        self._slots = slots
        self._turn = 0
        self._lock = threading.RLock()
        self._waiting: list[Job] = []
        self._running: list[Job] = []

    def submit(self, job: Job) -> None:
        with self._lock:
            mine = [one for one in self._running + self._waiting if (one.owner, one.light) == (job.owner, job.light)]
            job.turn = max([self._turn, *(one.turn + 1 for one in mine)])
            self._waiting.append(job)
            self._fill(job.light)

    def place(self, job: Job) -> int:
        """1 for the next to start; 0 for a job that is not waiting."""
        with self._lock:
            return self._line(job.light).index(job) + 1 if job in self._waiting else 0

    def stop(self, job: Job) -> None:
        with self._lock:
            job.monitor.stop.set()
            if job in self._waiting:
                self._waiting.remove(job)
                job.status, job.work = "cancelled", None

    def close(self, seconds: float) -> None:
        """Stop every job, and give them this long to keep what they have."""
        with self._lock:
            for job in self._waiting + self._running:
                self.stop(job)
        deadline = time.monotonic() + seconds
        while self._running and time.monotonic() < deadline:
            time.sleep(0.02)

    def _line(self, light: bool) -> list[Job]:
        return sorted((job for job in self._waiting if job.light == light), key=lambda job: job.turn)

    def _fill(self, light: bool) -> None:
        while (line := self._line(light)) and sum(job.light == light for job in self._running) < self._slots:
            job = line[0]
            self._waiting.remove(job)
            self._running.append(job)
            job.status, self._turn = "running", max(self._turn, job.turn)
            threading.Thread(target=self._run, args=[job], name="mfdash-job", daemon=True).start()

    def _run(self, job: Job) -> None:
        assert job.work is not None
        try:
            job.result = job.work(job.monitor)
        except Exception as error:
            job.error, job.unsaved = explain(error), getattr(error, "unsaved", None)
        with self._lock:
            gave_up = job.monitor.stopped and job.result is None
            job.status, job.work = "failed" if job.error else "cancelled" if gave_up else "done", None
            self._running.remove(job)
            self._fill(job.light)
