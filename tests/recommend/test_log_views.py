"""Trends, sequences and repeats: against plain pandas, and against what is planted in the generated shop."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate_shop

NOTHING = dict.fromkeys(("tastes", "seasons", "launches", "cycles", "sequences", "baskets"), False)


@cache
def shop(**planted):
    made = generate_shop(**planted)
    return mfdash.fit(made.data, "popular").inspect, made.truth


@pytest.fixture(scope="module")
def lines():
    return generate_shop(events=20_000, items=80).frames()[0].query("quantity > 0")


@pytest.fixture(scope="module")
def inside(lines):
    return mfdash.fit(mfdash.read(lines), "popular").inspect


def test_trends_count_the_signed_in_users_of_each_period(inside, lines):
    back = (lines["time"].max() - lines["time"]) // pd.Timedelta(days=10)
    counts = lines.groupby(["item", back])["user"].nunique().unstack(fill_value=0)
    found = inside.trends(days=10).set_index("item")
    assert found[["lately", "before"]].to_numpy().tolist() == counts.loc[found.index, [0, 1]].to_numpy().tolist()
    assert len(found) == (counts[0] + counts[1] > 0).sum()
    assert inside.demand("7", days=10)["users"].to_list() == counts.loc["7", 25::-1].to_list()


def test_sequences_count_the_users_who_took_one_item_and_then_another(inside, lines):
    steps = lines.dropna(subset="user").assign(step=lines.groupby("user")["time"].rank(method="dense"))
    firsts = steps.drop_duplicates(["user", "item"])
    pairs = firsts.assign(step=firsts["step"] + 1).merge(firsts, on=["user", "step"]).value_counts(["item_x", "item_y"])
    found = inside.sequences().set_index(["item", "next_item"])
    assert found["users"].to_dict() == pairs[pairs >= 5].to_dict()
    came_back = firsts[firsts["step"] < firsts["user"].map(steps.groupby("user")["step"].max())].value_counts("item")
    assert (found["came_back"].droplevel(1) == came_back[found.index.get_level_values(0)]).all()


def test_repeats_count_the_users_who_took_an_item_on_two_days(inside, lines):
    days = lines.dropna(subset="user").assign(day=lines["time"].dt.normalize()).drop_duplicates(["user", "item", "day"])
    found = inside.repeats().set_index("item")
    shares = (days.value_counts(["item", "user"]) > 1).groupby("item").mean()
    assert found["share"].to_dict() == pytest.approx(shares[shares > 0].to_dict())
    gaps = days.groupby(["item", "user"])["day"].diff().dt.days.groupby(days["item"]).median()
    assert found["gap"].to_dict() == gaps.dropna().to_dict()


def test_the_planted_seasons_and_launches_are_what_rises_and_falls():
    inside, truth = shop()
    assert inside.trends(by="genre")["genre"].iloc[[0, -1]].to_list() == ["Christmas", "Halloween"]
    moved = inside.trends().join(truth[["genres", "launch"]], on="item")
    is_new = moved["launch"] > "2024-10-15"
    rising, falling = (moved["trend"] == trend for trend in ("rising", "falling"))
    assert (rising & is_new).any() and (rising & (moved["genres"] == "Christmas")).any()
    assert (is_new | moved["genres"].isin(["Christmas", "Halloween"]))[rising | falling].mean() > 0.85


def test_the_planted_sequels_are_what_follows():
    inside, truth = shop()
    clear = inside.sequences().query("clear")
    planted = set(truth["sequel"].dropna().items())
    found = set(zip(clear["item"], clear["next_item"], strict=True))
    assert len(found & planted) >= 0.9 * max(len(planted), len(found))


def test_the_planted_cycles_are_what_people_come_back_for():
    inside, truth = shop()
    top = inside.repeats().head(truth["cycle"].count() // 2)
    assert (np.abs(top["gap"] - top["item"].map(truth["cycle"])) <= 2).mean() > 0.9


def test_nothing_is_found_where_nothing_is_planted():
    inside, _ = shop(**NOTHING)
    assert (inside.trends()["trend"] == "").all() and not inside.sequences()["clear"].any()


@pytest.mark.parametrize("view", ["trends", "sequences", "repeats"])
def test_data_without_times_says_why_it_shows_nothing(lines, view):
    inside = mfdash.fit(mfdash.read(lines[["user", "item"]].dropna()), "popular").inspect
    with pytest.raises(mfdash.InputError, match="this data has none"):
        getattr(inside, view)()


@pytest.mark.parametrize("asked", [{"days": 0}, {"days": 200}, {"days": 1.5}, {"by": "user"}])
def test_trends_refuse_what_cannot_be_counted(inside, asked):
    with pytest.raises(mfdash.InputError):
        inside.trends(**asked)
