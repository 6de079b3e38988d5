"""What goes with a basket."""

from typing import Any

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.api.rules import filters_for
from mfdash.data.ids import UNKNOWN, listed
from mfdash.errors import InputError, NoHistoriesError
from mfdash.models.basket_learning import basket_unit
from mfdash.models.model import Model
from mfdash.recommend.baskets import completed
from mfdash.recommend.filters import positions_of

NOT_FOR_BASKETS = ("seen", "repeats", "new_items", "pin", "sent")


def complete(
    model: Model, items: Any, n: int = 10, user: Any = None, reasons: bool = False, **filters: Any
) -> pd.DataFrame:
    data, names = model.data, given.names(items)
    for name in filters.keys() & NOT_FOR_BASKETS:
        raise InputError(f"{name} applies to a user's list, not to a basket.")
    chosen, places = filters_for(model, filters), positions_of(data, names)
    known = UNKNOWN if user is None else given.position(data.users, user, "user")
    found = completed(model, places[places >= 0], known, given.length(n, len(data.items)), chosen)
    item = found.picks.items[0][found.picks.items[0] >= 0]
    notes = [f"unknown items left out: {listed(names[places < 0])}"] if (places < 0).any() else []
    notes += ["unknown user"] * (user is not None and known == UNKNOWN)
    notes += [f"nothing to go on: {'what is selling now' if data.has_dates else 'popular items'}"] * found.is_fallback
    columns = {
        "rank": np.arange(1, len(item) + 1),
        "item": data.items.array.take(item),
        "title": data.labels.array.take(item),
        "score": found.picks.scores[0, : len(item)],
    }
    if reasons:
        columns["reason"] = pd.array(found.reasons(model, chosen), "str")
    return pd.DataFrame(columns | {"note": pd.array(["; ".join(notes)] * len(item), "str")}, copy=False)


def has_baskets(model: Model) -> bool:
    """Whether the data has orders, or users who take several items at one moment."""
    try:
        return basket_unit(model.data) != "history"
    except NoHistoriesError:
        return False
