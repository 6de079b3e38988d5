"""A search that changes one setting at a time, and keeps going the way that helps."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from mfdash.solvers.epoch import Weights
from mfdash.training.loop import DivergedError, Outcome
from mfdash.training.monitor import Monitor

Candidate = TypeVar("Candidate", bound=Hashable)
# The neighbour one step up (+1) or down (-1) in some setting, or None at the end of its range.
Move = Callable[[Candidate, int], Candidate | None]


def stepped(value: float, direction: int, ratio: float, low: float, high: float) -> float | None:
    """`value` times or over `ratio`, to two digits, or None past the bounds."""
    value = float(f"{value * ratio**direction:.2g}")
    return value if low <= value <= high else None


@dataclass
class Climb(Generic[Candidate, Weights]):
    """Keeps the candidate with the lowest loss. One that diverges just loses."""

    attempt: Callable[[Candidate], Outcome[Weights]]
    monitor: Monitor
    most_trials: int
    worth: float  # the share of the loss that a change must save to be kept
    best: Candidate
    outcome: Outcome[Weights] | None = None
    tried: set[Candidate] = field(default_factory=set)

    def run(self, moves: Sequence[Move[Candidate]]) -> tuple[Candidate, Outcome[Weights]]:
        """From `best`, until no move helps, the trials are spent, or the job is stopped."""
        self.improves(self.best)
        while any([self._follow(move, 1) or self._follow(move, -1) for move in moves]):  # a list: try every move
            pass
        if self.outcome is None:
            raise DivergedError
        return self.best, self.outcome

    def improves(self, candidate: Candidate | None) -> bool:
        spent = len(self.tried) >= self.most_trials or (self.monitor.stopped and self.outcome is not None)
        if candidate is None or candidate in self.tried or spent:
            return False
        done = len(self.tried)
        self.tried.add(candidate)
        try:
            with self.monitor.part(done / self.most_trials, (done + 1) / self.most_trials):
                outcome = self.attempt(candidate)
        except DivergedError:
            return False
        if self.outcome is not None and not _loss(outcome) < _loss(self.outcome) - self.worth * abs(
            _loss(self.outcome)
        ):
            return False
        self.best, self.outcome = candidate, outcome
        return True

    def _follow(self, move: Move[Candidate], direction: int) -> bool:
        moved = False
        while self.improves(move(self.best, direction)):
            moved = True
        return moved


def _loss(outcome: Outcome[Weights]) -> float:
    return math.inf if outcome.loss is None else outcome.loss
