"""How good predictions and lists are, against held-out rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash.data.dataset import Dataset
from mfdash.models.weighting import liking_cut

TOP = 10
FEWEST_TO_JUDGE = 30  # fewer validation rows or users than this would choose by chance
ENTRIES_A_BLOCK = 3_000_000  # pairs of a listed item and a user who has it


def rmse(predictions: np.ndarray, truth: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(predictions - truth), dtype=np.float64)))


def error_metrics(errors: np.ndarray, owner: np.ndarray) -> dict[str, np.ndarray]:
    """For each owner of some errors, numbered from 0."""
    counts = np.bincount(owner)
    squared, absolute = (np.bincount(owner, sizes) / counts for sizes in (np.square(errors), np.abs(errors)))
    return {"rmse": np.sqrt(squared), "mae": absolute}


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

    def hit_rate(self, lists: np.ndarray) -> np.ndarray:
        return self.hits(lists).any(axis=1).astype(float)

    def average_precision(self, lists: np.ndarray) -> np.ndarray:
        """The precision at each hit, summed, over the number of items to find."""
        hits = self.hits(lists)
        return (hits * hits.cumsum(axis=1) / np.arange(1, lists.shape[1] + 1)).sum(axis=1) / self.counts

    def reciprocal_rank(self, lists: np.ndarray) -> np.ndarray:
        return (self.hits(lists) / np.arange(1, lists.shape[1] + 1)).max(axis=1)


def list_metrics(truth: GroundTruth, train: Dataset, lists: np.ndarray, exact: bool = True) -> dict[str, np.ndarray]:
    """Each user's figures, NaN where they have none. Unless `exact`, large data has diversity for a sample of them."""
    return {
        "ndcg": truth.ndcg(lists),
        "precision": truth.precision(lists),
        "recall": truth.recall(lists),
        "hit_rate": truth.hit_rate(lists),
        "map": truth.average_precision(lists),
        "mrr": truth.reciprocal_rank(lists),
        "novelty": novelty(train, lists),
        "diversity": diversity(train, lists, exact),
    }


def coverage(train: Dataset, lists: np.ndarray) -> float:
    """The share of the items with training rows that are in some list."""
    return np.count_nonzero(_users_of(train, np.unique(lists))) / train.active_items


def novelty(train: Dataset, lists: np.ndarray) -> np.ndarray:
    """Each list's mean of -log2(the share of users who have the item). An item that nobody has counts as having one."""
    bits = np.log2(train.active_users / np.maximum(_users_of(train, lists), 1))
    return _ratio((bits * (lists >= 0)).sum(axis=1), (lists >= 0).sum(axis=1))


def diversity(train: Dataset, lists: np.ndarray, exact: bool = True) -> np.ndarray:
    """Each list's mean cosine distance between two of its items, as sets of the users who have them."""
    counts, overlap = _users_of(train, lists), np.full(len(lists), np.nan)
    blocks = min(1 + int(counts.sum()) // ENTRIES_A_BLOCK, len(lists))
    touches = train.matrix()
    for block in range(blocks if exact else 1):
        own = counts[block::blocks]
        row, place = np.nonzero(own)
        units = (own[row, place] ** -0.5).astype(np.float32), (lists[block::blocks][row, place], row)
        # The squared length of a sum of unit vectors is their number, plus the cosines of all ordered pairs.
        sums = touches @ sparse.csr_array(units, (len(train.items), len(own)))
        squares = np.bincount(sums.indices, np.square(sums.data), len(own))
        overlap[block::blocks] = squares - np.count_nonzero(own, axis=1)
    sizes = (lists >= 0).sum(axis=1)
    return np.clip(1 - _ratio(overlap, sizes * (sizes - 1)), 0, 1)


def _users_of(train: Dataset, items: np.ndarray) -> np.ndarray:
    """None have an empty place in a list, or an item from beyond the training rows."""
    return np.append(train.item_counts, 0)[np.minimum(items, len(train.items))]


def _ratio(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return sums / np.where(counts > 0, counts, np.nan)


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
