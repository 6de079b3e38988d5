"""Terms as data: the sparse features of each, and the weight tables that they point into."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash import checks
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.memo import remembered

PERIODS = 30
DRIFT_POWER = 0.4


def touch_features(touches: sparse.csr_array) -> sparse.csr_array:
    """N(u): each row's touches, weighted by one over the root of their number."""
    counts = np.diff(touches.indptr)
    weights = np.repeat(np.maximum(counts, 1).astype(np.float32) ** -0.5, counts)
    return sparse.csr_array((weights, touches.indices, touches.indptr), touches.shape)


@dataclass(frozen=True, eq=False)
class BiasGroup:
    """One bias for each cell: a stretch of time, for everyone or for one user or item."""

    tag = "BiasGroup"

    name: str  # "day", "user's day", "item's period", ...
    owner: str  # "all", "user" or "item"
    start: int
    width: int  # seconds
    stretches: int
    cells: np.ndarray  # int64, rising: owner * stretches + stretch, for those seen in training
    weights: np.ndarray  # float32, one a cell, then a zero for cells never seen
    variance: float = 0.0  # of the bias of a cell never seen

    @classmethod
    def over(cls, data: Dataset, name: str, owner: str, width: int | None = None) -> tuple["BiasGroup", np.ndarray]:
        """A group of zeros, and the cell of each row. Without a width, time is cut into PERIODS."""
        assert data.time is not None
        start = int(data.time.min()) // DAY * DAY
        span = int(data.time.max()) - start + 1
        width = width or -(-span // PERIODS)
        group = cls(name, owner, start, width, -(-span // width), np.empty(0), np.empty(0))
        keys = group._keys(data.user, data.item, data.time)
        if owner == "user":  # rows come ordered by user and time, so there is nothing to sort
            first = np.concatenate([[True], keys[1:] != keys[:-1]])
            cells, places = keys[first], np.cumsum(first, dtype=np.int32) - 1
        else:
            places, cells = pd.factorize(keys, sort=True)
        return replace(group, cells=cells, weights=np.zeros(len(cells) + 1, np.float32)), places.astype(np.int32)

    def stretch(self, time: np.ndarray) -> np.ndarray:
        """An item keeps its first and last period's bias beyond the data. Other groups say nothing there."""
        stretch = (time - self.start) // self.width
        return np.clip(stretch, 0, self.stretches - 1) if self.owner == "item" else stretch

    def find(self, user: np.ndarray, item: np.ndarray, time: np.ndarray) -> np.ndarray:
        """Each row's place in `weights`: -1 for a cell never seen."""
        keys = self._keys(user, item, time)
        if not len(self.cells):  # those of a model without its users
            return np.full(len(keys), -1)
        places = np.minimum(np.searchsorted(self.cells, keys), len(self.cells) - 1)
        return np.where(self.cells[places] == keys, places, -1)

    @remembered
    def by_stretch(self, owners: int) -> sparse.csr_array:
        """The weights, as stretches by owners."""
        owner, stretch = np.divmod(self.cells, self.stretches)
        return sparse.csr_array((self.weights[:-1], (stretch, owner)), (self.stretches, owners))

    def check(self, owners: int) -> None:
        checks.require(self.width > 0 and self.stretches > 0 and len(self.cells) > 0)
        checks.positions(self.cells, len(self.cells), owners * self.stretches, dtype=np.int64)
        checks.table(self.weights, len(self.cells) + 1)
        checks.require((self.cells[1:] > self.cells[:-1]).all())

    def renumbered(self, places: np.ndarray) -> "BiasGroup":
        owner, stretch = np.divmod(self.cells, self.stretches)
        new = np.full(max(owner.max(), places.max()) + 2, -1)
        new[places] = np.arange(len(places))
        cells = new[owner] * self.stretches + stretch
        order = np.argsort(cells)[np.count_nonzero(cells < 0) :]
        return replace(self, cells=cells[order], weights=self.weights[np.append(order, -1)])

    def _keys(self, user: np.ndarray, item: np.ndarray, time: np.ndarray) -> np.ndarray:
        stretch = self.stretch(time)
        owner = 0 if self.owner == "all" else (user if self.owner == "user" else item).astype(np.int64)
        return np.where((stretch >= 0) & (stretch < self.stretches), owner * self.stretches + stretch, -1)


@dataclass(frozen=True, eq=False)
class Drift:
    """Each user's bias and factors move by slopes * dev(t), where dev(t) = sign(t - t_u) |t - t_u|^0.4 in days."""

    tag = "Drift"

    centre: np.ndarray  # float64 seconds: each user's mean time, then one for unknown users
    slopes: np.ndarray  # float32 (users + 1, 1 + factors), the bias first

    @classmethod
    def over(cls, data: Dataset, factors: int) -> "Drift":
        """No drift yet."""
        sums = np.bincount(data.user, data.time, len(data.users) + 1)
        centre = sums / np.maximum(np.append(data.user_counts, 0), 1)
        return cls(centre, np.zeros((len(centre), 1 + factors), np.float32))

    @cached_property
    def taste_slopes(self) -> np.ndarray:
        return np.ascontiguousarray(self.slopes[:, 1:])

    def deviation(self, user: np.ndarray, time: np.ndarray) -> np.ndarray:
        days = ((time - self.centre[user]) / DAY).astype(np.float32)
        return np.sign(days) * np.abs(days) ** np.float32(DRIFT_POWER)
