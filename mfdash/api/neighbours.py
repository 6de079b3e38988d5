"""The items like an item, and the users like a user."""

from typing import Any

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.api.rules import filters_for
from mfdash.errors import InputError
from mfdash.models.model import Model
from mfdash.recommend import new_items, similar

FOR_USERS_LISTS = ("seen", "variety", "repeats", "sent", "pin", "boost", "per_genre")


def similar_items(model: Model, item: Any, n: int, index: Any, filters: dict[str, Any]) -> pd.DataFrame:
    for name in filters.keys() & FOR_USERS_LISTS:
        if (value := filters[name]) is not None and (not np.isscalar(value) or value):
            raise InputError(f"{name} applies to a user's list, not to similar items.")
    data, chosen = model.data, filters_for(model, filters)
    place, n = given.known_item(data, item), given.length(n, len(data.items))
    is_unrelated = not data.item_counts[place] or not similar.is_related(model, place)
    if is_unrelated and new_items.is_described(data, place):
        items, cosines = new_items.alike_by_terms(data, place, n, chosen.allowed | chosen.new)
    elif is_unrelated and data.item_counts[place]:
        items = similar.best(data.item_counts, chosen.allowed & (np.arange(len(data.items)) != place), n)[0]
        return given.ranked(item=data.items[items], title=data.labels[items], similarity=0.0, note=similar.UNRELATED)
    else:
        items, cosines = _nearest(model, place, n, chosen.allowed, "items", index)
        items, cosines = new_items.with_new(data, place, items, cosines, n, chosen)
    return given.ranked(item=data.items[items], title=data.labels[items], similarity=cosines)


def similar_users(model: Model, user: Any, n: int, index: Any) -> pd.DataFrame:
    data = model.data
    place, n = given.known_user(data, user), given.length(n, len(data.users))
    users, cosines = _nearest(model, place, n, data.user_counts > 0, "users", index)
    return given.ranked(user=data.users[users], similarity=cosines)


def has_neighbours(model: Model, user: Any) -> bool:
    """Whether the model has learned enough of a user to name others like them."""
    return bool(similar.directions(model, "users")[given.known_user(model.data, user)].any())


def _nearest(
    model: Model, place: int, n: int, allowed: np.ndarray, of: str, index: Any
) -> tuple[np.ndarray, np.ndarray]:
    if not similar.directions(model, of)[place].any():
        raise InputError(f"The model has learned nothing about this {of[:-1]}, so it can name none like it.")
    if index is None:
        return similar.neighbours(model, place, n, allowed, of)
    from mfdash.search.serving import neighbours

    return neighbours(model, index, place, n, allowed, of=of)
