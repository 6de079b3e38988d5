"""Alternating least squares on the rating model: `als`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from mfdash import lanes
from mfdash.data.dataset import Dataset
from mfdash.models.als_kernels import EACH_ENTRY, EACH_ROW, LEARNABLE
from mfdash.models.als_sides import both_ways, principal_axes, solve_side, turn
from mfdash.models.learner import Epoch
from mfdash.models.ratings.noise import Ridge, with_left_out_noise, with_noise
from mfdash.models.ratings.tables import USER_BIAS, Tables, attribute_features
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.settings import Settings

# A penalty that only grew with the count would let one rating set a whole row. So each row counts this many more.
BIAS_EXTRA = 30
FACTOR_EXTRA = 60
# An attribute's weights are held back as if by this many more holders, and this share more, all with rows of zeros.
EXTRA_HOLDERS, EXTRA_SHARE = 40, 0.1
# Users' and items' factors give way to a rating together, so they fit it as if under this share of the penalty.
FELT_PENALTY = 0.6


def solve(data: Dataset, settings: Settings, validation: Dataset | None = None) -> Iterator[Epoch[RatingWeights]]:
    assert settings.epochs
    alternation = Alternation(data, settings)
    for epoch in range(1, settings.epochs + 1):
        error = alternation.sweep(epoch, is_last=epoch == settings.epochs)
        yield Epoch(cache(partial(alternation.weights, validation)), error)


class Alternation:
    """Users' rows are effective: their attributes set the prior that the penalty pulls them towards."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        assert settings.regularization is not None
        self.penalty = settings.regularization
        self.tables = tables = Tables.start(data, settings, np.random.default_rng(settings.seed))
        self.by_user, self.by_item = both_ways(tables.rated, tables.value, tables.confidence)
        self.user_columns, self.item_columns = self._columns(0), self._columns(1)
        self.attributes = _Attributes(tables) if settings.attributes and len(data.user_tags) else None

    def sweep(self, epoch: int, is_last: bool) -> float:
        """Solve for the items, then the users. Returns the RMSE that is left, weighted by confidence."""
        tables, factors = self.tables, self.tables.factor_columns
        solve_side(self.by_item, tables.items, tables.users, self.item_columns)
        if epoch.bit_count() == 1:  # the axes move less and less, and only speed the steps up
            shares = (tables.rated.item_counts / len(tables.rated)).astype(np.float32)
            axes = principal_axes(tables.items[:-1, factors], shares)[1]
            turn(axes, tables.users[:, factors], tables.items[:, factors])
        priors = None if self.attributes is None else self.attributes.refit()
        misfit, _ = solve_side(self.by_user, tables.users, tables.items, self.user_columns, priors, closely=is_last)
        return tables.scale * math.sqrt(misfit / len(tables.rated))

    def weights(self, validation: Dataset | None) -> RatingWeights:
        tables, attributes = self.tables, self.attributes
        if attributes is None:
            weights = tables.weights(None, {}, self.penalty)
        else:
            own = replace(tables, users=(tables.users - attributes.priors) * attributes.rated[:, None])
            weights = own.weights(attributes.priors, {"attributes": attributes.weights}, self.penalty)
        if validation is not None:
            return with_noise(weights, validation)
        loose = self.penalty * FELT_PENALTY
        bias, factor = Ridge(self.penalty * BIAS_EXTRA, self.penalty), Ridge(loose * FACTOR_EXTRA, loose)
        return with_left_out_noise(weights, tables, bias, factor)

    def _columns(self, side: int) -> np.ndarray:
        """How each column of this side is solved."""
        tables = self.tables
        columns = lanes.table(LEARNABLE + 1, tables.users.shape[1])
        columns[EACH_ROW] = self.penalty * tables.by_column(BIAS_EXTRA, FACTOR_EXTRA)[side]
        columns[LEARNABLE] = tables.by_column(1, 1)[side]
        columns[EACH_ENTRY] = self.penalty * columns[LEARNABLE]
        return columns


class _Attributes:
    """y_a, as a ridge regression of the users' rows on their attributes."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.features = features = attribute_features(tables.rated)
        self.weights = lanes.table(features.shape[1], tables.users.shape[1])
        counts = np.append(tables.rated.user_counts, 0)
        self.priors = np.zeros_like(tables.users)
        self.rated = counts > 0
        self.problems = []
        for columns, extra in ((slice(USER_BIAS, USER_BIAS + 1), BIAS_EXTRA), (tables.factor_columns, FACTOR_EXTRA)):
            stiffness = np.where(self.rated, extra + counts, 0)
            weighted = (features.T * stiffness).tocsr()
            own = EXTRA_HOLDERS * stiffness[self.rated].mean() + EXTRA_SHARE * weighted.sum(axis=1)
            self.problems.append((columns, weighted, splu((weighted @ features + sparse.diags_array(own)).tocsc())))

    def refit(self) -> np.ndarray:
        """Returns each user's prior."""
        for columns, weighted, factorised in self.problems:
            self.weights[:, columns] = factorised.solve(weighted @ self.tables.users[:, columns])
        self.priors = self.features @ self.weights
        return self.priors
