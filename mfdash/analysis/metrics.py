"""How good predictions and lists are, against held-out rows."""

from dataclasses import dataclass

import numpy as np

from mfdash.data.dataset import Dataset

TOP = 10


def rmse(predictions: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(predictions - truth), dtype=np.float64)))


@dataclass(frozen=True, eq=False)
class Wanted:
    """The held-out items that each user's list should find, for known users with at least one."""

    users: np.ndarray
    counts: np.ndarray
    keys: np.ndarray  # user * items + item, rising
    items: int

    @classmethod
    def of(cls, train: Dataset, held: Dataset, cut: float | None, most: int | None = None, seed: int = 0) -> "Wanted":
        """Hits are ratings above `cut`, or all events. With `most`, a random sample of that many users."""
        hit = train.user_counts[held.user] > 0
        if cut is not None:
            hit &= held.value > cut
        users, counts = np.unique(held.user[hit], return_counts=True)
        if most is not None and len(users) > most:
            sample = np.sort(np.random.default_rng(seed).choice(len(users), most, replace=False))
            users, counts = users[sample], counts[sample]
        keys = np.sort(held.user[hit].astype(np.int64) * len(held.items) + held.item[hit])
        return cls(users, counts, keys, len(held.items))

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
