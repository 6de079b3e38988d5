"""The lines of a shop's orders that are no products. Only their titles tell, so the user decides whether they go."""

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.ids import listed
from mfdash.data.reading.vocabulary.marks import CHARGE_WORD, is_charge


def charges(data: Dataset) -> pd.DataFrame:
    """item, title and lines, for the items of a shop's orders that look like postage, fees or adjustments."""
    is_shop = data.kind == "events" and (data.orders is not None or data.log.price is not None)
    likely = np.flatnonzero(data.labels.str.contains(CHARGE_WORD, case=False) & is_shop)
    lines = np.bincount(data.log.item, minlength=len(data.items))
    found = [at for at in likely if lines[at] and is_charge(data.labels[at])]
    table = pd.DataFrame({"item": data.items[found], "title": data.labels[found], "lines": lines[found]})
    return table.sort_values("lines", ascending=False, kind="stable", ignore_index=True)


def on_charges(data: Dataset, remedy: str) -> list[str]:
    """A warning, where there are any. `remedy` is the caller's name for `drop_items`."""
    if (found := charges(data)).empty:
        return []
    titles = listed(pd.Index(found["title"]).unique(), most=12)
    return [f"Some lines may be postage or fees: {titles}. Leave them out with {remedy}, or they can be recommended."]
