"""The rows that settings are tried on, and those that judge them."""

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.splits import held_out
from mfdash.model.fitted import Liking
from mfdash.training.plan import tuning_rows

VALIDATION_SHARE = 0.2
FEWEST_TO_JUDGE = 30  # fewer validation rows or users than this would choose by chance


def validation_cut(data: Dataset, holdout: str, seed: int) -> tuple[Dataset, Dataset]:
    """Rows to try settings on, and rows to judge them by."""
    sample = _sample_users(data, seed)
    held = held_out(sample, holdout, VALIDATION_SHARE, seed)
    return sample.take(~held), sample.take(held)


def hit_cut(train: Dataset, liked: float | None) -> float | None:
    """The rating above which a held-out row is a hit. Every event is one."""
    return Liking.of(train, liked).cut if train.kind == "ratings" else None


def _sample_users(data: Dataset, seed: int) -> Dataset:
    if (rows := tuning_rows(len(data), data.active_items)) == len(data):
        return data
    order = np.random.default_rng(seed).permutation(len(data.users))
    picked = np.zeros(len(order), bool)
    picked[order[: 1 + np.searchsorted(np.cumsum(data.user_counts[order]), rows)]] = True
    return data.take(picked[data.user])
