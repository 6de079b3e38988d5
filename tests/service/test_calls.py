"""The real service, driven by Gorse's own client, on both stores. Each test keeps to users and items of its own."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest
from gorse import Gorse, GorseException

from mfdash.service.messages import MOST_BYTES, MOST_IN_A_BATCH
from tests.live import KEY, PASSWORD, RunningService

WHEN = "2024-11-12T10:00:00Z"


@pytest.fixture(scope="module")
def service(shop, new_store, tmp_path_factory):
    path = tmp_path_factory.mktemp("service") / "shop.mfdash"
    shop.model.save(path)
    with RunningService(path, new_store()) as running:
        yield running
    assert PASSWORD not in running.printed and "Traceback" not in running.printed


def event(user, item, kind="purchase", **more):
    return {"FeedbackType": kind, "UserId": user, "ItemId": item, "Timestamp": WHEN} | more


def items_of(table):
    return table["item"].to_list()


def test_lists_are_the_apis_in_both_versions(service, shop):
    for user in ("1", "2", "nobody"):
        expected, found = shop.model.recommend(user), service.client.get_recommend(user)
        assert [one.id for one in found] == items_of(expected) == service.call("GET", f"/api/recommend/{user}").json()
        assert [one.score for one in found] == pytest.approx(expected["score"].to_list(), abs=1e-4)
    assert service.ids("1", n=3, offset=4) == items_of(shop.model.recommend("1", 7))[4:]
    assert service.ids("1", "kitchen") == items_of(shop.model.recommend("1", genres="Kitchen"))
    assert service.call("GET", "/api/recommend/1?category=Kitchen").json() == service.ids("1", "Kitchen")
    assert service.ids("1", "no such aisle") == []


def test_users_who_are_asked_for_at_once_each_get_their_own_list(service, shop):
    users = [str(user) for user in range(100, 160)]
    with ThreadPoolExecutor(20) as pool:
        found = list(pool.map(service.ids, users))
    assert found == shop.model.recommend(users).groupby("user")["item"].agg(list)[users].to_list()


@pytest.mark.parametrize(("said", "seen"), [("false", False), ("true", True), ("only", "only")])
def test_repeats_and_reasons(service, shop, said, seen):
    found = pd.DataFrame(service.call("GET", f"/api/recommend/3?repeats={said}&reasons=true").json())
    expected = shop.model.recommend("3", seen=seen, reasons=True)
    assert found[["Id", "Reason"]].to_numpy().tolist() == expected[["item", "reason"]].to_numpy().tolist()


def test_neighbours_are_the_apis(service, shop):
    found = service.client.get_neighbors("1", n=4, offset=2)
    assert [one["Id"] for one in found] == items_of(shop.model.similar("1", 6))[2:]
    assert service.client.get_neighbors("no such item") == []


@pytest.mark.parametrize("is_known", [True, False])
def test_an_event_changes_the_next_list_as_the_api_would(service, shop, is_known):
    least = shop.old.groupby("user")["quantity"].min()
    user = least.index[(least > 0) & (least.index.astype(int) > 200)][0] if is_known else "first visit"
    before = service.ids(user)
    assert service.client.insert_feedback("purchase", user, before[0], WHEN, 3) == {"RowAffected": 1}
    bought = pd.DataFrame({"item": before[:1], "value": 3, "time": pd.Timestamp(WHEN[:-1])})
    had = shop.old[shop.old["user"] == user].rename(columns={"quantity": "value"})
    expected, found = shop.model.recommend_new(pd.concat([had, bought])), service.client.get_recommend(user)
    assert [one.id for one in found] == items_of(expected) != before
    assert [one.score for one in found] == pytest.approx(expected["score"].to_list(), abs=1e-4)


def test_a_retry_counts_once_and_put_overwrites(service):
    def scores(user):
        return service.call("GET", f"/api/recommend/{user}?repeats=true", headers={"X-API-Version": "2"}).json()

    for user in ("once", "twice", "twice"):
        service.client.insert_feedbacks([event(user, "7", Value=1), event(user, "90", Value=1)])
    service.client.insert_feedbacks([event("twice", "7", Value=9, Timestamp="2024-11-12T12:00:00+02:00")])
    assert scores("once") == scores("twice")
    assert len(service.stored("select 1 from mfdash_feedback where user_id = 'twice'")) == 2
    service.call("PUT", "/api/feedback", [event("twice", "7", Value=9)])
    service.client.insert_feedbacks([event("nine", "7", Value=9), event("nine", "90")])
    assert scores("twice") == scores("nine")


def test_a_retry_without_a_time_counts_once_and_a_later_event_counts_again(service):
    def stored():
        return len(service.stored("select 1 from mfdash_feedback where user_id = 'timeless'"))

    def send(item, **more):
        service.call("POST", "/api/feedback", [event("timeless", item) | {"Timestamp": None} | more]).raise_for_status()

    send("7", Timestamp=time.time() - 90)
    for item, expected in ("7", 2), ("7", 2), ("8", 3), ("7", 3):
        send(item)
        assert stored() == expected
    send("7", Timestamp=time.time() + 1)
    assert stored() == 4


def test_a_line_that_the_model_has_already_does_not_count_again(service, shop):
    line = shop.old[(shop.old["user"] == "5") & (shop.old["quantity"] > 0)].iloc[-1]
    before = service.call("GET", "/api/recommend/5?repeats=true&reasons=true").json()
    service.client.insert_feedback("purchase", "5", line["item"], str(line["time"] + timedelta(seconds=2)))
    assert service.call("GET", "/api/recommend/5?repeats=true&reasons=true").json() == before


def test_a_return_and_a_dislike_keep_an_item_out(service):
    first, second = service.ids("6")[:2]
    service.client.insert_feedbacks([event("6", first), event("6", first, "return"), event("6", second, "dislike")])
    assert not {first, second} & set(service.call("GET", "/api/recommend/6?repeats=true&n=300").json())


def test_unknown_types_are_stored_and_change_nothing(service):
    before = service.ids("7")
    service.client.insert_feedbacks([event("7", before[0], kind) for kind in ("zorp", "impression", "read")])
    assert service.ids("7") == before
    assert len(service.stored("select 1 from mfdash_feedback where user_id = '7'")) == 3


def test_what_is_written_back_is_not_shown_again_and_is_no_evidence(service, shop):
    expected = items_of(shop.model.recommend("8", 15))
    assert service.ids("8", n=5, write_back_type="purchase") == expected[:5]
    assert service.ids("8", n=5, write_back_type="read", write_back_delay="1h30m") == expected[5:10]
    assert service.ids("8") == expected[5:]
    assert len(service.stored("select 1 from mfdash_feedback where user_id = '8' and shown")) == 10


def test_a_hidden_item_is_in_no_list(service):
    item = service.ids("9")[0]
    neighbour = service.client.get_neighbors(item)[0]["Id"]

    def offered():
        near = service.client.get_neighbors(neighbour, n=300)
        session = service.client.session_recommend([event("", neighbour)], n=300)
        lists = (
            service.ids("9"),
            service.ids("stranger", n=300),
            *([one["Id"] for one in got] for got in (near, session)),
        )
        return [item in one for one in lists]

    assert all(offered())
    service.client.update_item(item, is_hidden=True)
    service.client.update_item(item, comment="Another title")
    assert not any(offered())
    service.client.update_item(item, is_hidden=False)
    assert all(offered())


def test_a_session_is_a_basket(service, shop):
    def ids(*entries):
        return [one["Id"] for one in service.client.session_recommend(list(entries), n=5)]

    expected = items_of(shop.model.complete(["1", "40"], 6))
    assert ids(event("", "1"), {"ItemId": "40"}, event("", "unheard-of"), event("", "290", "zorp")) == expected[:5]
    assert ids(event("", "1"), event("", "40"), event("", expected[0], "dislike")) == expected[1:]
    assert ids(event("12", "1")) == items_of(shop.model.complete(["1"], 5, user="12"))
    assert ids() == items_of(shop.model.complete([], 5))
    assert not service.stored("select 1 from mfdash_feedback where user_id in ('', '12')")


def test_a_new_item_can_be_offered_at_once(service, shop):
    titles = {"new-1": shop.items["title"][0] + " Deluxe", "new-2": shop.items["title"][200] + " Deluxe"}
    for item, title in titles.items():
        service.client.insert_item({"ItemId": item, "Comment": title, "Categories": ["Launch"], "IsHidden": False})
    table = pd.DataFrame({"item": list(titles), "title": list(titles.values()), "genres": "Launch"})
    wider = shop.model.with_items(table)
    assert service.ids("13", "Launch") == items_of(wider.recommend("13", allow=list(titles)))
    assert sorted(service.ids("stranger", "Launch")) == list(titles)
    assert service.call("GET", "/api/recommend/13?new=1").json() == items_of(wider.recommend("13", new_items=1))
    assert service.ids("13") == items_of(shop.model.recommend("13"))
    assert "1" in [one["Id"] for one in service.client.get_neighbors("new-1", n=2)]
    service.client.insert_feedbacks([event("14", "never inserted")])
    for basket, path, rules in (["1"], "/Launch", {"allow": list(titles)}), (["new-1"], "", {}):
        session = service.call("POST", f"/api/session/recommend{path}", [{"ItemId": one} for one in basket])
        assert [one["Id"] for one in session.json()] == items_of(wider.complete(basket, **rules)) != []
    service.client.insert_feedbacks([event("13", "new-1")])
    service.client.insert_item({"ItemId": "bare", "Categories": ["Launch"]})
    service.client.update_item("new-2", is_hidden=True)
    assert service.ids("13", "Launch") == ["bare"]
    service.client.update_item("new-1", is_hidden=True)
    service.client.update_item("bare", is_hidden=True)


def test_the_saved_rules_apply_unless_they_are_set_aside(shop, tmp_path):
    ruled = shop.model.with_rules(pin=["250"], repeats=2, per_genre=3)
    ruled.save(tmp_path / "ruled.mfdash")
    with RunningService(tmp_path / "ruled.mfdash") as service:
        assert service.ids("1") == items_of(ruled.recommend("1")) != items_of(shop.model.recommend("1"))
        assert service.call("GET", "/api/recommend/1?rules=false").json() == items_of(shop.model.recommend("1"))
        assert service.ids("stranger")[0] == "250"
        service.client.update_item("250", is_hidden=True)
        assert "250" not in service.ids("stranger")


def test_categories_can_be_changed(service):
    item = service.ids("10")[0]
    service.call("PUT", f"/api/item/{item}/category/Sale")
    assert service.ids("10", "sale") == [item]
    service.call("DELETE", f"/api/item/{item}/category/sale")
    assert service.ids("10", "sale") == []


def test_a_deleted_user_is_a_stranger_and_is_gone_from_the_store(service):
    for user in ("11", "someone-private"):
        service.client.insert_feedback("purchase", user, "12", WHEN)
        assert service.ids(user) != service.ids("stranger")
        assert service.client.delete_user(user) == {"RowAffected": 1}
        assert service.ids(user) == service.ids("stranger")
    assert not service.stored("select 1 from mfdash_feedback where user_id in ('11', 'someone-private')")
    assert not any(b"someone-private" in path.read_bytes() for path in Path(service.model.parent).iterdir())
    service.client.insert_feedbacks([event(user, "40") for user in ("11", "another first visit")])
    assert service.ids("11") == service.ids("another first visit")


def test_ids_may_hold_any_text_and_fields_any_case(service):
    user = "Zoë/7?'; --"
    said = [{"feedbackType": "purchase", "userId": user, "itemId": 40}]
    assert service.call("POST", "/api/feedback", said).status_code == 200
    assert service.call("GET", f"/api/recommend/{quote(user, safe='')}?repeats=only").json() == ["40"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"Timestamp": (datetime.now(UTC) + timedelta(days=1)).isoformat()}, "in the future"),
        ({"Timestamp": "last week"}, "Timestamp of entry 2"),
        ({"UserId": " "}, "UserId of entry 2"),
        ({"ItemId": "x" * 256}, "at most 255"),
        ({"ItemId": "a\0b"}, "NUL"),
        ({"ItemId": "\ud800"}, "JSON"),
        ({"Value": -2}, "quantity"),
        ({"Value": 1e300}, "Value of entry 2"),
        ({"FeedbackType": None}, "FeedbackType of entry 2"),
    ],
)
def test_one_bad_event_stops_its_whole_batch(service, change, cause):
    with pytest.raises(GorseException) as refusal:
        service.client.insert_feedbacks([event("careless", "1"), event("careless", "2") | change])
    assert refusal.value.status_code == 400 and cause in refusal.value.message
    assert not service.stored("select 1 from mfdash_feedback where user_id = 'careless'")


def test_bad_requests_name_their_cause(service):
    for query in ("n=0", "n=1001", "n=ten", "offset=-1", "repeats=maybe", "write-back-delay=soon"):
        reply = service.call("GET", f"/api/recommend/1?{query}")
        assert reply.status_code == 400 and reply.text.startswith(query.partition("=")[0])
    too_many = json.dumps([event("careless", "1")] * (MOST_IN_A_BATCH + 1))
    for body, status, cause in (("{", 400, "JSON"), ("{}", 400, "array"), (too_many, 400, "at most 10000")):
        reply = service.call("POST", "/api/feedback", data=body)
        assert reply.status_code == status and cause in reply.text
    for body in (b" " * (MOST_BYTES + 1), iter([b" " * 2**20] * 5)):
        assert service.call("POST", "/api/feedback", data=body).status_code == 413
    assert service.call("POST", "/api/item", data='{"ItemId": "x", "Labels": [NaN]}').status_code == 400
    assert service.call("PATCH", "/api/item/unheard-of", {"IsHidden": True}).status_code == 404


def test_every_call_but_the_health_check_needs_the_key(service):
    described = service.call("GET", "/openapi.json").json()
    calls = [(method, path) for path, methods in described["paths"].items() for method in methods]
    assert len(calls) > 12
    for method, path in [*calls, ("get", "/openapi.json"), ("get", "/api/users")]:
        for key in (None, "wrong"):
            status = service.call(method, path, headers={"X-API-Key": key}).status_code
            assert status == (200 if "health" in path else 401)
    assert service.call("GET", "/metrics", headers={"X-API-Key": None, "Authorization": f"Bearer {KEY}"}).ok
    with pytest.raises(GorseException):
        Gorse(service.url, "wrong").get_recommend("1")


def test_gorses_other_calls_get_a_501(service):
    client = service.client
    for call in (lambda: client.get_users(5), lambda: client.delete_item("1"), lambda: client.get_feedbacks(5)):
        with pytest.raises(GorseException) as refusal:
            call()
        assert refusal.value.status_code == 501 and "does not offer" in refusal.value.message


def test_metrics_count_requests_and_events(service):
    names = (
        'mfdash_request_seconds_count{call="POST /api/feedback",status="200"}',
        'mfdash_feedback_total{evidence="yes"}',
    )
    service.client.insert_feedbacks([event("counted", "1")])
    before = [service.metric(name) for name in names]
    service.client.insert_feedbacks([event("counted", "2"), event("counted", "3"), event("counted", "4", "zorp")])
    assert [service.metric(name) - was for name, was in zip(names, before, strict=True)] == [1, 2]
