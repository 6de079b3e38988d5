"""The package works away from its checkout, however it was installed."""

import json
import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from mfdash.data.sample import generate
from tests import serving

pytestmark = pytest.mark.install


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, serving.ROOT, folder=folder)
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"git+{serving.ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_trains_and_opens_the_dashboard(source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "python", "-m", "pip", "install", source(tmp_path), folder=tmp_path)

    ratings = generate(users=200, items=150, ratings=5000).frames()[0]
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    json.loads(run(scripts / "mfdash", "train", "ratings.csv", "--out", "films.mfdash", "--json", folder=tmp_path))

    server = serving.Server(tmp_path / "home", "--demo", "films.mfdash", command=[scripts / "mfdash"], folder=tmp_path)
    with server, sync_playwright() as playwright:
        browser = serving.launch(playwright)
        assert browser, "This test needs Chromium on PATH."
        page = serving.visit(browser, server.url)
        themed = page.get_by_role("button", name="See recommendations")
        expect(themed).to_have_css("background-color", "rgb(47, 99, 214)")
        for name in ("Data", "Train", "Compare", "Recommend", "Inspect", "Search", "Workspace"):
            serving.go(page, name)
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
    assert "Traceback" not in server.log.read_text()
