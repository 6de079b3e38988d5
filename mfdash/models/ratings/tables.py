"""What SGD and ALS work on: standardised ratings, and two tables whose rows' products are the predictions.

A user's row is [b_u, 1, p_u] and an item's is [1, b_i, q_i], so that no kernel has to know about biases.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from mfdash import lanes
from mfdash.data.dataset import Dataset
from mfdash.models.ratings.weights import RatingWeights, Side
from mfdash.models.settings import Settings

USER_BIAS, ITEM_BIAS, FIRST_FACTOR = 0, 1, 2
START_LENGTH = 0.1  # of each random starting vector
FARTHEST = 6  # no standardised rating is further from zero, or the steps that fit it would overshoot


@dataclass(frozen=True, eq=False)
class Tables:
    rated: Dataset
    value: np.ndarray  # (rating - mean) / scale
    confidence: np.ndarray | None  # for each rating; it averages 1
    mean: float  # 0 without biases
    scale: float
    limits: tuple[float, float]  # the lowest and highest rating
    factors: int
    biases: bool
    users: np.ndarray  # both tables end with a row for unknown ids
    items: np.ndarray

    @classmethod
    def start(cls, data: Dataset, settings: Settings, rng: np.random.Generator) -> "Tables":
        assert settings.factors is not None
        rated, factors, biases = data.rated(), settings.factors, bool(settings.biases)
        average, spread = float(rated.value.mean(dtype=np.float64)), float(rated.value.std(dtype=np.float64))
        mean = average if biases else 0.0
        limits = float(rated.value.min()), float(rated.value.max())
        scale = max(spread, *(abs(limit - mean) / FARTHEST for limit in limits)) or 1.0
        users = random_table(rated.user_counts, FIRST_FACTOR, factors, rng)
        items = random_table(rated.item_counts, FIRST_FACTOR, factors, rng)
        if biases:
            users[:, ITEM_BIAS] = items[:, USER_BIAS] = 1
        else:  # the first factor starts out carrying the mean
            root = np.sqrt(abs(average) / scale)
            users[:-1, FIRST_FACTOR] += root * (rated.user_counts > 0)
            items[:-1, FIRST_FACTOR] += np.copysign(root, average) * (rated.item_counts > 0)
        weight = rated.weight if settings.confidence else None
        weight = None if weight is None else np.minimum(weight, np.float32(rated.weight_ceiling))
        confidence = None if weight is None else weight / np.float32(weight.mean(dtype=np.float64) or 1)
        value = (rated.value - np.float32(mean)) / np.float32(scale)
        return cls(rated, value, confidence, mean, scale, limits, factors, biases, users, items)

    @property
    def factor_columns(self) -> slice:
        return slice(FIRST_FACTOR, FIRST_FACTOR + self.factors)

    def by_column(self, bias: float, factor: float) -> np.ndarray:
        """Two rows, for users and for items, holding `bias` or `factor` where that side has weights to learn."""
        rows = lanes.table(2, self.users.shape[1])
        rows[:, self.factor_columns] = factor
        rows[0, USER_BIAS] = rows[1, ITEM_BIAS] = bias * self.biases
        return rows

    def in_rating_units(self, rows: np.ndarray) -> np.ndarray:
        """Rows laid out as a user's, as [bias, factors]."""
        return np.column_stack(self._split(rows, USER_BIAS))

    def weights(self, shared: np.ndarray | None, features: dict[str, np.ndarray], penalty: float) -> RatingWeights:
        """The model, with `shared` added to the users' rows. Its noise is the ratings' variance until measured."""
        weight = (
            1
            if self.confidence is None or self.rated.weight is None
            else self.rated.weight.clip(max=self.rated.weight_ceiling).mean()
        )
        tables = {term: self.in_rating_units(rows) for term, rows in features.items()}
        return RatingWeights(
            self.mean,
            replace(self._side(self.users, shared, USER_BIAS, self.rated.user_counts), features=tables),
            self._side(self.items, None, ITEM_BIAS, self.rated.item_counts),
            self.scale**2,
            *self.limits,
            penalty=(penalty * weight * np.append(1, np.full(self.factors, self.scale))).astype(np.float32),
        )

    def _split(self, rows: np.ndarray, bias_column: int) -> tuple[np.ndarray, np.ndarray]:
        return rows[:, bias_column] * self.scale, rows[:, self.factor_columns] * self.scale**0.5

    def _side(self, own: np.ndarray, shared: np.ndarray | None, bias_column: int, counts: np.ndarray) -> Side:
        rows = own if shared is None else own + shared
        bias, factors = self._split(rows, bias_column)
        rated = np.append(counts, 0) > 0
        if not self.biases:  # a row of zeros would predict zero, so a row without ratings starts from the average
            shares = (rated / rated.sum()).astype(np.float32)
            blank, average = ~rated & ~factors.any(axis=1), shares @ factors
            factors[~rated] += shares @ own[:, self.factor_columns] * self.scale**0.5
            factors[blank] = average
        return Side(bias, factors, variance=np.where(rated, 0, bias[rated].var()).astype(np.float32))


def random_table(counts: np.ndarray, first: int, factors: int, rng: np.random.Generator) -> np.ndarray:
    """Short random vectors from column `first` on, and zeros for ids without rows, the unknown one included."""
    rows = lanes.table(len(counts) + 1, first + factors)
    draws = rng.random((len(counts), factors), np.float32)
    draws -= 0.5
    length = (counts > 0) * np.float32(START_LENGTH * np.sqrt(12 / factors))
    np.multiply(draws, length[:, None], out=rows[:-1, first : first + factors])
    return rows


def attribute_features(data: Dataset) -> sparse.csr_array:
    """A(u), with an empty row for unknown users."""
    return data.user_tags.matrix(len(data.users) + 1)
