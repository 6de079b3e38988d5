"""Alternating least squares on the rating model: `als`."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from mfdash import lanes
from mfdash.data.dataset import Dataset
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings
from mfdash.solvers.als_kernels import EACH_ENTRY, EACH_ROW, LEARNABLE, MOMENT
from mfdash.solvers.als_sides import both_ways, principal_axes, solve_side, turn
from mfdash.solvers.epoch import Epoch
from mfdash.solvers.noise import measured
from mfdash.solvers.tables import USER_BIAS, Tables, attribute_features

# A penalty that only grew with the count would let one rating set a whole row. These are added to every row's.
BIAS_RIDGE = 3.0
FACTOR_RIDGE = 3.0
ATTRIBUTE_RIDGE = (5.0, 0.1)


def solve(data: Dataset, settings: Settings, validation: Dataset | None = None) -> Iterator[Epoch[RatingWeights]]:
    assert settings.epochs
    alternation = Alternation(data, settings)
    for _ in range(settings.epochs):
        error = alternation.sweep()
        yield Epoch(cache(partial(alternation.weights, validation)), error)


class Alternation:
    """Users' rows are effective: their attributes set the prior that the penalty pulls them towards."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        assert settings.regularization is not None
        self.penalty = settings.regularization
        self.tables = tables = Tables.start(data, settings, np.random.default_rng(settings.seed))
        self.by_user, self.by_item = both_ways(tables.rated, tables.value, tables.confidence)
        self.attributes = _Attributes(tables, self.penalty) if settings.attributes and len(data.user_tags) else None

    def sweep(self) -> float:
        """Solve for the items, then the users. Returns the RMSE that is left, weighted by confidence."""
        tables = self.tables
        solve_side(self.by_item, tables.items, tables.users, self._columns(1, tables.users, tables.rated.user_counts))
        columns = self._columns(0, tables.items, tables.rated.item_counts)
        priors = None if self.attributes is None else self.attributes.refit()
        misfit, _ = solve_side(self.by_user, tables.users, tables.items, columns, priors)
        return tables.scale * math.sqrt(misfit / len(tables.rated))

    def weights(self, validation: Dataset | None) -> RatingWeights:
        tables = self.tables
        tables.settle_unrated(tables.users)
        features = {} if self.attributes is None else {"attributes": self.attributes.weights}
        weights = tables.weights(tables.users, features, self.penalty)
        return measured(weights, tables, validation, self.penalty, BIAS_RIDGE, FACTOR_RIDGE)

    def _columns(self, side: int, others: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Turn the factors to the other side's axes, and say how each column of this side is solved."""
        tables, factors = self.tables, self.tables.factor_columns
        moments, axes = principal_axes(others[:-1, factors], (counts / len(tables.rated)).astype(np.float32))
        turn(axes, tables.users[:, factors], tables.items[:, factors])
        columns = lanes.table(4, others.shape[1])
        columns[EACH_ROW] = tables.by_column(BIAS_RIDGE, FACTOR_RIDGE)[side]
        columns[LEARNABLE] = columns[MOMENT] = tables.by_column(1, 1)[side]
        columns[EACH_ENTRY] = self.penalty * columns[LEARNABLE]
        columns[MOMENT, factors] = moments
        return columns


class _Attributes:
    """y_a, as a ridge regression of the users' rows on their attributes."""

    def __init__(self, tables: Tables, penalty: float) -> None:
        self.tables = tables
        self.features = features = attribute_features(tables.rated)
        self.weights = lanes.table(features.shape[1], tables.users.shape[1])
        counts = np.append(tables.rated.user_counts, 0)
        self.unrated = counts == 0
        self.problems = []
        for columns, ridge in ((slice(USER_BIAS, USER_BIAS + 1), BIAS_RIDGE), (tables.factor_columns, FACTOR_RIDGE)):
            stiffness = np.where(self.unrated, 0, ridge + penalty * counts)
            weighted = (features.T * stiffness).tocsr()
            own = ATTRIBUTE_RIDGE[0] * stiffness[~self.unrated].mean() + ATTRIBUTE_RIDGE[1] * weighted.sum(axis=1)
            self.problems.append((columns, weighted, splu((weighted @ features + sparse.diags_array(own)).tocsc())))

    def refit(self) -> np.ndarray:
        """Returns each user's prior. Users without ratings become theirs."""
        users = self.tables.users
        for columns, weighted, factorised in self.problems:
            self.weights[:, columns] = factorised.solve(weighted @ users[:, columns])
        priors = self.features @ self.weights
        for columns, _, _ in self.problems:
            users[self.unrated, columns] = priors[self.unrated, columns]
        return priors
