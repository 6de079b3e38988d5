"""Choose what the user left open, on validation rows: by RMSE for ratings, and then by NDCG@10 for lists."""

from dataclasses import dataclass, replace

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.evaluation.metrics import FEWEST_TO_JUDGE, TOP, GroundTruth, rmse
from mfdash.evaluation.splits import Validation, validation_split
from mfdash.models import liking
from mfdash.models.learner import Epoch, Learner, Stage, base_learner_for, learner_for, tuning_rows
from mfdash.models.model import Model
from mfdash.models.popular import Popular, user_share
from mfdash.models.ratings import biases
from mfdash.models.ratings.learners import RatingLearner
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.scorer import Scorer
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor, Point, Trial
from mfdash.recommend.lists import lists_for
from mfdash.training.blending import Fold, folds_from, learn_blend
from mfdash.training.loop import Outcome, drain
from mfdash.training.plan import is_spelled_out, list_preset, preset_of, with_defaults
from mfdash.training.search import Search
from mfdash.training.side_by_side import SideBySide

MANY_ROWS = 500
ENOUGH_HITS = 25_000  # items to find, for the lists of a rating model: where each user has many, few users will do
PAIRS_A_TRIAL = 40_000_000  # users x items; more users are sampled


@dataclass(frozen=True)
class Tuned:
    settings: Settings  # with nothing left to choose
    validation_rows: int = 0
    validation_from: int | None = None  # the time at which they begin, where they are the last days
    draft: Model | None = None  # what tuning left behind: the model to keep if the user stops now


def tune(data: Dataset, plan: Settings, monitor: Monitor) -> Tuned:
    """Where the settings are spelled out, one fit draws the validation curve and sets the width of the intervals."""
    preset, usual = preset_of(plan, data), with_defaults(plan, data)
    split = validation_split(data, plan)
    train, held = (part.rated() if preset.predicts_ratings else part for part in (split.train, split.held))
    if min(len(train), len(held)) < FEWEST_TO_JUDGE:
        return Tuned(usual)

    chosen, rating, scorer, used = usual, None, None, [split]
    middle = 0 if not preset.predicts_ratings else 1 if list_preset(plan) is None else 0.5
    if preset.predicts_ratings:
        with monitor.part(0, middle, "Learning to predict ratings"):
            chosen, rating = tune_ratings(split.train, held, plan, usual, monitor)
    if list_preset(plan) and not monitor.stopped and not is_spelled_out(plan):
        with monitor.part(middle, 1, "Tuning the lists"):
            if plan.model == "blend":
                folds = folds_from(Fold.of(split, plan), plan)
                chosen, scorer = tune_blend(folds, plan, chosen, rating, monitor)
                used = [fold.split for fold in folds]
            else:
                learner = learner_for(str(list_preset(plan)), split.train)
                chosen, scorer = tune_lists(learner, split, plan, chosen, rating, monitor)
    draft = Model.of(split.train, chosen, scorer, rating) if split.is_whole and (scorer or rating) else None
    return Tuned(chosen, sum(len(one.held.log) for one in used), used[-1].start, draft)


def asks_to_stop_early(plan: Settings) -> bool:
    """That takes validation rows, even where all else is given. With a recipe, the epochs are already chosen."""
    return plan.patience is not None and plan.recipe is None


def tuning_share(data: Dataset, fits: int) -> float:
    """About how much of a job's time goes to tuning, when this many fits follow."""
    tuning = tuning_rows(len(data), data.active_items) / len(data) * (1.2 if data.kind == "ratings" else 6)
    return tuning / (tuning + fits)


def tune_ratings(
    train: Dataset, held: Dataset, plan: Settings, usual: Settings, monitor: Monitor
) -> tuple[Settings, RatingWeights]:
    """`usual` is the plan with its defaults. Returns it with what was chosen, and the best weights on `train`."""
    learner = base_learner_for(str(plan.model), train)
    assert isinstance(learner, RatingLearner)
    learner.validation, asked = held, usual if is_spelled_out(plan) else plan
    stops_early = asked.epochs is None or asks_to_stop_early(plan)
    pairs = held.user, held.item, held.time
    baseline = biases.fit(train)
    monitor.log.baselines["rmse"] = rmse(baseline.predict(*pairs), held.value)

    def error(epoch: Epoch[RatingWeights]) -> float:
        if epoch.error is not None and epoch.probe is None:
            return epoch.weights().noise ** 0.5
        return rmse(epoch.weights().predict(*pairs) if epoch.probe is None else epoch.probe, held.value)

    def as_run(candidate: Settings, outcome: Outcome) -> Settings:
        is_cut_short = (stops_early and candidate.patience) or (monitor.stopped and candidate.epochs)
        return candidate.but(epochs=outcome.epochs) if is_cut_short else candidate

    def attempt(candidate: Settings, monitor: Monitor) -> Outcome[RatingWeights]:
        epochs, patience = learner.solve(candidate, monitor), candidate.patience if stops_early else None
        outcome = drain(epochs, learner.epochs(candidate), monitor, error, patience)
        monitor.log.trials.append(Trial("rmse", outcome.loss or 0, as_run(candidate, outcome).numbers()))
        return outcome

    with SideBySide(attempt, monitor, learner.trials_at_once(plan)) as trials:
        search = Search(trials.attempt, learner.space(plan), asked, monitor, trials.expect)
        best, outcome = search.run(_start(learner, asked, usual))
    monitor.log.chosen = outcome.trial
    if plan.model == "blend" and plan.recipe is None:
        to_come = _gain_to_come(monitor.log.chosen_fit(), best["epochs"])
        if _does_better(baseline, outcome.weights, to_come, held, plan):
            best, outcome = best.but(biases_alone=1), replace(outcome, weights=baseline)
    measured = {"reach": round(outcome.weights.reach_to_cover(*pairs, held.value), 3)}
    if preset_of(plan, train).solver != "gibbs":  # the sampler learns its own
        measured["unexplained"] = round((outcome.loss or 0) ** 2 / (float(np.nanvar(train.value)) or 1), 3)
    chosen = as_run(best, outcome).but(**measured if plan.recipe is None else {})
    return chosen, replace(outcome.weights, reach=measured["reach"])


def _gain_to_come(chain: list[Point], sweeps: int) -> float:
    """What so many sweeps will take off this short chain's squared error: a mean's noise falls as 1 / sweeps."""
    half, whole = chain[(len(chain) - 1) // 2], chain[-1]
    return max((half.validation or 0) ** 2 - (whole.validation or 0) ** 2, 0) * (1 - whole.epoch / sweeps)


def _does_better(baseline: RatingWeights, model: RatingWeights, to_come: float, held: Dataset, plan: Settings) -> bool:
    """On very thin data biases alone can win, and then the default becomes them, unless factors were asked for."""
    errors = (np.square(weights.predict(held.user, held.item, held.time) - held.value) for weights in (model, baseline))
    gains = np.subtract(*errors) - to_come
    is_clear = gains.mean() > gains.std() / np.sqrt(len(gains))
    return bool(plan.factors is None and plan.biases and (is_clear or (len(gains) >= MANY_ROWS and gains.mean() > 0)))


def tune_blend(
    folds: list[Fold], plan: Settings, chosen: Settings, rating: RatingWeights | None, monitor: Monitor
) -> tuple[Settings, Scorer | None]:
    fold = folds[0]
    middle = 0.7 * (plan.holdout == "random")
    if middle and plan.taste is not False:
        with monitor.part(0, middle):
            chosen = tune_lists(fold.learner.taste, fold.split, plan, chosen, None, monitor)[0]
    with monitor.part(middle, 1):
        return learn_blend(folds, plan, chosen, rating, monitor)


def tune_lists(
    learner: Learner,
    split: Validation,
    plan: Settings,
    chosen: Settings,
    rating: RatingWeights | None,
    monitor: Monitor,
) -> tuple[Settings, Scorer | None]:
    """Lists are judged under the rating model that will share them, if there is one."""
    train = split.train
    truth = GroundTruth.of(train, split.held, plan.liked)
    truth = truth.sample(int(np.clip(PAIRS_A_TRIAL / train.active_items, 1000, 10_000)), plan.seed)
    if plan.second_model and len(truth.keys) > ENOUGH_HITS:
        truth = truth.sample(max(1000, len(truth.users) * ENOUGH_HITS // len(truth.keys)), plan.seed)
    space = learner.space(plan)
    if len(truth.users) < FEWEST_TO_JUDGE or not space.stages:
        return chosen, None
    if rating is not None and plan.second_model:
        stages = (Stage((liking.POWER,), repeats=False), *space.stages, Stage((liking.POWER,), repeats=False))
        space = replace(space, stages=stages)
    histories, allowed = Model(train, plan).histories(truth.users), train.item_counts > 0

    def ndcg(scorer: Scorer) -> float:
        return float(truth.ndcg(lists_for(scorer, histories, TOP, allowed).items).mean())

    def attempt(candidate: Settings) -> Outcome[Scorer]:
        outcome = drain(learner.solve(candidate, monitor), learner.epochs(candidate), monitor, draw=False)
        score = ndcg(Model.of(train, candidate, outcome.weights, rating).scorer)
        monitor.log.trials.append(Trial("ndcg", score, learner.shown(candidate)))
        return replace(outcome, loss=-score)

    monitor.log.baselines["ndcg"] = ndcg(Popular(user_share(train)))
    best, outcome = Search(attempt, space, plan, monitor).run(_start(learner, plan, chosen))
    return best, outcome.weights


def _start(learner: Learner, asked: Settings, usual: Settings) -> Settings:
    first = learner.first_trial(asked)
    return usual.but(**{name: value for name, value in first.items() if value is not None and asked[name] is None})
