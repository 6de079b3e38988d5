"""How far a rating that the model has not seen falls from its prediction. Training errors understate it."""

from dataclasses import replace

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.model.rating import RatingWeights
from mfdash.solvers.tables import Tables

SAMPLE = 20_000
FIXED_POINT_STEPS = 30


def measured(
    weights: RatingWeights,
    tables: Tables,
    validation: Dataset | None,
    penalty: float,
    bias_ridge: float,
    factor_ridge: float,
) -> RatingWeights:
    """With the noise of the validation rows, or else of the training rows as if each had been left out.

    A row of n ratings is taken to be a ridge solution, under n * penalty plus the ridge of each column.
    """
    if validation is not None:
        return with_noise(weights, validation.rated())
    rows = tables.rated.take(np.arange(0, len(tables.rated), 1 + len(tables.rated) // SAMPLE))
    ridge = np.append(bias_ridge, np.full(tables.factors, factor_ridge))
    growth = np.ones(len(rows))
    for counts, others in (
        (tables.rated.user_counts[rows.user], weights.items.factors[rows.item[::8]]),
        (tables.rated.item_counts[rows.item], weights.users.factors[rows.user[::8]]),
    ):
        moments = np.nan_to_num(others.T @ others / (len(others) * tables.scale))
        spectrum = np.append(tables.biases, np.linalg.eigvalsh(moments).clip(0))
        growth += _self_influence(counts, spectrum, penalty, ridge)
    return with_noise(weights, rows, growth)


def with_noise(weights: RatingWeights, rows: Dataset, growth: np.ndarray | float = 1) -> RatingWeights:
    """With the mean square of these rows' errors, each multiplied by its growth."""
    if not len(rows):
        return weights
    left_out = rows.value + growth * (weights.unclipped(rows.user, rows.item, rows.time) - rows.value)
    errors = np.clip(left_out, weights.lowest, weights.highest) - rows.value
    return replace(weights, noise=float(np.mean(errors**2, dtype=np.float64)))


def _self_influence(counts: np.ndarray, spectrum: np.ndarray, penalty: float, ridge: np.ndarray) -> np.ndarray:
    """h / (1 - h), for the leverage h of one of `counts` random regressors whose second moments have this spectrum."""
    distinct, places = np.unique(counts, return_inverse=True)
    others, stiffness = distinct[:, None] - 1, penalty * distinct[:, None] + ridge + 1e-6
    influence = np.zeros((len(distinct), 1))
    for _ in range(FIXED_POINT_STEPS):
        influence = (spectrum / (others * spectrum / (1 + influence) + stiffness)).sum(axis=1, keepdims=True)
    return influence[places, 0]
