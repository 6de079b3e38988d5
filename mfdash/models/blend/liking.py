"""Liking: the chance, by the predicted rating, that the person will like the item."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mfdash.models.blend.signal import Pairs, Signal
from mfdash.models.histories import Histories
from mfdash.models.liking import steepness
from mfdash.models.ratings.scorer import RatingScorer
from mfdash.models.topn import Lists

VETO = 30.0  # taken off the score of an item that the person is expected to dislike: more than all else can add


@dataclass(frozen=True, eq=False)
class LikingSignal(Signal):
    tag = "liking-signal"
    name, columns, proposes = "liking", ("rating",), 0

    predictor: RatingScorer

    @property
    def mix(self) -> np.ndarray:
        return np.ones(1, np.float32)

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        return self.predictor.candidates(histories, n, allowed)

    def values(self, histories: Histories, pairs: Pairs, had: np.ndarray) -> np.ndarray:
        return self.predictor.scores(histories, pairs.owner, pairs.item).astype(np.float32, copy=False)[:, None]

    def curves(self, values: np.ndarray, histories: Histories, pairs: Pairs) -> np.ndarray:
        """log(2 P) and 2 P - 1, which are 0 at even odds."""
        slope = steepness(self.predictor, histories)[pairs.owner, None]
        doubled = 2 / (1 + np.exp(np.clip(slope * (np.float32(self.rules.liked) - values), -20, 20)))
        return np.concatenate([np.log(doubled), doubled - 1], axis=1)

    def vetoes(self, values: np.ndarray) -> np.ndarray:
        """Which pairs are predicted to be rated in the lower half of the scale, and not liked."""
        weights = self.predictor.weights
        return values[:, 0] < min((weights.lowest + weights.highest) / 2, self.rules.liked or 0)

    def reason(self, histories: Histories, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        weights = self.predictor.weights
        ratings, codes = np.unique(
            values[:, 0].clip(weights.lowest, weights.highest).astype(float).round(1), return_inverse=True
        )
        return np.array([f"we expect you to give it {rating:g}" for rating in ratings], object)[codes]

    def scaled(self, sample: Histories) -> Self:
        return self
