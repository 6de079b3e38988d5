"""What everyone else said of each item, and the form that evidence against a rater takes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset

LEAST_RATINGS = 10  # fewer say too little about a rater's habits
ITEM_DOUBT = 3  # ratings at the global mean that each item starts with


@dataclass(frozen=True)
class Sign:
    """One kind of evidence. A rater is a suspect once their strengths add up to 1."""

    name: str
    strength: np.ndarray  # one a user
    describe: Callable[[int], str]


class LevelCounts(NamedTuple):
    """How often each user gave each level, for the pairs that occur."""

    user: np.ndarray
    level: np.ndarray  # positions in `levels`
    repeats: np.ndarray
    levels: np.ndarray


@dataclass(frozen=True, eq=False)
class Consensus:
    data: Dataset  # rated rows only

    def mean_by_user(self, column: np.ndarray) -> np.ndarray:
        return np.bincount(self.data.user, column, len(self.data.users)) / np.maximum(self.data.user_counts, 1)

    def centred(self, column: np.ndarray) -> np.ndarray:
        """Less each user's own mean."""
        return column - self.mean_by_user(column).astype(np.float32)[self.data.user]

    @cached_property
    def judged(self) -> np.ndarray:
        return self.data.user_counts >= LEAST_RATINGS

    @cached_property
    def tally(self) -> LevelCounts:
        codes, levels = pd.factorize(self.data.value)
        cells, repeats = np.unique(self.data.user * np.int64(len(levels)) + codes, return_counts=True)
        return LevelCounts(cells // len(levels), cells % len(levels), repeats, levels)

    @cached_property
    def others(self) -> np.ndarray:
        """For each row, how far above their own habit the item's other raters put it."""
        data, relative = self.data, self.centred(self.data.value)
        sums = np.bincount(data.item, relative, len(data.items)).astype(np.float32)
        return (sums[data.item] - relative) / (data.item_counts - 1 + ITEM_DOUBT).astype(np.float32)[data.item]

    @cached_property
    def residual(self) -> np.ndarray:
        return self.centred(self.data.value - self.others)

    @cached_property
    def scatter(self) -> np.ndarray:
        """How far each user's ratings lie from what the others and their own habit suggest."""
        counts = self.data.user_counts
        return np.sqrt(self.mean_by_user(self.residual**2) * counts / np.maximum(counts - 1, 1))

    def unusual(self, figure: np.ndarray) -> np.ndarray:
        """Robust z-scores among the judged raters with a like number of ratings; 0 for the rest."""
        judged = np.flatnonzero(self.judged)
        judged, scores = judged[np.argsort(self.data.user_counts[judged], kind="stable")], np.zeros(len(figure))
        for peers in np.array_split(judged, np.clip(len(judged) // 150, 1, 8)) if len(judged) >= 20 else ():
            apart = figure[peers] - np.median(figure[peers])
            if spread := 1.4826 * np.median(np.abs(apart)):
                scores[peers] = apart / spread
        return scores


def ramp(figure: np.ndarray, none: float, full: float, most: float = 1.5) -> np.ndarray:
    """A strength that rises from 0 at `none` to 1 at `full`, and on up to `most`."""
    return np.clip((figure - none) / (full - none), 0, most)
