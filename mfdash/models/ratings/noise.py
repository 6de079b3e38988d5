"""How far a rating that the model has not seen falls from its prediction. Training errors understate it."""

from dataclasses import dataclass, replace

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.models.ratings.tables import Tables
from mfdash.models.ratings.weights import RatingWeights

SAMPLE = 20_000  # ratings whose errors are measured
SPECTRUM_SAMPLE = 2_000
FIXED_POINT_STEPS = 30
SETTLED = 1e-4


@dataclass(frozen=True)
class Ridge:
    """The penalty on one weight of a row with n ratings, in standardised units: fixed + n * each_rating."""

    fixed: float
    each_rating: float


def with_noise(weights: RatingWeights, held: Dataset, cells: list[np.ndarray] | None = None) -> RatingWeights:
    """With the mean squared error on these rows, which all have ratings."""
    errors = weights.predict(held.user, held.item, held.time, cells) - held.value
    return replace(weights, noise=float(np.mean(errors**2, dtype=np.float64)))


def with_left_out_noise(
    weights: RatingWeights, tables: Tables, bias: Ridge, factor: Ridge, other_influence: float = 0
) -> RatingWeights:
    """With the mean squared error that training ratings would have had, were each left out.

    Each user and item is taken for a ridge solution. A rating with leverage h in one has had its error cut by 1 - h.
    """
    rated = tables.rated
    rows = rated.take(np.arange(0, len(rated), 1 + len(rated) // SAMPLE))
    few = slice(None, None, 1 + len(rows) // SPECTRUM_SAMPLE)
    ridges = np.array([(ridge.fixed, ridge.each_rating) for ridge in [bias] + [factor] * tables.factors])
    growth = np.full(len(rows), 1.0 + other_influence)
    for counts, others in (
        (rated.user_counts[rows.user], weights.items.factors[rows.item[few]]),
        (rated.item_counts[rows.item], weights.users.factors[rows.user[few]]),
    ):
        moments = others.T @ others / (len(others) * tables.scale)
        growth += _influence(counts, np.append(tables.biases, np.linalg.eigvalsh(moments).clip(0)), ridges)
    errors = weights.unclipped(rows.user, rows.item, rows.time) - rows.value
    left_out = np.clip(rows.value + growth * errors, weights.lowest, weights.highest) - rows.value
    # With no penalty the growth has no bound, but what a model can memorise has.
    ceiling = np.mean(errors**2, dtype=np.float64) + tables.scale**2
    return replace(weights, noise=float(min(np.mean(left_out**2), ceiling)))


def _influence(counts: np.ndarray, spectrum: np.ndarray, ridges: np.ndarray) -> np.ndarray:
    """h / (1 - h), for one of `counts` random regressors whose second moments have this spectrum."""
    distinct, places = np.unique(counts, return_inverse=True)
    rest = np.outer(distinct - 1, spectrum)
    stiffness = ridges[:, 0] + np.outer(distinct, ridges[:, 1]) + 1e-6
    influence = np.zeros((len(distinct), 1))
    for _ in range(FIXED_POINT_STEPS):
        before, influence = influence, (spectrum / (rest / (1 + influence) + stiffness)).sum(axis=1, keepdims=True)
        if (influence - before).max() < SETTLED:
            break
    return influence[places, 0]
