"""`update` takes in newer events, users and items, under every preset."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.api.update import updated
from mfdash.models.presets import PRESETS

RATING_PRESETS = [name for name, preset in PRESETS.items() if preset.predicts_ratings]
SAME_FOR_ALL = ("popular", "trending", "favourites", "mean", "biases")
START, DAY = pd.Timestamp("2024-01-01"), pd.Timedelta(days=1)


def two_camps():
    """Users take mostly their own camp's items, and rate those high."""
    rng, rows = np.random.default_rng(0), []
    for user in range(120):
        own, other = ("a", "b") if user % 2 else ("b", "a")
        rows += [(f"{own}{user}", f"{own}{item}", rng.choice([4, 5])) for item in rng.choice(30, 14, replace=False)]
        rows += [(f"{own}{user}", f"{other}{item}", rng.choice([1, 2])) for item in rng.choice(30, 3, replace=False)]
    frame = pd.DataFrame(rows, columns=["user", "item", "rating"])
    return frame.assign(time=START + DAY * rng.integers(60, size=len(frame)))


OLD = two_camps()
NEW = pd.DataFrame(
    [(f"a{user}", "launch", 5) for user in range(1, 80, 2)]
    + [(f"b{user}", "launch", 1) for user in range(0, 16, 2)]
    + [("newcomer", f"b{item}", 5) for item in range(8)]
    + [("newcomer", f"a{item}", 1) for item in range(2)],
    columns=["user", "item", "rating"],
).assign(time=START + 61 * DAY)


@cache
def fitted(preset):
    numbers = {name: 4 if name == "factors" else value for name, value in PRESETS[preset].defaults.items()}
    settings = {name: numbers[name] for name in ("factors", "epochs", "regularization") if name in numbers}
    return mfdash.fit(mfdash.read(OLD), preset, **settings)


@cache
def fresh(preset):
    return fitted(preset).update(NEW)


@pytest.mark.parametrize("preset", PRESETS)
def test_it_knows_the_new_rows_and_survives_saving(preset, tmp_path):
    before = fitted(preset).recommend(n=5)
    fresh(preset).save(tmp_path / "model")
    lists = mfdash.load(tmp_path / "model").recommend(["a1", "a81", "newcomer"], n=100)
    offered = lists.groupby("user")["item"].agg(set)
    assert "launch" in offered["a81"] - offered["a1"]
    assert not offered["newcomer"] & {f"b{item}" for item in range(8)}
    assert np.isfinite(lists["score"]).all() and (lists["note"] == "").all()
    pd.testing.assert_frame_equal(fitted(preset).recommend(n=5), before)


@pytest.mark.parametrize("preset", [name for name in PRESETS if name not in SAME_FOR_ALL])
def test_a_new_user_and_a_new_item_land_in_their_camps(preset):
    model = fresh(preset)
    assert model.recommend("newcomer", n=5)["item"].str.startswith("b").all()
    ranks = [
        np.mean([model.why_not(f"{camp}{user}", "launch").rank for user in range(first, 120, 2)])
        for camp, first in (("a", 81), ("b", 80))
    ]
    assert ranks[0] + 5 < ranks[1]


@pytest.mark.parametrize("preset", [name for name in RATING_PRESETS if name not in SAME_FOR_ALL])
def test_predicted_ratings_follow_the_new_rows(preset):
    pairs = pd.DataFrame({"user": ["a81", "b80", "newcomer", "newcomer"], "item": ["launch", "launch", "b20", "a20"]})
    liked, disliked = fresh(preset).predict(pairs)["prediction"].to_numpy().reshape(2, 2).T
    assert (liked > disliked + 0.25).all()


@pytest.mark.parametrize("preset", ["popular", "trending", "favourites", "neighbours", "ease"])
def test_what_is_counted_equals_a_refit(preset):
    refitted = fitted(preset).refit(fresh(preset).model.data)
    pd.testing.assert_frame_equal(fresh(preset).recommend(), refitted.recommend())


@pytest.mark.parametrize("preset", ["ridge-svd", "ials", "svd"])
def test_rows_that_it_has_already_change_nothing(preset):
    again = updated(fresh(preset), NEW)
    assert again[1:] == (0, len(NEW), 0, 0)
    pd.testing.assert_frame_equal(again.model.recommend(), fresh(preset).recommend())


def walks(users, stride, start):
    """Each user goes round a ring of items, a day a step."""
    rows = [(user, (7 * user + stride * step) % 101, start + step * DAY) for user in users for step in range(10)]
    return pd.DataFrame(rows, columns=["user", "item", "time"])


def test_the_next_factors_learn_a_new_habit_and_barely_move_for_one_row():
    old = mfdash.fit(mfdash.read(walks(range(400), 1, START)), next=True, epochs=10)
    newer = walks(range(400, 1500), 30, START + 20 * DAY)
    new, users = old.update(newer).model, [str(user) for user in range(400, 500)]
    people = new.histories(new.data.users.get_indexer(users))
    coming = new.data.items.get_indexer([str((7 * int(user) + 300) % 101) for user in users])
    before, after = (
        (model.scorer.next.candidates(people, 10, np.ones(101, bool)).items == coming[:, None]).any(axis=1).mean()
        for model in (old.model.for_data(new.data), new)
    )
    assert before < 0.3 and after > 0.6
    nudged = old.update(newer.head(2)).model.scorer.next
    assert np.abs(nudged.factors - old.model.scorer.next.factors).max() < 0.001


def test_it_counts_what_was_new():
    assert updated(fitted("popular"), pd.concat([OLD.tail(7), NEW]))[1:] == (len(NEW), 7, 1, 1)


def test_rows_with_other_columns_are_refused():
    with pytest.raises(mfdash.InputError, match="columns have changed"):
        fitted("popular").update(NEW.drop(columns="rating"))
