"""What people come back for: how many of an item's users took it on another day too, and how soon."""

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.memo import public

SURENESS = 1.96  # standard errors


@public
def repeats(data: Dataset) -> pd.DataFrame:
    """A row for each item that anyone took again, by the least that its true share is likely to be (Wilson's bound).

    Where times only count steps, every step is another visit, and `gap` is in steps.
    """
    data.require_rows()
    rows, count = data.evidence, len(data.items)
    assert rows.time is not None
    order = np.argsort(rows.owner.astype(np.int64) * count + rows.item, kind="stable")
    item, visit = rows.item[order], rows.time[order] // (DAY if data.has_dates else 1)
    is_same_pair = (item[1:] == item[:-1]) & (rows.owner[1:] == rows.owner[:-1])
    again = np.flatnonzero(is_same_pair & (visit[1:] > visit[:-1]))
    gaps = pd.DataFrame({"user": rows.owner[again], "gap": visit[again + 1] - visit[again]}).groupby(item[again])
    found = gaps.agg(came_back=("user", "nunique"), repeats=("gap", "size"), gap=("gap", "median"))
    places = found.index.to_numpy()
    users = data.item_counts[places]
    share, doubt = found["came_back"].to_numpy() / users, SURENESS**2 / users
    least = (share + doubt / 2 - np.sqrt(doubt * (share * (1 - share) + doubt / 4))) / (1 + doubt)
    table = found.assign(item=data.items[places], title=data.labels[places], users=users, share=share)
    columns = ["item", "title", "users", "came_back", "share", "repeats", "gap"]
    table = table[columns].iloc[np.argsort(-least, kind="stable")].reset_index(drop=True)
    table.attrs = {"unit": "day" if data.has_dates else "step"}
    return table
