import os
import threading
import time

import pytest

from mfdash import InputError, storage
from mfdash.models.settings import Settings
from mfdash.workspace.host import Host
from mfdash.workspace.hosting import Hosting, VisitorLimits


def wait_for(job, *statuses):
    deadline = time.monotonic() + 30
    while job.status not in statuses:
        assert time.monotonic() < deadline
        time.sleep(0.002)


def until_stopped(monitor):
    return monitor.stop.wait(30)


def opened_for(host, key, lasting=True):
    return host.open(host.name_for(key, lasting), session=key)


def test_visitors_take_turns_and_see_their_place(tmp_path):
    host = Host(Hosting(tmp_path, limits=VisitorLimits(max_running=1)))
    ann, bob = opened_for(host, "ann"), opened_for(host, "bob")
    first, second, third = (host.start(ann, kind, kind, until_stopped) for kind in "abc")
    late = host.start(bob, "a", "a", until_stopped)
    assert [host.queue.place(job) for job in (first, late, second, third)] == [0, 1, 2, 3]
    wait_for(host.start(bob, "read", "Reading", lambda _: 1, light=True), "done")
    host.queue.stop(third)
    assert third.status == "cancelled"
    host.queue.stop(first)
    wait_for(first, "done")
    assert (host.queue.place(second), late.status) == (1, "running")
    host.queue.close(seconds=30)
    assert (late.status, second.status) == ("done", "cancelled")


def test_a_second_click_starts_no_second_job_and_too_many_are_refused(tmp_path):
    host = Host(Hosting(tmp_path, limits=VisitorLimits(max_jobs=1)))
    opened = opened_for(host, "ann")
    job = host.start(opened, "train", "Training", until_stopped, about="one")
    assert host.start(opened, "train", "Training", until_stopped, about="one") is job
    with pytest.raises(InputError, match="still under way"):
        host.start(opened, "train", "Training", until_stopped, about="two")
    with pytest.raises(InputError, match="allows 1"):
        host.start(opened, "search", "Searching", until_stopped)
    with pytest.raises(InputError, match="Stop that first"):
        host.delete(opened, "one")
    host.queue.stop(job)


@pytest.mark.parametrize(
    ("error", "message"),
    [(InputError("No ratings."), "No ratings."), (KeyError("/secret/path"), "Something"), (MemoryError(), "There is")],
)
def test_a_failure_becomes_a_message_and_the_queue_goes_on(tmp_path, error, message):
    def fail(_):
        raise error

    host = Host(Hosting(tmp_path, limits=VisitorLimits(max_running=1)))
    opened = opened_for(host, "ann")
    failed, after = host.start(opened, "a", "a", fail), host.start(opened, "b", "b", lambda _: 7)
    wait_for(after, "done")
    assert (failed.status, after.result) == ("failed", 7)
    assert failed.error.startswith(message)
    assert "secret" not in failed.error


def test_limits_bind_visitors_only(monkeypatch):
    monkeypatch.setenv("MFDASH_MAX_EPOCHS", "50")
    monkeypatch.setenv("MFDASH_EXPIRE_HOURS", "1")
    monkeypatch.setenv("MFDASH_LOCAL", "0")
    Hosting.from_environment().limits.check(Settings(epochs=50))
    for settings, message in ((Settings(epochs=51), "50 epochs"), (Settings(factors=2000), "1,024 factors")):
        with pytest.raises(InputError, match=message):
            Hosting.from_environment().limits.check(settings)
    monkeypatch.setenv("MFDASH_LOCAL", "1")
    Hosting.from_environment().limits.check(Settings(epochs=100_000, factors=2048))
    assert Hosting.from_environment().expire_hours is None
    monkeypatch.setenv("MFDASH_MAX_JOBS", "many")
    with pytest.raises(InputError, match="MFDASH_MAX_JOBS must be a number"):
        Hosting.from_environment()


@pytest.mark.parametrize("hours", [None, 2])
def test_only_idle_workspaces_expire_and_only_where_that_is_set(tmp_path, small_run, hours):
    host = Host(Hosting(tmp_path, expire_hours=hours))
    visitors = {
        key: opened_for(host, key, key != "no cookie") for key in ("away", "recent", "here", "busy", "no cookie")
    }
    runs = {key: opened.workspace.add_run(small_run) for key, opened in visitors.items()}
    link = host.shares.make(visitors["away"].name, runs["away"].id, shows_users=False)
    finish = threading.Event()
    host.start(visitors["busy"], "train", "Training", lambda _: finish.wait(30))
    for key in visitors.keys() - {"recent"}:
        os.utime(visitors[key].workspace.folder, (0, 0))
    assert host.tidy(connected=lambda session: session == "here")
    finish.set()
    left = {key for key, opened in visitors.items() if opened.workspace.folder.exists()}
    assert left == {"recent", "here", "busy"} | ({"away"} if hours is None else set())
    assert (host.shares.find(link.token) is None) == (hours is not None)


def test_a_link_ends_when_it_is_revoked_or_its_data_deleted(tmp_path, small_run):
    host = Host(Hosting(tmp_path))
    ann, bob = opened_for(host, "ann"), opened_for(host, "bob")
    run = ann.workspace.add_run(small_run)
    assert bob.workspace.cards() == []
    link = host.shares.make(ann.name, run.id, shows_users=False)
    host.delete(bob, run.data_id)
    assert Host(host.hosting).shares.find(link.token) == link
    with pytest.raises(InputError, match="read-only"):
        host.start(host.open_shared(link, "guest"), "train", "Training", until_stopped)
    again = host.shares.make(ann.name, run.id, shows_users=True)
    assert host.shares.find(link.token) is None
    host.delete(ann, run.data_id)
    assert host.shares.find(again.token) is None
    assert host.shares.find(f"../{ann.name}/chosen") is None


def test_the_demo_greets_everyone_and_nobody_can_change_it(tmp_path, small_run):
    storage.save(small_run.model, tmp_path / "films.mfdash")
    host = Host(Hosting(tmp_path, demo=str(tmp_path / "films.mfdash")))
    ann, bob = opened_for(host, "ann"), opened_for(host, "bob")
    data, run = ann.workspace.chosen()
    assert ann.workspace.run(run.id) is bob.workspace.run(run.id)
    own = ann.workspace.add_run(small_run)
    assert ann.workspace.chosen()[1] == own
    ann.workspace.rename(data.id, "Ann's")
    host.delete(ann, data.id)
    assert ann.workspace.chosen() == bob.workspace.chosen() == (data, run)
    assert not bob.workspace.folder.exists()
