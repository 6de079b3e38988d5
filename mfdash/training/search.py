"""The one search. It changes one setting at a time, and keeps going the way that helps."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic

from mfdash.models.learner import Dimension, Space, Weights
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training.loop import DivergedError, Outcome

RESCUES = 4
HOPELESS = 1e30
USUAL_TRIALS = 12  # in a stage that seldom spends all that it may: only the progress bar goes by this


class Search(Generic[Weights]):
    """Finds the settings with the lowest loss in a space, less what the user `asked` for. One that diverges loses."""

    def __init__(
        self,
        attempt: Callable[[Settings], Outcome[Weights]],
        space: Space,
        asked: Settings,
        monitor: Monitor,
        expect: Callable[[list[Settings]], None] | None = None,
    ) -> None:
        """Before each attempt, `expect` hears of it and of those that will follow unless one of them wins."""
        self._attempt, self._space, self._asked, self._monitor = attempt, space, asked, monitor
        self._expect, self._start = expect, asked
        self._losses: dict[Settings, float] = {}
        self._raw: dict[Settings, float] = {}  # without their price
        self._lowest: tuple[Settings, Outcome[Weights]] | None = None  # only one trial's weights are kept
        self._failure = DivergedError()
        self._trials, self._spent = 1 + RESCUES, 0

    def run(self, start: Settings) -> tuple[Settings, Outcome[Weights]]:
        """Until no step helps, the trials are spent, or the job is stopped."""
        best = self._start = start
        stages = self._space.stages
        for number, stage in enumerate(stages):
            with self._monitor.part(number / len(stages), (number + 1) / len(stages)):
                self._trials, self._spent = stage.trials if self._free(stage.dimensions) else 1, 0
                before, best = None, self._rescued(best)
                while best != before and (before is None or stage.repeats):
                    before, best = best, self._climb(best, stage.dimensions)
        self._loss(best)
        if self._lowest is None:
            raise self._failure
        return self._lowest if self._lowest[0] == best or self._monitor.stopped else (best, self._attempt(best))

    def _free(self, dimensions: Sequence[Dimension]) -> list[Dimension]:
        """A setting that was given leaves those that follow it to be searched."""
        return [
            free for one in dimensions for free in ([one] if self._asked[one.name] is None else self._free(one.then))
        ]

    def _rescued(self, start: Settings) -> Settings:
        for rescue in self._free([self._space.rescue] * RESCUES if self._space.rescue else []):
            if self._loss(start) < math.inf or start[rescue.name] is None:
                break
            start, self._spent = _step(start, rescue, -1) or start, 0
        return start

    def _climb(self, best: Settings, dimensions: Sequence[Dimension]) -> Settings:
        for dimension in self._free(dimensions):
            best = self._follow(best, dimension)
        return best

    def _follow(self, start: Settings, dimension: Dimension) -> Settings:
        """Step up for as long as that helps or, if it does not, step down."""
        best = origin = self._climb(start, dimension.then)
        if dimension.sweep:
            return min((start, *(start.but(**{dimension.name: level}) for level in dimension.levels)), key=self._loss)
        for direction in (1, -1):
            step: Settings | None = origin
            while step and (step := _step(step, dimension, direction)):
                step = self._climb(step, dimension.then)
                gain = self._gain(step, best)
                best = step if gain > self._space.margin else best
                if gain <= (self._space.margin if dimension.go_on is None else dimension.go_on):
                    break
            if best != origin:
                break
        return best

    def _gain(self, one: Settings, other: Settings) -> float:
        theirs, ours = self._loss(other), self._loss(one)
        if math.inf in (ours, theirs):
            return -math.inf if ours == math.inf else math.inf
        return (theirs - ours) / (abs(theirs) + 1e-12)

    def _loss(self, candidate: Settings) -> float:
        """With its price. What can no longer be tried loses."""
        if candidate in self._losses:
            return self._losses[candidate]
        if self._spent >= self._trials or (self._monitor.stopped and self._lowest):
            return math.inf
        self._spent += 1
        if self._expect:
            self._expect(self._coming())
        try:
            with self._monitor.part(self._done(self._spent - 1), self._done(self._spent)):
                outcome = self._attempt(candidate)
        except DivergedError as failure:
            self._failure, loss, self._raw[candidate] = failure, math.inf, math.inf
        else:
            assert outcome.loss is not None
            self._raw[candidate] = outcome.loss
            loss = outcome.loss + abs(outcome.loss) * self._space.price(candidate)
            if self._lowest is None or loss < self._losses[self._lowest[0]]:
                self._lowest = candidate, outcome
        self._losses[candidate] = loss
        return loss

    def _coming(self) -> list[Settings]:
        """A rehearsal of the search, in which each trial that has not been made yet scores worse than all before it."""
        coming: list[Settings] = []

        def pretend(candidate: Settings) -> Outcome:
            if (loss := self._raw.get(candidate)) == math.inf:
                raise DivergedError
            if loss is None and candidate not in coming:
                coming.append(candidate)
            return Outcome(None, 1, HOPELESS * len(coming) if loss is None else loss)

        with suppress(DivergedError):
            Search(pretend, self._space, self._asked, Monitor()).run(self._start)
        return coming

    def _done(self, trials: int) -> float:
        return max(trials / self._trials, trials / (trials + USUAL_TRIALS))


def _step(settings: Settings, dimension: Dimension, direction: int) -> Settings | None:
    """The neighbour one step up (+1) or down (-1), or None at the end of the range."""
    value = settings[dimension.name]
    if dimension.levels:
        place = dimension.levels.index(value) + direction if value in dimension.levels else -1
        if not 0 <= place < len(dimension.levels):
            return None
        moved = dimension.levels[place]
    else:
        moved = value * dimension.ratio**direction
        moved = int(moved) if isinstance(value, int) else float(f"{moved:.2g}")
        if moved > dimension.bounds[1] if direction > 0 else moved < dimension.bounds[0]:
            return None
    after = settings.but(**{dimension.name: moved})
    return dimension.along(settings, after) if dimension.along else after
