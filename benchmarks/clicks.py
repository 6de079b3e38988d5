"""The dashboard's part of features.py: a visitor's first use of every control, in a real browser.

A click is timed until the server has sent the whole page, and again until the browser has stopped changing it. That
browser draws in software, on the server's own cores. A job or a file is timed until it is there.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Locator, Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from mfdash.models.presets import PRESETS
from tests import serving

LONGEST_JOB = 3_600_000  # milliseconds
STOPWATCH = """() => {
  const app = document.querySelector('[data-testid=stApp]');
  const start = () => { window.began = performance.now(); window.sent = 0 };
  for (const event of ['click', 'keydown']) document.addEventListener(event, start, true);
  new MutationObserver(() => { window.sent ||= app.dataset.testScriptState == 'notRunning' && performance.now() })
    .observe(app, {attributeFilter: ['data-test-script-state']});
  new MutationObserver(() => { window.changed = performance.now() })
    .observe(document.querySelector('[data-testid=stMain]'), {childList: true, subtree: true});
}"""

Timings = Iterator[tuple[str, float] | tuple[str, float, float]]


class Visitor:
    def __init__(self, page: Page) -> None:
        self.page = page
        page.evaluate(STOPWATCH)

    def answer(self) -> tuple[float, float]:
        """The seconds until the page was sent, and drawn. The wait for that is also a person's look before the next."""
        quiet = "window.sent && performance.now() > Math.min(Math.max(sent, window.changed || 0), sent + 3000) + 600"
        self.page.wait_for_function(quiet, timeout=serving.PATIENCE, polling=100)
        assert not self.page.get_by_test_id("stException").or_(self.page.get_by_test_id("stAlertContentError")).count()
        began, sent, changed = self.page.evaluate("[window.began, window.sent, window.changed || 0]")
        return (sent - began) / 1000, (max(sent, changed) - began) / 1000

    def find(self, role: str, name: str) -> Locator:
        return self.page.get_by_role(role).filter(has_text=name).first

    def click(self, role: str, name: str) -> tuple[float, float]:
        self.find(role, name).click()
        return self.answer()

    def open(self, name: str) -> tuple[float, float]:
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
        return self.answer()

    def type(self, label: str, words: str, place: int = 0) -> tuple[float, float]:
        box = self.page.locator(f'input[aria-label="{label}"]').nth(place)
        box.fill(words)
        box.press("Enter")
        return self.answer()

    def slide(self, label: str, key: str) -> tuple[float, float]:
        self.page.get_by_role("slider", name=label).press(key)
        return self.answer()

    def pick(self, box: str, words: str) -> tuple[float, float]:
        self.type(box, words)
        self.page.get_by_role("toolbar", name=box).get_by_role("button").first.click()
        return self.answer()

    def download(self, name: str) -> float:
        started = time.perf_counter()
        with self.page.expect_download(timeout=LONGEST_JOB):
            self.find("button", name).click()
        return time.perf_counter() - started

    def job(self, name: str | None) -> float:
        """Without a button's name, the job that is under way."""
        started, stop = time.perf_counter(), self.find("button", "Stop")
        if name:
            self.find("button", name).click()
            self.answer()
        stop.wait_for(state="detached", timeout=LONGEST_JOB)
        return time.perf_counter() - started


def recommend(visitor: Visitor, user: str) -> Timings:
    yield "open Recommend", *visitor.open("Recommend")
    yield "find the busiest user", *visitor.type("Search", user)
    yield "explain", *visitor.click("button", "Why?")
    yield "explain by factor", *visitor.click("radio", "By factor")
    visitor.page.keyboard.press("Escape")
    yield "what-if", *visitor.pick("Add items", "the")
    yield "why not", *visitor.type("Search", "of", place=1)
    visitor.find("button", "Rules").click()
    yield "filter: length", *visitor.type("Length of the list", "20")
    yield "filter: variety", *visitor.slide("Variety", "ArrowRight")
    yield "filter: block", *visitor.pick("Never show", "of")
    visitor.slide("Variety", "ArrowLeft")
    visitor.type("Length of the list", "10")
    visitor.page.keyboard.press("Escape")
    yield "file: this list", visitor.download("This list")
    yield "for everyone", *visitor.click("tab", "For everyone")
    yield "file: everyone's lists", visitor.download("As CSV")
    yield "for a newcomer", *visitor.click("tab", "For a newcomer")
    yield "a newcomer's pick", *visitor.pick("Your items", "the")
    yield "for an item", *visitor.click("tab", "For an item")
    yield "similar", *visitor.type("Search", "of")


def inspect(visitor: Visitor) -> Timings:
    yield "open Inspect", *visitor.open("Inspect")
    yield "factors of interest", *visitor.click("radio", "What people choose")
    yield "Map", *visitor.click("tab", "Map")
    yield "map: embedding", *visitor.click("radio", "Embedding")
    yield "map: find", *visitor.type("Find items", "the")
    if visitor.page.get_by_role("slider", name="Items drawn").evaluate_all(
        "all => all.some(one => one.value != one.max)"
    ):
        yield "map: most items", *visitor.slide("Items drawn", "End")
    for tab in ("Biases", "Time", "Attributes", "Trust", "Export"):
        yield tab, *visitor.click("tab", tab)


def the_rest(visitor: Visitor) -> Timings:
    yield "open Search", *visitor.open("Search")
    yield "How it works", *visitor.click("tab", "How it works")
    yield "lesson: more trees", *visitor.slide("Trees", "End")
    yield "open Workspace", *visitor.open("Workspace")
    yield "file: report", visitor.download("Download the report")
    yield "file: model", visitor.download("Download the model")
    yield "open Compare", visitor.open("Compare")[0]  # it starts the baselines, whose progress keeps the page changing
    yield "Tuning, beside a job", visitor.click("tab", "Tuning")[0]
    visitor.find("button", "Stop").evaluate_all("all => all.forEach(one => one.click())")  # unless it has ended
    visitor.job(None)
    visitor.page.wait_for_timeout(1500)
    for tab in ("Curves", "Where the errors are"):
        yield tab, *visitor.click("tab", tab)


def jobs(visitor: Visitor, folder: Path) -> Timings:
    if visitor.find("button", "Fit the baselines").count():
        yield "job: baselines", visitor.job("Fit the baselines")
    visitor.open("Search")
    yield "job: compare indexes", visitor.job("Compare indexes")
    visitor.open("Train")
    for name in PRESETS:
        visitor.page.get_by_role("radio", name=name, exact=True).click()
        visitor.page.wait_for_timeout(1000)
        yield f"job: train {name}", visitor.job("play_arrowTrain")
    visitor.open("Data")
    started = time.perf_counter()
    serving.upload(visitor.page, folder / "ratings.csv")
    visitor.page.get_by_text("Rows read").wait_for(timeout=LONGEST_JOB)
    yield "job: upload and read", time.perf_counter() - started


def through_dashboard(folder: Path, with_jobs: bool) -> Timings:
    user, _ = (folder / "subjects.txt").read_text().split()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = serving.visit(serving.launch(playwright), "about:blank")
        home = shutil.copytree(folder / "home", Path(scratch, "home"))
        started = time.perf_counter()
        with serving.Server(home) as server:
            page.goto(server.url)
            page.get_by_role("heading", level=1).wait_for()
            yield "start-up", time.perf_counter() - started
            page.wait_for_timeout(5000)
            visitor = Visitor(page)
            yield "open Data", *visitor.open("Data")
            yield "open Train", *visitor.open("Train")
            yield "choose a preset", *visitor.click("radio", "svd++")
            yield from recommend(visitor, user)
            yield from inspect(visitor)
            yield from the_rest(visitor)
            if with_jobs:
                yield from jobs(visitor, folder)
