"""A search that changes one setting at a time, and keeps going the way that helps."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from mfdash.solvers.epoch import Weights
from mfdash.training.loop import DivergedError, Outcome
from mfdash.training.monitor import Monitor

Candidate = TypeVar("Candidate", bound=Hashable)
# The neighbour one step up (+1) or down (-1) in some setting, or None at the end of its range.
Move = Callable[[Candidate, int], Candidate | None]


def stepped(value: Any, direction: int, ratio: float, low: float, high: float) -> Any:
    """`value` times or over `ratio`, as a whole number if it was one and else to two digits. None past the bounds."""
    moved = value * ratio**direction
    moved = int(moved) if isinstance(value, int) else float(f"{moved:.2g}")
    return moved if (moved <= high if direction > 0 else moved >= low) else None


def next_level(levels: Sequence[float], value: float, direction: int) -> float | None:
    place = levels.index(value) + direction
    return levels[place] if 0 <= place < len(levels) else None


def follow(start: Candidate, move: Move[Candidate], beats: Callable[[Candidate, Candidate], bool]) -> Candidate:
    """Step up for as long as each step beats the last or, if the first does not, step down."""
    for direction in (1, -1):
        best = start
        while (step := move(best, direction)) is not None and beats(step, best):
            best = step
        if best != start:
            return best
    return start


@dataclass
class Climb(Generic[Candidate, Weights]):
    """Keeps the candidate with the lowest loss. One that diverges just loses."""

    attempt: Callable[[Candidate], Outcome[Weights]]
    price: Callable[[Candidate], float]  # the share added to a candidate's loss, so that size must pay for itself
    monitor: Monitor
    best: Candidate
    outcome: Outcome[Weights] | None = None
    _lowest: float = math.inf
    _failure: DivergedError = field(default_factory=DivergedError)
    _tried: set[Candidate] = field(default_factory=set)

    def run(self, moves: Sequence[Move[Candidate]], trials: int) -> Outcome[Weights]:
        """Go on from `best` until no move helps, these trials are spent, or the job is stopped."""
        before = len(self._tried)

        def improves(candidate: Candidate) -> bool:
            done = len(self._tried) - before
            stopped = self.monitor.stopped and self.outcome is not None
            if candidate in self._tried or done == trials or stopped:
                return False
            with self.monitor.part(done / trials, (done + 1) / trials):
                return self._improves(candidate)

        improves(self.best)
        start = None
        while self.best != start:
            start = self.best
            for move in moves:
                follow(self.best, move, lambda step, _: improves(step))
        if self.outcome is None:
            raise self._failure
        return self.outcome

    def _improves(self, candidate: Candidate) -> bool:
        self._tried.add(candidate)
        try:
            outcome = self.attempt(candidate)
        except DivergedError as failure:
            self._failure = failure
            return False
        assert outcome.loss is not None
        loss = outcome.loss + abs(outcome.loss) * self.price(candidate)
        if loss < self._lowest:
            self.best, self.outcome, self._lowest = candidate, outcome, loss
        return self.outcome is outcome
