import math
from dataclasses import replace

import numpy as np
import pytest

from mfdash.data.sample import generate
from mfdash.evaluation.metrics import rmse
from mfdash.evaluation.splits import held_out
from mfdash.models.ials import IalsLearner
from mfdash.models.learner import Dimension, Space, Stage
from mfdash.models.presets import PRESETS
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training.loop import DivergedError, Outcome
from mfdash.training.plan import planned, with_defaults
from mfdash.training.search import Search
from mfdash.training.tuning import tune_ratings

DATA = generate(users=200, items=150, ratings=8000).data
HELD = held_out(DATA, DATA.pairs, "random", 0.2, 0)
TRAIN, VALIDATION = DATA.take(~HELD), DATA.take(HELD)
EVENTS = generate(users=100, items=80, ratings=1500, kind="events").data


def tuned(model, monitor=None, **given):
    """The settings, and the validation error of the weights that came with them."""
    plan = planned(Settings(model, **given), DATA)
    settings, weights = tune_ratings(TRAIN, VALIDATION, plan, with_defaults(plan, DATA), monitor or Monitor())
    return settings, rmse(weights.predict(VALIDATION.user, VALIDATION.item, VALIDATION.time), VALIDATION.value)


def bowl(settings):
    x, y = settings["x"], settings["y"]
    if x > 3:
        raise DivergedError
    return Outcome((x, y), 1, 1 + (x - 3) ** 2 + (y + 2) ** 2 + (x + y - 1) ** 2 / 2)


AXES = tuple(Dimension(name, tuple(range(-9, 10))) for name in "xy")
START = Settings(recipe={"x": -4, "y": 5})


def searched(attempt, *stages, asked=None, **space):
    return Search(attempt, Space(stages, **space), asked or Settings(), Monitor()).run(START)[1].weights


def test_the_search_finds_the_bottom_of_a_bowl_beside_a_cliff():
    assert searched(bowl, Stage(AXES)) == (3, -2)


def test_the_search_keeps_to_its_trials_and_repeats_none():
    tried = []
    searched(lambda point: tried.append(point) or bowl(point), Stage(AXES, 12))
    assert len(tried) == len(set(tried)) == 12


def test_size_must_pay_for_itself():
    def attempt(settings):
        return Outcome(settings["x"], 1, 1 + 0.5 ** settings["x"])

    assert searched(attempt, Stage(AXES[:1]), price=lambda settings: 0.01 * settings["x"]) == 6


def test_a_setting_that_follows_another_gets_past_a_narrow_valley():
    def valley(settings):
        return Outcome(
            (settings["x"], settings["y"]), 1, 1 + 99 * (settings["x"] + settings["y"] - 1) ** 2 + settings["x"] ** 2
        )

    assert searched(valley, Stage(AXES)) == (-4, 5)
    assert searched(valley, Stage((replace(AXES[0], then=AXES[1:]),))) == (0, 1)


@pytest.mark.parametrize("model", ["filled-svd", "lfm", "als", "svd", "svd++", "timesvd++"])
def test_tuning_chooses_every_number_and_returns_the_weights_that_it_scored(model):
    monitor = Monitor()
    settings, error = tuned(model, monitor)
    assert all(getattr(settings, name) is not None for name in PRESETS[model].defaults)
    scores = [trial.score for trial in monitor.log.trials]
    assert any(error == pytest.approx(score) for score in scores)
    assert error <= 1.003 * min(scores) < max(scores)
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
    settings, error = tuned("svd")
    assert settings.learning_rate < 0.5
    assert error < 0.9 * VALIDATION.value.std()


def test_a_given_step_that_diverges_is_refused_by_name():
    with pytest.raises(DivergedError, match="learning_rate"):
        tuned("svd", learning_rate=10)


@pytest.mark.parametrize("trials", [0, 3])
def test_stopping_returns_the_best_so_far(trials):
    monitor = Monitor(lambda monitor: len(monitor.log.trials) >= trials and monitor.stop.set())
    _, error = tuned("svd", monitor)
    assert len(monitor.log.trials) == max(trials, 1)
    assert error == pytest.approx(min(trial.score for trial in monitor.log.trials))


def ials_search(score, **given):
    learner, asked = IalsLearner(EVENTS), planned(Settings("ials", **given), EVENTS)
    start = with_defaults(asked, EVENTS).but(**learner.first_trial(asked) | given)
    return Search(lambda one: Outcome(None, 1, -score(one)), learner.space(asked), asked, Monitor()).run(start)[0]


def test_ials_follows_the_score_in_every_setting():
    def score(settings):
        misses = (settings.regularization / 0.04, settings.factors / 16, settings.background / 0.3)
        return 1 / (1 + sum(math.log(miss) ** 2 for miss in misses) + abs(settings["count_power"] - 0.5))

    settings = ials_search(score)
    assert (settings.factors, settings["count_power"]) == (16, 0.5)
    assert settings.regularization == pytest.approx(0.04, rel=0.3)
    assert settings.background == pytest.approx(0.3, rel=0.3)


def test_ials_keeps_what_is_given_and_ignores_counts_without_confidence():
    settings = ials_search(
        lambda one: one.background + one["count_power"], regularization=0.2, epochs=3, confidence=False
    )
    assert (settings.regularization, settings.epochs, settings["count_power"]) == (0.2, 3, 0)
    assert settings.background > 1
