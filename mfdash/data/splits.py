"""Cut rows into those to learn from and those to judge by. No cut looks at a row's value."""

from typing import Literal

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.errors import InputError

Holdout = Literal["latest", "random"]
ROWS_JUDGED = 500_000
FEWEST_STEPS = 0.2  # from one moment to a later one, for each user


def default_holdout(data: Dataset) -> Holdout:
    """The latest rows, unless nearly every user's rows all have one time."""
    if data.time is None:
        return "random"
    same_user = np.diff(data.user[:ROWS_JUDGED]) == 0
    steps = np.count_nonzero(same_user & (np.diff(data.time[:ROWS_JUDGED]) != 0))
    users = 1 + np.count_nonzero(~same_user)
    return "random" if steps < FEWEST_STEPS * min(users, np.count_nonzero(same_user)) else "latest"


def held_out(data: Dataset, holdout: str, share: float, seed: int) -> np.ndarray:
    """A mask of about `share` of the rows: each user's latest, or random ones.

    Where a user's share ends goes by chance, so that short histories count too. Everyone keeps something to learn from.
    """
    rng = np.random.default_rng([seed, len(data)])  # a cut within a cut must not repeat the first one's draws
    if holdout == "random":
        return rng.random(len(data), np.float32) < share
    time = _times(data)
    begins = np.concatenate([[True], (time[1:] != time[:-1]) | (data.user[1:] != data.user[:-1])])
    return (_latest_baskets if data.kind == "events" else _latest_ratings)(data, begins, share, rng)


def _latest_baskets(data: Dataset, begins: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """The events of one moment stay together: a model tuned to guess the rest of a basket is poor at the next one."""
    starts = np.flatnonzero(begins)
    sizes, user = np.diff(starts, append=len(data)), data.user[starts]
    cut = (data.indptr[1:] - share * data.user_counts)[user]
    return ((starts + rng.random(len(data.users))[user] * sizes > cut) & (starts > data.indptr[user])).repeat(sizes)


def _latest_ratings(data: Dataset, begins: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Ratings that share a time were still given one by one, in an order that is lost. So they fall at random."""
    quota = np.minimum((data.user_counts * share + rng.random(len(data.users))).astype(int), data.user_counts - 1)
    order = np.argsort(np.cumsum(begins) + rng.random(len(data)) / 2, kind="stable")
    held = np.empty(len(data), bool)
    held[order] = np.arange(len(data)) >= (data.indptr[1:] - quota)[data.user]
    return held


def from_date(data: Dataset, cut: int) -> np.ndarray:
    """A mask of the rows at or after one time, in seconds since 1970."""
    held = _times(data) >= cut
    if held.all() or not held.any():
        first, last = np.array([_times(data).min(), _times(data).max()], "datetime64[s]").astype("datetime64[D]")
        raise InputError(f"The cut must leave rows on both sides: the data runs from {first} to {last}.")
    return held


def _times(data: Dataset) -> np.ndarray:
    if data.time is None:
        raise InputError('Holding out later rows needs a time column, and this data has none. Use holdout="random".')
    return data.time
