"""Time and peak memory from a file to everyone's lists, with nothing set, each size in a process of its own.

    python benchmarks/scale.py [SIZE ...] [--keep FOLDER]

It is `mfdash train`'s work (tune, test, refit), then `recommend()`. With --keep, the files are kept for the next run,
and this one is left in a workspace there. The sizes of ratings train `bayes`. The `wide` shapes train the default, on
200,000 items with two rows each.
"""

import argparse
import multiprocessing
import resource
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import timed

import mfdash
from mfdash.data.export import as_csv
from mfdash.data.sample import generate
from mfdash.models.settings import Settings
from mfdash.training.estimate import cost
from mfdash.training.plan import planned
from mfdash.training.warmup import warm_up
from mfdash.workspace.store import Workspace

SIZES = {  # users, items and ratings; the first three in the shapes of MovieLens's sets
    "1m": (6_000, 3_700, 1_000_000),
    "10m": (70_000, 10_700, 10_000_000),
    "32m": (200_000, 85_000, 32_000_000),
    "1m-many-users": (100_000, 500, 1_000_000),
    "1m-many-items": (1_000, 100_000, 1_000_000),
}
WIDE = {  # the columns of each, beside user and item
    "wide-events": [],
    "wide-dated-events": ["time"],
    "wide-ratings": ["rating"],
    "wide-dated-ratings": ["rating", "time"],
}
WIDE_USERS, WIDE_ITEMS = 50_000, 200_000
ROWS_A_WRITE = 2_000_000


def wide(columns: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows and the items. Users keep to a genre, and ratings follow it, so that no signal is dropped unfitted."""
    rng, item = np.random.default_rng(0), np.arange(WIDE_ITEMS).repeat(2)
    activity, genre = rng.lognormal(0, 1, WIDE_USERS), item * 100 // WIDE_ITEMS
    shares = activity.cumsum() / activity.sum()
    user = np.searchsorted(shares, (genre + rng.random(len(item))) / 100 * shares[-1])
    liking = (
        rng.normal(0, 0.6, WIDE_USERS)[user] + rng.normal(0, 0.4, WIDE_ITEMS)[item] + rng.normal(0, 0.3, 100)[genre]
    )
    rating = np.rint(3.6 + liking + rng.normal(0, 1, len(item)) * rng.uniform(0.2, 1.2, WIDE_USERS)[user]).clip(1, 5)
    time = 1_600_000_000 + rng.integers(700 * 86_400, size=len(item))
    rows = pd.DataFrame({"user": user, "item": item, "rating": rating, "time": time})[["user", "item", *columns]]
    words = rng.zipf(1.3, (WIDE_ITEMS, 3)) % 20_000
    titles = [" ".join(f"word{word}" for word in title) for title in words]
    return rows, pd.DataFrame({"item": item[::2], "title": titles, "genres": [f"genre{one}" for one in genre[::2]]})


def write(size: str, folder: Path) -> None:
    warm_up()
    if (folder / "items.csv").exists():
        return
    if size in WIDE:
        rows, titles = wide(WIDE[size])
    else:
        users, items, ratings = SIZES[size]
        rows, titles, _ = generate(users=users, items=items, ratings=ratings).frames()
    with (folder / "ratings.csv").open("wb") as file:
        for start in range(0, len(rows), ROWS_A_WRITE):
            file.write(as_csv(rows[start : start + ROWS_A_WRITE], header=not start))
    (folder / "items.csv").write_bytes(as_csv(titles))


def measure(size: str, folder: Path) -> None:
    data, reading = timed(lambda: mfdash.read(folder / "ratings.csv", items=folder / "items.csv"))
    preset = None if size in WIDE else "bayes"
    result, training = timed(lambda: mfdash.train(data, preset))
    _, listing = timed(result.model.recommend)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    model, estimate = result.run.model, cost(data, planned(Settings(preset), data), fits=2)
    print(
        f"{size}: read {reading:.1f} s, train {training:.0f} s, lists {listing:.1f} s, peak {peak:.2f} GB; "
        f"estimated {estimate.seconds:.0f} s and {estimate.bytes / 1e9:.2f} GB more than the data; "
        f"{model.settings.factors} factors, {model.settings.epochs or 'no'} sweeps, "
        f"rank {model.interest.item_vectors.shape[1]}",
        *result.verdict,
        sep="\n  ",
        flush=True,
    )
    result.model.save(folder / "model.mfdash")
    Workspace(folder / "home" / "local").add_run(result.run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="*", metavar="SIZE", help=f"any of {', '.join([*SIZES, *WIDE])}")
    parser.add_argument("--keep", type=Path)
    args = parser.parse_args()
    for size in args.sizes or [*SIZES, *WIDE]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(args.keep or scratch, size)
            folder.mkdir(parents=True, exist_ok=True)
            for step in (write, measure):
                process = multiprocessing.get_context("spawn").Process(target=step, args=(size, folder))
                process.start()
                process.join()
                if process.exitcode:
                    raise SystemExit(process.exitcode)


if __name__ == "__main__":
    main()
