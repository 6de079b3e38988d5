"""Kills, a full disk, a lost database and a replaced model. TESTS_KILLS sets how often the service is killed."""

import os
import random
import re
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import psutil
import pytest
import requests
from gorse import GorseException

import mfdash
from mfdash.cli import main
from mfdash.data.sample import generate_shop
from tests.live import PASSWORD, RunningService, eventually

WHEN = "2024-11-12T10:00:00Z"


def buy(service, user, item="7"):
    return service.client.insert_feedback("purchase", user, item, WHEN)


def assert_writes_refused_and_lists_served(service, expected):
    with pytest.raises(GorseException) as refusal:
        buy(service, "unlucky")
    assert refusal.value.status_code == 503 and PASSWORD not in refusal.value.message
    assert service.ids("buyer", write_back_type="read") == expected
    assert service.ids("unlucky") == service.ids("stranger")


def test_no_acknowledged_event_is_lost_to_a_kill(new_store, tmp_path):
    mfdash.fit(generate_shop(events=2000, items=80).data, "popular").save(tmp_path / "shop.mfdash")
    service, numbers, acknowledged = RunningService(tmp_path / "shop.mfdash", new_store()), count(), []

    def write():
        for _ in range(10_000):
            user = f"visitor {next(numbers)}"
            try:
                buy(service, user)
            except requests.RequestException:
                return
            acknowledged.append(user)

    for kill in range(int(os.environ.get("TESTS_KILLS", 2))):
        service.start()
        with ThreadPoolExecutor(4) as pool:
            enough, writers = len(acknowledged) + 10, [pool.submit(write) for _ in range(4)]
            try:
                eventually(lambda: len(acknowledged) > enough)  # noqa: B023
                time.sleep(random.Random(kill).random() / 10)
            finally:
                service.process.kill()
                service.process.wait()
        assert not any(writer.exception() for writer in writers)
    with service:
        assert set(acknowledged) <= {user for (user,) in service.stored("select user_id from mfdash_feedback")}
        assert service.call("GET", f"/api/recommend/{acknowledged[-1]}?repeats=only").json() == ["7"]
    print(f"{len(acknowledged):,} events were acknowledged.")


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="This system can't limit another process's files.")
def test_a_full_disk_refuses_writes_while_lists_go_on(saved):
    with RunningService(saved) as service:
        buy(service, "buyer")
        expected, process = service.ids("buyer"), psutil.Process(service.process.pid)
        usual = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (4096, usual[1]))
        assert_writes_refused_and_lists_served(service, expected)
        process.rlimit(psutil.RLIMIT_FSIZE, usual)
        buy(service, "unlucky")
        assert service.ids("unlucky") == expected


def test_processes_share_a_database_and_outlive_its_loss(saved, postgres):
    store = postgres.new_database()
    with RunningService(saved, store) as one, RunningService(saved, store) as other:
        first = other.ids("buyer")[0]
        buy(one, "buyer", first)
        expected = other.ids("buyer")
        assert first not in expected and expected == one.ids("buyer")
        postgres.stop()
        try:
            assert_writes_refused_and_lists_served(one, expected)
            assert one.call("GET", "/api/health/ready").json() == {"Ready": True, "DataStoreConnected": False}
        finally:
            postgres.start()
        for service in (one, other):
            eventually(lambda: service.metric("mfdash_store_up"))  # noqa: B023
        buy(one, "unlucky", first)
        assert other.ids("unlucky") == expected
        other.client.delete_user("buyer")
        assert one.ids("buyer") == one.ids("stranger")
    assert PASSWORD not in one.printed


def test_a_replaced_model_is_taken_up_under_load_and_a_damaged_one_is_not(shop, saved):
    popular, done = mfdash.fit(shop.model.model.data, "popular"), threading.Event()

    def visit(service):
        for number in range(20_000):
            buy(service, f"visitor {number}")
            assert service.call("GET", f"/api/recommend/visitor {number}?repeats=only").json() == ["7"]
            if done.wait(0.002):
                break
        return number

    with RunningService(saved) as service, ThreadPoolExecutor(1) as pool:
        service.client.delete_user("2")
        before, visiting = service.ids("1"), pool.submit(visit, service)
        try:
            saved.write_bytes(saved.read_bytes()[:5000])
            eventually(lambda: service.metric("mfdash_models_refused_total"))
            assert service.ids("1") == before and "damaged" in service.printed
            popular.save(saved)
            eventually(lambda: service.metric("mfdash_models_loaded_total") == 2)
        finally:
            done.set()
        assert service.ids("1") == popular.recommend("1")["item"].to_list() != before
        assert service.ids("2") == service.ids("stranger")
        for number in range(visiting.result() + 1):
            assert service.call("GET", f"/api/recommend/visitor {number}?repeats=only").json() == ["7"]


def test_without_a_key_one_is_made_kept_and_printed(saved):
    keys = []
    for _ in range(2):
        with RunningService(saved, key=None) as service:
            keys.append(re.search(r"\.key: (\w{32,})", service.printed)[1])
            assert service.call("GET", "/api/recommend/1", headers={"X-API-Key": ""}).status_code == 401
            assert service.call("GET", "/api/recommend/1", headers={"X-API-Key": keys[0]}).ok
            listening = [one for one in psutil.Process(service.process.pid).net_connections() if one.status == "LISTEN"]
            assert {one.laddr.ip for one in listening} == {"127.0.0.1"}
    assert keys[0] == keys[1]
    assert {stat.S_IMODE(path.stat().st_mode) for path in saved.parent.glob("shop.mfdash.*")} == {0o600}


@pytest.mark.parametrize(
    ("store", "cause"),
    [(f"mysql://shop:{PASSWORD}@127.0.0.1/shop", "SQLite file or a PostgreSQL"), ("{model}", "not a database")],
)
def test_a_store_that_cannot_serve_is_refused(saved, capsys, store, cause):
    before = saved.read_bytes()
    assert main(["serve", str(saved), "--port", "0", "--store", store.format(model=saved)]) == 2
    said = capsys.readouterr().err
    assert cause in said and PASSWORD not in said and saved.read_bytes() == before
