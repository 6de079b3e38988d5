"""Choose the numbers that the user left open, by the RMSE on validation rows. `bayes` needs none of this."""

import math
from dataclasses import replace
from functools import partial

from mfdash.data.dataset import Dataset
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings
from mfdash.solvers.registry import RATING_SOLVERS
from mfdash.training.climb import Climb, stepped
from mfdash.training.loop import DivergedError, Outcome, drain
from mfdash.training.monitor import Monitor, Trial
from mfdash.training.plan import is_spelled_out, preset_of, with_defaults

# For each solver: each setting's ratio from one candidate to the next, and its bounds, in the order of the search.
RANGES: dict[str, dict[str, tuple[float, float, float]]] = {
    "sgd": {
        "regularization": (1.5, 1e-3, 3),
        "learning_rate": (1.4, 1e-4, 0.15),
        "factors": (2, 2, 200),
        "decay": (1.055, 0.8, 0.95),
    },
    "als": {"regularization": (1.3, 1e-3, 3), "factors": (2, 2, 200)},
    "filled-svd": {"factors": (2, 1, 200)},
}
# Once the penalty of `als` has emptied the spare factors, the error is flat in their number. A leap crosses that.
ALS_LEAP = (6, 2, 200)
MOST_EPOCHS = {"sgd": 30, "als": 15}
TRIALS = (14, 24)  # on large data, and on small
WORK = 8_000_000  # trials times rows, between those
PRICE_OF_DOUBLING = 5e-4  # the share of the RMSE that twice the factors must save
RESCUES = 4  # how often a first step size that diverges is cut to a quarter


def tune(
    train: Dataset, validation: Dataset, settings: Settings, monitor: Monitor
) -> tuple[Settings, Outcome[RatingWeights]]:
    """Settings with every number chosen, and the best weights on `train`."""
    solver, start = preset_of(settings).solver, with_defaults(settings)
    stops_early = settings.epochs is None or (settings.patience is not None and not is_spelled_out(settings))
    start = replace(start, epochs=settings.epochs or MOST_EPOCHS.get(solver))
    free = {name: steps for name, steps in RANGES[solver].items() if getattr(settings, name) is None}
    trials = min(max(WORK // len(train), TRIALS[0]), TRIALS[1]) if free else 1

    def attempt(candidate: Settings) -> Outcome[RatingWeights]:
        epochs = RATING_SOLVERS[solver](train, candidate, validation)
        patience = candidate.patience if stops_early else None
        # Given validation rows, these solvers report the mean squared error on them as their noise.
        outcome = drain(epochs, candidate.epochs or 1, monitor, lambda epoch: epoch.weights().noise ** 0.5, patience)
        monitor.log.trials.append(Trial.of("rmse", outcome.weights.noise**0.5, _as_run(candidate, outcome)))
        return outcome

    climb = Climb(attempt, lambda candidate: PRICE_OF_DOUBLING * math.log2(candidate.factors or 1), monitor, start)
    if "learning_rate" in free:
        with monitor.part(0, 1 / trials):
            _find_safe_step(climb)
    moves = [partial(move, name, steps) for name, steps in free.items()]
    if solver == "als" and "factors" in free:
        moves.append(partial(move, "factors", ALS_LEAP))
    outcome = climb.run(moves, trials)
    return _as_run(climb.best, outcome), outcome


def _as_run(settings: Settings, outcome: Outcome[RatingWeights]) -> Settings:
    return replace(settings, epochs=settings.epochs and outcome.epochs)


def _find_safe_step(climb: Climb[Settings, RatingWeights]) -> None:
    for _ in range(RESCUES):
        try:
            climb.run([], 1)
        except DivergedError:
            climb.best = replace(climb.best, learning_rate=stepped(climb.best.learning_rate, -1, 4, 0, 1))
        else:
            return


def move(name: str, steps: tuple[float, float, float], settings: Settings, direction: int) -> Settings | None:
    value = stepped(getattr(settings, name), direction, *steps)
    return None if value is None else replace(settings, **{name: value})
