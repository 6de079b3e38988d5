"""The lists of the model that was tested, beside what their users then took. That model is not kept, so these are."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mfdash.evaluation.metrics import TOP, positions_in
from mfdash.models.model import Model
from mfdash.recommend.lists import Seen, lists_for

if TYPE_CHECKING:
    from mfdash.evaluation.judging import TestSet

MOST_USERS = 20_000


@dataclass(frozen=True, eq=False)
class TestedLists:
    """It stands by itself: its positions are among its own users and items."""

    __test__ = False  # for pytest, which goes by the name
    tag = "TestedLists"

    users: pd.Index
    items: pd.Index
    titles: pd.Index
    was_offered: np.ndarray  # for each item, whether anyone had it before the test, without which no list held it
    new: np.ndarray  # a list for each user, with -1 in an empty place
    repeats: np.ndarray | None
    # An entry for each user and item that they took or rated in the test, by user and then by time.
    user: np.ndarray
    item: np.ndarray
    value: np.ndarray
    time: np.ndarray | None  # the first, where there are dates
    is_repeat: np.ndarray
    is_wanted: np.ndarray  # whether a list that holds it scores a hit

    @classmethod
    def of(cls, test: "TestSet", model: Model) -> "TestedLists":
        """For the users with a past. Of more than MOST_USERS, a random part is kept, those who came back first."""
        train, held = test.train, test.held
        log = held.log.take(held.taken & (held.log.user >= 0))
        user, item = positions_in(train.users, held.users)[log.user], positions_in(train.items, held.items)[log.item]
        users = np.random.default_rng(0).permutation(np.flatnonzero(train.user_counts + train.rejected.counts))
        users = np.sort(users[np.argsort(~np.isin(users, user), kind="stable")][:MOST_USERS])
        rows = pd.DataFrame({"user": user, "item": np.where(item < 0, len(train.items) + log.item, item)})
        rows = rows.assign(value=log.value, time=0 if log.time is None else log.time)[np.isin(user, users)]
        summed = {"value": "last" if held.kind == "ratings" else "sum", "time": "min"}
        taken = rows.groupby(["user", "item"], as_index=False).agg(summed).sort_values(["user", "time"], kind="stable")
        user, item = taken["user"].to_numpy(), taken["item"].to_numpy()
        wanted = np.concatenate([truth.keys for truth in (test.new, test.repeats) if truth])

        def lists(seen: Seen) -> np.ndarray:
            return lists_for(model.ranker, model.histories(users), TOP, train.item_counts > 0, seen).items

        new, repeats = lists(False), lists("only") if test.repeats else None
        items = np.unique(np.concatenate([item, new.ravel(), (new if repeats is None else repeats).ravel()]))
        items = items[items >= 0]

        def renumbered(places: np.ndarray) -> np.ndarray:
            return np.where(places < 0, -1, np.searchsorted(items, places)).astype(np.int32)

        return cls(
            train.users[users],
            train.items.append(held.items)[items],
            train.labels.append(held.labels)[items],
            np.pad(train.item_counts, (0, len(held.items)))[items] > 0,
            renumbered(new),
            None if repeats is None else renumbered(repeats),
            np.searchsorted(users, user).astype(np.int32),
            renumbered(item),
            taken["value"].to_numpy(np.float32),
            taken["time"].to_numpy(np.int64) if train.has_dates else None,
            train.pairs.find(user, item) >= 0,
            np.isin(user.astype(np.int64) * test.new.items + item, wanted),
        )
