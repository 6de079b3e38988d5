"""A blend's weights, as the named numbers of a recipe.

    term = (the sum over a signal's curves of weight * curve) * (1 + the sum over the contexts of weight * context)

There is one set for lists of new items, and one for lists with repeats.
"""

from collections.abc import Container, Mapping
from typing import NamedTuple

import numpy as np

from mfdash.data.events import DAY
from mfdash.models.blend.signal import Signal
from mfdash.models.histories import Histories
from mfdash.models.presets import SIGNALS

NEW, REPEATS = "new", "repeats"
# The logarithms of the history's length and of the days since its end, less the usual; and whether it holds the item.
CONTEXTS = ("length", "absence", "had")
UNUSUAL = 3.0  # a context goes no further
# For data with too few users to learn from: the weight of both curves of a column.
STARTING = {
    "taste": {"whole": 0.25, "keen": 0.25, "recent": 0.15},
    "popular": {"users": 0.1},
    "trend": {"4_days": 0.15, "16_days": 0.15},
    "again": {"all_baskets": 0.3, "recent_baskets": 0.2, "repeats": 0.1},
    "follows": {"after_recent": 0.1, "after_latest": 0.1, "beside_recent": 0.05},
    "next": {"factors": 0.5},
    "content": {"keen": 0.05, "recent": 0.05},
    "liking": {"rating": 0.7},
}


class Weights(NamedTuple):
    """One signal's."""

    curves: np.ndarray
    contexts: np.ndarray

    @staticmethod
    def names(lists: str, signal: type[Signal] | Signal) -> list[str]:
        curves = [f"{column}.{curve}" for curve in ("early", "late") for column in signal.columns]
        return [f"{lists}.{signal.name}.{name}" for name in (*curves, *(f"by_{one}" for one in CONTEXTS))]

    @classmethod
    def read(cls, recipe: Mapping[str, float], lists: str, signal: Signal) -> "Weights":
        numbers = np.array([recipe.get(name, 0) for name in cls.names(lists, signal)], np.float32)
        return cls(numbers[: -len(CONTEXTS)], numbers[-len(CONTEXTS) :])

    @classmethod
    def starting(cls, signal: type[Signal] | Signal) -> "Weights":
        columns = [STARTING[signal.name].get(column, 0) for column in signal.columns]
        return cls(np.array(2 * columns, np.float32), np.zeros(len(CONTEXTS), np.float32))

    def written(self, lists: str, signal: type[Signal] | Signal) -> dict[str, float]:
        numbers = (round(float(number), 4) for number in (*self.curves, *self.contexts))
        return {name: number for name, number in zip(self.names(lists, signal), numbers, strict=True) if number}


def weighted_signals(recipe: Mapping[str, float], lists: str | None = None) -> set[str]:
    """The names of those that have a weight."""
    parts = (name.split(".") for name in recipe)
    return {part[1] for part in parts if len(part) > 1 and part[0] in ((lists,) if lists else (NEW, REPEATS))}


def weights_in(recipe: Mapping[str, float], signals: Container[str] = SIGNALS) -> dict[str, float]:
    """The entries of a recipe that are the blend's, for these signals."""
    parts = {name: name.split(".") for name in recipe if "." in name}
    return {name: recipe[name] for name, part in parts.items() if part[0] == "usual" or part[1] in signals}


def circumstances(histories: Histories) -> np.ndarray:
    """Each person's first two contexts, before the usual is taken off."""
    pairs, now, found = histories.pairs, histories.trained.now, np.zeros((len(histories), 2), np.float32)
    found[:, 0] = pairs.counts
    if pairs.time is not None and len(pairs) and histories.trained.has_dates:
        found[:, 1] = np.maximum(now - pairs.time[pairs.indptr[1:] - 1], 0) / DAY * (pairs.counts > 0)
    return np.log1p(found)


def contexts(people: np.ndarray, usual: np.ndarray, owner: np.ndarray, had: np.ndarray) -> np.ndarray:
    """(pairs, CONTEXTS), from `circumstances`."""
    found = np.empty((len(owner), len(CONTEXTS)), np.float32)
    found[:, :2], found[:, 2] = (people - usual).clip(-UNUSUAL, UNUSUAL).take(owner, axis=0), had >= 0
    return found
