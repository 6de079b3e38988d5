"""Twenty visitors on one hosted server, on loopback: five upload 100,000 ratings and train, and all keep changing page.

Visitors speak Streamlit's own protocol, polling as a browser would, since twenty browsers on the same cores would
measure the browsers. A page change lasts from the request until the server has sent the whole page.

python benchmarks/load.py
"""

import argparse
import itertools
import random
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

sys.path.insert(0, str(Path(__file__).parents[1]))

import mfdash
from mfdash.data.sample import generate
from mfdash.workspace.store import Workspace
from tests import serving

PAGES = ["Home", "Data", "Train", "Compare", "Recommend", "Inspect", "Search", "Workspace"]
LONGEST_SECONDS = 300


class Visitor:
    def __init__(self, url: str) -> None:
        self.url, self.http = url, requests.Session()
        self.http.trust_env = False
        self.http.get(url, headers={"Accept": "text/html"})
        self.http.get(f"{url}/_stcore/health")
        cookies = "; ".join(f"{name}={value}" for name, value in self.http.cookies.items())
        address = url.replace("http", "ws") + "/_stcore/stream"
        self.socket = connect(address, additional_headers={"Cookie": cookies}, max_size=None, proxy=None, legacy=True)
        self.session, self.page, self.pages, self.widgets = "", "", {}, []
        self.polls: dict[str, list[float]] = {}  # each fragment's interval, and when it is next due
        self.errors: list[str] = []
        self.waits: list[tuple[str, float]] = []
        self.run()

    def run(self, *states: WidgetState, fragment: str = "") -> None:
        message = BackMsg()
        message.rerun_script.page_script_hash = self.page
        message.rerun_script.fragment_id, message.rerun_script.is_auto_rerun = fragment, bool(fragment)
        message.rerun_script.widget_states.widgets.extend(states)
        self.socket.send(message.SerializeToString())
        while not (answer := self.receive()).HasField("script_finished") or (
            answer.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        ):
            pass

    def receive(self) -> ForwardMsg:
        message = ForwardMsg.FromString(self.socket.recv(timeout=120))
        if message.HasField("new_session") and not message.metadata.run.fragment_ids:
            self.session, self.widgets, self.polls = message.new_session.initialize.session_id, [], {}
        elif message.HasField("navigation"):
            self.pages = {page.page_name: page.page_script_hash for page in message.navigation.app_pages}
            self.page = message.navigation.page_script_hash
        elif message.HasField("auto_rerun"):
            interval = message.auto_rerun.interval
            self.polls[message.auto_rerun.fragment_id] = [interval, time.monotonic() + interval]
        elif kind := message.delta.new_element.WhichOneof("type"):
            element = getattr(message.delta.new_element, kind)
            if kind in ("button", "file_uploader", "markdown"):
                self.widgets.append((kind, element))
            elif kind == "exception" or (kind == "alert" and element.format == element.ERROR):
                self.errors.append(str(element))
        return message

    def go(self, name: str) -> None:
        started, self.page = time.perf_counter(), self.pages[name]
        self.run()
        self.waits.append((name, time.perf_counter() - started))

    def read(self, seconds: float) -> None:
        """Stay on the page, polling whatever it keeps fresh."""
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            for fragment, poll in list(self.polls.items()):
                if fragment in self.polls and poll[1] <= time.monotonic():
                    poll[1] = time.monotonic() + poll[0]
                    self.run(fragment=fragment)
            time.sleep(0.05)

    def button(self, label: str) -> str | None:
        return next((one.id for kind, one in self.widgets if kind == "button" and one.label == label), None)

    def training(self) -> bool:
        """Whether the sidebar lists a training job."""
        return any(kind == "markdown" and one.body.startswith("Training ") for kind, one in self.widgets)

    def upload(self, name: str, content: bytes) -> None:
        state = WidgetState(id=next(one.id for kind, one in self.widgets if kind == "file_uploader"))
        message = BackMsg(file_urls_request={"request_id": "1", "file_names": [name], "session_id": self.session})
        self.socket.send(message.SerializeToString())
        while not (answer := self.receive()).HasField("file_urls_response"):
            pass
        urls = answer.file_urls_response.file_urls[0]
        headers = {"X-Xsrftoken": self.http.cookies["_streamlit_xsrf"]}
        self.http.put(self.url + urls.upload_url, files={name: (name, content)}, headers=headers).raise_for_status()
        files = state.file_uploader_state_value.uploaded_file_info
        files.add(name=name, size=len(content), file_id=urls.file_id, file_urls=urls)
        self.run(state)


def wander(visitor: Visitor, seed: int, busy: Callable[[], bool]) -> None:
    """Change page every one to five seconds, for as long as `busy()`."""
    rng, deadline = random.Random(seed), time.monotonic() + LONGEST_SECONDS
    for name in itertools.cycle(rng.sample(PAGES, len(PAGES))):
        visitor.read(rng.uniform(1, 5))
        if not busy() or time.monotonic() > deadline:
            return
        visitor.go(name)


def train(visitor: Visitor, seed: int, content: bytes) -> float:
    """Upload, train, wander until the model is there, and read a list. Gives the seconds until it was there."""
    visitor.go("Data")
    visitor.upload("ratings.csv", content)
    while visitor.button("Stop"):
        visitor.read(0.2)
    visitor.go("Train")
    started = time.perf_counter()
    visitor.run(WidgetState(id=visitor.button("Train"), trigger_value=True))
    visitor.read(3)
    wander(visitor, seed, visitor.training)
    seconds = time.perf_counter() - started
    visitor.go("Recommend")
    return seconds


def megabytes(server: serving.Server) -> float:
    process = psutil.Process(server.process.pid)
    return sum(one.memory_info().rss for one in (process, *process.children(recursive=True))) / 1e6


def crowd(server: serving.Server, files: list[bytes], count: int) -> None:
    with ThreadPoolExecutor(count) as pool:
        visitors = list(pool.map(Visitor, [server.url] * count))
        trainings = [pool.submit(train, visitors[seed], seed, content) for seed, content in enumerate(files)]
        done, peak = threading.Event(), 0.0
        rest = [pool.submit(wander, visitors[n], n, lambda: not done.is_set()) for n in range(len(files), count)]
        while not all(future.done() for future in trainings):
            peak = max(peak, megabytes(server))
            time.sleep(0.1)
        done.set()
    for future in rest:
        future.result()
    for visitor in visitors:
        visitor.socket.close()

    waits = defaultdict(list)
    for name, seconds in itertools.chain(*(visitor.waits for visitor in visitors)):
        waits[name].append(seconds)
    every = np.concatenate(list(waits.values()))
    errors = [error for visitor in visitors for error in visitor.errors]
    print(f"  jobs done after {', '.join(f'{future.result():.0f}' for future in trainings)} s; {len(errors)} errors")
    print(f"  {len(every)} page changes: {np.mean(every < 2):.1%} under 2 s; median {np.median(every):.2f} s, ", end="")
    print(f"95th percentile {np.quantile(every, 0.95):.2f} s, slowest {every.max():.2f} s")
    print("  slowest by page:", ", ".join(f"{name} {max(waits[name]):.1f}" for name in PAGES if name in waits))
    print(f"  peak memory {peak:.0f} MB", *errors[:3], sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=2, help="crowds in a row, to show that memory does not pile up")
    parser.add_argument("--grace", type=int, default=60, help="seconds for which a closed tab's session is kept")
    parser.add_argument("--port", type=int, default=0)
    args = parser.parse_args()
    samples = (generate(seed, users=2000, items=3000, ratings=100_000) for seed in range(1, 6))
    files = [sample.frames()[0].to_csv(index=False).encode() for sample in samples]
    with tempfile.TemporaryDirectory() as folder:
        home, demo = Path(folder) / "home", Path(folder) / "demo.mfdash"
        mfdash.train(generate().data).model.save(demo)
        options = {"port": args.port, "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": str(args.grace)}
        with serving.Server(home, "--host", "127.0.0.1", "--demo", demo, **options) as server:
            first = Visitor(server.url)
            for name in PAGES:  # so that what is counted later is the visitors' memory, not the libraries'
                first.go(name)
            first.socket.close()
            print(f"after one visitor has seen every page: {megabytes(server):.0f} MB")
            for number in range(1, args.rounds + 1):
                print(f"crowd {number}")
                crowd(server, files, count=20)
                time.sleep(args.grace + 4)
                print(f"  after they have left: {megabytes(server):.0f} MB")
        runs = [card for path in (home / "visitors").iterdir() for card in Workspace(path).cards() if card.is_run]
        whole = sum("RMSE" in run.summary and "stopped" not in run.summary for run in runs)
        print(f"{whole} of {len(files) * args.rounds} models were saved and tested")
        print(f"{server.log.read_text().count('Traceback')} tracebacks in the server's log")


if __name__ == "__main__":
    main()
