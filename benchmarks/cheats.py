"""Cheats planted in real ratings, for `explanations.py cheats`. Each kind adds new users to a copy of the data.

The first three kinds resemble the sample's. The rest were written after the detector, which was not tuned to them.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY, Events

KINDS = {
    "constant": "one rating for everything",
    "random": "any rating, for items picked by popularity",
    "rush": "push an item within three days, among ratings near each item's mean",
    "random filler": "push an item, among ratings drawn around the global mean for any items",
    "average filler": "push an item, among ratings near the mean of any items",
    "bandwagon": "push an item, with top marks for the five most popular and random filler",
    "segment": "push an item, with top marks for five items of its fans and bottom marks for the filler",
    "love and hate": "sink an item, with top marks for the filler",
    "contrarian": "each item's mean mirrored on the scale",
    "near constant": "the top level, or one time in five the next",
    "copied, in a month": "sink an item, behind a copy of a real profile",
    "copied, five targets": "sink five items over years, behind a copy of a real profile",
    "copied, slowly": "sink one item over years, behind a copy of a real profile",
}


def planted(data: Dataset, kind: str, cheats: int, random: np.random.Generator) -> Dataset:
    """`data` with this many more users, who come last."""
    levels, counts = np.unique(data.value), data.item_counts
    means = np.bincount(data.item, data.value, len(counts)) / np.maximum(counts, 1)
    middling = np.flatnonzero((counts >= 15) & (counts <= 100))
    by_mean = middling[np.argsort(means[middling])]
    sinks = kind.startswith(("love", "copied"))
    pool = by_mean[-len(by_mean) // 3 :] if sinks else by_mean[: len(by_mean) // 3]
    aims = kind not in ("constant", "random", "contrarian", "near constant")
    targets = random.choice(pool, 5 if kind == "copied, five targets" else int(aims), replace=False)
    first, last = data.time.min(), data.time.max()
    spread = {"rush": 3 * DAY, "copied, in a month": 30 * DAY}.get(kind, 0.8 * (last - first))
    opening = random.uniform(first, last - spread)

    profiles = []
    for user in range(len(data.users), len(data.users) + cheats):
        item, value = _cover(data, kind, means, levels, targets, random)
        cover = pd.Series(levels[np.abs(value[:, None] - levels).argmin(axis=1)], item)
        rows = pd.concat([pd.Series(levels[0 if sinks else -1], targets), cover])
        rows = rows[~rows.index.duplicated()].sample(frac=1, random_state=random)
        time = opening + random.uniform(0, spread) + random.exponential(600, len(rows)).cumsum()
        profiles.append((np.full(len(rows), user), rows.index, rows, time))
    old = (data.user, data.item, data.value, data.time)
    user, item, value, time = (
        np.concatenate(parts).astype(parts[0].dtype) for parts in zip(old, *profiles, strict=True)
    )
    users = data.users.append(pd.Index([f"cheat {number}" for number in range(cheats)]))
    return replace(data, users=users, log=Events(user, item, value, time))


def _cover(
    data: Dataset, kind: str, means: np.ndarray, levels: np.ndarray, targets: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The ratings that a cheat gives beside those of their targets."""
    counts, size, noise = data.item_counts, random.integers(30, 70), data.value.std()
    if kind.startswith("copied"):
        rows = data.user == random.choice(np.flatnonzero((data.user_counts >= 20) & (data.user_counts <= 100)))
        return data.item[rows], data.value[rows]
    by_popularity = kind in ("constant", "random", "rush", "contrarian", "near constant")
    odds = counts if by_popularity else counts > 0
    item = random.choice(len(counts), size, replace=False, p=odds / odds.sum())
    near_mean, anywhere = random.normal(means[item], noise / 2), random.normal(data.value.mean(), noise, size)
    value = {
        "constant": np.full(size, random.choice(levels)),
        "random": random.choice(levels, size),
        "rush": near_mean,
        "average filler": near_mean,
        "segment": np.full(size, levels[0]),
        "love and hate": np.full(size, levels[-1]),
        "contrarian": levels[0] + levels[-1] - near_mean,
        "near constant": random.choice(levels[-2:], size, p=[0.2, 0.8]),
    }.get(kind, anywhere)
    if kind in ("bandwagon", "segment"):
        fans = np.isin(data.user, data.user[data.item == targets[0]]) | (kind == "bandwagon")
        item[:5], value[:5] = np.argsort(-np.bincount(data.item[fans]))[:5], levels[-1]
    return item, value
