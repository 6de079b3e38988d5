"""The default model finds each thing that is planted in the generated shop, and gives no weight to what is not."""

from functools import cache

import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate_shop

PLANTED = ("tastes", "seasons", "launches", "cycles", "sequences", "baskets")


@cache
def trained(*planted):
    shop = generate_shop(events=50_000, items=400, **{name: name in planted for name in PLANTED})
    return mfdash.train(shop.data).model, shop.truth


def weighted(model, lists="new"):
    return set(model.signals().dropna(subset=lists)["signal"])


def most_valuable(model, lists="new"):
    return model.signals().set_index("signal")[lists].idxmax()


def last_orders(model):
    lines = model.model.data.events.query("value > 0").dropna(subset="user")
    return lines[lines["time"] == lines.groupby("user")["time"].transform("max")]


def test_with_nothing_planted_only_popularity_has_a_weight():
    model, _ = trained()
    assert weighted(model) == weighted(model, "repeats") == {"popular"}


def test_cycles_give_nothing_but_popularity_a_weight_for_new_items():
    assert weighted(trained("cycles")[0]) == {"popular"}


def test_trend_has_no_weight_without_seasons_and_launches():
    model, _ = trained("tastes", "cycles", "sequences", "baskets")
    assert "trend" not in weighted(model) | weighted(model, "repeats")


@pytest.mark.parametrize("planted", ["seasons", "launches"])
def test_again_has_no_weight_without_cycles(planted):
    assert "again" not in weighted(trained(planted)[0], "repeats")


def test_tastes_are_recovered():
    model, truth = trained("tastes")
    collection, bought = truth["title"].str.split().str[0], model.model.data.frame
    bought = bought[bought.groupby("user")["item"].transform("size") >= 20]
    usual = bought.assign(collection=bought["item"].map(collection)).value_counts(["user", "collection"])
    picks = model.recommend(bought["user"].unique(), n=5)
    liked = pd.MultiIndex.from_arrays([picks["user"], picks["item"].map(collection)]).isin(
        usual.groupby("user").head(2).index
    )
    assert liked.mean() > 0.6  # two of the five collections would get 0.4 by chance


def test_the_season_is_recovered():
    model, truth = trained("seasons")
    genres = model.recommend()["item"].map(truth["genres"])
    assert most_valuable(model) == "trend"
    assert (genres == "Christmas").mean() > 0.3 and (genres == "Garden").mean() < 0.01  # each is a tenth of the shop


def test_launches_are_recovered():
    model, truth = trained("launches")
    is_new = truth["launch"] > "2024-11-01"
    assert most_valuable(model) == "trend"
    assert model.recommend()["item"].map(is_new).mean() > 3 * is_new.mean()


def test_cycles_are_recovered():
    model, truth = trained("cycles")
    assert most_valuable(model, "repeats") == "again"
    regulars = last_orders(model).loc[lambda lines: lines["item"].map(truth["cycle"]).notna(), "user"].unique()
    assert model.recommend(regulars, n=1, seen="only")["item"].map(truth["cycle"]).notna().mean() > 0.8


def test_sequences_are_recovered():
    model, truth = trained("sequences")
    assert most_valuable(model) in ("follows", "next")
    due = last_orders(model).assign(item=lambda lines: lines["item"].map(truth["sequel"]))[["user", "item"]].dropna()
    due = due.merge(model.model.data.frame, "left_anti")[["user", "item"]]
    assert len(due.merge(model.recommend(n=3))) > 0.8 * len(due) > 50
