import math
from dataclasses import replace

import numpy as np
import pytest

from mfdash.analysis.metrics import rmse
from mfdash.data.sample import generate
from mfdash.data.splits import held_out
from mfdash.model.presets import PRESETS
from mfdash.model.settings import Settings
from mfdash.training import tune_ials, tune_ratings
from mfdash.training.climb import Climb
from mfdash.training.loop import DivergedError, Outcome
from mfdash.training.monitor import Monitor
from mfdash.training.plan import planned

DATA = generate(users=200, items=150, ratings=8000).data
HELD = held_out(DATA, "random", 0.2, 0)
TRAIN, VALIDATION = DATA.take(~HELD), DATA.take(HELD)
EVENTS = generate(users=100, items=80, ratings=1500, kind="events").data


def tuned(model, monitor=None, **given):
    return tune_ratings.tune(TRAIN, VALIDATION, planned(Settings(model, **given), DATA), monitor or Monitor())


def bowl(point):
    if point[0] > 3:
        raise DivergedError
    return Outcome(point, 1, 1 + (point[0] - 3) ** 2 + (point[1] + 2) ** 2 + (point[0] + point[1] - 1) ** 2 / 2)


AXES = [lambda point, way: (point[0] + way, point[1]), lambda point, way: (point[0], point[1] + way)]


def test_the_search_finds_the_bottom_of_a_bowl_beside_a_cliff():
    assert Climb(bowl, lambda _: 0, Monitor(), (-4, 5)).run(AXES, 100).weights == (3, -2)


def test_the_search_keeps_to_its_trials_and_repeats_none():
    tried = []
    Climb(lambda point: tried.append(point) or bowl(point), lambda _: 0, Monitor(), (-4, 5)).run(AXES, 12)
    assert len(tried) == len(set(tried)) == 12


def test_size_must_pay_for_itself():
    climb = Climb(lambda size: Outcome(size, 1, 1 + 0.5**size), lambda size: 0.01 * size, Monitor(), 1)
    assert climb.run([lambda size, way: size + way], 100).weights == 6


@pytest.mark.parametrize("model", ["filled-svd", "lfm", "als", "svd", "svd++", "timesvd++"])
def test_tuning_chooses_every_number_and_returns_the_weights_that_it_scored(model):
    monitor = Monitor()
    settings, outcome = tuned(model, monitor)
    assert all(getattr(settings, name) is not None for name in PRESETS[model].defaults)
    predictions = outcome.weights.predict(VALIDATION.user, VALIDATION.item, VALIDATION.time)
    assert outcome.loss == pytest.approx(rmse(predictions, VALIDATION.value))
    scores = [trial.score for trial in monitor.log.trials]
    assert outcome.loss in scores
    assert outcome.loss <= 1.003 * min(scores) < max(scores)
    assert len({point.trial for point in monitor.log.points}) == len(scores)


@pytest.mark.parametrize("given", [{"factors": 7}, {"epochs": 37}, {"regularization": 0.0, "learning_rate": 0.03}])
def test_what_is_given_is_used_in_every_trial(given):
    monitor = Monitor()
    settings, _ = tuned("svd", monitor, **given)
    assert len(monitor.log.trials) > 1
    for chosen in (settings.given(), *(trial.settings for trial in monitor.log.trials)):
        assert given.items() <= chosen.items()


def test_an_overfitting_model_is_stopped_at_its_best_epoch():
    monitor = Monitor()
    settings, _ = tuned("svd", monitor, factors=30, regularization=0, learning_rate=0.06, decay=1, patience=2)
    curve = [point.validation for point in monitor.log.points]
    assert settings.epochs == 1 + np.argmin(curve) == len(curve) - 2


def test_a_default_step_that_diverges_is_cut_until_it_does_not(monkeypatch):
    monkeypatch.setitem(PRESETS["svd"].defaults, "learning_rate", 10)
    settings, outcome = tuned("svd")
    assert settings.learning_rate < 0.5
    assert outcome.loss < 0.9 * VALIDATION.value.std()


def test_a_given_step_that_diverges_is_refused_by_name():
    with pytest.raises(DivergedError, match="learning_rate"):
        tuned("svd", learning_rate=10)


@pytest.mark.parametrize("trials", [0, 3])
def test_stopping_returns_the_best_so_far(trials):
    monitor = Monitor(lambda monitor: len(monitor.log.trials) >= trials and monitor.stop.set())
    _, outcome = tuned("svd", monitor)
    assert len(monitor.log.trials) == max(trials, 1)
    assert outcome.loss == min(trial.score for trial in monitor.log.trials)


def test_ials_follows_the_score_in_every_setting():
    def score(interest):
        misses = (interest.regularization / 0.04, interest.item_vectors.shape[1] / 16, interest.background / 0.3)
        return 1 / (1 + sum(math.log(miss) ** 2 for miss in misses) + abs(interest.emphasis.count_power - 0.5))

    monitor = Monitor()
    settings, emphasis, interest = tune_ials.tune(EVENTS, score, planned(Settings("ials"), EVENTS), monitor)
    assert (settings.factors, emphasis.count_power) == (16, 0.5)
    assert settings.regularization == interest.regularization == pytest.approx(0.04, rel=0.3)
    assert settings.background == interest.background == pytest.approx(0.3, rel=0.3)
    assert score(interest) == max(trial.score for trial in monitor.log.trials)


def test_ials_keeps_what_is_given_and_ignores_counts_without_confidence():
    asked = planned(Settings("ials", regularization=0.2, epochs=3, confidence=False), EVENTS)
    settings, emphasis, _ = tune_ials.tune(EVENTS, lambda one: 1 + one.emphasis.count_power, asked, Monitor())
    assert replace(settings, factors=None, background=None) == asked
    assert not emphasis.count_power
    assert not emphasis.weighted
