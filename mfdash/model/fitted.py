"""A fitted model: all that predicting, explaining and recommending need."""

from dataclasses import dataclass, field

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.model.interest import Interest
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings

STEEPNESS = 1.5


@dataclass(frozen=True)
class Liking:
    """Lists are ordered by interest * P(likes)^power, with P(likes) = sigmoid(1.5 (r - cut) / the user's noise)."""

    cut: float
    power: float = 0.5

    @classmethod
    def of(cls, data: Dataset, liked: float | None) -> "Liking":
        """Cut midway between the lowest liked level and the one below. Liked is from `liked`, or above the mean."""
        values = data.rated().value
        good = values > values.mean(dtype=np.float64) if liked is None else values >= np.float32(liked)
        if good.all() or not good.any():
            return cls(float(values.min()) - 1 if liked is None or good.all() else liked)
        return cls((float(values[good].min()) + float(values[~good].max())) / 2)

    def steepness(self, noise: np.ndarray) -> np.ndarray:
        """What multiplies r - cut, for users with this variance."""
        return (STEEPNESS / np.sqrt(np.maximum(noise, 1e-12))).astype(np.float32)


def discount(lean: np.ndarray, power: float) -> np.ndarray:
    """sigmoid(lean)^power."""
    return np.exp(-power * np.logaddexp(0, -lean))


@dataclass(frozen=True, eq=False)
class Model:
    """Events have `interest` alone. Ratings have `rating` and `liking`, and `interest` unless ranked by rating."""

    data: Dataset  # ids, titles and histories
    settings: Settings
    rating: RatingWeights | None = None
    interest: Interest | None = None
    liking: Liking | None = None
    metrics: dict[str, float] = field(default_factory=dict)  # on test rows, where there were any

    def times(self, users: np.ndarray) -> np.ndarray | None:
        """The time to predict for when none is given: each user's last."""
        last = self.data.last_times
        return None if last is None else last[users]
