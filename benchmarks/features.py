"""Every feature, through the API, the command line, the service and the dashboard, on generated data of any shape.

    python benchmarks/features.py [--rows 10000 1000000 10000000] [--shapes ...] [--ways ...] [--jobs]

Each figure is the first call on a freshly loaded default model, with kernels compiled. clicks.py says how a click is
timed. --jobs adds the long work: each preset, each index, compare, worth and refresh.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from clicks import Timings, shown, through_dashboard
from common import timed

sys.path.insert(0, str(Path(__file__).parents[1]))

import mfdash
from mfdash.api import search
from mfdash.api.planning import models
from mfdash.data.export import as_csv
from mfdash.data.sample import generate, generate_shop
from mfdash.search.names import INDEXES
from mfdash.training.warmup import warm_up
from mfdash.workspace.store import Workspace
from tests import serving
from tests.live import RunningService

# Users and items, each as a multiple of the root of the number of rows.
RATINGS = {"even": (12, 10), "many-users": (100, 0.5), "many-items": (1, 100), "huge-user": (12, 60)}
# A customer's visits in a year, and the items likewise.
SHOPS = {"shop": (8, 10), "passers-by": (1, 2), "regulars": (50, 30)}
NEWER = 0.02  # the share of the rows that come after the model's own


def write_files(folder: Path, size: int, shape: str) -> None:
    if shape in SHOPS:
        visits, items = SHOPS[shape]
        rows, titles = generate_shop(events=size, items=int(items * size**0.5), visits=visits).frames()
    else:
        users, items = (int(multiple * size**0.5) for multiple in RATINGS[shape])
        rows, titles, _ = generate(users=users, items=items, ratings=size).frames()
    if shape == "huge-user":  # has rated nine in ten of all items
        rows = pd.concat([rows.drop_duplicates("item").sample(frac=0.9, random_state=0).assign(user="huge"), rows])
    is_newer = rows["time"] > rows["time"].quantile(1 - NEWER)
    for name, table in {"rows": rows[~is_newer], "newer": rows[is_newer], "feed": rows, "items": titles}.items():
        (folder / f"{name}.csv").write_bytes(as_csv(table))


def subjects(folder: Path) -> list[str]:
    """The busiest user, the busiest item, and its title."""
    return (folder / "subjects.txt").read_text().splitlines()


def through_api(folder: Path, jobs: bool) -> Timings:
    data, seconds = timed(lambda: mfdash.read(folder / "rows.csv", items=folder / "items.csv"))
    yield "read", seconds
    result, seconds = timed(lambda: mfdash.train(data))
    yield "train", seconds
    yield "save", timed(lambda: result.model.save(folder / "model.mfdash"))[1]
    Workspace(folder / "home" / "local").add_run(result.run)
    yield "load", timed(lambda: mfdash.load(folder / "model.mfdash"))[1]
    busiest = np.argmax(data.item_counts)
    user, item, title = data.users[np.argmax(data.user_counts)], data.items[busiest], data.labels[busiest]
    (folder / "subjects.txt").write_text(f"{user}\n{item}\n{title}")
    pairs = data.take(np.arange(0, len(data), max(len(data) // 10_000, 1))).frame[["user", "item"]]
    pairs.to_csv(folder / "pairs.csv", index=False)
    calls: dict[str, Callable[[Any], Any]] = {
        "predict 10,000": lambda model: model.predict(pairs),
        "recommend one": lambda model: model.recommend(user),
        "recommend all": lambda model: model.recommend(),
        "mailing": lambda model: model.mailing(control=0.1, per_genre=3, variety=0.2),
        "explain": lambda model: model.explain(user, item),
        "what-if": lambda model: model.what_if(user, {item: None}),
        "similar": lambda model: model.similar(item),
        "complete": lambda model: model.complete([item]),
        "audience": lambda model: model.audience(item, 1000, seen=True),
        "launch": lambda model: model.launch(title),
        "segments": lambda model: model.segments(),
        "factors": lambda model: model.factors(),
        "trends": lambda model: model.inspect.trends(),
        "sequences": lambda model: model.inspect.lack("sequences") or model.inspect.sequences(),
        "update": lambda model: model.update(folder / "newer.csv"),
        "report": lambda model: mfdash.write_report(model, folder / "report.html"),
    }
    if jobs:
        calls |= {f"index {name}": lambda model, name=name: search.build_index(model, name) for name in INDEXES}
        calls["worth"] = lambda model: data.log.price is None or model.worth()
    for name, call in calls.items():
        model = mfdash.load(folder / "model.mfdash")
        yield name, timed(lambda: call(model))[1]  # noqa: B023
    yield "split", timed(lambda: mfdash.split(data))[1]
    for option in models(data) if jobs else ():
        yield f"fit {option.name}", timed(lambda: mfdash.fit(data, option.name))[1]  # noqa: B023
    if jobs:
        yield "compare", timed(lambda: mfdash.compare(data, ["ials"]))[1]


def through_cli(folder: Path, jobs: bool) -> Timings:
    user, item, title = subjects(folder)
    commands = {
        "start-up": "--help",
        "predict 10,000": "predict model.mfdash pairs.csv --out out.csv",
        "recommend one": f"recommend model.mfdash {user}",
        "recommend all": "recommend model.mfdash --out out.csv",
        "explain": f"explain model.mfdash {user} {item}",
        "what-if": f"recommend model.mfdash {user} --what-if {item}=",
        "similar": f"similar model.mfdash {item}",
        "complete": f"complete model.mfdash {item}",
        "audience": f"audience model.mfdash {item} --seen -n 1000",
        "launch": f"launch model.mfdash {'-'.join(title.split())}",
        "segments": "segments model.mfdash",
        "factors": "inspect model.mfdash",
        "trends": "inspect model.mfdash trends",
        "report": "export report model.mfdash --out report.html",
    }
    if jobs:
        commands |= {
            "train": "train rows.csv --items items.csv --out second.mfdash",
            "refresh": "refresh second.mfdash feed.csv --force",
            **{f"index {name}": f"recommend model.mfdash {user} --index {name}" for name in INDEXES},
            "compare": "compare rows.csv --models ials",
            "compare indexes": "search model.mfdash",
        }
    for name, command in commands.items():
        started = time.perf_counter()
        subprocess.run([*serving.MFDASH, *command.split()], cwd=folder, check=True, capture_output=True)
        yield name, time.perf_counter() - started


def through_service(folder: Path, jobs: bool) -> Timings:
    user, item, title = subjects(folder)
    calls = {
        "event": ("POST", "/api/feedback", [{"FeedbackType": "purchase", "UserId": user, "ItemId": item}]),
        "recommend one": ("GET", f"/api/recommend/{user}"),
        "recommend with reasons": ("GET", f"/api/recommend/{user}?reasons=true"),
        "similar": ("GET", f"/api/item/{item}/neighbors"),
        "complete": ("POST", "/api/session/recommend", [{"ItemId": item}]),
        "insert an item": ("POST", "/api/item", {"ItemId": "launch", "Comment": title}),
        "recommend with that item": ("GET", f"/api/recommend/{user}?new=1"),
        "delete a user": ("DELETE", f"/api/user/{user}"),
    }
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        service = RunningService(folder / "model.mfdash", f"sqlite:///{scratch}/store")
        yield "start-up", timed(service.start)[1]
        try:
            for name, call in calls.items():
                yield name, timed(lambda: service.call(*call).raise_for_status())[1]  # noqa: B023
        finally:
            service.stop()


WAYS = {"api": through_api, "cli": through_cli, "service": through_service, "dashboard": through_dashboard}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000, 10_000_000])
    parser.add_argument("--shapes", nargs="+", choices=[*SHOPS, *RATINGS], default=[*SHOPS, *RATINGS])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--jobs", action="store_true", help="also time the long work")
    parser.add_argument("--keep", type=Path, help="keep files and models here, so that a later run may leave out api")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        for size in args.rows:
            for shape in args.shapes:
                folder = Path(args.keep or scratch, f"{shape}-{size}").resolve()
                folder.mkdir(parents=True, exist_ok=True)
                ways = list(args.ways)
                if not (folder / "subjects.txt").exists():
                    write_files(folder, size, shape)
                    ways = list(dict.fromkeys(["api", *ways]))  # it trains the model that the others open
                for way in ways:
                    for feature, timing in WAYS[way](folder, args.jobs):
                        print(f"{size:>10,}  {shape:<10}  {way:<9}  {feature:<40} {shown(timing)}", flush=True)


if __name__ == "__main__":
    main()
