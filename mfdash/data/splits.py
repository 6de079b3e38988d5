"""Cut rows into those to learn from and those to judge by. No cut looks at a row's value."""

from typing import Literal

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.errors import InputError

Holdout = Literal["latest", "random"]


def default_holdout(data: Dataset) -> Holdout:
    return "random" if data.time is None else "latest"


def held_out(data: Dataset, holdout: str, share: float, seed: int) -> np.ndarray:
    """A mask of about `share` of the rows: each user's latest, or random ones."""
    rng = np.random.default_rng([seed, len(data)])  # a cut within a cut must not repeat the first one's draws
    if holdout == "random":
        return rng.random(len(data), np.float32) < share
    time = _times(data)
    # Rounding at random lets users with short histories count too; everyone keeps a row to learn from.
    quota = np.minimum((data.user_counts * share + rng.random(len(data.users))).astype(int), data.user_counts - 1)
    moment = np.cumsum(np.concatenate([[True], (time[1:] != time[:-1]) | (data.user[1:] != data.user[:-1])]))
    order = np.argsort(moment + rng.random(len(data)) / 2, kind="stable")  # rows of one moment fall at random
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
