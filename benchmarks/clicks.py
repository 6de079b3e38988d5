"""A visitor's first use of every page, tab and main control, in a real browser, on generated ratings and on a shop.

    python benchmarks/clicks.py [--events 1000000] [--kinds ratings shop] [--keep FOLDER]

The data is uploaded, and the default model trained, through the dashboard. Then a new server and browser are started.
A click is timed until the server has sent the whole page, and until the browser has painted its last change, with every
table, and every chart that is in view. That browser draws in software, on the server's own cores. A job or a file
is timed until it is there. features.py takes the same tour on other sizes and shapes.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import psutil
from playwright.sync_api import Locator, Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from mfdash.data.export import as_csv
from mfdash.data.sample import generate, generate_shop
from mfdash.models.presets import PRESETS
from tests import serving

TARGET = 0.5  # seconds until a click is drawn
LONGEST_JOB = 3_600_000  # milliseconds
# A canvas changes nothing in the document, so a long frame counts as a change too.
STOPWATCH = """() => {
  const app = document.querySelector('[data-testid=stApp]');
  const start = ({key}) => { // a search box may answer before Enter is pressed
    if (key != 'Enter') Object.assign(window, {began: performance.now(), sent: 0, heard: 0, changed: 0});
  };
  const note = (moment) => { window.changed = Math.max(window.changed, moment) };
  for (const event of ['click', 'keydown', 'input']) document.addEventListener(event, start, true);
  new MutationObserver(() => { window.sent ||= app.dataset.testScriptState == 'notRunning' && performance.now() })
    .observe(app, {attributeFilter: ['data-test-script-state']});
  new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => note(performance.now()))))
    .observe(document.body, {childList: true, subtree: true});
  new PerformanceObserver((frames) => frames.getEntries().forEach((one) => note(one.startTime + one.duration)))
    .observe({type: 'long-animation-frame'});
}"""
UNDRAWN = """[data-testid=stSkeleton], [data-testid=stSpinner], .live-chart.in-view:not(:has(.main-svg)),
  [data-testid=stEChartsChart]:not(:has(canvas))"""
LISTENER = """window.WebSocket = class extends WebSocket {
  constructor(...given) { super(...given); this.addEventListener('message', () => window.heard = performance.now()) }
}"""
# A run can be over before the page shows that it began. It was then sent with the server's last message.
AT_REST = f"""(window.sent ||= document.querySelector('[data-test-script-state=notRunning]')
    && performance.now() > heard + 600 && heard)
  && ![...document.querySelectorAll(`{UNDRAWN}`)].some(one => one.checkVisibility())
  && performance.now() > Math.min(Math.max(sent, changed), sent + 10000) + 600"""


class Click(NamedTuple):
    """In seconds. On a busy machine, the processor's time tells more than the clock does."""

    sent: float
    drawn: float
    server_cpu: float
    browser_cpu: float  # of the page's own thread

    def __str__(self) -> str:
        cpu = f"CPU: server {self.server_cpu:.2f} s, browser {self.browser_cpu:.2f} s"
        return f"{self.drawn:8.3f} s  sent after {self.sent:.2f} s  {cpu}{'  OVER' * (self.drawn > TARGET)}"


Timings = Iterator[tuple[str, float | Click]]


def shown(timing: float | Click) -> str:
    return str(timing) if isinstance(timing, Click) else f"{timing:8.3f} s"


class Visitor:
    def __init__(self, page: Page, server: serving.Server) -> None:
        self.page, self._server = page, psutil.Process(server.process.pid)
        page.add_init_script(LISTENER)
        page.goto(server.url)
        page.get_by_role("heading", level=1).wait_for(timeout=serving.PATIENCE)
        page.evaluate(STOPWATCH)

        self._devtools = page.context.new_cdp_session(page)
        self._devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def _cpu(self) -> tuple[float, float]:
        metrics = {one["name"]: one["value"] for one in self._devtools.send("Performance.getMetrics")["metrics"]}
        return sum(self._server.cpu_times()[:2]), metrics["TaskDuration"]

    def wait_for_server(self) -> None:
        """Until it has loaded its kernels, and prepared the run's views."""
        while self._server.cpu_percent(2) > 2 or self._server.children():
            pass

    def press(self, target: Locator, key: str | None = None, words: str | None = None) -> Click:
        """The wait for the page to come to rest is also a person's look before the next click."""
        keyboard, mouse = self.page.keyboard, self.page.mouse
        target.select_text() if words else target.focus() if key else target.hover()
        before = self._cpu()
        if words:
            keyboard.insert_text(words)
        keyboard.press(key) if key else (mouse.down(), mouse.up())
        self.page.wait_for_function(AT_REST, timeout=60_000, polling=100)
        server, browser = (now - then for now, then in zip(self._cpu(), before, strict=True))
        began, sent, changed = self.page.evaluate("[window.began, window.sent, window.changed]")
        assert not self.page.get_by_test_id("stException").or_(self.page.get_by_test_id("stAlertContentError")).count()
        return Click((sent - began) / 1000, (max(sent, changed) - began) / 1000, server, browser)

    def find(self, role: str, name: str) -> Locator:
        return self.page.get_by_role(role).filter(has_text=name).first

    def click(self, role: str, name: str) -> Click:
        return self.press(self.find(role, name))

    def open(self, name: str) -> Click:
        return self.press(self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=name))

    def type(self, label: str, words: str, place: int = 0) -> Click:
        return self.press(self.page.locator(f'input[aria-label="{label}"]').nth(place), "Enter", words)

    def slide(self, label: str, key: str) -> Click:
        return self.press(self.page.get_by_role("slider", name=label), key)

    def pick(self, box: str, words: str) -> Click:
        self.type(box, words)
        return self.press(self.page.get_by_role("toolbar", name=box).get_by_role("button").first)

    def tabs(self, page: str) -> Iterator[tuple[str, Click]]:
        """Each but the one that is open."""
        for name in self.page.get_by_role("tab", selected=False).all_inner_texts():
            tab = self.page.get_by_role("tab", name=name, exact=True)
            tab.evaluate("tab => tab.scrollIntoView({block: 'center'})")  # so that its charts are in view
            yield f"{page}: {name}", self.press(tab)

    def download(self, name: str) -> float:
        started = time.perf_counter()
        with self.page.expect_download(timeout=LONGEST_JOB):
            self.find("button", name).click()
        return time.perf_counter() - started

    def job(self, start: Locator | None = None) -> float:
        """Without a button, the job that is under way."""
        started = time.perf_counter()
        if start:
            start.click()
            self.page.wait_for_function("window.sent", timeout=serving.PATIENCE)
        self.find("button", "Stop").wait_for(state="detached", timeout=LONGEST_JOB)
        return time.perf_counter() - started

    def upload(self, *files: Path) -> float:
        started = time.perf_counter()
        serving.upload(self.page, *files)
        self.page.get_by_text("Rows read").wait_for(timeout=LONGEST_JOB)
        return time.perf_counter() - started


def recommend(visitor: Visitor, user: str, title: str) -> Timings:
    yield "open Recommend", visitor.open("Recommend")
    yield "find the busiest user", visitor.type("Search", user)
    yield "explain", visitor.click("button", "Why?")
    if visitor.find("radio", "By factor").count():
        yield "explain by factor", visitor.click("radio", "By factor")
    visitor.page.keyboard.press("Escape")
    yield "what-if", visitor.pick("Add items", "er")
    yield "why not", visitor.type("Search", "an", place=1)
    visitor.find("button", "Rules").click()
    yield "rule: length", visitor.type("Length of the list", "20")
    yield "rule: variety", visitor.slide("Variety", "ArrowRight")
    yield "rule: block", visitor.pick("Never show", "an")
    visitor.slide("Variety", "ArrowLeft")
    visitor.type("Length of the list", "10")
    visitor.page.keyboard.press("Escape")
    yield "file: this list", visitor.download("This list")
    for name, click in visitor.tabs("Recommend"):
        yield name, click
        if name.endswith("For everyone"):
            yield "file: everyone's lists", visitor.download("As CSV")
        elif name.endswith("For a newcomer"):
            yield "a newcomer's pick", visitor.pick("Your items", "er")
        elif name.endswith("For an item"):
            yield "similar", visitor.type("Search", "an")
        elif name.endswith("What happened next"):
            yield "another user's test", visitor.click("button", "Another at random")
        elif name.endswith("Launch"):
            yield "launch: a title", visitor.type("Title or description", title)
        elif name.endswith(("Basket", "Audience")):
            box = visitor.page.get_by_role("tabpanel").get_by_role("searchbox").first.get_attribute("aria-label")
            yield f"{name}, with an item", visitor.pick(str(box), "er")


def inspect(visitor: Visitor) -> Timings:
    yield "open Inspect", visitor.open("Inspect")
    if visitor.find("radio", "What people choose").count():
        yield "factors of interest", visitor.click("radio", "What people choose")
    for name, click in visitor.tabs("Inspect"):
        yield name, click
        if name.endswith("Map"):
            yield "map: embedding", visitor.click("radio", "Embedding")
            yield "map: find", visitor.type("Find items", "er")
            if visitor.page.get_by_role("slider", name="Items drawn").evaluate_all(
                "all => all.some(one => one.value != one.max)"
            ):
                yield "map: most items", visitor.slide("Items drawn", "End")


def compare(visitor: Visitor) -> Timings:
    opened = visitor.open("Compare")
    if (stop := visitor.find("button", "Stop")).count():  # the baselines, whose progress keeps the page changing
        yield "open Compare, until it is sent", opened.sent
        stop.evaluate_all("all => all.forEach(one => one.click())")  # unless it has ended
        visitor.job()
        visitor.page.wait_for_timeout(1500)
    else:
        yield "open Compare", opened
    yield from visitor.tabs("Compare")


def the_rest(visitor: Visitor) -> Timings:
    yield "open Search", visitor.open("Search")
    for name, click in visitor.tabs("Search"):
        yield name, click
        if name.endswith("How it works"):
            yield "lesson: more trees", visitor.slide("Trees", "End")
    visitor.click("tab", "Compare indexes")
    yield "open Workspace", visitor.open("Workspace")
    yield "file: report", visitor.download("Download the report")
    yield "file: model", visitor.download("Download the model")
    yield "open Home", visitor.open("Home")


def jobs(visitor: Visitor, folder: Path) -> Timings:
    visitor.open("Compare")
    if (fit := visitor.find("button", "Fit the baselines")).count():
        yield "job: baselines", visitor.job(fit)
    visitor.open("Search")
    if (similar := visitor.find("button", "Search for similar items")).count():
        visitor.press(similar)
    yield "job: compare indexes", visitor.job(visitor.find("button", "Compare indexes"))
    visitor.open("Train")
    for name in PRESETS:
        if (preset := visitor.page.get_by_role("radio", name=name, exact=True)).count():
            if not preset.is_checked():
                visitor.press(preset)
            yield f"job: train {name}", visitor.job(visitor.find("button", "play_arrowTrain"))
    visitor.open("Data")
    yield "job: upload and read", visitor.upload(folder / "rows.csv")


def through_dashboard(folder: Path, with_jobs: bool = False) -> Timings:
    user = (folder / "subjects.txt").read_text().split()[0]
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        page = serving.visit(serving.launch(playwright), "about:blank")
        home = shutil.copytree(folder / "home", Path(scratch, "home"))
        started = time.perf_counter()
        with serving.Server(home) as server:
            visitor = Visitor(page, server)
            yield "start-up", time.perf_counter() - started
            visitor.wait_for_server()
            yield "start-up, until the server is idle", time.perf_counter() - started
            yield "open Data", visitor.open("Data")
            yield "open Train", visitor.open("Train")
            yield "choose a preset", visitor.click("radio", "ials")
            yield from compare(visitor)
            yield from recommend(visitor, user, pd.read_csv(folder / "items.csv", nrows=1)["title"][0])
            yield from inspect(visitor)
            yield from the_rest(visitor)
            if with_jobs:
                yield from jobs(visitor, folder)


def prepare(folder: Path, kind: str, events: int) -> Timings:
    """A workspace with the file, the default model and Compare's baselines."""
    shutil.rmtree(folder / "home", ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    items = int(10 * events**0.5)
    made = generate_shop(0, events, items) if kind == "shop" else generate(0, int(1.2 * items), items, events)
    rows, titles, *_ = made.frames()
    for name, table in (("rows.csv", rows), ("items.csv", titles)):
        (folder / name).write_bytes(as_csv(table))
    with sync_playwright() as playwright, serving.Server(folder / "home") as server:
        visitor = Visitor(serving.visit(serving.launch(playwright), "about:blank"), server)
        visitor.open("Data")
        yield "job: upload and read", visitor.upload(folder / "rows.csv", folder / "items.csv")
        visitor.open("Train")
        yield "job: train", visitor.job(visitor.find("button", "play_arrowTrain"))
        yield "job: baselines", visitor.job(visitor.page.get_by_test_id("stSidebarNav").get_by_text("Compare"))
    (folder / "subjects.txt").write_text(made.data.users[made.data.user_counts.argmax()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--kinds", nargs="+", choices=("ratings", "shop"), default=["ratings", "shop"])
    parser.add_argument("--keep", type=Path, help="keep the trained workspaces here, and use them again")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for kind in args.kinds:
            folder, drawn = Path(args.keep or scratch, f"clicks-{kind}-{args.events}").resolve(), {}
            steps = [] if (folder / "subjects.txt").exists() else [prepare(folder, kind, args.events)]
            for name, timing in (one for step in (*steps, through_dashboard(folder)) for one in step):
                print(f"{kind:<8} {name:<40} {shown(timing)}", flush=True)
                drawn |= {name: timing.drawn} if isinstance(timing, Click) else {}
            worst, within = max(drawn, key=drawn.__getitem__), sum(one <= TARGET for one in drawn.values())
            print(
                f"{kind}: {within} of {len(drawn)} drawn within {TARGET} s. The slowest: {worst}, {drawn[worst]:.2f} s."
            )


if __name__ == "__main__":
    main()
