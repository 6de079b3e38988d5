"""The terms that SGD adds to biases and factors, as features for its kernel and as weights for the model."""

import math
from dataclasses import replace

import numpy as np
from scipy import sparse

from mfdash import lanes, parallel
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.models.ratings.sgd_kernels import Shared, Timing, gather_all
from mfdash.models.ratings.tables import Tables, attribute_features
from mfdash.models.ratings.terms import BiasGroup, Drift, touch_features
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.settings import Settings

SHARED_PENALTY = 0.2  # the share of the penalty that each rating puts on its user's x_j and y_a
IMPLICIT_PACE = 0.4  # the step of x_j, as a share of the step size
# An attribute's pace is this over the root of its holders, or it would follow whichever of them came last.
ATTRIBUTE_PACE, EXTRA_HOLDERS = 0.1, 50

# A feature of strength v learns v^2 times as fast as one of 1, under a penalty 1 / v^2 times as hard.
TIME_GROUPS = {("item's period", "item", None): 0.3, ("user's day", "user", DAY): 0.35}
DRIFT_STRENGTH = 0.35  # the root mean square of dev_u(t), as SGD sees it
TIME_PACE = sum(strength**2 for strength in (*TIME_GROUPS.values(), DRIFT_STRENGTH))


class SharedTerms:
    """N(u) and A(u), side by side in one sparse matrix that points into one table."""

    def __init__(self, terms: dict[str, sparse.csr_array], tables: Tables) -> None:
        matrix = sparse.hstack(list(terms.values()), "csr")
        ends = np.cumsum([features.shape[1] for features in terms.values()])
        self.spans = {term: slice(end - terms[term].shape[1], end) for term, end in zip(terms, ends, strict=True)}
        pace = np.full(matrix.shape[1], IMPLICIT_PACE, np.float32)
        if "attributes" in terms:
            pace[self.spans["attributes"]] = ATTRIBUTE_PACE / np.sqrt(terms["attributes"].sum(axis=0) + EXTRA_HOLDERS)
        self.shared = Shared(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data,
            pace,
            matrix.power(2) @ pace,
            (SHARED_PENALTY * tables.rated.user_counts).astype(np.float32),
            lanes.table(matrix.shape[1], tables.users.shape[1]),
        )

    @classmethod
    def of(cls, data: Dataset, settings: Settings, tables: Tables) -> "SharedTerms | None":
        terms = {}
        if settings.implicit:
            unknown_user = sparse.csr_array((1, len(data.items)), dtype=np.float32)
            terms["implicit"] = touch_features(sparse.vstack([data.matrix(), unknown_user], "csr"))
        if settings.attributes:
            terms["attributes"] = attribute_features(data)
        return cls(terms, tables) if terms else None

    def sums(self) -> np.ndarray:
        """What these terms add to each user's row."""
        sums = np.empty((len(self.shared.reach), self.shared.weights.shape[1]), np.float32)
        parallel.over(parallel.balanced(self.shared.indptr), gather_all, self.shared, sums)
        return sums

    def by_term(self) -> dict[str, np.ndarray]:
        return {term: self.shared.weights[span] for term, span in self.spans.items()}


class TimeTerms:
    """The bias groups, end to end in one table, and each user's drift."""

    def __init__(self, tables: Tables, order: np.ndarray) -> None:
        rated = tables.rated
        assert rated.time is not None
        self.tables = tables
        self.groups, places = zip(*(BiasGroup.over(rated, *group) for group in TIME_GROUPS), strict=True)
        self.starts = np.cumsum([0, *(len(group.weights) for group in self.groups)], dtype=np.int32)
        self.drift = Drift.over(rated, tables.factors)
        deviation = self.drift.deviation(rated.user, rated.time)
        self.drift_unit = DRIFT_STRENGTH / max(math.sqrt(np.mean(deviation**2, dtype=np.float64)), 1)
        self.timing = Timing(
            (np.column_stack(places) + self.starts[:-1]).take(order, axis=0).view(np.uint32),
            tuple(map(np.float32, TIME_GROUPS.values())),
            np.zeros(self.starts[-1], np.float32),
            deviation.take(order) * np.float32(self.drift_unit),
            lanes.table(*tables.users.shape),
        )

    def added_to(self, weights: RatingWeights) -> RatingWeights:
        parts = zip(self.groups, np.split(self.timing.biases, self.starts[1:-1]), self.timing.strength, strict=True)
        groups = tuple(replace(group, weights=own * (strength * self.tables.scale)) for group, own, strength in parts)
        slopes = self.tables.in_rating_units(self.timing.slopes) * self.drift_unit
        return replace(weights, groups=groups, drift=replace(self.drift, slopes=slopes))
