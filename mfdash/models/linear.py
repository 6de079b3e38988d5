"""Small linear algebra: the lengths of vectors, and the ridge problem that gives one user's vector."""

import numpy as np


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """float32 rows of length 1. A row of zeros stays as it is."""
    norms = lengths(vectors)
    return (vectors / np.where(norms > 0, norms, 1)[:, None]).astype(np.float32, copy=False)


def ridge_solve(vectors: np.ndarray, confidence: np.ndarray, penalty: np.ndarray, right: np.ndarray) -> np.ndarray:
    """W @ right, where W = (sum_j c_j z_j z_j' + diag(penalty))^-1 and `right` is a matrix."""
    reach = penalty[:, None] ** -0.5
    scaled = vectors * np.sqrt(confidence)[:, None] * reach.T
    right = right * reach
    if len(scaled) >= len(penalty):
        return reach * np.linalg.solve(_plus_identity(scaled.T @ scaled), right)
    # Woodbury's identity: a short history needs a system of its own size, however many factors there are.
    return reach * (right - scaled.T @ np.linalg.solve(_plus_identity(scaled @ scaled.T), scaled @ right))


def non_negative_solve(
    vectors: np.ndarray, confidence: np.ndarray, penalty: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """The best answer to that problem, for one vector `right`, in which only the first entry may be negative."""
    from scipy.optimize import nnls  # slow to import

    lower = np.linalg.cholesky((vectors.T * confidence) @ vectors + np.diag(penalty))
    upper, target = lower.T, np.linalg.solve(lower, right)
    rest = nnls(upper[1:, 1:], target[1:], maxiter=30 * len(penalty))[0]
    return np.append((target[0] - upper[0, 1:] @ rest) / upper[0, 0], rest)


def _plus_identity(square: np.ndarray) -> np.ndarray:
    square.flat[:: len(square) + 1] += 1
    return square
