"""What each item of a history adds to a figure. Explanations and reasons are both made of these."""

import numpy as np

from mfdash.analysis import ridge
from mfdash.analysis.history import Evidence
from mfdash.analysis.memo import per_model
from mfdash.analysis.prior import prior_of
from mfdash.model.fitted import Model
from mfdash.model.interest import AlsInterest, RidgeInterest


def interest_shares(model: Model, history: np.ndarray, weights: np.ndarray, items: np.ndarray) -> np.ndarray:
    """History by items: w_uj k_j (V_j . q_i) under `ridge-svd`, and (q_i' W q_j) c_uj under `ials`."""
    interest = model.interest
    if isinstance(interest, RidgeInterest):
        shares = interest.basis[history] @ interest.item_vectors[items].T
        shares *= (weights * interest.damping[history])[:, None]
        return shares * (history[:, None] != items)
    assert interest is not None
    vectors, background = _decoupled(model)
    penalty = background + interest.regularization * (len(history) + interest.background * len(vectors)) + 1e-9
    touched = vectors[history].astype(np.float64)
    return weights[:, None] * (touched @ ridge.solve(touched, weights, penalty, vectors[items].T))


@per_model
def _decoupled(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """`ials`'s item vectors, turned so that the background Gram matrix is a diagonal; and that diagonal."""
    assert isinstance(model.interest, AlsInterest)
    vectors = model.interest.item_vectors
    strengths, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    return vectors @ axes.astype(np.float32), model.interest.background * np.maximum(strengths, 0)


def taste_shares(model: Model, evidence: Evidence, bias: float, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How q_i . p_u comes about, once the user's bias has taken its part of each rating.

    Returns ratings by items, (q_i' W q_j) c_j (e_j - b_u); and factors by items, what multiplies the prior mean.
    """
    assert model.rating is not None
    rated, penalty = evidence.vectors[:, 1:], prior_of(model).penalty(len(evidence.rows))[1:]
    probes = ridge.solve(rated, evidence.confidence, penalty, model.rating.items.factors[items].T)
    return (evidence.confidence * (evidence.surprise - bias))[:, None] * (rated @ probes), penalty[:, None] * probes
