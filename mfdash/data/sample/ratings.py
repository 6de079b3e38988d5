"""The sample's rows, drawn from its planted truth."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset, Kind
from mfdash.data.events import DAY, Events
from mfdash.data.sample.choices import FIRST, LAST, history_lengths, moments, watched
from mfdash.data.sample.world import PERIODS, Truth, World, invent
from mfdash.data.tagging import describe
from mfdash.errors import InputError

_BLOCK_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Sample:
    data: Dataset
    truth: Truth
    items: pd.DataFrame  # item, title, genres
    users: pd.DataFrame  # user, age, occupation, region

    def frames(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The ratings (or events), items and users, as a user's own files would hold them."""
        value = "rating" if self.data.kind == "ratings" else "count"
        return self.data.frame.rename(columns={"value": value}), self.items.copy(), self.users.copy()


def generate(
    seed: int = 0,
    users: int = 1000,
    items: int = 1200,
    ratings: int = 50_000,
    kind: Kind = "ratings",
    cheats: int | None = None,
) -> Sample:
    """Exactly `ratings` rows: half-star ratings, or counts of plays. By default 2% of raters cheat, 200 at most."""
    if not 0 < users <= ratings <= users * items:
        raise InputError(f"{users:,} users and {items:,} items give from {users:,} to {users * items:,} ratings.")
    if cheats is None:
        cheats = min(users // 50, 200) if kind == "ratings" else 0
    rng = np.random.default_rng(seed)
    world = invent(rng, users, items, cheats)
    lengths = history_lengths(rng, world, ratings)
    indptr = np.concatenate([[0], lengths.cumsum()])
    item, value, time = np.empty(ratings, np.int32), np.empty(ratings, np.float32), np.empty(ratings, np.int64)
    for first, last in pairwise(np.unique([*np.searchsorted(indptr, np.arange(0, ratings, _BLOCK_ROWS)), users])):
        rows = slice(indptr[first], indptr[last])
        item[rows], value[rows], time[rows] = _rows(rng, world, np.arange(first, last), lengths[first:last], kind)
    data = Dataset(
        kind,
        pd.Index(world.people["user"].array),
        pd.Index(world.films["item"].array),
        Events(np.arange(users, dtype=np.int32).repeat(lengths), item, value, time),
        titles=pd.Index(world.films["title"].array),
        user_tags=describe(world.people.drop(columns="user"), np.arange(users))[0],
        item_tags=describe(world.films[["genres"]], np.arange(items))[0],
        name="Generated sample" if kind == "ratings" else "Generated sample of plays",
    )
    return Sample(data, world.truth, world.films, world.people)


def _rows(
    rng: np.random.Generator, world: World, users: np.ndarray, lengths: np.ndarray, kind: Kind
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    truth, owner = world.truth, np.arange(len(users)).repeat(lengths)
    item, time = watched(rng, world, users, lengths), moments(rng, world, users, lengths)
    order = np.argsort(owner * LAST + time, kind="stable")
    user, item, time = users[owner], item[order], time[order]
    days = (time - (np.bincount(owner, time) / lengths)[owner]) / DAY
    dev = (np.sign(days) * np.abs(days) ** 0.4).astype(np.float32)
    usual = truth.mean + truth.item_bias[item] + truth.item_drift[item, (time - FIRST) * PERIODS // (LAST - FIRST)]
    taste = truth.user_factors[user] + truth.taste_drift[user] * dev[:, None]
    stars = usual + truth.user_bias[user] + truth.user_drift[user] * dev
    stars += np.einsum("ij,ij->i", taste, truth.item_factors[item])
    stars += truth.user_noise[user] * rng.standard_normal(len(user), np.float32)
    if kind == "events":
        return item, 1 + rng.poisson(np.exp(stars - truth.mean)), time
    rows = np.flatnonzero((truth.cheats[users] != "")[owner])
    stars[rows] = _cheated(rng, truth, user[rows], item[rows], usual[rows])
    return item, np.clip(np.round(2 * stars) / 2, 0.5, 5), time


def _cheated(
    rng: np.random.Generator, truth: Truth, user: np.ndarray, item: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """Pushers and sinkers hide among ratings near each item's usual one; a burst is all extremes."""
    kind = truth.cheats[user]
    cases = [
        ((kind == "push") & np.isin(item, truth.pushed), 5.0),
        ((kind == "sink") & np.isin(item, truth.sunk), 0.5),
        (kind == "constant", np.array([5.0, 3.0, 1.0])[user % 3]),
        (kind == "random", rng.integers(1, 11, len(user)) / 2),
        (kind == "burst", rng.choice([0.5, 5.0], len(user))),
    ]
    disguise = usual + 0.4 * rng.standard_normal(len(user))
    return np.select([rows for rows, _ in cases], [stars for _, stars in cases], disguise)
