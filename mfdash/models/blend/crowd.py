"""What everyone takes: over all time, and now. Each count is of signed-in users, over its mean."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from mfdash.compiled import kernel
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.models.blend.profiles import EvidenceRules, trusted
from mfdash.models.blend.signal import Pairs, Signal, wording
from mfdash.models.histories import Histories
from mfdash.models.popular import WIDELY_CHOSEN
from mfdash.models.scorer import NewRows
from mfdash.models.topn import Lists, Ranking

LAST_BASKET_DECAYS = (0.3, 0.8)
HALF_LIVES = (1, 4, 16)  # days
OTHER_HALF_LIVES = (3, 12)
BRISK = 2.0  # times the mean count


@dataclass(frozen=True, eq=False)
class CrowdSignal(Signal):
    """The same for everyone."""

    shapes: ClassVar = {"counts": ("items", "columns")}

    counts: np.ndarray

    @classmethod
    @abstractmethod
    def of(cls, data: Dataset, rules: EvidenceRules) -> Self: ...

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking.of(self.counts @ self.mix)

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        return self._ranking.lists(allowed, n, histories.seen)

    def values(self, histories: Histories, pairs: Pairs, had: np.ndarray) -> np.ndarray:
        return self.counts.take(pairs.item, axis=0)

    def answers(self, histories: Histories) -> np.ndarray:
        return np.ones(len(histories), bool)

    def recounted(self, data: Dataset) -> Self:
        """With newer rows counted."""
        return replace(self, counts=self.of(data, self.rules).counts)

    def updated(self, rows: NewRows) -> Self:
        return self.recounted(rows.after)


@dataclass(frozen=True, eq=False)
class PopularSignal(CrowdSignal):
    """How many users have the item, and had it in their last baskets; and its events, plain and weighted by basket.

    Those last two are the trend's counts without their fading, so that it gets no credit for what is timeless.
    """

    tag = "popular-signal"
    name, columns = "popular", ("users", "last_basket", "last_baskets", "events", "by_basket")

    @classmethod
    def of(cls, data: Dataset, rules: EvidenceRules) -> Self:
        rows = trusted(data, rules)
        return cls(_over_mean(_count_users(rows.indptr, rows.item, rows.time, len(data.items))), rules=rules)

    @property
    def mix(self) -> np.ndarray:
        return np.array([1, 0, 0, 0, 0], np.float32)

    def reason(self, histories: Histories, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        return wording((values[:, 0] >= 1, WIDELY_CHOSEN))


@dataclass(frozen=True, eq=False)
class TrendSignal(CrowdSignal):
    """Events by their age: all, those of first-time takers, and with large baskets weighed down. Then newness."""

    tag = "trend-signal"
    name = "trend"
    columns = (
        *(f"{days}_days" for days in HALF_LIVES),
        *(f"{kind}_{days}_days" for kind in ("first_time", "by_basket") for days in OTHER_HALF_LIVES),
        "newness",
    )

    @classmethod
    def of(cls, data: Dataset, rules: EvidenceRules) -> Self:
        rows = trusted(data, rules)
        counts, oldest = _count_days(rows.indptr, rows.item, rows.time, data.now, len(data.items))
        newness = np.where(oldest < 0, 0, 1 / (1 + np.abs(oldest) / 7))
        return cls(np.column_stack([_over_mean(counts), newness]).astype(np.float32), rules=rules)

    @property
    def mix(self) -> np.ndarray:
        return np.array([1 / 3, 1 / 3, 1 / 3, 0, 0, 0, 0, 0], np.float32)

    def reason(self, histories: Histories, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        is_shop, week, month, newness = histories.trained.is_shop, values[:, 1], values[:, 2], values[:, -1]
        return wording(
            (week >= BRISK, "selling fast this week" if is_shop else "much chosen this week"),
            (month >= BRISK, "selling well lately" if is_shop else "much chosen lately"),
            (newness >= 1 / 3, "new in the last two weeks"),
        )


def _over_mean(counts: np.ndarray) -> np.ndarray:
    taken = max(1, np.count_nonzero(counts.any(axis=1)))
    return (counts / (counts.sum(axis=0) / taken + 1e-300)).astype(np.float32)


@kernel
def _count_users(indptr: np.ndarray, item: np.ndarray, time: np.ndarray, items: int) -> np.ndarray:
    counts, taker = np.zeros((items, 3 + len(LAST_BASKET_DECAYS))), np.full(items, -1)
    for user in range(len(indptr) - 1):
        end, back = indptr[user + 1], 0
        while end > indptr[user]:
            begin = indptr[user] + np.searchsorted(time[indptr[user] : end], time[end - 1])
            for one in item[begin:end]:
                counts[one, 0] += taker[one] != user
                counts[one, -2] += 1
                counts[one, -1] += 1 / np.sqrt(end - begin)
                taker[one] = user
                for column, decay in enumerate(LAST_BASKET_DECAYS):
                    counts[one, 1 + column] += decay**back / np.sqrt(end - begin) if back < 50 else 0
            end, back = begin, back + 1
    return counts


@kernel
def _count_days(indptr: np.ndarray, item: np.ndarray, time: np.ndarray, now: int, items: int) -> tuple:
    """Also the age of each item's first event, in days; -1 where it has none."""
    plain, others = len(HALF_LIVES), len(OTHER_HALF_LIVES)
    counts, oldest, taker = np.zeros((items, plain + 2 * others)), np.full(items, -1.0), np.full(items, -1)
    weights = np.empty(plain + others)
    for user in range(len(indptr) - 1):
        begin = indptr[user]
        while begin < indptr[user + 1] and time[begin] <= now:
            end = begin + np.searchsorted(time[begin : indptr[user + 1]], time[begin], "right")
            age = (now - time[begin]) / DAY
            for column, days in enumerate(HALF_LIVES + OTHER_HALF_LIVES):
                weights[column] = 0.5 ** (age / days) if age < 40 * days else 0
            for one in item[begin:end]:
                for column in range(plain):
                    counts[one, column] += weights[column]
                for column in range(plain, plain + others):
                    counts[one, column] += weights[column] * (taker[one] != user)
                    counts[one, column + others] += weights[column] / np.sqrt(end - begin)
                oldest[one], taker[one] = max(oldest[one], age), user
            begin = end
    return counts, oldest
