"""Again: how much of a habit an item is for this person, and how often anyone comes back to it."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.models.blend.profiles import EvidenceRules, profiles, trusted
from mfdash.models.blend.signal import Pairs, Signal
from mfdash.models.histories import Histories
from mfdash.models.scorer import NewRows
from mfdash.models.topn import Lists


@dataclass(frozen=True, eq=False)
class AgainSignal(Signal):
    tag = "again-signal"
    name, proposes = "again", 0
    columns = ("all_baskets", "recent_baskets", "latest_baskets", "30_days", "repeat_rate", "repeats", "had")
    shapes: ClassVar = {"repeat_rate": ("items",)}

    repeat_rate: np.ndarray  # repeats for each user who has the item, pulled towards 0.1

    @classmethod
    def of(cls, data: Dataset, rules: EvidenceRules) -> "AgainSignal":
        users = data.item_counts
        repeats = np.maximum(np.bincount(trusted(data, rules).item, minlength=len(users)) - users, 0)
        return cls(((repeats + 0.5) / (users + 5)).astype(np.float32), rules=rules)

    def updated(self, rows: NewRows) -> "AgainSignal":
        return replace(self.of(rows.after, self.rules), scales=self.scales)

    @property
    def mix(self) -> np.ndarray:
        return np.array([1, 1, 1, 1, 0.1, 0, 0], np.float32)

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        return Lists.empty(len(histories), n)

    def usual_pairs(self, sample: Histories) -> Pairs:
        return Pairs(sample.pairs.indptr, sample.pairs.item)

    def values(self, histories: Histories, pairs: Pairs, had: np.ndarray) -> np.ndarray:
        values, own = np.zeros((len(pairs), len(self.columns)), np.float32), np.flatnonzero(had >= 0)
        values[own] = self.contributions(histories, had[own], pairs.item[own])
        return values

    def contributions(self, histories: Histories, entries: np.ndarray, item: np.ndarray) -> np.ndarray:
        people = profiles(histories, self.rules)
        baskets = people.baskets[entries]
        columns = people.habits[entries], self.repeat_rate[item], baskets - 1, np.ones_like(baskets)
        return np.column_stack(columns) * ((people.item[entries] == item) & (baskets > 0))[:, None]
