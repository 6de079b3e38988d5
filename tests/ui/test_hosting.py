"""The dashboard as it is hosted: behind nginx and far away, as a plain script, and from a read-only install."""

import hashlib
import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pandas as pd
import pytest
from playwright.sync_api import expect

import mfdash
from mfdash.data.sample import generate
from mfdash.workspace.store import Workspace
from tests.needs import require_program, self_signed
from tests.serving import MFDASH, PATIENCE, PLAIN_SCRIPT, ROOT, Server, download, go, settle, upload, visit
from tests.twins import twins

ONE_WAY_SECONDS = 0.15
NOBODY = 65534
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log error.log; events {}
http {
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path f; uwsgi_temp_path u; scgi_temp_path s;
    %s
}
"""
# Gives each visitor who has a run a job that lasts until it is stopped, and takes no core.
WITH_A_JOB = """
from mfdash.workspace.host import Host
plain = Host.open
def with_a_job(host, name, session):
    opened = plain(host, name, session)
    if opened.workspace.chosen()[1] and not opened.jobs:
        host.start(opened, "waiting", "A long job", lambda monitor: monitor.stop.wait())
    return opened
Host.open = with_a_job
"""


@pytest.fixture(scope="module")
def result():
    return mfdash.train(generate(1, users=60, items=80, ratings=1500).data, "als", factors=4, epochs=3)


@contextmanager
def nginx(folder, upstream):
    """With the manual's own configuration. Yields its port."""
    program, (certificate, key) = require_program("nginx"), self_signed(folder)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "hosting.md").read_text(encoding="utf-8"), re.DOTALL)[1]
    ours = {"443": f"127.0.0.1:{port}", "8501": upstream, "/etc/ssl/site.pem": certificate, "/etc/ssl/site.key": key}
    (folder / "nginx.conf").write_text(NGINX % re.sub("|".join(ours), lambda found: str(ours[found[0]]), site))
    with subprocess.Popen([program, "-p", folder, "-e", "error.log", "-c", "nginx.conf"]) as process:
        try:
            while not (folder / "nginx.pid").exists():
                assert process.poll() is None, (folder / "error.log").read_text()
                time.sleep(0.02)
            yield port
        finally:
            process.terminate()


@contextmanager
def far_away(port):
    """Yields a port that leads to this one, with a delay in each direction."""

    def carry(source, sink):
        with suppress(OSError):
            while part := source.recv(1 << 22):
                time.sleep(ONE_WAY_SECONDS)
                sink.sendall(part)
            sink.shutdown(socket.SHUT_WR)

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as onward:
                threading.Thread(target=carry, args=[self.request, onward], daemon=True).start()
                carry(onward, self.request)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()


def test_behind_nginx_and_far_away_files_go_both_ways_while_three_tabs_watch_a_job(serve, browser, result, tmp_path):
    require_program("nginx")
    server = serve("--host", "127.0.0.1", command=[sys.executable, "-c", WITH_A_JOB + MFDASH[-1]])
    result.model.save(tmp_path / "films.mfdash")
    with nginx(tmp_path, server.port) as port, far_away(port) as distant:
        page = visit(browser, f"https://127.0.0.1:{distant}/workspace", ignore_https_errors=True)
        upload(page, tmp_path / "films.mfdash")
        expect(page.get_by_text("A long job")).to_be_visible()
        cookie = next(one for one in page.context.cookies() if one["name"] == "mfdash_workspace")
        assert cookie["secure"] and cookie["httpOnly"]
        assert Workspace(server.home / "visitors" / hashlib.sha256(cookie["value"].encode()).hexdigest()[:32]).cards()

        watchers = [visit(browser, "about:blank") for _ in range(3)]
        for watcher in watchers:
            watcher.context.add_cookies([{"name": cookie["name"], "value": cookie["value"], "url": server.url}])
            watcher.goto(server.url)
            expect(watcher.get_by_text("A long job")).to_be_visible()
        for _ in range(5):
            assert mfdash.load(download(page, "Download the model")).recommend().equals(result.model.recommend())
        for one in (page, *watchers):
            one.context.close()
    assert not re.search("Traceback|Refused", server.log.read_text())


def test_as_a_plain_script_work_lasts_for_the_visit_and_every_page_opens(serve, browser, result, tmp_path):
    server = serve(command=PLAIN_SCRIPT)
    result.model.save(tmp_path / "films.mfdash")
    page = visit(browser, server.url)
    expect(page.get_by_text("your work lasts for this visit only")).to_be_visible()
    go(page, "Workspace")
    upload(page, tmp_path / "films.mfdash")
    assert mfdash.load(download(page, "Download the model")).recommend().equals(result.model.recommend())
    for name in ("Data", "Train", "Inspect", "Search", "Recommend"):
        go(page, name)
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
    assert len(pd.read_csv(download(page, "This list"))) == 10
    stranger = visit(browser, f"{server.url}/workspace")
    expect(stranger.get_by_text("You have saved nothing yet")).to_be_visible()
    assert "mfdash_workspace" not in {cookie["name"] for cookie in page.context.cookies()}
    assert "Traceback" not in server.log.read_text()
    for one in (page, stranger):
        one.context.close()


def test_as_a_plain_script_and_far_away_files_arrive_while_others_keep_the_server_busy(
    serve, browser, result, tmp_path
):
    server = serve(command=[sys.executable, "-c", WITH_A_JOB + PLAIN_SCRIPT[-1]])
    result.model.save(tmp_path / "films.mfdash")
    with far_away(server.port) as distant:
        pages = [visit(browser, f"http://127.0.0.1:{port}") for port in (distant, server.port, server.port)]
        for page in pages:
            go(page, "Workspace")
            upload(page, tmp_path / "films.mfdash")
            expect(page.get_by_text("A long job")).to_be_visible()
        for _ in range(3):
            assert mfdash.load(download(pages[0], "Download the model")).recommend().equals(result.model.recommend())
        for page in pages:
            page.context.close()
    assert "Traceback" not in server.log.read_text()


def test_recommend_on_a_spark_model_offers_nothing_that_the_user_has(serve, browser, tmp_path):
    whole, bare = twins("ials")
    bare.save(tmp_path / "spark.mfdash")
    server = serve("--host", "127.0.0.1", "--demo", str(tmp_path / "spark.mfdash"), "--demo-users")
    page = visit(browser, f"{server.url}/recommend")
    expect(page.get_by_text("stayed on the Spark cluster")).to_be_visible(timeout=PATIENCE)
    for label, users in (("This list", 1), ("Everyone's lists", len(whole.model.data.users))):
        lists = pd.read_csv(download(page, label), dtype={"user": str, "item": str})
        assert len(lists) == 10 * users and lists.merge(whole.model.data.frame, on=["user", "item"]).empty
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
    page.context.close()
    assert "Traceback" not in server.log.read_text()


@pytest.fixture
def public():
    """A folder that another user may use, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        yield Path(folder)


def python_for(user, environment):
    """This Python, or the system's of the same version where this one lies in a private folder."""
    for python in (sys.executable, f"/usr/bin/python{sysconfig.get_python_version()}"):
        with suppress(OSError):
            if subprocess.run([python, "-c", "import numpy"], env=environment, **user).returncode == 0:
                return python
    return pytest.skip("There is no Python that another user can run.")


@pytest.mark.skipif(os.name != "posix", reason="These are POSIX's users and modes.")
def test_a_read_only_install_serves_a_user_who_has_no_home_folder(public, browser, result):
    require_program("nginx")  # it compiles from nothing, so it runs only where the other tools for hosting are
    install = public / "install"
    for name in ("mfdash", "pages", ".streamlit"):
        shutil.copytree(ROOT / name, install / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "app.py", install)
    result.model.save(install / "films.mfdash")
    for path in (install, *install.rglob("*")):
        path.chmod(0o555)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    environment = {"HOME": str(install), "XDG_CACHE_HOME": str(install), "TMPDIR": str(public), "NUMBA_CACHE_DIR": ""}
    environment["PYTHONPATH"] = os.pathsep.join([str(install), sysconfig.get_path("purelib")])
    options = {"command": [python_for(user, environment), *MFDASH[1:]], "folder": install, "account": user}
    with Server(public / "data", "--demo", "films.mfdash", **options, **environment) as server:
        page = visit(browser, server.url)
        page.set_default_timeout(PATIENCE)
        page.get_by_role("button", name="See recommendations").click()
        assert len(pd.read_csv(download(page, "This list"))) == 10
        settle(page)
        go(page, "Workspace")
        assert "<svg" in download(page, "Download the report").read_text(encoding="utf-8")
        page.context.close()
    assert "Traceback" not in server.log.read_text()
    assert any(public.glob("mfdash-kernels-*/**/*.nbi")) and not any(install.rglob("__pycache__"))
