"""What each user attribute, or item genre, does in a model that learned from them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mfdash.inspect.factors import ends, readable
from mfdash.memo import public
from mfdash.models.model import Model


@dataclass(frozen=True, eq=False)
class Effects:
    """A row for each tag, relative to the tags that the average owner has of the same kind."""

    names: pd.Index
    owners: np.ndarray
    bias: np.ndarray  # in units of ratings
    leaning: np.ndarray  # on each readable factor, in spreads of that factor
    vectors: np.ndarray


@public
def effects(model: Model, of: str) -> Effects | None:
    """Of "users'" attributes or "items'" genres, or None where the model has no such term."""
    if model.rating is None:
        return None
    side, tags = (
        (model.rating.users, model.data.user_tags) if of == "users" else (model.rating.items, model.data.item_tags)
    )
    if "attributes" not in side.features or not len(tags):
        return None
    table, owners = (
        side.features["attributes"][: len(tags)].astype(np.float64),
        np.bincount(tags.tag, minlength=len(tags)),
    )
    # Everyone has some age, so what all ages add is no effect of age. Names such as "age: 25 to 34" give the kinds.
    kinds = tags.names.str.extract(r"^(.*?): ", expand=False).factorize()[0]
    for kind in range(kinds.max() + 1):
        table[kinds == kind] -= np.average(table[kinds == kind], axis=0, weights=owners[kinds == kind] + 1e-9)
    found = readable(model, "rating")
    shown = len(found.names)
    if of == "users":
        leaning = table[:, 1:] @ found.user_turn[:, :shown]
    else:
        spread = np.sqrt(np.average(found.loadings**2, axis=0, weights=model.data.item_counts))
        leaning = table[:, 1:] @ found.item_turn[:, :shown] / (spread + 1e-12)
    return Effects(tags.names, owners, table[:, 0], leaning, table[:, 1:])


def moved_items(model: Model, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What a change of taste adds to each item's rating; and the well-known items that it raises and lowers most."""
    assert model.rating is not None
    change = (model.rating.items.factors[:-1] - readable(model, "rating").item_centre) @ vector
    return change, *ends(model.data.item_counts, change)
