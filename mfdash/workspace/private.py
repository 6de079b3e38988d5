"""A run without its users, for a shared link or a demo that hides them.

No user's id, events, attributes or weights are in it, so a page has none to show, whatever it forgets to check. Figures
that need the rows and tell of no one user are marked `public`, and are worked out from the original.

The fields of the model and its data are copied by name, so a new one stays private until it is named here.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data.dataset import ANONYMOUS_FROM, Dataset, Totals
from mfdash.data.events import DAY
from mfdash.data.tags import Tags
from mfdash.errors import NoHistoriesError
from mfdash.evaluation.run import Run
from mfdash.memo import stand_in
from mfdash.models.model import Model

PRIVATE = "This needs users and their histories, which are private here."
NOBODY = pd.Index([""], dtype="str")  # without events. Tables of users need a last row, for UNKNOWN to find
OF_THE_WHOLE = ("active_users", "now", "dates", "digest")


@dataclass(frozen=True, eq=False, repr=False)
class PrivateDataset(Dataset):
    """It refuses the columns of its pairs, so that nothing takes their absence for a finding."""

    def require_rows(self) -> Any:
        raise NoHistoriesError(PRIVATE)

    user = item = value = property(require_rows)


def without_users(run: Run) -> Run:
    model = run.model
    moved, rules = model.for_data(_items_alone(model.data)), replace(model.rules, sent=None)
    scorers = moved.scorer, moved.fallback, moved.predictor
    private = Model(moved.data, model.settings, *scorers, model.metrics, rules=rules)
    for copy, original in ((private, model), (private.data, model.data), (private.predictor, model.predictor)):
        if copy is not None:
            stand_in(copy, original)
    return replace(run, model=private, tested_lists=None)


def _items_alone(data: Dataset) -> Dataset:
    counts = data.item_counts.astype(np.int64)
    private = PrivateDataset(
        data.kind,
        NOBODY,
        data.items,
        data.log.take(np.empty(0, np.int64)),
        titles=data.titles,
        user_tags=_common(data.user_tags),
        item_tags=data.item_tags,
        name=data.name,
        day_first=data.day_first,
        totals=Totals(np.zeros(1, np.int64), counts, counts),
        words=data.words,
        listed_items=data.listed_items,
    )
    known = vars(private)  # where its cached properties are kept
    known |= {name: getattr(data, name) for name in OF_THE_WHOLE}
    if (last := data.item_last_times) is not None:
        known["last_times"] = np.full(2, data.now or 0)
        # To the second, these would join the items of one visit.
        known["item_last_times"] = np.where(last > 0, last // DAY * DAY, last) if data.has_dates else last
    return private


def _common(tags: Tags) -> Tags:
    """The attributes that many have, and how many, but not who."""
    owners = np.bincount(tags.tag, minlength=len(tags))
    common = np.flatnonzero(owners >= ANONYMOUS_FROM)
    tag = np.arange(len(common), dtype=np.int32).repeat(owners[common])
    return Tags(tags.names.take(common), np.zeros_like(tag), tag)
