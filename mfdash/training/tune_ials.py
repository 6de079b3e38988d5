"""Choose what the user left open in `ials`, by NDCG on validation rows. Its lists are very sensitive to the penalty."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from mfdash.data.dataset import Dataset
from mfdash.model.interest import AlsInterest, Emphasis
from mfdash.model.presets import PRESETS
from mfdash.model.settings import Settings
from mfdash.solvers import ials
from mfdash.training.climb import Climb, Move, stepped
from mfdash.training.loop import Outcome, drain
from mfdash.training.monitor import Monitor, Trial

MOST_FACTORS = 512
COUNT_POWERS = (0.0, 0.5, 1.0)
MEMORIES = (0.0, 100.0, 30.0, 10.0, 3.0)
SEARCH_EPOCHS = 5
TRIALS = (6, 36)  # on the largest data, and on small data
WORK = 40_000_000  # trials times rows
WORTH = 2e-3


class Candidate(NamedTuple):
    settings: Settings
    emphasis: Emphasis


def tune(
    train: Dataset, score: Callable[[AlsInterest], float], settings: Settings, monitor: Monitor
) -> tuple[Settings, Emphasis, AlsInterest]:
    """Settings with every number chosen, the weight of each touch, and the best vectors on `train`."""
    defaults = {name: one for name, one in PRESETS["ials"].defaults.items() if getattr(settings, name) is None}
    start = replace(settings, **{**defaults, "epochs": settings.epochs or SEARCH_EPOCHS, "patience": None})

    def attempt(candidate: Candidate, patience: int | None = None) -> Outcome[AlsInterest]:
        assert candidate.settings.epochs is not None
        epochs = ials.solve(train, *candidate)
        outcome = drain(epochs, candidate.settings.epochs, monitor, draw=False)
        ndcg = score(outcome.weights)
        monitor.log.trials.append(Trial.of("ndcg", ndcg, candidate.settings))
        return replace(outcome, loss=-ndcg)

    moves: list[Move[Candidate]] = []
    if settings.regularization is None:
        moves.append(_penalty)
    if settings.background is None:
        moves.append(partial(_background, train, settings.regularization is None))
    if settings.confidence and train.kind == "events" and train.value.min() < train.value.max():
        moves.append(partial(_emphasis, "count_power", COUNT_POWERS))
    if train.time is not None:
        moves.append(partial(_emphasis, "memory", MEMORIES))
    if settings.factors is None:
        moves.append(partial(_factors, min(MOST_FACTORS, len(train.users), len(train.items))))
    trials = min(max(WORK // len(train), TRIALS[0]), TRIALS[1])
    best, outcome = Climb(attempt, monitor, trials, WORTH, Candidate(start, Emphasis())).run(moves)
    return best.settings, best.emphasis, outcome.weights


def _changed(candidate: Candidate, **numbers: float | None) -> Candidate | None:
    return None if None in numbers.values() else candidate._replace(settings=replace(candidate.settings, **numbers))


def _penalty(candidate: Candidate, direction: int) -> Candidate | None:
    return _changed(candidate, regularization=stepped(candidate.settings.regularization, direction, 1.7, 1e-6, 10))


def _factors(most: int, candidate: Candidate, direction: int) -> Candidate | None:
    factors = int(candidate.settings.factors * 2.0**direction)
    return _changed(candidate, factors=factors if factors >= 4 and (factors <= most or direction < 0) else None)


def _background(train: Dataset, hold_ridge: bool, candidate: Candidate, direction: int) -> Candidate | None:
    """The ridge grows with the background. Moving the penalty against it tests one thing at a time."""
    old, penalty = candidate.settings.background, candidate.settings.regularization
    new = stepped(old, direction, 3, 1e-3, 10)
    if new is not None and hold_ridge:
        density = len(train) / (len(train.users) * len(train.items))
        penalty = float(f"{penalty * (density + old) / (density + new):.2g}")
    return _changed(candidate, background=new, regularization=penalty)


def _emphasis(name: str, levels: tuple[float, ...], candidate: Candidate, direction: int) -> Candidate | None:
    place = levels.index(getattr(candidate.emphasis, name)) + direction
    if not 0 <= place < len(levels):
        return None
    return candidate._replace(emphasis=replace(candidate.emphasis, **{name: levels[place]}))
