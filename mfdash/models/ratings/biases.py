"""The baselines for ratings: the mean, and biases alone."""

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.models.ratings.weights import RatingWeights, Side

ROUNDS = 8


def fit(data: Dataset, rounds: int = ROUNDS) -> RatingWeights:
    """mean + b_u + b_i, each side shrunk as far as its own spread calls for (empirical Bayes)."""
    rated = data.rated()
    mean = rated.value.mean(dtype=np.float64)
    residual = rated.value - np.float32(mean)
    owners = (rated.item, rated.user)
    counts = [np.append(rated.item_counts, 0), np.append(rated.user_counts, 0)]
    offsets = [np.zeros(len(count), np.float32) for count in counts]
    noise = float(residual.var()) + 1e-12
    spreads = [noise / 5, noise / 5]
    for _ in range(rounds):
        explained = 0.0
        for side, (owner, count) in enumerate(zip(owners, counts, strict=True)):
            firmness = count + noise / spreads[side]
            fresh = ((np.bincount(owner, residual, len(count)) + count * offsets[side]) / firmness).astype(np.float32)
            residual -= (fresh - offsets[side])[owner]
            offsets[side] = fresh
            spreads[side] = float(np.mean((fresh**2 + noise / firmness)[count > 0]))
            explained += float(np.sum(count / firmness))
        noise = float(np.square(residual).mean() + noise * explained / len(rated)) + 1e-12
    items, users = (Side(offset, np.zeros((len(offset), 1), np.float32)) for offset in offsets)
    return RatingWeights(float(mean), users, items, noise, float(rated.value.min()), float(rated.value.max()))
