"""What every preset promises, through the public interface."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.evaluation.splits import held_out
from mfdash.models.presets import PRESETS, preset_on
from mfdash.monitor import Monitor

RATING_PRESETS = [
    name for name in PRESETS if preset_on(name, "ratings").predicts_ratings and name not in ("mean", "blend")
]
PERSONAL_PRESETS = [name for name, preset in PRESETS.items() if not preset.is_simple]
SGD_PRESETS = [name for name, preset in PRESETS.items() if preset.solver in ("sgd", "nmf", "bpr")]
every_preset = pytest.mark.parametrize("preset", PRESETS)
every_rating_preset = pytest.mark.parametrize("preset", RATING_PRESETS)

SAMPLE = generate(users=250, items=200, ratings=12_000).data
HELD = held_out(SAMPLE, SAMPLE.pairs, "random", 0.2, 0)
TRAIN, TEST = SAMPLE.take(~HELD), SAMPLE.take(HELD).frame


def spelled_out(preset, **changes):
    """Settings under which a preset is trained once."""
    numbers = PRESETS[preset].defaults | {"factors": 8, "epochs": min(PRESETS[preset].defaults.get("epochs", 1), 40)}
    return {name: numbers[name] for name in ("factors", "epochs", "regularization") if name in numbers} | changes


@cache
def once(preset):
    return mfdash.fit(TRAIN, preset, **spelled_out(preset))


@cache
def tuned(preset, scale=1):
    return mfdash.fit(TRAIN.with_log(value=TRAIN.value * np.float32(scale)), preset, holdout="random")


def predictions(model, rows=TEST):
    return model.predict(rows.drop(columns="value"))


def rmse(model, scale=1):
    return np.sqrt(np.mean((predictions(model)["prediction"] - scale * TEST["value"]) ** 2))


def ratings(values):
    user, item = np.nonzero(~np.isnan(values))
    rows = pd.DataFrame({"user": user, "item": item, "rating": values[user, item], "date": pd.Timestamp("2024-01-01")})
    return mfdash.read(rows, kind="ratings")


def assert_finite(model):
    data = model.model.data
    pairs = pd.MultiIndex.from_product([[*data.users[:20], "nobody"], [*data.items[:20], "nothing"]])
    guesses = model.predict(pairs.to_frame(index=False, name=["user", "item"]))
    assert np.isfinite(guesses[["prediction"] if model.model.rating is None else ["prediction", "low", "high"]]).all(
        axis=None
    )
    assert np.isfinite(model.recommend(n=3, seen=True)["score"]).all()


@every_preset
def test_lists_are_ranked_and_hold_only_unseen_items(preset):
    lists = once(preset).recommend(n=5)
    assert lists.groupby("user")["rank"].agg(list).tolist() == [[1, 2, 3, 4, 5]] * len(TRAIN.users)
    assert (lists.groupby("user")["score"].diff().dropna() <= 0).all()
    assert not lists.duplicated(["user", "item"]).any()
    assert lists.merge(TRAIN.frame, on=["user", "item"]).empty


@pytest.mark.parametrize("preset", PERSONAL_PRESETS)
def test_two_groups_with_opposite_tastes_get_their_own_items(preset):
    rng = np.random.default_rng(0)
    agree = np.add.outer(np.arange(80), np.arange(50)) % 2 == 0
    values = np.where(rng.random(agree.shape) < np.where(agree, 0.6, 0.3), np.where(agree, 5.0, 1.0), np.nan)
    ranking = "rating" if PRESETS[preset].predicts_ratings else "interest"
    lists = mfdash.fit(ratings(values), preset, **spelled_out(preset, factors=2, ranking=ranking)).recommend(n=1)
    assert agree[lists["user"].astype(int), lists["item"].astype(int)].mean() > 0.9


@every_rating_preset
@pytest.mark.parametrize("fitted", [once, tuned])
def test_predictions_beat_item_means_and_intervals_hold_nine_in_ten(preset, fitted):
    means = TEST["item"].map(TRAIN.frame.groupby("item")["value"].mean()).fillna(TRAIN.value.mean())
    assert rmse(fitted(preset)) < np.sqrt(np.mean((means - TEST["value"]) ** 2))
    guesses = predictions(fitted(preset))
    assert guesses["prediction"].between(guesses["low"], guesses["high"]).all()
    assert guesses["low"].min() >= TRAIN.value.min() and guesses["high"].max() <= TRAIN.value.max()
    assert 0.87 <= TEST["value"].between(guesses["low"], guesses["high"]).mean() <= 0.94


@every_rating_preset
def test_unknown_users_and_items_get_middling_predictions(preset):
    pairs = pd.DataFrame(
        {"user": ["nobody"] * 50 + [*TRAIN.users[:50]], "item": [*TRAIN.items[:50]] + ["nothing"] * 50}
    )
    halves = once(preset).predict(pairs)["prediction"].to_numpy().reshape(2, 50)
    np.testing.assert_allclose(halves.mean(axis=1), TRAIN.value.mean(), atol=0.6 * TRAIN.value.std())


@every_preset
def test_settings_are_used_as_given_and_the_rest_are_chosen(preset):
    given = {name: value for name, value in spelled_out(preset).items() if name in PRESETS[preset].defaults}
    assert given.items() <= once(preset).model.settings.given().items()
    assert PRESETS[preset].defaults.keys() <= tuned(preset).model.settings.given().keys()


@every_preset
def test_one_epoch_and_one_factor_are_enough(preset):
    assert_finite(mfdash.fit(TRAIN, preset, **spelled_out(preset, factors=1, epochs=1)))


@every_preset
def test_a_saved_model_gives_the_same_answers(preset, tmp_path):
    once(preset).save(tmp_path / "model.mfdash")
    loaded = mfdash.load(tmp_path / "model.mfdash")
    pd.testing.assert_frame_equal(loaded.recommend(), once(preset).recommend())
    pd.testing.assert_frame_equal(predictions(loaded), predictions(once(preset)))


@every_preset
def test_stopping_at_once_leaves_a_usable_model(preset):
    monitor = Monitor()
    monitor.stop.set()
    assert_finite(mfdash.fit(TRAIN, preset, monitor=monitor))


@every_preset
@pytest.mark.parametrize(
    "values",
    [[[3.0]], [[3.0] * 6] * 6, [[0.0] * 6] * 6, [[-4.0, -1.0, -2.5]] * 5],
    ids=["one", "constant", "zero", "negative"],
)
def test_degenerate_ratings_give_a_finite_model(preset, values):
    assert_finite(mfdash.fit(ratings(np.array(values)), preset))


@every_preset
def test_a_few_enormous_values_give_a_finite_model(preset):
    draws = np.random.default_rng(0).random((80, 60))
    assert_finite(mfdash.fit(ratings(np.select([draws < 0.003, draws < 0.3], [660, 1], np.nan)), preset))


@pytest.mark.parametrize("preset", SGD_PRESETS)
@pytest.mark.parametrize("given", [{}, {"factors": 8, "epochs": 1, "regularization": 0.05}], ids=["tuned", "once"])
def test_a_step_size_of_ten_stops_with_its_cause(preset, given):
    with pytest.raises(mfdash.InputError, match=r"diverged.*learning_rate"):
        mfdash.fit(TRAIN, preset, learning_rate=10, **given)


@every_preset
@pytest.mark.parametrize("scale", [0.2, 20])
def test_scaling_the_ratings_keeps_the_lists_and_scales_the_error(preset, scale):
    plain, scaled = tuned(preset), tuned(preset, scale)
    assert scaled.model.settings == plain.model.settings
    pd.testing.assert_series_equal(scaled.recommend(n=5)["item"], plain.recommend(n=5)["item"])
    if preset in RATING_PRESETS:
        assert rmse(scaled, scale) == pytest.approx(scale * rmse(plain), rel=1e-4)


@every_rating_preset
def test_lists_are_ranked_before_clipping(preset):
    model = mfdash.fit(TRAIN.with_log(value=TRAIN.value.clip(max=3)), preset, **spelled_out(preset, ranking="rating"))
    lists = model.recommend(n=2, predictions=True)
    assert lists["prediction"].max() == 3 < lists["score"].max()
    assert (lists.groupby("user")["score"].diff().dropna() <= 0).all()


@every_preset
@pytest.mark.parametrize("penalty", [0, 1e6])
@pytest.mark.parametrize("density", [0.3, 1])
def test_more_factors_than_rows_stay_finite_under_any_penalty(preset, penalty, density):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((10, 10)) < density, rng.integers(1, 6, (10, 10)), np.nan)
    given = spelled_out(preset, factors=15, epochs=50)
    if "regularization" in given:
        given["regularization"] = penalty
    assert_finite(mfdash.fit(ratings(values), preset, **given))


@pytest.fixture(scope="module")
def fingerprints():
    script = Path(__file__).with_name("fingerprints.py")
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", script.read_text()],
            cwd=Path(mfdash.__file__).parents[1],
            env=os.environ | dict.fromkeys(("NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED"), threads),
            stdout=subprocess.PIPE,
        )
        for threads in ("1", "2")
    ]
    return [json.loads(process.communicate()[0]) for process in processes]


@every_preset
def test_one_seed_gives_one_result_in_two_processes_on_one_and_two_threads(fingerprints, preset):
    assert fingerprints[0][preset] == fingerprints[1][preset]


@pytest.mark.parametrize("preset", [name for name, preset in PRESETS.items() if "epochs" in preset.defaults])
def test_another_seed_gives_another_result(preset):
    other = mfdash.fit(TRAIN, preset, **spelled_out(preset, seed=1))
    assert not predictions(other).equals(predictions(once(preset)))


@pytest.mark.parametrize("preset", [name for name, preset in PRESETS.items() if preset.defaults])
def test_the_manual_states_the_defaults(preset):
    page = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
    table = page[page.index("| Setting |") :].split("\n\n")[0].replace("`", "")
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    column = next(place for place, names in enumerate(header) if preset in names.split(", "))
    assert {row[0]: float(row[column]) for row in rows if row[column]} == PRESETS[preset].defaults
