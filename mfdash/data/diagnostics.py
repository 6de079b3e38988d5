"""What a data set can and cannot support, said before any training."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from mfdash.data.dataset import Dataset

_FEW_ROWS, _SHORT_HISTORY = 500, 3


def concerns(data: Dataset) -> list[str]:
    """Plain sentences, one for each weakness. None means that the data is fit to train on."""
    checks = (_one_user, _too_small, _short_histories, _rare_items, _islands, _one_value, _nothing_left)
    return [found for check in checks if (found := check(data))]


def _one_user(data: Dataset) -> str | None:
    return "There is only one user, and a recommender learns from many." if data.active_users == 1 else None


def _too_small(data: Dataset) -> str | None:
    if len(data) >= _FEW_ROWS:
        return None
    what = "rows" if len(data) == len(data.log) else "pairs of a user and an item"
    return f"There are only {len(data):,} {what}. A model will train, but its test figures will be mostly luck."


def _short_histories(data: Dataset) -> str | None:
    share = np.mean(data.user_counts[data.user_counts > 0] < _SHORT_HISTORY)
    if share < 0.4:
        return None
    return (
        f"{share:.0%} of users have only one or two items. That says little of their taste, so their lists will lean "
        "on what is popular."
    )


def _rare_items(data: Dataset) -> str | None:
    share = np.mean(data.item_counts[data.item_counts > 0] == 1)
    if share < 0.5:
        return None
    return (
        f"{share:.0%} of items have a single user. Little can be learned of them, so they will rarely be recommended."
    )


def _islands(data: Dataset) -> str | None:
    users, size = len(data.users), len(data.users) + len(data.items)
    indptr = np.pad(data.indptr, (0, len(data.items)), mode="edge").astype(np.int32)
    links = sparse.csr_array((np.ones(len(data)), data.item + np.int32(users), indptr), (size, size))
    group = connected_components(links, connection="weak")[1][:users]
    rows = np.bincount(group, data.user_counts)
    apart = 1 - rows.max() / len(data)
    if apart < 0.05:
        return None
    return (
        f"Users and items fall into {np.count_nonzero(rows):,} groups that share nothing, and {apart:.0%} of the rows "
        "lie outside the largest. What is learned in one group says nothing of another."
    )


def _one_value(data: Dataset) -> str | None:
    if data.kind != "ratings":
        return None
    shares = pd.Series(data.value).value_counts(normalize=True)
    if len(shares) == 1:
        return f"Every rating is {shares.index[0]:g}, so there is nothing to predict. Read the rows as events instead."
    if shares.iloc[0] < 0.95:
        return None
    return f"{shares.iloc[0]:.0%} of the ratings are {shares.index[0]:g}, so predicted ratings will hardly differ."


def _nothing_left(data: Dataset) -> str | None:
    share = np.mean(data.user_counts[data.user_counts > 0] == data.active_items)
    return (
        f"{share:.0%} of users already have every item, so there is nothing new to list for them."
        if share > 0.2
        else None
    )
