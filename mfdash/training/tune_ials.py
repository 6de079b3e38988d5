"""Choose what the user left open in `ials`, by NDCG on validation rows. Its lists are very sensitive to the penalty."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from mfdash.data.dataset import Dataset
from mfdash.model.fitted import Liking
from mfdash.model.interest import AlsInterest, Emphasis
from mfdash.model.settings import Settings
from mfdash.solvers import ials
from mfdash.training.climb import Climb, Move, next_level, stepped
from mfdash.training.loop import Outcome, drain
from mfdash.training.monitor import Monitor, Trial
from mfdash.training.plan import affordable_rank, with_defaults

# Each setting's ratio from one candidate to the next, and its bounds.
RANGES = {
    "regularization": (1.6, 1e-6, 10),
    "background": (3, 1e-3, 10),
    "factors": (2, 4, 512),
    "epochs": (2, 5, 20),
}
LEVELS = {"count_power": (0.0, 0.5, 1.0), "disliked": (1.0, 0.5, 0.2), "memory": (0.0, 100.0, 30.0, 10.0, 3.0)}
FIRST_EPOCHS = 5
SMALL_TRIALS, LARGE_TRIALS = 24, 9  # at the default size, and then while the model grows
PRICE_OF_DOUBLING = 0.006  # the share of the NDCG that twice the factors or epochs must add


class Candidate(NamedTuple):
    settings: Settings
    emphasis: Emphasis


def tune(
    train: Dataset, score: Callable[[AlsInterest], float], settings: Settings, monitor: Monitor
) -> tuple[Settings, Emphasis, AlsInterest]:
    """Settings with every number chosen, the weight of each touch, and the best vectors on `train`."""

    def attempt(candidate: Candidate) -> Outcome[AlsInterest]:
        outcome = drain(ials.solve(train, *candidate), candidate.settings.epochs or 1, monitor, draw=False)
        ndcg = score(outcome.weights)
        monitor.log.trials.append(Trial.of("ndcg", ndcg, candidate.settings))
        return replace(outcome, loss=-ndcg)

    def moves(*names: str) -> list[Move[Candidate]]:
        return [partial(_move, train, settings, name) for name in names if getattr(settings, name) is None]

    useful = {
        "count_power": settings.confidence and train.kind == "events" and train.value.min() < train.value.max(),
        "disliked": train.kind == "ratings",
        "memory": settings.holdout == "latest",  # for gaps in the past, no touch is staler than another
    }
    emphases = [partial(_emphasise, train, settings, name) for name in LEVELS if useful[name]]
    cut = Liking.of(train, settings.liked).cut if train.kind == "ratings" else 0.0
    start = with_defaults(replace(settings, epochs=settings.epochs or FIRST_EPOCHS))
    climb = Climb(attempt, _price, monitor, Candidate(start, Emphasis(cut=cut, weighted=bool(settings.confidence))))
    with monitor.part(0, 0.4):
        climb.run([*moves("regularization", "background"), *emphases], SMALL_TRIALS)
    with monitor.part(0.4, 1):
        outcome = climb.run(moves("factors", "regularization", "background", "epochs"), LARGE_TRIALS)
    return *climb.best, outcome.weights


def _most_factors(train: Dataset) -> int:
    """An epoch turns every vector, which takes time in the square of their length."""
    return min(affordable_rank(train, with_users=True), train.active_users, train.active_items)


def _price(candidate: Candidate) -> float:
    return PRICE_OF_DOUBLING * math.log2((candidate.settings.factors or 1) * (candidate.settings.epochs or 1))


def _move(train: Dataset, asked: Settings, name: str, candidate: Candidate, direction: int) -> Candidate | None:
    old = getattr(candidate.settings, name)
    new = stepped(old, direction, *RANGES[name])
    if new is None or (name == "factors" and new > max(old, _most_factors(train))):
        return None
    changes: dict[str, Any] = {name: new}
    if name == "background" and asked.regularization is None:
        # The ridge grows with the background. Moving the penalty against it tests one thing at a time.
        density = len(train) / (len(train.users) * len(train.items))
        growth = (density + new) / (density + old)
        changes["regularization"] = stepped(candidate.settings.regularization, -1, growth, 0, math.inf)
    return candidate._replace(settings=replace(candidate.settings, **changes))


def _emphasise(train: Dataset, asked: Settings, name: str, candidate: Candidate, direction: int) -> Candidate | None:
    if (level := next_level(LEVELS[name], getattr(candidate.emphasis, name), direction)) is None:
        return None
    changes: dict[str, Any] = {name: level}
    settings, emphasis = candidate.settings, replace(candidate.emphasis, **changes)
    if asked.background is None:  # lighter touches keep their balance with a background that is as much lighter
        old, new = (one.weights(train.indptr, train.value, train.time).mean() for one in (candidate.emphasis, emphasis))
        settings = replace(settings, background=stepped(settings.background, 1, float(new / old), 0, math.inf))
    return Candidate(settings, emphasis)
