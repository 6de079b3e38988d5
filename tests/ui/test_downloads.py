"""Downloads and fragments ask again who may see what, in a real browser."""

from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import mfdash
from mfdash.data.sample import generate
from mfdash.ui.state import SHARED_PAGES
from mfdash.workspace.shares import Shares
from mfdash.workspace.store import Workspace
from tests.serving import PLAIN_SCRIPT, Server, download, go, settle, visit

DEAD = "This link does not work"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("downloads") / "home", "--host", "127.0.0.1") as server:
        yield server


@pytest.fixture(scope="module")
def run():
    return mfdash.train(generate(1, users=60, items=80, ratings=1500).data, "als", factors=4, epochs=3).run


@pytest.fixture
def link(server, run):
    """A link that reveals users, and the two ways to end it."""
    workspace, shares = Workspace(server.home / "visitors" / "owner"), Shares(server.home / "shares")
    card = workspace.add_run(run)
    token = shares.make("visitors/owner", card.id, shows_users=True).token
    return token, {"revoke": lambda: shares.revoke("visitors/owner"), "delete": lambda: workspace.delete(card.id)}


@pytest.mark.parametrize("ending", ["revoke", "delete"])
def test_an_open_page_gets_no_file_and_no_explanation_once_its_link_has_ended(server, browser, link, ending):
    token, endings = link
    page, files = visit(browser, f"{server.url}/recommend?share={token}"), []
    page.on("download", lambda file: files.append(file))
    with page.expect_request("**/download/*") as request:
        assert pd.read_csv(download(page, "This list"))["rank"].tolist() == list(range(1, 11))
    assert page.request.get(request.value.url).status == 200
    assert browser.new_context().request.get(request.value.url).status == 404, "another browser got the file"
    settle(page)

    endings[ending]()
    assert page.request.get(request.value.url).status == 403
    page.get_by_role("button", name="This list").click()
    expect(page.get_by_role("alert").filter(has_text=DEAD if ending == "revoke" else "deleted")).to_be_visible()
    page.get_by_role("button", name="Why?").first.click()
    expect(page.get_by_role("button", name="Why?")).to_have_count(0)
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(files) == 1
    page.context.close()


def test_the_report_is_refused_once_its_link_is_revoked(server, browser, link):
    token, endings = link
    page = visit(browser, f"{server.url}/?share={token}")
    go(page, "Train")
    page.get_by_text("Hand over").click()
    assert "<html" in Path(download(page, "Download the report")).read_text(encoding="utf-8")
    endings["revoke"]()
    page.get_by_role("button", name="Download the report").click()
    expect(page.get_by_role("alert").filter(has_text=DEAD)).to_be_visible()
    page.context.close()


def test_as_a_plain_script_downloads_still_work_and_still_check(server, browser, link):
    token, endings = link
    with Server(server.home, command=PLAIN_SCRIPT) as plain:
        page, files = visit(browser, f"{plain.url}/recommend?share={token}"), []  # the server's first visit
        page.on("download", lambda file: files.append(file))
        expect(page.get_by_text("You are looking at a shared run")).to_be_visible()
        expect(page.get_by_test_id("stSidebarNav").get_by_role("link")).to_have_count(len(SHARED_PAGES))
        assert len(pd.read_csv(download(page, "This list"))) == 10
        endings["revoke"]()
        page.get_by_role("button", name="This list").click()
        expect(page.get_by_text(DEAD)).to_be_visible()
        assert len(files) == 1
        page.context.close()
