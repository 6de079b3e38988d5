"""How good predictions and lists are, against held-out rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.models.weighting import liking_cut

TOP = 10
FEWEST_TO_JUDGE = 30  # fewer validation rows or users than this would choose by chance


def rmse(predictions: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(predictions - truth), dtype=np.float64)))


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """The held-out items that each user's list should find, for known users with at least one."""

    users: np.ndarray  # positions in the data that was learned from
    counts: np.ndarray
    keys: np.ndarray  # user * items + item, rising. Items that only the held-out rows know come after the rest
    items: int

    @classmethod
    def of(cls, train: Dataset, held: Dataset, liked: float | None = None, repeats: bool = False) -> "GroundTruth":
        """A hit is anything taken, or a liked rating, of an item that is new to the user or, with `repeats`, is not."""
        user, item = _hits(held, liking_cut(train, liked))
        user, place = positions_in(train.users, held.users)[user], positions_in(train.items, held.items)[item]
        had, rejected = (rows.find(user, place) >= 0 for rows in (train.pairs, train.rejected))
        is_known = np.append(train.user_counts + train.rejected.counts, 0)[user] > 0
        hit, width = had if repeats else is_known & ~had & ~rejected, len(train.items) + len(held.items)
        keys = np.unique(user[hit] * width + np.where(place < 0, len(train.items) + item, place)[hit])
        return cls(*np.unique(keys // width, return_counts=True), keys, width)

    def sample(self, most: int, seed: int = 0) -> "GroundTruth":
        """For at most so many of the users."""
        if len(self.users) <= most:
            return self
        picked = np.sort(np.random.default_rng(seed).choice(len(self.users), most, replace=False))
        keys = self.keys[np.isin(self.keys // self.items, self.users[picked])]
        return replace(self, users=self.users[picked], counts=self.counts[picked], keys=keys)

    def hits(self, lists: np.ndarray) -> np.ndarray:
        """Which entries are wanted, in lists with a row for each of `users`."""
        return self._places(lists) >= 0

    def found(self, lists: np.ndarray) -> np.ndarray:
        """Which of `keys` are in the lists."""
        found = np.zeros(len(self.keys) + 1, bool)
        found[self._places(lists)] = True
        return found[:-1]

    def _places(self, lists: np.ndarray) -> np.ndarray:
        keys = self.users[:, None].astype(np.int64) * self.items + lists
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where((self.keys[places] == keys) & (lists >= 0), places, -1)

    def ndcg(self, lists: np.ndarray) -> np.ndarray:
        discount = 1 / np.log2(np.arange(2, lists.shape[1] + 2))
        return self.hits(lists) @ discount / discount.cumsum()[np.minimum(self.counts, lists.shape[1]) - 1]

    def precision(self, lists: np.ndarray) -> np.ndarray:
        return self.hits(lists).mean(axis=1)

    def recall(self, lists: np.ndarray) -> np.ndarray:
        return self.hits(lists).sum(axis=1) / self.counts


def positions_in(known: pd.Index, ids: pd.Index) -> np.ndarray:
    """Where each id is among the known ones, or UNKNOWN."""
    return np.arange(len(ids)) if ids is known else known.get_indexer(ids)


def _hits(held: Dataset, cut: float) -> tuple[np.ndarray, np.ndarray]:
    """A purchase counts though it was returned later, as it would on the day. What they disliked or hid does not."""
    if held.kind == "ratings":
        return held.user[held.value > cut], held.item[held.value > cut]
    log, hit = held.log, held.taken & (held.log.user >= 0)
    if log.word is not None:
        keys = log.user.astype(np.int64) * len(held.items) + log.item
        rejections = [place for place, word in enumerate(held.words) if word.effect == "rejection"]
        hit &= ~np.isin(keys, keys[np.isin(log.word, rejections)])
    return log.user[hit], log.item[hit]
