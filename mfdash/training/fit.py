"""Choose what the user left open on a validation slice, then fit on every row."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from mfdash.analysis.metrics import rmse
from mfdash.data.dataset import Dataset
from mfdash.data.splits import held_out
from mfdash.model.fitted import Liking, Model
from mfdash.model.interest import Interest
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings
from mfdash.solvers import ials, ridge_svd
from mfdash.solvers.registry import RATING_SOLVERS
from mfdash.training import baselines, tune_bayes, tune_ials, tune_lists, tune_ratings
from mfdash.training.estimate import check_memory
from mfdash.training.loop import DivergedError, drain
from mfdash.training.monitor import Monitor
from mfdash.training.plan import TUNING_ROWS, is_spelled_out, planned, preset_of, with_defaults

VALIDATION_SHARE = 0.2
FEWEST_TO_JUDGE = 30  # fewer validation rows or users than this would choose by chance


@dataclass(frozen=True)
class Choice:
    """All that was settled before the last fit."""

    settings: Settings
    recipe: ridge_svd.Recipe
    liking_power: float = Liking.power
    noise: float | None = None  # the validation MSE, for solvers that don't learn their own
    reach: float | None = None  # of the intervals, where validation rows have measured it
    validation_rows: int = 0
    draft: Model | None = None  # what tuning left behind: the model to keep if the user stops now


def fit(data: Dataset, settings: Settings, monitor: Monitor | None = None) -> Model:
    monitor = monitor or Monitor()
    settings = planned(settings, data)
    check_memory(data, settings)
    monitor.start_log(settings.model)
    if is_spelled_out(settings):
        return fit_chosen(data, _untuned(data, settings), monitor)
    share = tuning_share(data, fits=1)
    with monitor.part(0, share):
        choice = choose(data, settings, monitor)
    with monitor.part(share, 1):
        return fit_chosen(data, choice, monitor)


def tuning_share(data: Dataset, fits: int) -> float:
    """About how much of a job's time goes to tuning, when this many fits follow."""
    tuning = min(1.0, TUNING_ROWS / len(data)) * (1.2 if data.kind == "ratings" else 6)
    return tuning / (tuning + fits)


def choose(data: Dataset, settings: Settings, monitor: Monitor) -> Choice:
    """Tune planned settings. Where they are spelled out, one fit draws the validation curve and changes nothing."""
    assert settings.holdout
    train, validation = validation_cut(data, settings.holdout, settings.seed)
    preset = preset_of(settings)
    rated = validation.rated() if preset.predicts_ratings else validation
    if min(len(rated), len(train.rated()) if preset.predicts_ratings else len(train)) < FEWEST_TO_JUDGE:
        return _untuned(data, settings)

    choice, draft = _untuned(data, settings), Model(train, settings)
    middle = 0 if not preset.predicts_ratings else 1 if settings.ranking == "rating" else 0.5
    if preset.predicts_ratings:
        with monitor.part(0, middle, "Learning to predict ratings"):
            guesses = baselines.biases(train).predict(rated.user, rated.item, None)
            monitor.log.baselines["rmse"] = rmse(guesses, rated.value)
            choice, rating = _choose_rating(train, rated, settings, choice, monitor)
        draft = Model(train, choice.settings, rating, liking=Liking.of(train, settings.liked))
    if settings.ranking == "interest" and not monitor.stopped and not is_spelled_out(settings):
        judge = tune_lists.ListJudge(draft, validation, hit_cut(train, settings.liked))
        if len(judge.wanted.users) >= FEWEST_TO_JUDGE:
            with monitor.part(middle, 1, "Tuning the lists"):
                monitor.log.baselines["ndcg"] = judge.popularity()
                choice, interest = _choose_interest(judge, choice, monitor)
            draft = replace(draft, interest=interest)
    return replace(choice, validation_rows=len(validation), draft=draft if len(data) <= TUNING_ROWS else None)


def fit_chosen(data: Dataset, choice: Choice, monitor: Monitor, stage: str = "Fitting on all rows") -> Model:
    """Fit on every row. If the user stops, the draft's parts stand in for those that were cut short."""
    settings, draft = choice.settings, choice.draft
    preset = preset_of(settings)
    middle = 0 if not preset.predicts_ratings else 0.85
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


def validation_cut(data: Dataset, holdout: str, seed: int) -> tuple[Dataset, Dataset]:
    """Rows to try settings on, and rows to judge them by."""
    sample = _sample_users(data, seed)
    held = held_out(sample, holdout, VALIDATION_SHARE, seed)
    return sample.take(~held), sample.take(held)


def hit_cut(train: Dataset, liked: float | None) -> float | None:
    """The rating above which a held-out row is a hit. Every event is one."""
    return Liking.of(train, liked).cut if train.kind == "ratings" else None


def _untuned(data: Dataset, settings: Settings) -> Choice:
    filled = with_defaults(settings, data)
    own = (filled.factors, filled.regularization) if settings.model == "ridge-svd" else ()
    return Choice(filled, tune_lists.default_recipe(data, settings, *own))


def _sample_users(data: Dataset, seed: int) -> Dataset:
    if len(data) <= TUNING_ROWS:
        return data
    order = np.random.default_rng(seed).permutation(len(data.users))
    picked = np.zeros(len(order), bool)
    picked[order[: 1 + np.searchsorted(np.cumsum(data.user_counts[order]), TUNING_ROWS)]] = True
    return data.take(picked[data.user])


def _choose_rating(
    train: Dataset, validation: Dataset, settings: Settings, choice: Choice, monitor: Monitor
) -> tuple[Choice, RatingWeights]:
    if settings.model == "bayes":
        chosen, outcome = tune_bayes.tune(train, validation, settings, monitor)
        chosen, noise = replace(chosen, epochs=choice.settings.epochs), None
    else:
        asked = choice.settings if is_spelled_out(settings) else settings
        chosen, outcome = tune_ratings.tune(train, validation, asked, monitor)
        noise = outcome.weights.noise
    reach = outcome.weights.reach_to_cover(validation.user, validation.item, validation.time, validation.value)
    return replace(choice, settings=chosen, noise=noise, reach=reach), replace(outcome.weights, reach=reach)


def _choose_interest(judge: tune_lists.ListJudge, choice: Choice, monitor: Monitor) -> tuple[Choice, Interest]:
    asked = judge.model.settings
    if asked.model == "ials":
        chosen, emphasis, factors = tune_ials.tune(judge.model.data, judge.score, asked, monitor)
        return replace(choice, settings=chosen, recipe=replace(choice.recipe, emphasis=emphasis)), factors
    if asked.model == "ridge-svd":
        best, interest = tune_lists.tune(judge, monitor, asked.factors, asked.regularization)
        choice = replace(choice, settings=replace(asked, factors=best.recipe.rank, regularization=best.recipe.penalty))
    else:
        best, interest = tune_lists.tune(judge, monitor)
    return replace(choice, recipe=best.recipe, liking_power=best.power), interest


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
