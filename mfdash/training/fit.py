"""Fit on every row."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.models.learner import base_learner_for, learner_for
from mfdash.models.model import Model
from mfdash.models.ratings.learners import RatingLearner
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.settings import Settings
from mfdash.monitor import TUNING, Monitor
from mfdash.training.estimate import check_memory
from mfdash.training.loop import DivergedError, Outcome, drain
from mfdash.training.plan import base_model, is_spelled_out, list_preset, planned, preset_of, with_defaults
from mfdash.training.tuning import Tuned, asks_to_stop_early, tune, tuning_share


def fit(data: Dataset, settings: Settings, monitor: Monitor | None = None) -> Model:
    monitor = monitor or Monitor()
    plan = planned(settings, data)
    check_memory(data, plan)
    monitor.start_log(base_model(plan, data))
    if is_spelled_out(plan) and not asks_to_stop_early(plan):
        return fit_tuned(data, Tuned(with_defaults(plan, data)), monitor)
    share = tuning_share(data, fits=1)
    with monitor.part(0, share):
        tuned = tune(data, plan, monitor)
    with monitor.part(share, 1):
        return fit_tuned(data, tuned, monitor)


def fit_tuned(data: Dataset, tuned: Tuned, monitor: Monitor, stage: str = "Fitting on all rows") -> Model:
    """If the user stops, the draft stands in for what was cut short."""
    settings, lists = tuned.settings, list_preset(tuned.settings)
    draft = tuned.draft and tuned.draft.for_data(data)
    is_complete = draft is not None and (lists is None or draft.scorer is not draft.predictor)
    rating, scorer = draft.rating if draft else None, None
    middle = 0 if not preset_of(settings, data).predicts_ratings else 1 if lists is None else 0.85
    early = None
    if middle and not (rating and monitor.stopped):
        with monitor.part(0, middle, stage), ThreadPoolExecutor(1, "mfdash-lists") as spare:
            if settings.second_model and _leaves_a_core(data, settings):
                early = spare.submit(_fit_lists, data, settings, monitor.aside())
            fresh = fit_ratings(data, settings, monitor)
        rating, settings = (rating, settings) if rating and monitor.stopped else fresh
    if lists and not (is_complete and monitor.stopped):
        with monitor.part(middle, 1, stage):
            outcome = early.result() if early else _fit_lists(data, settings, monitor)
        scorer = outcome.weights
        settings = settings if middle else _as_run(settings, outcome, monitor)
    monitor.log.kept = (monitor.log.kept or TUNING) if draft and monitor.stopped else stage
    return draft if draft and is_complete and monitor.stopped else Model.of(data, settings, scorer, rating)


def fit_ratings(data: Dataset, settings: Settings, monitor: Monitor) -> tuple[RatingWeights, Settings]:
    """The weights, and the settings that gave them: after a divergence or a stop, those have fewer epochs."""
    learner = base_learner_for(str(settings.model), data)
    try:
        outcome = drain(learner.solve(settings, monitor), learner.epochs(settings), monitor)
    except DivergedError as diverged:
        if min(diverged.errors, default=np.inf) >= np.nanstd(data.value):
            raise
        # Copying the weights every epoch would slow every fit. One seed gives one result, so run to that epoch again.
        good = 1 + int(np.argmin(diverged.errors))
        warnings.warn(f"{diverged} The model of epoch {good} was kept.", stacklevel=2)
        return fit_ratings(data, settings.but(epochs=good), monitor)
    weights, settings = outcome.weights, _as_run(settings, outcome, monitor)
    noise = (settings["unexplained"] or 0) * float(np.nanvar(data.value))  # as the validation rows showed it
    return replace(weights, noise=noise or weights.noise, reach=settings["reach"] or weights.reach), settings


def _leaves_a_core(data: Dataset, settings: Settings) -> bool:
    learner = base_learner_for(str(settings.model), data)
    return isinstance(learner, RatingLearner) and learner.trials_at_once(settings) > 1


def _fit_lists(data: Dataset, settings: Settings, monitor: Monitor) -> Outcome:
    learner = learner_for(str(list_preset(settings)), data)
    return drain(learner.solve(settings, monitor), learner.epochs(settings), monitor)


def _as_run(settings: Settings, outcome: Outcome, monitor: Monitor) -> Settings:
    return settings.but(epochs=outcome.epochs) if monitor.stopped and settings.epochs else settings
