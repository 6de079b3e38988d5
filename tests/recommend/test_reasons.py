import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate, generate_shop

SHOP = generate_shop(events=30_000, items=400).data
CAUSES = {
    "taste": "because you chose (.*?)(?: and .*)?",
    "follows": "often (?:follows|goes with) (.*)",
    "next": "people go on from (.*) to this",
    "content": "like (.*)",
    "trend": "(selling fast this week|selling well lately|new in the last two weeks)",
    "popular": "(widely chosen)",
}


@cache
def shop():
    return mfdash.fit(SHOP, epochs=2, factors=32, next=True)


@cache
def sagas():
    """Ten sagas of four films. Whoever starts one sees it through, like it or not; most like all that they see."""
    rng, rows = np.random.default_rng(0), []
    for user in range(400):
        for saga in rng.choice(10, 3, replace=False):
            rating = 1 if rng.random() < 0.15 else rng.integers(4, 6)
            rows += [(user, f"saga {saga} part {part}", rating) for part in range(4)]
    return mfdash.fit(mfdash.read(pd.DataFrame(rows, columns=["user", "item", "rating"])), epochs=40)


def test_a_reason_names_a_signal_and_an_item_that_add_to_the_score():
    named = set()
    for pick in shop().recommend(SHOP.users[:15], n=5, reasons=True).itertuples():
        rows = shop().explain(pick.user, pick.item, by="signal")
        signal, match = next((name, found) for name in CAUSES if (found := re.fullmatch(CAUSES[name], pick.reason)))
        own, terms = rows[rows["source"] == signal], rows.groupby("source")["contribution"].sum()
        assert terms[signal] > 0
        if signal not in ("trend", "popular"):
            assert terms[signal] == terms.drop(["trend", "popular"], errors="ignore").max()
            assert own.loc[own["title"].str.startswith(match[1]), "contribution"].max() > 0
        named.add(signal)
    assert len(named) >= 3


@pytest.mark.parametrize("preset", [None, "ridge-svd"])
def test_a_repeat_is_said_to_be_one(preset):
    times = pd.to_datetime(["2024-03-02", "2024-05-04", "2024-05-04", "2024-05-20", "2024-02-01", "2024-06-01"])
    rows = pd.DataFrame({"user": list("aaaaab"), "item": ["cup"] * 4 + ["tin", "cup"], "time": times, "price": 2.0})
    lists = mfdash.fit(mfdash.read(rows), preset).recommend("a", seen="only", reasons=True)
    assert dict(zip(lists["item"], lists["reason"], strict=True)) == {
        "cup": "you bought this 3 times, last in May",
        "tin": "you bought this before, in February",
    }


def test_no_one_item_explains_a_whole_list():
    model = mfdash.fit(generate(users=300, items=300, ratings=12_000).data, epochs=20)
    history = model.model.data.frame.assign(title=model.model.data.labels[model.model.data.item])
    for user, reasons in model.recommend(history["user"].unique()[:20], reasons=True).groupby("user")["reason"]:
        titles = history.loc[history["user"] == user, "title"]
        if len(titles) >= 30:
            assert max(reasons.str.contains(title, regex=False).sum() for title in titles) <= 6


def test_a_hated_film_brings_no_sequel_and_is_no_reason():
    history = {"saga 1 part 0": 5, "saga 1 part 1": 5, "saga 2 part 0": 1, "saga 2 part 1": 1}
    lists = sagas().recommend_new(history, reasons=True, predictions=True)
    assert set(lists["item"][:2]) == {"saga 1 part 2", "saga 1 part 3"}
    assert not lists["item"].str.startswith("saga 2").any()
    assert not lists["reason"].str.contains("saga 2").any()


def test_what_they_are_expected_to_dislike_comes_last():
    model = mfdash.fit(generate(users=300, items=400, ratings=12_000).data, epochs=20)
    lists = model.recommend(predictions=True)
    everything = model.recommend(n=400, predictions=True)
    middle = (model.model.rating.lowest + model.model.rating.highest) / 2
    disliked = [(table["prediction"] < middle).groupby(table["user"]) for table in (lists, everything)]
    others = disliked[1].size() - disliked[1].sum()
    assert disliked[1].sum().max() > 200
    pd.testing.assert_series_equal(disliked[0].sum(), (10 - others).clip(lower=0))


def test_what_someone_disliked_never_comes_back():
    rows = [(f"u{user}", f"a{item}", "like") for user in range(30) for item in range(8)]
    rows += [(f"u{user}", f"b{user % 6}", "like") for user in range(30)]
    rows += [("zed", f"a{item}", "like" if item < 4 else "dislike") for item in range(8)]
    model = mfdash.fit(mfdash.read(pd.DataFrame(rows, columns=["user", "item", "event"])))
    for seen in False, True:
        items = set(model.recommend("zed", n=20, seen=seen)["item"])
        assert {"b0", "b5"} <= items
        assert not items & {"a4", "a5", "a6", "a7"}


@pytest.mark.parametrize("preset", [None, "ridge-svd"])
@pytest.mark.parametrize("others", [[], [("x", "i0"), ("x", "i1"), ("y", "i0"), ("y", "i1")]])
def test_a_history_that_says_nothing_gets_best_sellers_and_a_note(preset, others):
    rows = [(f"u{item}-{buyer}", f"i{item}") for item in range(9) for buyer in range(1 + 2 * item)] + others
    model = mfdash.fit(mfdash.read(pd.DataFrame(rows, columns=["user", "item"])), preset)
    lists = model.recommend("u7-0", n=3, reasons=True)
    assert lists["item"].tolist() == ["i8", "i6", "i5"]
    assert set(lists["note"]) == {"nothing to go by in their history: popular items"}
    assert set(lists["reason"]) == {"popular"}
    alike = model.similar("i7", n=3)
    assert alike["item"].tolist() == ["i8", "i6", "i5"]
    assert alike["note"].str.endswith("popular items").all()
