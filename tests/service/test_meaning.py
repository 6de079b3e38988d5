"""What feedback counts for, on each kind of data."""

import asyncio
import math
from contextlib import closing

import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.recommend.lists import lists_for
from mfdash.service.examples import examples
from mfdash.service.lists import Ask, for_session, warm_up
from mfdash.service.live import Live
from mfdash.service.meaning import Meaning
from mfdash.service.messages import SESSION
from mfdash.service.store import Store, StoredEvent, Write
from tests.twins import twins

FILMS = generate(users=80, items=60, ratings=2000).data.frame
PLAYS = FILMS.assign(value=FILMS["value"] * 2).rename(columns={"value": "plays"})
WORDS = FILMS[["user", "item", "time"]].assign(event=FILMS["value"].map(lambda value: "buy" if value > 4 else "view"))


def value_of(data, name, value=0):
    meant = Meaning(data).of(name, value)
    return meant and meant[0]


def test_a_model_with_event_words_goes_by_those_alone():
    data = mfdash.read(WORDS, event_weights={"buy": 8})
    assert [value_of(data, *said) for said in (("View",), ("buy", 2), ("like",), ("purchase",))] == [1, 16, None, None]
    assert '"FeedbackType": "buy"' in examples(mfdash.fit(data, "popular").model, "shop.mfdash").calls["curl"]


def test_beside_purchases_a_view_counts_for_less(shop):
    said = ("purchase", 3), ("purchase",), ("view",), ("refund", 2), ("read",)
    assert [value_of(shop.model.model.data, *one) for one in said] == [3, 1, 0.2, -2, None]


def test_a_value_is_a_rating_and_none_means_seen():
    data = mfdash.read(FILMS, kind="ratings")
    assert value_of(data, "rating", 4) == 4 and value_of(data, "dislike") == FILMS["value"].min()
    assert math.isnan(value_of(data, "watch")) and math.isnan(value_of(data, "rating"))
    with pytest.raises(mfdash.InputError, match="off this model's scale"):
        Meaning(data).check("rating", 80)


def live_after(model, folder, *events):
    with closing(Store(str(folder / "store"))) as store:
        store.exchange([Write(events)], None)
        warm_up(live := Live(model.model, store))
    return live


@pytest.mark.parametrize(
    ("rows", "kind", "preset"),
    [
        (FILMS, "ratings", None),
        (FILMS, "ratings", "svd"),
        (FILMS.drop(columns="time"), "ratings", "als"),
        (PLAYS.drop(columns="time"), "events", "ials"),
        (PLAYS.assign(time=PLAYS.groupby("user").cumcount()), "events", None),
    ],
)
def test_a_first_visit_gets_the_apis_list(rows, kind, preset, tmp_path):
    model, when = mfdash.fit(mfdash.read(rows, kind=kind), preset), FILMS["time"].max()
    items = FILMS["item"].value_counts().index[:2]
    history = pd.DataFrame({"item": items, "value": [5, 2]})
    events = [StoredEvent("rating", "visitor", item, when.value // 1000, value) for item, value in history.to_numpy()]
    found = model.list_for("newcomer", live_after(model, tmp_path, *events).people(["visitor"]))
    pd.testing.assert_frame_equal(found, model.recommend_new(history), atol=1e-4)


@pytest.mark.parametrize("preset", ["als", "ials"])
def test_a_model_from_spark_is_served_too(preset, tmp_path):
    model = twins(preset)[1]
    item = model.model.data.items[0]
    live = live_after(model, tmp_path, StoredEvent("rating", "visitor", item, 10**15, 5))
    assert len(model.list_for("visitor", live.people(["visitor"]))) == 10
    found = asyncio.run(for_session(live, SESSION.validate_python([{"ItemId": item}]), None, Ask(5)))
    assert len(found.items) == 5 and 0 not in found.items
    user = model.model.data.users[0]
    first = model.recommend(user)["item"][0]
    live = live_after(model, tmp_path, StoredEvent("rating", user, first, 10**15, 5))
    assert set(model.list_for(user, live.people([user]), 90)["item"]) == set(model.recommend(user, 90)["item"]) - {
        first
    }


def test_users_with_events_get_the_same_lists_together_as_alone(shop, tmp_path):
    users, when = ["1", "visitor", "2", "another"], pd.Timestamp("2024-11-12").value // 1000
    kinds = "purchase", "view", "dislike", "purchase"
    events = [
        StoredEvent(kind, user, str(20 * at + 1), when)
        for at, (kind, user) in enumerate(zip(kinds, users, strict=True))
    ]
    live, model = live_after(shop.model, tmp_path, *events), shop.model.model
    alone = [lists_for(model.ranker, live.people([user]), 10, model.data.item_counts > 0).items[0] for user in users]
    assert (lists_for(model.ranker, live.people(users), 10, model.data.item_counts > 0).items == alone).all()
