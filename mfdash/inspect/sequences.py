"""What follows what: of the users who took an item for the first time, how many took another at their next moment."""

import numpy as np
import pandas as pd
from scipy import sparse, special

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.memo import public

FEWEST_USERS = 5
LARGEST_MOMENT = 50  # new items. A wholesaler's order, or a day spent rating old films, says little about order
FALSE_ALARM = 0.05  # the chance that a log without any order shows a clear pair
ITEMS_A_BLOCK = 4096


@public
def sequences(data: Dataset) -> pd.DataFrame:
    """A row for each pair that FEWEST_USERS took in that order, the furthest beyond chance first."""
    data.require_rows()
    rows, items = data.evidence, len(data.items)
    assert rows.time is not None
    begins = np.ones(len(rows), bool)
    begins[1:] = (rows.owner[1:] != rows.owner[:-1]) | (rows.time[1:] != rows.time[:-1])
    moment, owner = begins.cumsum(dtype=np.int32) - 1, rows.owner[begins]
    first = ~pd.Index(rows.owner.astype(np.int64) * items + rows.item).duplicated()
    is_small = np.bincount(moment[first], minlength=len(owner)) <= LARGEST_MOMENT
    taken = sparse.csr_array((np.ones(first.sum(), np.int32), (moment[first], rows.item[first])), (len(owner), items))
    steps = np.flatnonzero((owner[1:] == owner[:-1]) & is_small[1:] & is_small[:-1])
    earlier, later = taken[steps].T.tocsr(), taken[steps + 1]

    def frequent(start: int, stop: int) -> sparse.csr_array:
        counts = earlier[start:stop] @ later
        counts.data *= counts.data >= FEWEST_USERS
        counts.eliminate_zeros()
        return counts

    counts = sparse.vstack(parallel.over(parallel.blocks(items, ITEMS_A_BLOCK), frequent)).tocoo()
    (item, then), users = counts.coords, counts.data
    leaving, arriving = earlier @ later.sum(axis=1), later.T @ earlier.sum(axis=0)
    expected = leaving[item] * (arriving[then] / max(leaving.sum(), 1))
    is_clear = special.pdtrc(users - 1, expected) < FALSE_ALARM / max(data.active_items, 1) ** 2
    returned = earlier.sum(axis=1)[item]
    table = pd.DataFrame(
        {
            "item": data.items[item],
            "title": data.labels[item],
            "next_item": data.items[then],
            "next_title": data.labels[then],
            "came_back": returned,
            "users": users,
            "share": users / returned,
            "lift": users / expected,
            "clear": is_clear,
        }
    )
    surprise = np.sign(users - expected) * (users * np.log(users / expected) - users + expected)
    return table.iloc[np.lexsort((then, item, -surprise))].reset_index(drop=True)
