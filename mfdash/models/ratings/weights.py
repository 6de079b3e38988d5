"""The one rating model, which every solver fills in:

    r(u, i, t) = mean + b_u + b_i + bias groups(t) + q_i . p_u + dev_u(t) (slope_u . [1, q_i])

All weights are in the units of the ratings. Every table of users or items ends with a row for unknown ids.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from mfdash import checks
from mfdash.data.dataset import Dataset
from mfdash.models.ratings.terms import BiasGroup, Drift
from mfdash.models.scorer import Renumbering, picked
from mfdash.models.vectors import pair_products

NORMAL_90 = 1.645
PRIOR_ROWS = 100


@dataclass(frozen=True, eq=False)
class Side:
    """The users or the items. `bias` and `factors` are effective: what `features` add is already in them."""

    tag = "Side"

    bias: np.ndarray  # float32 (n + 1,)
    factors: np.ndarray  # float32 (n + 1, k)
    # What one feature adds to [bias, factors], by term: "implicit" has a row an item, "attributes" a row a tag.
    features: dict[str, np.ndarray] = field(default_factory=dict)
    variance: np.ndarray | None = None  # (n + 1,): what doubt about this row adds to a prediction's variance
    confidence: np.ndarray | None = None  # (n + 1,): the learned tau, which divides the noise

    def check(self, count: int, factors: int, features: dict[str, int]) -> None:
        checks.table(self.factors, count + 1, factors)
        for column in (self.bias, self.variance, self.confidence):
            checks.table(column, count + 1)
        for term, table in self.features.items():
            checks.table(table, features.get(term, len(table)), 1 + factors)

    def moved(self, rows: np.ndarray, shifts: np.ndarray) -> "Side":
        """With these added to [bias, factors] of some rows."""
        bias, factors = self.bias.copy(), self.factors.copy()
        bias[rows] += shifts[:, 0]
        factors[rows] += shifts[:, 1:]
        return replace(self, bias=bias, factors=factors)

    def renumbered(self, places: np.ndarray, features: dict[str, np.ndarray]) -> "Side":
        """A new id starts from the row for unknown ones."""
        rows = np.append(places, -1)
        variance, confidence = (None if one is None else one[rows] for one in (self.variance, self.confidence))
        tables = {term: picked(one, features[term]) if term in features else one for term, one in self.features.items()}
        return Side(self.bias[rows], self.factors[rows], tables, variance, confidence)


@dataclass(frozen=True, eq=False)
class RatingWeights:
    tag = "RatingWeights"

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
    non_negative: bool = field(default=False, kw_only=True)  # whether every factor must stay at zero or above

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
        return self.around(self.unclipped(user, item, time), user, item, time)

    def around(self, unclipped: np.ndarray, user: np.ndarray, item: np.ndarray, time: np.ndarray | None) -> np.ndarray:
        reach = self.reach * np.sqrt(self.variance(user, item, time))
        return np.clip(
            np.clip(unclipped, self.lowest, self.highest) + np.outer([0, -1, 1], reach), self.lowest, self.highest
        )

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

    def item_biases_at(self, time: np.ndarray | None, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Every item's bias, in a row for each period that these times fall in; and the row of each time."""
        group = next((group for group in self.groups if group.owner == "item"), None)
        if group is None or time is None:
            return self.items.bias[None], np.zeros(count, np.int64)
        periods, row = np.unique(group.stretch(time), return_inverse=True)
        return self.items.bias + group.by_stretch(len(self.items.bias))[periods].toarray(), row

    def check(self, data: Dataset) -> None:
        users, items, factors = len(data.users), len(data.items), self.users.factors.shape[1]
        self.users.check(users, factors, {"implicit": items, "attributes": len(data.user_tags)})
        self.items.check(items, factors, {"implicit": users, "attributes": len(data.item_tags)})
        checks.require(np.isfinite([self.mean, self.noise, self.lowest, self.highest]).all())
        checks.require(self.noise >= 0 and self.lowest <= self.highest)
        checks.table(self.penalty, 1 + factors)
        for group in self.groups:
            group.check({"all": 1, "user": users, "item": items}[group.owner])
        if self.drift is not None:
            checks.table(self.drift.centre, users + 1)
            checks.table(self.drift.slopes, users + 1, 1 + factors)

    def renumbered(self, places: Renumbering) -> "RatingWeights":
        owners, rows = {"user": places.users, "item": places.items}, np.append(places.users, -1)
        return replace(
            self,
            users=self.users.renumbered(places.users, {"implicit": places.items, "attributes": places.user_tags}),
            items=self.items.renumbered(places.items, {"implicit": places.users, "attributes": places.item_tags}),
            groups=tuple(one.renumbered(owners[one.owner]) if one.owner in owners else one for one in self.groups),
            drift=self.drift and Drift(self.drift.centre[rows], self.drift.slopes[rows]),
        )
