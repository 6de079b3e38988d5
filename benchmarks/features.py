"""Every feature, through the API, the command line and the dashboard, on generated ratings of any size and shape.

    python benchmarks/features.py [--ratings 10000 1000000 10000000] [--shapes ...] [--ways api cli dashboard] [--jobs]

Each figure is the first call on a freshly loaded model, with kernels compiled. clicks.py says how a click is timed.
--jobs adds the long work: training each preset, compare and each index.
"""

import argparse
import subprocess
import sys
import tempfile
import time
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
from mfdash.data.export import as_csv
from mfdash.data.sample import generate
from mfdash.models.presets import PRESETS
from mfdash.search.names import INDEXES
from mfdash.training.warmup import warm_up
from mfdash.workspace.store import Workspace
from tests import serving

# Users and items, each as a multiple of the root of the number of ratings.
SHAPES = {"even": (12, 10), "many-users": (100, 0.5), "many-items": (1, 100), "huge-user": (12, 60)}


def write_files(folder: Path, ratings: int, shape: str) -> None:
    users, items = (int(multiple * ratings**0.5) for multiple in SHAPES[shape])
    rows, titles, _ = generate(users=users, items=items, ratings=ratings).frames()
    user, item = rows.columns[:2]
    if shape == "huge-user":  # has rated nine in ten of all items
        rows = pd.concat([rows.drop_duplicates(item).sample(frac=0.9, random_state=0).assign(**{user: "huge"}), rows])
    (folder / "ratings.csv").write_bytes(as_csv(rows))
    (folder / "items.csv").write_bytes(as_csv(titles))


def subjects(data: mfdash.Dataset) -> tuple[str, str]:
    """The busiest user, and the busiest item."""
    return data.users[np.argmax(data.user_counts)], data.items[np.argmax(data.item_counts)]


def through_api(folder: Path, jobs: bool) -> Timings:
    data, seconds = timed(lambda: mfdash.read(folder / "ratings.csv", items=folder / "items.csv"))
    yield "read", seconds
    result, seconds = timed(lambda: mfdash.train(data))
    yield "train (default)", seconds
    yield "save", timed(lambda: result.model.save(folder / "model.mfdash"))[1]
    Workspace(folder / "home" / "local").add_run(result.run)
    yield "load", timed(lambda: mfdash.load(folder / "model.mfdash"))[1]
    user, item = subjects(data)
    (folder / "subjects.txt").write_text(f"{user} {item}")
    pairs = data.take(np.arange(0, len(data), max(len(data) // 10_000, 1))).frame[["user", "item"]]
    pairs.to_csv(folder / "pairs.csv", index=False)
    calls: dict[str, Callable[[Any], Any]] = {
        "predict 10,000": lambda model: model.predict(pairs),
        "recommend one": lambda model: model.recommend(user),
        "recommend all": lambda model: model.recommend(),
        "explain": lambda model: model.explain(user, item),
        "what-if": lambda model: model.what_if(user, {item: None}),
        "similar": lambda model: model.similar(item),
        "inspect": lambda model: model.factors(),
        "report": lambda model: mfdash.write_report(model, folder / "report.html"),
    }
    if jobs:
        calls |= {f"index {name}": lambda model, name=name: search.build_index(model, name) for name in INDEXES}
    for name, call in calls.items():
        model = mfdash.load(folder / "model.mfdash")
        yield name, timed(lambda: call(model))[1]  # noqa: B023
    for name in PRESETS if jobs else ():
        yield f"fit {name}", timed(lambda: mfdash.fit(data, name))[1]  # noqa: B023
    if jobs:
        yield "compare", timed(lambda: mfdash.compare(data, ["als"]))[1]


def through_cli(folder: Path, jobs: bool) -> Timings:
    user, item = (folder / "subjects.txt").read_text().split()
    commands = {
        "start-up": "--help",
        "predict 10,000": "predict model.mfdash pairs.csv --out out.csv",
        "recommend one": f"recommend model.mfdash {user}",
        "recommend all": "recommend model.mfdash --out out.csv",
        "explain": f"explain model.mfdash {user} {item}",
        "what-if": f"recommend model.mfdash {user} --what-if {item}=",
        "similar": f"similar model.mfdash {item}",
        "inspect": "inspect model.mfdash",
        "report": "export report model.mfdash --out report.html",
    }
    if jobs:
        commands |= {
            **{
                f"train {name}": f"train ratings.csv --items items.csv --model {name} --out 2.mfdash"
                for name in PRESETS
            },
            **{f"index {name}": f"recommend model.mfdash {user} --index {name}" for name in INDEXES},
            "compare": "compare ratings.csv --models als",
            "compare indexes": "search model.mfdash",
        }
    for name, command in commands.items():
        started = time.perf_counter()
        subprocess.run([*serving.MFDASH, *command.split()], cwd=folder, check=True, capture_output=True)
        yield name, time.perf_counter() - started


WAYS = {"api": through_api, "cli": through_cli, "dashboard": through_dashboard}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ratings", type=int, nargs="+", default=[10_000, 1_000_000, 10_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--jobs", action="store_true", help="also time each preset, compare and each index")
    parser.add_argument("--keep", type=Path, help="keep files and models here, so that a later run may leave out api")
    args = parser.parse_args()
    warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        for ratings in args.ratings:
            for shape in args.shapes:
                folder = Path(args.keep or scratch, f"{shape}-{ratings}")
                folder.mkdir(parents=True, exist_ok=True)
                ways = list(args.ways)
                if not (folder / "subjects.txt").exists():
                    write_files(folder, ratings, shape)
                    ways = list(dict.fromkeys(["api", *ways]))  # it trains the model that the others open
                for way in ways:
                    for feature, timing in WAYS[way](folder, args.jobs):
                        print(f"{ratings:>10,}  {shape:<10}  {way:<9}  {feature:<40} {shown(timing)}", flush=True)


if __name__ == "__main__":
    main()
