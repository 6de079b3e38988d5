"""Fit on every row, once the settings are chosen."""

import warnings
from dataclasses import replace

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.model.fitted import Liking, Model
from mfdash.model.interest import Interest
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings
from mfdash.solvers import ials, ridge_svd
from mfdash.solvers.registry import RATING_SOLVERS
from mfdash.training.choose import Choice, choose, tuning_share, untuned
from mfdash.training.estimate import check_memory
from mfdash.training.loop import DivergedError, drain
from mfdash.training.monitor import Monitor
from mfdash.training.plan import is_spelled_out, planned, preset_of


def fit(data: Dataset, settings: Settings, monitor: Monitor | None = None) -> Model:
    monitor = monitor or Monitor()
    settings = planned(settings, data)
    check_memory(data, settings)
    monitor.start_log(settings.model)
    if is_spelled_out(settings):
        return fit_chosen(data, untuned(data, settings), monitor)
    share = tuning_share(data, fits=1)
    with monitor.part(0, share):
        choice = choose(data, settings, monitor)
    with monitor.part(share, 1):
        return fit_chosen(data, choice, monitor)


def fit_chosen(data: Dataset, choice: Choice, monitor: Monitor, stage: str = "Fitting on all rows") -> Model:
    """Fit on every row. If the user stops, the draft's parts stand in for those that were cut short."""
    settings, draft = choice.settings, choice.draft
    preset = preset_of(settings)
    middle = 0 if not preset.predicts_ratings else 1 if settings.ranking == "rating" else 0.85
    rating, interest, liking = None, None, None
    if preset.predicts_ratings:
        rating = draft.rating if draft else None
        if rating is None or not monitor.stopped:
            with monitor.part(0, middle, stage):
                fresh, settings = _fit_rating(data, choice, monitor)
            rating = rating if rating and monitor.stopped else fresh
        liking = replace(Liking.of(data, settings.liked), power=choice.liking_power)
    if settings.ranking == "interest":
        interest = draft.interest if draft else None
        if interest is None or not monitor.stopped:
            with monitor.part(middle, 1, stage):
                new = _fit_interest(data, choice, monitor)
            interest = interest if interest and monitor.stopped else new
    return Model(data, settings, rating, interest, liking)


def _fit_rating(data: Dataset, choice: Choice, monitor: Monitor) -> tuple[RatingWeights, Settings]:
    """The weights, and the settings that gave them: after a divergence, those have fewer epochs."""
    settings = choice.settings
    epochs = RATING_SOLVERS[preset_of(settings).solver](data, settings, None)
    try:
        weights = drain(epochs, settings.epochs or 1, monitor).weights
    except DivergedError as diverged:
        if min(diverged.errors, default=np.inf) >= np.nanstd(data.value):
            raise
        # Copying the weights every epoch would slow every fit. One seed gives one result, so run to that epoch again.
        good = 1 + int(np.argmin(diverged.errors))
        warnings.warn(f"{diverged} The model of epoch {good} was kept.", stacklevel=2)
        return _fit_rating(data, replace(choice, settings=replace(settings, epochs=good)), monitor)
    return replace(weights, noise=choice.noise or weights.noise, reach=choice.reach or weights.reach), settings


def _fit_interest(data: Dataset, choice: Choice, monitor: Monitor) -> Interest:
    settings, recipe = choice.settings, choice.recipe
    if settings.model == "ials":
        return drain(ials.solve(data, settings, recipe.emphasis), settings.epochs or 1, monitor).weights

    def go_on(done: float) -> bool:
        monitor.advance(done)
        return not monitor.stopped

    return ridge_svd.decompose(data, recipe, settings.seed, go_on).interest(recipe)
