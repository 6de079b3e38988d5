"""Newer rows, folded into a model without training."""

from typing import Any, NamedTuple

from mfdash.api.recommender import Recommender
from mfdash.data.dataset import Dataset
from mfdash.data.joining import joined
from mfdash.data.read import read
from mfdash.recommend.new_items import carry_over


class Update(NamedTuple):
    model: Recommender
    added: int  # rows
    repeated: int  # rows that were dropped, since the model had them already
    users: int  # how many have rows for the first time
    items: int


def updated(model: Recommender, rows: Any, **options: Any) -> Update:
    """`rows` is a data set, or anything that `read` takes, with its options."""
    old = model.model.data
    old.require_rows()
    data, added, repeated = joined(old, rows if isinstance(rows, Dataset) else read(rows, like=old, **options))
    carry_over(old, data)
    users = int((data.user_counts > 0).sum() - (data.user_counts[: len(old.users)] * old.user_counts > 0).sum())
    items = int((data.item_counts > 0).sum() - (data.item_counts[: len(old.items)] * old.item_counts > 0).sum())
    return Update(Recommender(model.model.updated(data)), added, repeated, users, items)
