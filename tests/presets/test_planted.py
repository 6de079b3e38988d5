"""Each term that the sample plants is recovered, and switching it on lowers the test error."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.data.sample.world import PERIODS
from mfdash.data.tags import Tags
from mfdash.evaluation.splits import held_out
from mfdash.models.presets import PRESETS, SOLVER_TERMS, TERMS
from mfdash.training.plan import why_not

SAMPLE = generate()
TRUTH = SAMPLE.truth
DATA = replace(SAMPLE.data, item_tags=Tags())  # so that `attributes` means the users' alone, in every preset
NEWCOMERS = np.arange(len(DATA.users)) % 10 == 0
HELD = held_out(DATA, DATA.pairs, "random", 0.2, 0) & ~NEWCOMERS[DATA.user]
TRAIN, TEST, NEWCOMERS_TEST = DATA.take(~HELD & ~NEWCOMERS[DATA.user]), DATA.take(HELD), DATA.take(NEWCOMERS[DATA.user])
ACTIVE = np.flatnonzero((TRAIN.user_counts >= 30) & (TRUTH.cheats == ""))
POPULAR = np.flatnonzero(TRAIN.item_counts >= 30)


def taking(term):
    """One preset for each solver that takes the term."""
    return [preset for preset in ("svd", "als", "bayes") if term in SOLVER_TERMS[PRESETS[preset].solver]]


@cache
def fitted(preset, *terms, data=TRAIN, factors=16):
    settings = {"factors": factors, "epochs": {"bayes": 50, "als": 10}.get(preset, 25), "ranking": "rating"}
    settings["regularization"] = PRESETS[preset].defaults.get("regularization")
    switches = {term: term in terms and not why_not(term, preset, data) for term in TERMS}
    return mfdash.fit(data, preset, **settings, **switches).model.rating


def rmse(weights, rows=TEST):
    return np.sqrt(np.mean((weights.predict(rows.user, rows.item, rows.time) - rows.value) ** 2))


def correlation(left, right):
    return np.corrcoef(np.ravel(left), np.ravel(right))[0, 1]


def interaction(matrix):
    """Less its row and column means, which factors and biases can trade freely."""
    matrix = matrix - matrix.mean(axis=0)
    return matrix - matrix.mean(axis=1, keepdims=True)


def learned(weights, users):
    user, item = np.meshgrid(users, POPULAR, indexing="ij")
    return weights.unclipped(user.ravel(), item.ravel(), None).reshape(user.shape)


def planted(users, biases=TRUTH.user_bias, factors=TRUTH.user_factors):
    return biases[users, None] + TRUTH.item_bias[POPULAR] + factors[users] @ TRUTH.item_factors[POPULAR].T


@pytest.mark.parametrize("preset", taking("biases"))
def test_switching_biases_on_lowers_the_test_error(preset):
    factors = len(TRUTH.tastes)  # any spare factors would learn to stand in for biases
    assert rmse(fitted(preset, "biases", factors=factors)) < rmse(fitted(preset, factors=factors))


@pytest.mark.parametrize(
    ("preset", "term"), [(preset, term) for term in ("implicit", "attributes", "time") for preset in taking(term)]
)
def test_switching_a_term_on_lowers_the_test_error(preset, term):
    assert rmse(fitted(preset, "biases", term)) < rmse(fitted(preset, "biases"))


@pytest.mark.parametrize(
    ("preset", "least"), [("filled-svd", 0.3), ("lfm", 0.7), ("svd", 0.7), ("als", 0.7), ("bayes", 0.7)]
)
def test_tastes_are_recovered(preset, least):
    weights = fitted(preset, *{"biases"} & {*PRESETS[preset].terms})
    assert correlation(interaction(learned(weights, ACTIVE)), interaction(planted(ACTIVE))) > least


@pytest.mark.parametrize("preset", taking("biases"))
def test_biases_are_recovered(preset):
    weights = fitted(preset, "biases")
    assert correlation(weights.users.bias[ACTIVE], TRUTH.user_bias[ACTIVE]) > 0.7
    assert correlation(weights.items.bias[POPULAR], TRUTH.item_bias[POPULAR]) > 0.7


@pytest.mark.parametrize("preset", taking("implicit"))
def test_touches_without_ratings_reveal_tastes(preset):
    unrated = DATA.with_log(value=np.where(NEWCOMERS[DATA.user], np.nan, DATA.value)).take(~HELD)
    weights, users = fitted(preset, "biases", "implicit", data=unrated), np.flatnonzero(NEWCOMERS)
    assert correlation(interaction(learned(weights, users)), interaction(planted(users))) > 0.4
    assert rmse(weights, NEWCOMERS_TEST) < 0.97 * rmse(fitted(preset, "biases"), NEWCOMERS_TEST)


@pytest.mark.parametrize("preset", taking("time"))
def test_drift_of_items_is_recovered(preset):
    weights, (first, last) = fitted(preset, "biases", "time"), np.array(["2018", "2024"], "datetime64[s]").astype(int)
    middles = first + (last - first) * (np.arange(PERIODS) + 0.5) / PERIODS
    by_period, period = weights.item_biases_at(middles.astype(int), PERIODS)
    biases = by_period[period].T
    best_known = np.argsort(TRAIN.item_counts)[-50:]
    assert correlation(interaction(biases[best_known]), interaction(TRUTH.item_drift[best_known])) > 0.3


def test_drift_of_users_is_recovered():
    weights = fitted("timesvd++", "biases", "implicit", "time")
    slopes, items = weights.drift.slopes[ACTIVE], weights.items.factors[POPULAR]
    assert correlation(slopes[:, 0], TRUTH.user_drift[ACTIVE]) > 0.5
    true_tastes = TRUTH.taste_drift[ACTIVE] @ TRUTH.item_factors[POPULAR].T
    assert correlation(interaction(slopes[:, 1:] @ items.T), interaction(true_tastes)) > 0.3


def test_bayes_learns_who_rates_erratically():
    weights = fitted("bayes", "biases", "confidence")
    assert correlation(weights.user_noise(ACTIVE) ** 0.5, TRUTH.user_noise[ACTIVE]) > 0.6
    assert rmse(weights) < rmse(fitted("bayes", "biases"))


@pytest.mark.parametrize("preset", taking("confidence"))
def test_a_weight_column_discounts_unreliable_ratings(preset):
    rng = np.random.default_rng(0)
    garbled = rng.random(len(TRAIN)) < 0.25
    value, weight = np.where(garbled, rng.permutation(TRAIN.value), TRAIN.value), np.where(garbled, 0.05, 1)
    data = TRAIN.with_log(value=value, weight=weight.astype(np.float32))
    assert rmse(fitted(preset, "biases", "confidence", data=data)) < 0.97 * rmse(fitted(preset, "biases", data=data))


@pytest.mark.parametrize("preset", ["ials", "ridge-svd"])
def test_counts_are_confidence_in_events(preset):
    """Each user plays their own group's items often, and as many others once."""
    rng = np.random.default_rng(0)
    agree = np.add.outer(np.arange(200), np.arange(60)) % 2 == 0
    user, item = np.nonzero(rng.random(agree.shape) < np.where(agree, 0.35, 0.2))
    data = mfdash.read(
        pd.DataFrame({"user": user, "item": item, "plays": np.where(agree[user, item], 50, 1)}), kind="events"
    )

    def share_of_own_group(confidence):
        penalty = PRESETS[preset].defaults["regularization"]
        lists = mfdash.fit(
            data, preset, factors=4, epochs=10, regularization=penalty, confidence=confidence
        ).recommend()
        return agree[lists["user"].astype(int), lists["item"].astype(int)].mean()

    assert share_of_own_group(True) > share_of_own_group(False) + 0.05


@pytest.mark.parametrize("preset", taking("attributes"))
def test_planted_attributes_are_recovered_and_help_users_with_no_history(preset):
    weights, users = fitted(preset, "biases", "attributes"), np.flatnonzero(NEWCOMERS)
    truth = planted(users, TRUTH.attribute_bias, TRUTH.attribute_factors)
    assert correlation(learned(weights, users).mean(axis=1), truth.mean(axis=1)) > 0.7
    assert correlation(interaction(learned(weights, users)), interaction(truth)) > 0.7
    assert rmse(weights, NEWCOMERS_TEST) < 0.98 * rmse(fitted(preset, "biases"), NEWCOMERS_TEST)


ATTRIBUTE_PRESETS = [name for name, preset in PRESETS.items() if "attributes" in SOLVER_TERMS[preset.solver]]


@pytest.mark.parametrize("preset", ATTRIBUTE_PRESETS)
def test_planted_attributes_help_newcomers_on_top_of_any_preset(preset):
    terms = [term for term in PRESETS[preset].terms if term != "attributes"]
    assert rmse(fitted(preset, *terms, "attributes"), NEWCOMERS_TEST) < rmse(fitted(preset, *terms), NEWCOMERS_TEST)


@pytest.mark.parametrize("preset", ATTRIBUTE_PRESETS)
@pytest.mark.parametrize("levels", [2, 50])
def test_an_attribute_of_pure_noise_moves_the_error_under_a_hundredth(preset, levels):
    owners, terms = (
        np.arange(len(DATA.users), dtype=np.int32),
        [one for one in PRESETS[preset].terms if one != "attributes"],
    )
    noise = Tags(
        pd.RangeIndex(levels).astype(str),
        owners,
        np.random.default_rng(0).integers(levels, size=len(owners), dtype=np.int32),
    )
    noisy = fitted(preset, *terms, "attributes", data=replace(TRAIN, user_tags=noise))
    assert rmse(noisy) == pytest.approx(rmse(fitted(preset, *terms)), rel=0.01)
