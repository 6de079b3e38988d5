"""How a job tells the outside how far it is, and hears that it should stop."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby

TUNING, TESTING = "Tuning", "Fitting the model to test"


@dataclass(frozen=True)
class Point:
    """One epoch: its RMSE, or for `ials` its loss."""

    stage: str
    trial: int  # counts the fits within a job, so that each can have its own line
    epoch: int
    training: float
    validation: float | None


@dataclass(frozen=True)
class Trial:
    """One candidate that tuning tried, and its score on the validation rows."""

    metric: str  # "rmse" or "ndcg"
    score: float
    settings: dict[str, float]


@dataclass(frozen=True)
class Worth:
    """What one signal of a blend is worth on the validation rows."""

    signal: str
    status: str  # "used", "no gain", "off" or "unsupported"
    # The share of NDCG@10 lost when the others are weighted afresh without it. None if it is not in those lists.
    new: float | None = None
    repeats: float | None = None
    why: str = ""  # it is not used


@dataclass
class Log:
    """All that a job has to draw. The job only appends, so another thread may read at any time."""

    model: str | None = None  # the preset that is being fitted; for a blend, its base model
    points: list[Point] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    next_points: list[Point] = field(default_factory=list)  # the loss of a blend's next factors
    blend_ndcg: float | None = None  # of its lists of new items, on the validation rows
    worth: list[Worth] = field(default_factory=list)  # of a blend's signals, where validation rows have judged them
    baselines: dict[str, float] = field(
        default_factory=dict
    )  # on validation rows: "rmse" of biases, "ndcg" of popularity
    chosen: int | None = None  # the `trial` of the points whose settings tuning chose
    kept: str | None = None  # the stage that fitted the model in hand: TUNING, TESTING or a fit on all rows

    @property
    def next_trial(self) -> int:
        return 1 + max((line[-1].trial for line in (self.points, self.next_points) if line), default=-1)

    def fits(self) -> list[list[Point]]:
        """The points of each fit in turn."""
        return [list(points) for _, points in groupby(self.points[:], lambda point: point.trial)]

    def chosen_fit(self) -> list[Point]:
        """The trial whose settings were chosen. Until there is one, and in older runs, the one that ended lowest."""
        judged = [fit for fit in self.fits() if fit[0].validation is not None]
        return min(judged, key=lambda fit: (fit[0].trial != self.chosen, fit[-1].validation), default=[])

    def kept_fit(self) -> list[Point]:
        """The fit that gave the model in hand."""
        if self.kept == TUNING:
            return self.chosen_fit()
        return next((fit for fit in reversed(self.fits()) if fit[0].stage.endswith(self.kept or "")), [])


class Monitor:
    def __init__(self, on_change: Callable[["Monitor"], None] | None = None) -> None:
        self.log = Log()
        self.stage = "Starting"
        self.fraction = 0.0
        self.stop = threading.Event()
        self._on_change = on_change
        self._started: float | None = None
        self._waiting_since: float | None = None
        self._span = (0.0, 1.0)
        self._prefix = ""

    @property
    def stopped(self) -> bool:
        return self.stop.is_set()

    @property
    def seconds_left(self) -> float | None:
        if self._started is None or self._waiting_since or self.fraction < 0.02:
            return None
        return (time.monotonic() - self._started) * (1 - self.fraction) / self.fraction

    def aside(self) -> "Monitor":
        """For work on another thread: it tells nobody, and stops when this does."""
        other = Monitor()
        other.stop = self.stop
        return other

    def start_log(self, model: str | None) -> None:
        """A job that fits several models keeps a log for each."""
        self.log = Log(model)

    def advance(self, done: float) -> None:
        """Say what share of the current part is done."""
        low, high = self._span
        now = time.monotonic()
        self._started = (self._started or now) + now - (self._waiting_since or now)
        self._waiting_since = None
        self.fraction = max(self.fraction, low + (high - low) * min(done, 1))
        if self._on_change:
            self._on_change(self)

    def goes_on(self, done: float) -> bool:
        """`advance`, for work that asks whether to continue."""
        self.advance(done)
        return not self.stopped

    def wait(self, stage: str) -> None:
        """Until the next `advance`, no time left is given, and the time that passes counts for no later estimate."""
        self.stage, self._waiting_since = stage, self._started and time.monotonic()
        if self._on_change:
            self._on_change(self)

    @contextmanager
    def part(self, start: float, stop: float, stage: str | None = None, subject: str | None = None) -> Iterator[None]:
        """Work that fills this share of the current part. Parts nest; a `subject` goes before each stage inside."""
        outer = low, high = self._span
        prefix = self._prefix
        self._prefix = f"{subject}: " if subject else prefix
        self._span = (low + (high - low) * start, low + (high - low) * stop)
        self.stage = self._prefix + stage if stage else self.stage
        self.advance(0)
        try:
            yield
            self.advance(1)
        finally:
            self._span, self._prefix = outer, prefix
