"""Fill the gaps with item means, then take a truncated SVD: `filled-svd`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.models.learner import Epoch
from mfdash.models.ratings.noise import with_noise
from mfdash.models.ratings.weights import RatingWeights, Side
from mfdash.models.settings import Settings


def solve(data: Dataset, settings: Settings, validation: Dataset | None = None) -> Iterator[Epoch[RatingWeights]]:
    """Yields once. Less its item means the filled matrix is zero in every gap, so it is never built."""
    from sklearn.utils.extmath import randomized_svd  # slow to import, and no other model needs it

    assert settings.factors
    rated = data.rated()
    mean = float(rated.value.mean(dtype=np.float64))
    counts = np.append(rated.item_counts, 0)
    bias = (np.bincount(rated.item, rated.value - mean, len(counts)) / np.maximum(counts, 1)).astype(np.float32)
    residual = rated.matrix(rated.value - mean - bias[rated.item]).copy()
    rank = min(settings.factors, *residual.shape)
    left, strengths, right = randomized_svd(residual, rank, n_iter=7, random_state=settings.seed)

    users = np.zeros((len(rated.users) + 1, settings.factors), np.float32)
    items = np.zeros((len(counts), settings.factors), np.float32)
    users[:-1, :rank], items[:-1, :rank] = left * np.sqrt(strengths), right.T * np.sqrt(strengths)
    sides = Side(np.zeros(len(users), np.float32), users), Side(bias, items)
    weights = RatingWeights(mean, *sides, 0.0, float(rated.value.min()), float(rated.value.max()))
    error = with_noise(weights, rated).noise ** 0.5
    if validation is not None:
        weights = with_noise(weights, validation)
    else:
        leverage = (left**2).sum(axis=1)[rated.user], (right**2).sum(axis=0)[rated.item]
        weights = replace(weights, noise=_left_out_noise(weights, rated, *leverage))
    yield Epoch(lambda: weights, error)


def _left_out_noise(weights: RatingWeights, rated: Dataset, of_user: np.ndarray, of_item: np.ndarray) -> float:
    """The mean squared error, had each rating been a gap: it would move neither its item's mean nor the factors."""
    counts = rated.item_counts[rated.item]
    residual = rated.value - weights.mean - weights.items.bias[rated.item]
    errors = rated.value - weights.unclipped(rated.user, rated.item, None)
    errors += residual * (1 - (1 - of_user) * (1 - of_item) + 1 / np.maximum(counts - 1, 1))
    return float(np.mean(np.where(counts > 1, errors, rated.value - weights.mean) ** 2))
