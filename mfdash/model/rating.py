"""The one rating model, which every solver fills in:

    r(u, i, t) = mean + b_u + b_i + bias groups(t) + q_i . p_u + dev_u(t) (slope_u . [1, q_i])

All weights are in the units of the ratings. Every table of users or items ends with a row for unknown ids.
"""

from dataclasses import dataclass, field

import numpy as np

from mfdash import parallel
from mfdash.compiled import dot, kernel
from mfdash.model.terms import BiasGroup, Drift

NORMAL_90 = 1.645
PRIOR_ROWS = 100


@dataclass(frozen=True, eq=False)
class Side:
    """The users or the items. `bias` and `factors` are effective: what `features` add is already in them."""

    bias: np.ndarray  # float32 (n + 1,)
    factors: np.ndarray  # float32 (n + 1, k)
    # What one feature adds to [bias, factors], by term: "implicit" has a row an item, "attributes" a row a tag.
    features: dict[str, np.ndarray] = field(default_factory=dict)
    variance: np.ndarray | None = None  # (n + 1,): what doubt about this row adds to a prediction's variance
    confidence: np.ndarray | None = None  # (n + 1,): the learned tau, which divides the noise


@dataclass(frozen=True, eq=False)
class RatingWeights:
    mean: float
    users: Side
    items: Side
    noise: float  # the variance of a rating around its prediction, at a confidence of 1
    lowest: float
    highest: float
    groups: tuple[BiasGroup, ...] = ()
    drift: Drift | None = None
    penalty: np.ndarray | None = None  # (1 + k,): the solver's penalty on a user's [bias, factors], for each rating
    reach: float = NORMAL_90  # half a 90% interval, in standard deviations

    def cells(self, user: np.ndarray, item: np.ndarray, time: np.ndarray | None) -> list[np.ndarray]:
        """Each pair's place in each bias group. They hold for every epoch of a fit, and are slow to find."""
        return [] if time is None else [group.find(user, item, time) for group in self.groups]

    def unclipped(
        self, user: np.ndarray, item: np.ndarray, time: np.ndarray | None, cells: list[np.ndarray] | None = None
    ) -> np.ndarray:
        """Predictions for pairs of positions. Without times, the time terms are left out."""
        total = pair_products(self.users.factors, self.items.factors, user, item)
        total += self.users.bias[user] + self.items.bias[item] + np.float32(self.mean)
        if time is None:
            return total
        for group, places in zip(self.groups, cells or self.cells(user, item, time), strict=True):
            total += group.weights[places]
        if self.drift is not None:
            moved = self.drift.slopes[user, 0] + pair_products(self.drift.taste_slopes, self.items.factors, user, item)
            total += self.drift.deviation(user, time) * moved
        return total

    def predict(
        self, user: np.ndarray, item: np.ndarray, time: np.ndarray | None, cells: list[np.ndarray] | None = None
    ) -> np.ndarray:
        return np.clip(self.unclipped(user, item, time, cells), self.lowest, self.highest)

    def user_noise(self, user: np.ndarray) -> np.ndarray:
        """The variance of each user's ratings around their predictions."""
        confidence = self.users.confidence
        return np.full(len(user), self.noise, np.float32) if confidence is None else self.noise / confidence[user]

    def pair_noise(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        return self.user_noise(user) / (1 if self.items.confidence is None else self.items.confidence[item])

    def variance(self, user: np.ndarray, item: np.ndarray, time: np.ndarray | None) -> np.ndarray:
        """How far a real rating may fall from its prediction: the noise, and all that the model is unsure of."""
        total = self.pair_noise(user, item)
        for side, rows in ((self.users, user), (self.items, item)):
            if side.variance is not None:
                total = total + side.variance[rows]
        for group in self.groups:
            total = total + group.variance * (1 if time is None else group.find(user, item, time) < 0)
        return total

    def interval(self, user: np.ndarray, item: np.ndarray, time: np.ndarray | None) -> np.ndarray:
        """Three rows: the prediction, and the low and high ends of a 90% interval."""
        reach = self.reach * np.sqrt(self.variance(user, item, time))
        return np.clip(self.predict(user, item, time) + np.outer([0, -1, 1], reach), self.lowest, self.highest)

    def reach_to_cover(self, user: np.ndarray, item: np.ndarray, time: np.ndarray | None, truth: np.ndarray) -> float:
        """The reach that covers 90% of these held-out ratings. Few of them leave it near the normal one."""
        misses = np.abs(self.predict(user, item, time) - truth) / np.sqrt(self.variance(user, item, time) + 1e-20)
        return float(np.average([np.quantile(misses, 0.9), NORMAL_90], weights=[len(truth), PRIOR_ROWS]))

    def users_at(self, user: np.ndarray, time: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """For each user at their time: all of a prediction that no item changes, and their factors."""
        offset, factors = self.users.bias[user] + np.float32(self.mean), self.users.factors[user]
        if time is None:
            return offset, factors
        for group in self.groups:
            if group.owner != "item":
                offset = offset + group.weights[group.find(user, user, time)]
        if self.drift is not None:
            moved = self.drift.deviation(user, time)[:, None] * self.drift.slopes[user]
            offset, factors = offset + moved[:, 0], factors + moved[:, 1:]
        return offset, factors

    def item_bias_at(self, time: int | None) -> np.ndarray:
        """Every item's bias at one time, the unknown item's last."""
        bias = self.items.bias
        for group in self.groups:
            if group.owner == "item" and time is not None:
                bias = bias + group.of_items(len(bias), time)
        return bias

    def period(self, time: np.ndarray) -> np.ndarray:
        """Labels that are equal for times at which all items have the same biases."""
        return next((group.stretch(time) for group in self.groups if group.owner == "item"), np.zeros(len(time), int))


def pair_products(users: np.ndarray, items: np.ndarray, user: np.ndarray, item: np.ndarray) -> np.ndarray:
    """users[user] . items[item], row by row, without gathering either."""
    products = np.empty(len(user), np.float32)
    pairs = np.ascontiguousarray(user, np.int32), np.ascontiguousarray(item, np.int32)
    parallel.over(parallel.blocks(len(user), 100_000), _pair_products, users, items, *pairs, products)
    return products


@kernel
def _pair_products(
    start: int, stop: int, users: np.ndarray, items: np.ndarray, user: np.ndarray, item: np.ndarray, out: np.ndarray
) -> None:
    for row in range(start, stop):
        out[row] = dot(users[user[row]], items[item[row]])
