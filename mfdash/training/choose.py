"""Choose what the user left open, on validation rows."""

from dataclasses import dataclass, replace

from mfdash.analysis.metrics import rmse
from mfdash.data.dataset import Dataset
from mfdash.model.fitted import Liking, Model
from mfdash.model.interest import Interest
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings
from mfdash.solvers import ridge_svd
from mfdash.training import baselines, tune_bayes, tune_ials, tune_lists, tune_ratings
from mfdash.training.monitor import Monitor
from mfdash.training.plan import is_spelled_out, preset_of, tuning_rows, with_defaults
from mfdash.training.validation import FEWEST_TO_JUDGE, hit_cut, validation_cut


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


def choose(data: Dataset, settings: Settings, monitor: Monitor) -> Choice:
    """Tune planned settings. Where they are spelled out, one fit draws the validation curve and changes nothing."""
    assert settings.holdout
    train, validation = validation_cut(data, settings.holdout, settings.seed)
    preset = preset_of(settings)
    rated = validation.rated() if preset.predicts_ratings else validation
    if min(len(rated), len(train.rated()) if preset.predicts_ratings else len(train)) < FEWEST_TO_JUDGE:
        return untuned(data, settings)

    choice, draft = untuned(data, settings), Model(train, settings)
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
    is_whole = len(train) + len(validation) == len(data)
    return replace(choice, validation_rows=len(validation), draft=draft if is_whole else None)


def untuned(data: Dataset, settings: Settings) -> Choice:
    filled = with_defaults(settings, data)
    own = (filled.factors, filled.regularization) if settings.model == "ridge-svd" else ()
    return Choice(filled, tune_lists.default_recipe(data, settings, *own))


def tuning_share(data: Dataset, fits: int) -> float:
    """About how much of a job's time goes to tuning, when this many fits follow."""
    tuning = tuning_rows(len(data), data.active_items) / len(data) * (1.2 if data.kind == "ratings" else 6)
    return tuning / (tuning + fits)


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
