"""The nightly job, through its command."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from zipfile import ZipFile

import pandas as pd
import pytest

import mfdash
from mfdash.cli import main
from mfdash.data.sample import generate
from mfdash.inspect.trust.verdict import distrusting
from mfdash.models.model import load
from mfdash.service.live import Live
from mfdash.service.store import Store, StoredEvent, StoredItem, Write
from tests.live import RunningService

LATER = pd.Timestamp("2024-11-30 22:00").value // 1000


@pytest.fixture
def refresh(saved, capsys):
    def run(lines, *flags):
        lines.to_csv(feed := saved.with_name("orders.csv"), index=False)
        status = main(["refresh", str(saved), str(feed), *flags])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def quick(shop, saved):
    """A model that takes no time to tune."""
    mfdash.fit(shop.model.model.data, "neighbours").save(saved)


def stored(address, *writes):
    with closing(Store(address)) as store:
        store.exchange(writes, None)


def test_it_learns_the_newer_rows_and_keeps_the_last_model(shop, saved, refresh):
    shop.model.with_rules(block=["7"]).save(saved)
    before = saved.read_bytes()
    status, said = refresh(shop.lines)
    assert status == 0 and "present recipe" in said and "newly tuned recipe" in said and "Too few users" in said
    assert f"in the next {mfdash.load(saved).run.split.horizon} days" in said
    assert saved.with_name("shop.previous.mfdash").read_bytes() == before
    model, expected = mfdash.load(saved), mfdash.read(shop.lines, shop.items)
    assert len(model.model.data.log) == len(shop.lines) and model.run.scores.figures["ndcg"] > 0
    assert model.rules.block.to_list() == ["7"]
    lists = [one.recommend("1", genres="Kitchen")["title"].to_list() for one in (model, model.refit(expected))]
    assert len(set(lists[0]) & set(lists[1])) >= 7


def test_it_adds_the_store_once_and_applies_its_deletions(shop, saved, refresh, quick, new_store):
    mfdash.load(saved).with_rules(sent=pd.DataFrame({"user": ["3", "4"], "item": "1"})).save(saved)
    address, last = new_store() or f"{saved}.sqlite", shop.lines.dropna().query("quantity > 0").iloc[-1]
    events = [
        StoredEvent("purchase", "visitor", "launch", LATER, 2),
        StoredEvent("zorp", "visitor", "1", LATER),
        StoredEvent("purchase", "visitor", "2", LATER, shown=True),
        StoredEvent("purchase", last["user"], last["item"], last["time"].value // 1000 + 3_000_000),
        StoredEvent("purchase", "3", "5", LATER),
    ]
    items = [StoredItem("launch", False, ["Garden"], None, "Brass Trowel")]
    stored(address, Write(events, items), Write(deleted_user="3"))
    status, said = refresh(shop.lines, "--store", address)
    data = load(saved).data
    assert status == 0 and "Added 1 events from the store, leaving out 1" in said
    assert "3" not in data.users and len(data.log) == (shop.lines["user"] != "3").sum() + 1
    assert data.events.query("user == 'visitor'")[["item", "value"]].to_numpy().tolist() == [["launch", 2]]
    assert load(saved).rules.sent.users.to_list() == ["4"]
    assert data.labels[data.items.get_loc("launch")] == "Brass Trowel"
    with closing(Store(address)) as store:
        assert Live(load(saved), store).people(["visitor"]).are_trained


def test_the_model_that_is_kept_for_going_back_holds_no_deleted_user(shop, saved, refresh):
    lines = shop.lines.assign(user=shop.lines["user"].replace("3", "someone who left"))
    old = shop.model.refit(mfdash.read(lines.loc[shop.old.index], shop.items))
    old.with_rules(sent=pd.DataFrame({"user": ["someone who left", "4"], "item": "1"})).save(saved)
    stored(f"{saved}.sqlite", Write(deleted_user="someone who left"))
    assert refresh(lines)[0] == 0
    with ZipFile(kept := saved.with_name("shop.previous.mfdash")) as archive:
        assert not any(b"someone who left" in archive.read(name) for name in archive.namelist())
    back = mfdash.load(kept)
    assert len(back.model.data.log) == (shop.old["user"] != "3").sum()
    assert len(set(back.recommend("1")["item"]) & set(old.recommend("1")["item"])) >= 9


@pytest.mark.parametrize("hours", [(-5, -5), (5.5, 5.5), (2, 1), (1, 0)])
def test_an_export_in_local_time_counts_no_event_of_the_store_twice(shop, saved, refresh, quick, hours):
    sold = shop.lines.drop(shop.old.index).dropna().query("quantity > 0").drop_duplicates(["user", "item"])
    ahead = pd.to_timedelta([hours[int(at > len(sold) * 0.7)] for at in range(len(sold))], "h")
    utc = (sold["time"] - ahead).astype("datetime64[us]").astype("int64") + 2_000_000
    events = [StoredEvent("purchase", *one) for one in zip(sold["user"], sold["item"], utc, strict=True)]
    stored(f"{saved}.sqlite", Write([*events, StoredEvent("purchase", "visitor", "1", LATER)]))
    assert refresh(shop.lines, "--force")[0] == 0
    data = load(saved).data
    assert len(data.log) == len(shop.lines) + 1
    local = pd.Timestamp(LATER, unit="us") + pd.Timedelta(hours=hours[0])
    assert data.events.query("user == 'visitor'")["time"].to_list() == [local]


def test_the_feed_is_filtered_as_the_models_data_was(shop, saved, refresh):
    filters = {"since": "2024-06-01", "min_user_rows": 5, "min_item_rows": 20}
    mfdash.fit(mfdash.read(shop.old, until="2024-11-09", **filters), "neighbours").save(saved)
    for rows in shop.lines[shop.lines["time"] < "2024-11-20"], shop.lines:
        assert refresh(rows, "--force")[0] == 0
        assert len(load(saved).data.log) == len(mfdash.read(rows, **filters).log) < len(rows)
    assert refresh(shop.lines, "--force", "--since", "2023-01-01", "--min-item-rows", "1")[0] == 0
    assert len(load(saved).data.log) == len(mfdash.read(shop.lines, min_user_rows=5).log)


def test_a_model_does_not_lose_its_store_by_a_slip(shop, saved, refresh, quick, tmp_path):
    stored(elsewhere := str(tmp_path / "elsewhere.sqlite"), Write(deleted_user="3"))
    assert refresh(shop.lines[shop.lines["time"] < "2024-11-20"], "--store", elsewhere)[0] == 0
    status, said = refresh(shop.lines)
    assert status == 2 and "another store" in said


def test_a_fixed_history_may_be_continued_by_the_store_alone(shop, saved, refresh, quick):
    now = pd.Timestamp.now().value // 1000
    stored(f"{saved}.sqlite", Write([StoredEvent("view", "1", "250", now), StoredEvent("purchase", "new", "1", now)]))
    assert refresh(shop.old)[0] == 0 and len(load(saved).data.log) == len(shop.old) + 2
    assert refresh(shop.old)[0] == 3
    stored(f"{saved}.sqlite", Write([StoredEvent("purchase", "new", "2", now)]))
    assert refresh(shop.old)[0] == 0 and len(load(saved).data.log) == len(shop.old) + 3


@pytest.mark.parametrize(
    ("spoiled", "cause"),
    [
        (lambda shop: shop.old, "has stopped"),
        (lambda shop: shop.lines[shop.lines["time"] < "2024-05-01"], "has stopped"),
        (lambda shop: pd.concat([shop.old, shop.lines.tail(40)]), "all but stopped"),
        (lambda shop: shop.lines.iloc[::2], "has shrunk"),
        (lambda shop: shop.lines.rename(columns={"quantity": "colour"}), "columns have changed"),
        (lambda shop: shop.lines.head(0), "orders.csv"),
    ],
)
def test_a_feed_that_is_out_of_order_is_refused(shop, saved, refresh, spoiled, cause):
    before = saved.read_bytes()
    status, said = refresh(spoiled(shop))
    assert status == 3 and cause in said and saved.read_bytes() == before


def test_a_model_that_clearly_loses_to_a_simple_rule_is_not_put_live(shop, saved, refresh):
    """In the last weeks everyone buys the same ten novelties, which only what is trending can tell."""
    mfdash.fit(shop.model.model.data, "popular").save(saved)
    users = shop.old["user"].dropna().unique()
    craze = pd.DataFrame([(user, f"novelty {item}") for user in users for item in range(10)], columns=["user", "item"])
    is_early = craze["user"].isin(users[:12])
    times = is_early.map({True: pd.Timestamp("2024-11-10"), False: pd.Timestamp("2024-12-30")})
    model = mfdash.load(saved).model
    mfdash.Recommender(replace(model, settings=model.settings.but(holdout="date", horizon=49))).save(saved)
    before, feed = saved.read_bytes(), pd.concat([shop.old, craze.assign(quantity=1, time=times, price=1.0)])
    status, said = refresh(feed)
    assert status == 4 and "was not replaced" in said and saved.read_bytes() == before
    assert refresh(feed, "--force")[0] == 0 and saved.read_bytes() != before


def test_the_feed_may_be_a_query(shop, saved, quick, tmp_path, capsys):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        shop.lines.to_sql("lines", connection, index=False)
    source = f"sqlite:///{tmp_path / 'shop.db'}"
    assert main(["refresh", str(saved), source, "--query", "select * from lines", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["replaced"] and len(load(saved).data.log) == len(shop.lines)


@pytest.mark.parametrize("shape", ["ratings", "no times", "words"])
def test_other_kinds_of_data_are_refreshed_too(shape, saved, refresh):
    rows = generate(users=120, items=90, ratings=3000).frames()[0].sort_values("time")
    if shape == "words":
        rows = rows.assign(event=rows["rating"].map(lambda value: "buy" if value > 4 else "view")).drop(
            columns="rating"
        )
    rows = rows.drop(columns=["time"] * (shape == "no times"))
    data = distrusting(mfdash.read(rows.head(2700)), [0])
    mfdash.fit(data).save(saved)
    events = [StoredEvent(kind, "visitor", item, LATER, 4) for kind, item in (("buy", "1"), ("zorp", "2"))]
    stored(f"{saved}.sqlite", Write(events))
    assert refresh(rows, "--force")[0] == 0
    fresh = load(saved).data
    assert len(fresh.log) == 3001 and fresh.distrusted.to_list() == [data.users[0]]
    assert fresh.events.query("user == 'visitor'")["value"].to_list() == [20 if shape == "words" else 4]
    assert refresh(rows)[0] == 3


def test_an_email_is_one_user_whatever_its_capitals(shop, saved, refresh):
    lines = shop.lines.assign(user="User" + shop.lines["user"] + "@Example.com")
    (model := mfdash.fit(mfdash.read(lines.loc[shop.old.index]), "neighbours")).save(saved)
    with RunningService(saved) as service:
        assert service.ids("USER1@example.com") == model.recommend("User1@Example.com")["item"].to_list()
        first = service.ids("user2@example.com")[0]
        service.client.insert_feedback("purchase", "USER2@EXAMPLE.COM", first, "2024-11-30T22:00:00Z")
        assert first not in service.ids("User2@Example.com")
        service.client.delete_user("uSer3@example.COM")
        assert service.ids("User3@Example.com") == service.ids("a stranger")
    assert refresh(lines)[0] == 0
    assert set(load(saved).data.users) == set(lines["user"].dropna()) - {"User3@Example.com"}
    assert len(load(saved).data.log) == (shop.lines["user"] != "3").sum() + 1
