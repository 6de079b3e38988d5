"""The lengths of vectors."""

import numpy as np


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """float32 rows of length 1. A row of zeros stays as it is."""
    norms = lengths(vectors)
    return (vectors / np.where(norms > 0, norms, 1)[:, None]).astype(np.float32, copy=False)
