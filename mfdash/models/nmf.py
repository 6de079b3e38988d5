"""`nmf`: the rating model with factors that are never negative, by SGD that stops each step at zero."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.models.learner import Epoch
from mfdash.models.ratings.learners import SgdLearner
from mfdash.models.ratings.sgd import Descent, epochs_of
from mfdash.models.ratings.tables import FARTHEST, Tables
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor

START_SPREAD = 0.3  # each weight starts within this share of the level that predicts the mean
LEAST_START = 0.5  # what the factors add at first, in standard deviations: from zero they could never grow


class NmfLearner(SgdLearner):
    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RatingWeights]]:
        return epochs_of(NonNegativeDescent(self.data, settings), settings, self.validation)


class NonNegativeDescent(Descent):
    def __init__(self, data: Dataset, settings: Settings) -> None:
        super().__init__(data, settings)
        self.floors = self.tables.by_column(-1, 0) * np.finfo(np.float32).max

    def weights(self, validation: Dataset | None) -> RatingWeights:
        return replace(super().weights(validation), non_negative=True)

    def starting_tables(self, data: Dataset, settings: Settings) -> Tables:
        """Without biases the factors add up from zero or, on a scale that goes below it, from the lowest rating."""
        tables = super().starting_tables(data, settings)
        rated, (lowest, highest) = tables.rated, tables.limits
        if tables.biases:
            base, scale = tables.mean - LEAST_START * tables.scale, tables.scale
        else:
            base = min(lowest, 0.0)
            scale = max(tables.scale, (highest - base) / FARTHEST)
        value = (rated.value - np.float32(base)) / np.float32(scale)
        level = np.sqrt(max(value.mean(dtype=np.float64), LEAST_START) / tables.factors)
        for table, counts in ((tables.users, rated.user_counts), (tables.items, rated.item_counts)):
            draws = self.rng.uniform(1 - START_SPREAD, 1 + START_SPREAD, (len(counts), tables.factors))
            table[:-1, tables.factor_columns] = level * draws * (counts > 0)[:, None]
        return replace(tables, value=value, mean=base, scale=scale)
