"""Stochastic gradient descent on the rating model: `lfm`, `svd`, `svd++` and `timesvd++`."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.models.learner import Epoch
from mfdash.models.ratings.noise import Ridge, with_left_out_noise, with_noise
from mfdash.models.ratings.sgd_kernels import Ratings, descend
from mfdash.models.ratings.sgd_schedule import Schedule
from mfdash.models.ratings.sgd_terms import TIME_PACE, SharedTerms, TimeTerms
from mfdash.models.ratings.tables import Tables
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.settings import Settings

BIAS_PACE = 0.5  # of the step size: a step that gets the factors going would leave biases noisy
WILD = 10  # an error of this many standard deviations is no fit at all

_ALL_ONES = np.empty(0, np.float32)


def solve(data: Dataset, settings: Settings, validation: Dataset | None = None) -> Iterator[Epoch[RatingWeights]]:
    return epochs_of(Descent(data, settings), settings, validation)


def epochs_of(descent: "Descent", settings: Settings, validation: Dataset | None) -> Iterator[Epoch[RatingWeights]]:
    assert settings.epochs and settings.learning_rate and settings.decay
    for epoch in range(settings.epochs):
        error = descent.epoch(settings.learning_rate * settings.decay**epoch)
        yield Epoch(cache(partial(descent.weights, validation)), error)


class Descent:
    """The weights of every term that is switched on, and the ratings in the order of their visits."""

    floors: np.ndarray | None = None  # the least that each column of the tables may hold

    def __init__(self, data: Dataset, settings: Settings) -> None:
        assert settings.regularization is not None
        self.penalty = settings.regularization
        self.rng = np.random.default_rng(settings.seed)
        self.tables = tables = self.starting_tables(data, settings)
        self.learnable = tables.by_column(BIAS_PACE, 1)
        self.features = SharedTerms.of(data, settings, tables)
        self.schedule = Schedule.of(tables.rated, self.features is not None, self.rng)
        self.time = TimeTerms(tables, self.schedule.order) if settings.time else None
        columns = (tables.rated.user, tables.rated.item, tables.value, tables.confidence)
        self.ratings = Ratings(
            *parallel.each(lambda column: _ALL_ONES if column is None else column.take(self.schedule.order), columns)
        )
        self.cells: list[np.ndarray] = []  # of the validation rows
        self.travelled = 0.0  # the sum of the epochs' step sizes

    def starting_tables(self, data: Dataset, settings: Settings) -> Tables:
        return Tables.start(data, settings, self.rng)

    def epoch(self, rate: float) -> float:
        """Step through every rating. Returns their RMSE on the way, or infinity if it has run wild."""
        tables = self.tables
        terms = self.time and self.time.timing, self.features and self.features.shared
        state = (self.ratings, tables.users, tables.items, *terms, self.floors, self.learnable)
        steps = np.float32(rate), np.float32(self.penalty)
        squares = sum(
            sum(parallel.each(lambda cell: descend(*cell, *state, *steps), cells))
            for cells in self.schedule.rounds(self.rng)
        )
        self.travelled += rate
        error = math.sqrt(squares / len(tables.rated))
        return error * tables.scale if error < WILD else math.inf

    def weights(self, validation: Dataset | None) -> RatingWeights:
        if self.features is None:
            weights = self.tables.weights(None, {}, self.penalty)
        else:
            weights = self.tables.weights(self.features.sums(), self.features.by_term(), self.penalty)
        if self.time is not None:
            weights = self.time.added_to(weights)
        if validation is not None:
            self.cells = self.cells or weights.cells(validation.user, validation.item, validation.time)
            return with_noise(weights, validation, self.cells)
        # Stopping after steps that add up to t holds a weight back about as a ridge of 1 / t would.
        bias, factor = (Ridge(1 / (pace * self.travelled), self.penalty) for pace in (BIAS_PACE, 1))
        moved = 0 if self.time is None else TIME_PACE * self.travelled
        return with_left_out_noise(weights, self.tables, bias, factor, moved / (1 + moved))
