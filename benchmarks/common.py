"""What the benchmarks share: data sets, cut into training and test rows apart from mfdash's own code, and a clock.

The real sets are not in this repository. Pass a folder that holds them as their publishers ship them:
ml-latest-small/, movietweetings-100k/, lastfm-2k/ and online-retail/online-retail.csv.gz; and for `beauty`,
amazon-beauty/{events.csv.gz,items.csv}.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

import mfdash
from mfdash.data.dataset import Dataset, Kind

Result = TypeVar("Result")
TEST_SHARE = 0.2
TOP = 10
# On a busy machine, BENCHMARK_CLOCK=process_time counts CPU seconds, over all threads.
clock = getattr(time, os.environ.get("BENCHMARK_CLOCK", "perf_counter"))

TASTES = 200
TASTE_DECAY = 0.45  # the f-th taste is f^-0.45 times as strong as the first
CHOOSINESS = 1.7  # the spread of the tastes' part in the log-odds of choosing an item
FAME = 2.0  # that of each item's own part
ACTIVITY = 1.1  # that of the log of the length of a history
YEARS = 8
USERS_A_BLOCK = 500


@dataclass(frozen=True, eq=False)
class Case:
    """Frames of user, item, value[, time], with ids as text."""

    train: pd.DataFrame
    test: pd.DataFrame
    kind: Kind
    holdout: Literal["random", "latest"] = "random"
    items: Path | None = None

    @cached_property
    def data(self) -> Dataset:
        """The training rows, as mfdash reads them."""
        return mfdash.read(self.train, items=self.items, kind=self.kind)

    def rmse(self, predictions: Iterable[float]) -> float:
        """Over every test row, those of unseen users and items included."""
        return float(np.sqrt(np.mean((np.fromiter(predictions, float) - self.test["value"].to_numpy()) ** 2)))

    def rmse_of(self, model: "mfdash.Recommender") -> float:
        return self.rmse(model.predict(self.test.drop(columns="value"))["prediction"])

    def ndcg(self, lists: pd.DataFrame) -> float:
        """NDCG@10 of lists of user, item and rank, over the known users who have test rows."""
        wanted = self.test.loc[self.test["user"].isin(self.train["user"].unique()), ["user", "item"]]
        hits = lists.astype({"user": str, "item": str}).merge(wanted)
        gains = (1 / np.log2(1 + hits["rank"])).groupby(hits["user"]).sum()
        counts = wanted.groupby("user").size().clip(upper=TOP)
        ideal = np.cumsum(1 / np.log2(np.arange(2, TOP + 2)))
        return float((gains.reindex(counts.index, fill_value=0) / ideal[counts - 1]).mean())


def cut(rows: pd.DataFrame, kind: Kind, latest: bool = False, items: Path | None = None) -> Case:
    """Hold out a fifth of the rows: random ones, or each user's latest."""
    rows = rows.drop_duplicates(["user", "item"], keep="last")
    draws = np.random.default_rng(0).random(len(rows))
    held = draws < TEST_SHARE
    if latest:
        rows = rows.iloc[np.lexsort([draws, rows["time"]])]
        histories = rows.groupby("user")["item"]
        held = histories.cumcount(ascending=False) < np.floor(histories.transform("size") * TEST_SHARE)
    return Case(rows[~held], rows[held], kind, "latest" if latest else "random", items)


def _table(path: Path, columns: str, **options: object) -> pd.DataFrame:
    return pd.read_csv(path, names=columns.split(), dtype={"user": str, "item": str}, **options)


def _movielens(folder: Path, latest: bool = False) -> Case:
    rows = _table(folder / "ml-latest-small/ratings.csv", "user item value time", header=0)
    return cut(rows, "ratings", latest, folder / "ml-latest-small/movies.csv")


def _tweetings(folder: Path) -> Case:
    rows = _table(folder / "movietweetings-100k/ratings.dat", "user item value time", sep="::", engine="python")
    return cut(rows, "ratings", items=folder / "movietweetings-100k/movies.dat")


def _lastfm(folder: Path) -> Case:
    return cut(_table(folder / "lastfm-2k/user_artists.dat", "user item value", sep="\t", header=0), "events")


def _retail(folder: Path) -> Case:
    columns = "invoice item title value time price user country"
    rows = _table(folder / "online-retail/online-retail.csv.gz", columns, header=0).dropna(subset="user")
    return cut(rows[rows["value"] > 0].groupby(["user", "item"], as_index=False)["value"].sum(), "events")


def _beauty(folder: Path) -> Case:
    rows = pd.read_csv(folder / "amazon-beauty/events.csv.gz", dtype={"user": str, "item": str})
    return cut(rows.assign(value=1), "events", latest=True, items=folder / "amazon-beauty/items.csv")


def generate(users: int, items: int, rows: int, kind: Kind = "ratings", seed: int = 0) -> pd.DataFrame:
    """About this many rows of user, item, value and time, with as many tastes and as long a tail as real data."""
    rng = np.random.default_rng(seed)
    strengths = np.arange(1, TASTES + 1) ** -TASTE_DECAY
    strengths = (strengths / np.linalg.norm(strengths)).astype(np.float32)
    tastes, traits = (rng.standard_normal((count, TASTES), np.float32) for count in (users, items))
    fame, activity = rng.standard_normal(items, np.float32), rng.lognormal(0, ACTIVITY, users)
    lengths = np.clip(np.rint(activity * rows / activity.sum()), 1, items * 2 // 3).astype(int)
    chosen, matches = [], []
    for start in range(0, users, USERS_A_BLOCK):
        match = (tastes[start : start + USERS_A_BLOCK] * strengths) @ traits.T
        # Whichever items come first in a race at these rates are a sample without replacement.
        waits = rng.standard_exponential(match.shape, np.float32) * np.exp(-CHOOSINESS * match - FAME * fame)
        for row, length in enumerate(lengths[start : start + USERS_A_BLOCK]):
            chosen.append(np.argpartition(waits[row], length)[:length])
            matches.append(match[row, chosen[-1]])
    user, item, match = np.arange(users).repeat(lengths), np.concatenate(chosen), np.concatenate(matches)

    days = (1 + rng.poisson(np.sqrt(lengths)))[user]  # a user rates in a few sittings
    sitting, pace = rng.integers(days), rng.uniform(1, 365 * YEARS / 2, users)[user]
    day = np.floor(rng.uniform(0, 365 * YEARS / 2, users)[user] + pace * sitting / days)
    _, occasion = np.unique(user * 10_000 + sitting, return_inverse=True)
    mood = rng.standard_normal(occasion.max() + 1)[occasion]
    biases = 0.4 * rng.standard_normal(users)[user] + (0.15 * fame + 0.35 * rng.standard_normal(items))[item]
    liking = biases + 0.7 * match + 0.2 * mood + 0.55 * rng.standard_normal(len(user))
    liking -= liking.mean()
    value = np.clip(np.rint(3.6 + liking), 1, 5) if kind == "ratings" else np.ceil(np.exp(liking))
    time = 1_400_000_000 + (86_400 * day + rng.integers(3600, size=len(user))).astype(np.int64)
    ids = {name: pd.Series(column).astype(str) for name, column in (("user", user), ("item", item))}
    return pd.DataFrame(ids | {"value": value, "time": time})


def _generated(users: int, items: int, training_rows: int, kind: Kind) -> Case:
    rows = round(training_rows / (1 - TEST_SHARE))
    return cut(generate(users, items, rows, kind), kind)


REAL: dict[str, Callable[[Path], Case]] = {
    "movielens": _movielens,
    "movielens-latest": partial(_movielens, latest=True),
    "tweetings": _tweetings,
    "lastfm": _lastfm,
    "retail": _retail,
}
GENERATED = {
    "generated-100k": partial(_generated, 2_000, 2_500, 100_000, "ratings"),
    "generated-1m": partial(_generated, 12_000, 10_000, 1_000_000, "ratings"),
    "generated-1m-events": partial(_generated, 12_000, 10_000, 1_000_000, "events"),
    "generated-1m-dense": partial(_generated, 6_040, 3_706, 1_000_000, "ratings"),  # the shape of MovieLens 1M
    "generated-thin": partial(_generated, 25_000, 10_000, 150_000, "ratings"),
}
ON_REQUEST = {"beauty": _beauty}  # real sets that only `--sets` brings in


def load(name: str, folder: Path | None) -> Case:
    if name in GENERATED:
        return GENERATED[name]()
    if folder is None:
        raise SystemExit(f"{name} is a real data set: pass --data FOLDER.")
    return (REAL | ON_REQUEST)[name](folder)


def arguments(description: str | None) -> argparse.ArgumentParser:
    """A parser with --data and --sets."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, help="the folder of real data sets")
    parser.add_argument("--sets", nargs="+", choices=[*REAL, *ON_REQUEST, *GENERATED], help="run on these alone")
    return parser


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The result, and the seconds of the quickest run."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return result, min(seconds)
