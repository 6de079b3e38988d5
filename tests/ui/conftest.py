import os
from contextlib import ExitStack
from functools import partial

import pytest
import streamlit as st
from playwright.sync_api import sync_playwright
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from mfdash.workspace.host import LOCAL, host
from tests import serving
from tests.needs import missing


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """The empty workspace of a local dashboard. Fill it with add_data, add_run or add_model."""
    for name in [name for name in os.environ if name.startswith("MFDASH_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MFDASH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("MFDASH_LOCAL", "1")
    opened = host().open(LOCAL, "test")
    yield opened.workspace
    for job in opened.active_jobs():
        job.monitor.stop.set()
    opened.workspace.release()


@pytest.fixture
def dashboard(workspace, monkeypatch):
    """Opens a page by name, without a browser. Give `share=token` to come by a shared link."""
    # As under st.App. Otherwise AppTest would run the files in pages/ by themselves, without the frame.
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    monkeypatch.setattr(st, "expander", partial(st.expander, expanded=True))  # some are filled only once they are open

    def open_page(name="home", **query):
        app = AppTest.from_file(str(serving.ROOT / "app.py"), default_timeout=300)
        app.query_params.update(query)
        app.run()
        if name != "home":
            app.switch_page(f"pages/{name}.py").run()
        assert not app.exception
        return app

    return open_page


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if (chromium := serving.launch(playwright)) is None:
            missing("chromium", "This test needs Chromium on PATH.")
        yield chromium
        chromium.close()


@pytest.fixture
def serve(tmp_path):
    """Starts a real server with these arguments and environment variables. See tests/serving.py."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(
            serving.Server(tmp_path / "served", *arguments, **options)
        )
