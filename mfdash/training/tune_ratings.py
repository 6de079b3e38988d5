"""Choose the numbers that the user left open, by the RMSE on validation rows. `bayes` needs none of this."""

from dataclasses import replace
from functools import partial

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.model.presets import PRESETS
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings
from mfdash.solvers.registry import RATING_SOLVERS
from mfdash.training.climb import Climb, Move, stepped
from mfdash.training.loop import Outcome, drain
from mfdash.training.monitor import Monitor, Trial

# Each setting's ratio from one candidate to the next, and its bounds, in the order in which they are searched.
RANGES = {
    "regularization": (1.5, 0.001, 3),
    "learning_rate": (1.6, 1e-4, 0.15),
    "factors": (2, 2, 200),
}
MOST_EPOCHS = {"sgd": 40, "als": 15, "filled-svd": 1}
MOST_TRIALS = 24
SEARCH_ROWS = 1_000_000  # past this, search on a sample of users, and try only a few penalties on them all
TRIALS_ON_ALL_ROWS = 3
WORTH = 2e-4
RESCUES = 4  # how often a diverging first step size is cut to a quarter


def tune(
    train: Dataset, validation: Dataset, settings: Settings, monitor: Monitor
) -> tuple[Settings, Outcome[RatingWeights]]:
    """Settings with every number chosen, and the best weights on `train`."""
    assert settings.model is not None
    preset = PRESETS[settings.model]
    start = replace(settings, **{name: one for name, one in preset.defaults.items() if getattr(settings, name) is None})
    if settings.epochs is None:
        start = replace(start, epochs=MOST_EPOCHS[preset.solver])
    elif settings.patience is None:
        start = replace(start, patience=None)
    free = [name for name in RANGES if name in preset.defaults and getattr(settings, name) is None]

    if len(train) <= SEARCH_ROWS or not free:
        best, outcome = _search(train, validation, start, free, MOST_TRIALS if free else 1, monitor)
    else:
        sampled = np.random.default_rng(settings.seed).random(len(train.users)) < SEARCH_ROWS / len(train)
        sampled[validation.rated().user[0]] = sampled[train.rated().user[0]] = True
        samples = train.take(sampled[train.user]), validation.take(sampled[validation.user])
        with monitor.part(0, share := MOST_TRIALS / (MOST_TRIALS + TRIALS_ON_ALL_ROWS * len(train) / SEARCH_ROWS)):
            best, outcome = _search(*samples, start, free, MOST_TRIALS, monitor)
        with monitor.part(share, 1):
            best, outcome = _search(train, validation, best, free[:1], TRIALS_ON_ALL_ROWS, monitor)
    epochs = settings.epochs or (outcome.epochs if "epochs" in preset.defaults else None)
    return replace(best, epochs=epochs), outcome


def _search(
    train: Dataset, validation: Dataset, start: Settings, free: list[str], trials: int, monitor: Monitor
) -> tuple[Settings, Outcome[RatingWeights]]:
    climb = Climb(partial(_attempt, train, validation.rated(), monitor), monitor, trials, WORTH, start)
    if "learning_rate" in free:
        assert start.learning_rate is not None
        for cuts in range(RESCUES + 1):
            if climb.improves(replace(start, learning_rate=start.learning_rate / 4**cuts)):
                break
    return climb.run([_move(name) for name in free])


def _attempt(train: Dataset, validation: Dataset, monitor: Monitor, settings: Settings) -> Outcome[RatingWeights]:
    assert settings.model is not None and settings.epochs is not None
    epochs = RATING_SOLVERS[PRESETS[settings.model].solver](train, settings, validation)
    # Given validation rows, these solvers report the mean squared error on them as their noise.
    outcome = drain(epochs, settings.epochs, monitor, lambda epoch: epoch.weights().noise ** 0.5, settings.patience)
    assert outcome.loss is not None
    monitor.log.trials.append(Trial.of("rmse", outcome.loss, replace(settings, epochs=outcome.epochs)))
    return outcome


def _move(name: str) -> Move[Settings]:
    def move(settings: Settings, direction: int) -> Settings | None:
        value = stepped(getattr(settings, name), direction, *RANGES[name])
        return None if value is None else replace(settings, **{name: int(value) if name == "factors" else value})

    return move
