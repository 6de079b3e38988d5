"""Stochastic gradient descent on the rating model: `lfm`, `svd`, `svd++` and `timesvd++`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import sparse

from mfdash import lanes, parallel
from mfdash.data.dataset import Dataset
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings
from mfdash.model.terms import DAY, BiasGroup, Drift, touch_features
from mfdash.solvers.epoch import Epoch
from mfdash.solvers.noise import Ridge, with_left_out_noise, with_noise
from mfdash.solvers.sgd_kernels import Ratings, Shared, Timing, descend
from mfdash.solvers.sgd_schedule import Schedule
from mfdash.solvers.tables import Tables, attribute_features

# A feature of value v learns v^2 times as fast as a bias does, under a penalty 1 / v^2 times as strong.
TIME_GROUPS = [("item's period", "item", None, 0.3), ("user's day", "user", DAY, 0.35)]
DRIFT_STRENGTH = 0.35  # the root mean square of dev_u(t), as SGD sees it
BIAS_PACE = 0.5  # of the step size: the step that gets factors going leaves biases noisy
SHARED_PENALTY = 0.2  # the share of the penalty that each rating puts on its user's x_j and y_a
# An attribute's pace is this over the root of its holders, or it would follow whichever of them came last.
ATTRIBUTE_PACE, EXTRA_HOLDERS = 0.1, 50

_NOTHING = np.empty(0, np.float32)


def solve(data: Dataset, settings: Settings, validation: Dataset | None = None) -> Iterator[Epoch[RatingWeights]]:
    assert settings.epochs and settings.learning_rate and settings.decay
    descent = Descent(data, settings)
    travelled = 0.0
    for epoch in range(settings.epochs):
        rate = settings.learning_rate * settings.decay**epoch
        error = descent.epoch(rate)
        travelled += rate
        yield Epoch(cache(partial(descent.weights, validation, travelled)), error)


class Descent:
    """The weights of every term that is switched on, and the ratings in the order of their visits."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        assert settings.regularization is not None
        self.penalty = settings.regularization
        self.rng = np.random.default_rng(settings.seed)
        self.tables = tables = Tables.start(data, settings, self.rng)
        self.learnable = tables.by_column(BIAS_PACE, 1)
        self.features = _SharedTerms(data, settings, tables)
        self.schedule = Schedule.of(tables.rated, bool(self.features.terms), self.rng)
        self.time = _TimeTerms(settings, tables, self.schedule.order)
        columns = (tables.rated.user, tables.rated.item, tables.value, tables.confidence)
        self.ratings = Ratings(
            *parallel.each(lambda column: _NOTHING if column is None else column.take(self.schedule.order), columns)
        )

    def epoch(self, rate: float) -> float:
        """Step through every rating. Returns their RMSE on the way, or infinity if the weights have blown up."""
        tables = self.tables
        state = (self.ratings, tables.users, tables.items, self.time.timing, self.features.shared, self.learnable)
        steps = np.float32(rate), np.float32(self.penalty)
        squares = sum(
            sum(parallel.each(lambda cell: descend(*cell, *state, *steps), cells))
            for cells in self.schedule.rounds(self.rng)
        )
        return tables.scale * math.sqrt(squares / len(tables.rated))

    def weights(self, validation: Dataset | None, travelled: float) -> RatingWeights:
        weights = self.tables.weights(self.features.sums(), self.features.by_term(), self.penalty)
        weights = self.time.added_to(weights)
        if validation is not None:
            return with_noise(weights, validation)
        # Stopping after steps that add up to t holds a weight back about as a ridge of 1 / t would.
        bias, factor = (Ridge(1 / (pace * travelled), self.penalty) for pace in (BIAS_PACE, 1))
        return with_left_out_noise(weights, self.tables, bias, factor, self.time.influence(travelled))


class _SharedTerms:
    """N(u) and A(u), side by side in one sparse matrix that points into one table."""

    def __init__(self, data: Dataset, settings: Settings, tables: Tables) -> None:
        self.terms: dict[str, sparse.csr_array] = {}
        if settings.implicit:
            touches = sparse.vstack([data.matrix(), sparse.csr_array((1, len(data.items)), dtype=np.float32)], "csr")
            self.terms["implicit"] = touch_features(touches)
        if settings.attributes and len(data.user_tags):
            self.terms["attributes"] = attribute_features(data)
        nobody = sparse.csr_array((len(tables.users), 0), dtype=np.float32)
        self.matrix = matrix = sparse.hstack([nobody, *self.terms.values()], "csr")
        pace = np.ones(matrix.shape[1], np.float32)
        if "attributes" in self.terms:
            holders = self.terms["attributes"].sum(axis=0)
            pace[self._columns()["attributes"]] = ATTRIBUTE_PACE / np.sqrt(holders + EXTRA_HOLDERS)
        self.shared = Shared(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data,
            pace,
            (SHARED_PENALTY * tables.rated.user_counts).astype(np.float32),
            lanes.table(matrix.shape[1], tables.users.shape[1]),
        )

    def sums(self) -> np.ndarray | None:
        return parallel.product(self.matrix, self.shared.weights) if self.terms else None

    def by_term(self) -> dict[str, np.ndarray]:
        return {term: self.shared.weights[columns] for term, columns in self._columns().items()}

    def _columns(self) -> dict[str, slice]:
        ends = np.cumsum([features.shape[1] for features in self.terms.values()])
        return {term: slice(end - one.shape[1], end) for (term, one), end in zip(self.terms.items(), ends, strict=True)}


class _TimeTerms:
    """The bias groups, end to end in one table, and each user's drift."""

    def __init__(self, settings: Settings, tables: Tables, order: np.ndarray) -> None:
        rated, width = tables.rated, tables.users.shape[1]
        self.tables = tables
        self.drift: Drift | None = None
        self.timing = Timing(np.empty((0, 0), np.int32), _NOTHING, _NOTHING, _NOTHING, lanes.table(0, width))
        if not settings.time or rated.time is None:
            return
        self.groups, places = zip(*(BiasGroup.over(rated, *group[:3]) for group in TIME_GROUPS), strict=True)
        self.starts = np.cumsum([0, *(len(group.weights) for group in self.groups)], dtype=np.int32)
        self.drift = Drift.over(rated, tables.factors)
        deviation = self.drift.deviation(rated.user, rated.time)
        self.drift_unit = DRIFT_STRENGTH / max(math.sqrt(np.mean(deviation**2, dtype=np.float64)), 1)
        self.timing = Timing(
            np.stack(places).take(order, axis=1) + self.starts[:-1, None],
            np.array([group[3] for group in TIME_GROUPS], np.float32),
            np.zeros(self.starts[-1], np.float32),
            deviation[order] * np.float32(self.drift_unit),
            lanes.table(len(tables.users), width),
        )

    def influence(self, travelled: float) -> float:
        """About how far a rating has moved its own prediction through these terms, for each unit of error."""
        pace = 0 if self.drift is None else float(np.sum(self.timing.strength**2)) + BIAS_PACE * DRIFT_STRENGTH**2
        return pace * travelled / (1 + pace * travelled)

    def added_to(self, weights: RatingWeights) -> RatingWeights:
        if self.drift is None:
            return weights
        parts = zip(self.groups, np.split(self.timing.biases, self.starts[1:-1]), self.timing.strength, strict=True)
        groups = tuple(replace(group, weights=own * (strength * self.tables.scale)) for group, own, strength in parts)
        slopes = self.tables.in_rating_units(self.timing.slopes) * self.drift_unit
        return replace(weights, groups=groups, drift=replace(self.drift, slopes=slopes))
