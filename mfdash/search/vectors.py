"""The user's own vectors, from an array or a file."""

from typing import Any

import numpy as np

from mfdash.errors import InputError

MOST_DIMENSIONS = 4096
LARGEST_VALUE = 1e15  # beyond this, products overflow float32


def as_vectors(values: Any, what: str = "The vectors") -> np.ndarray:
    """A float32 matrix with a vector in each row."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise InputError(f"{what} must hold real numbers only.")
    if array.ndim != 2 or not array.size:
        raise InputError(f"{what} must be a table with one vector a row, but the shape is {array.shape}.")
    if array.shape[1] > MOST_DIMENSIONS:
        raise InputError(f"{what} have {array.shape[1]:,} dimensions, and the limit is {MOST_DIMENSIONS:,}.")
    if not -LARGEST_VALUE < float(array.min()) <= float(array.max()) < LARGEST_VALUE:
        row = np.flatnonzero(~(np.abs(array, dtype=np.float64) < LARGEST_VALUE).all(axis=1))[0]
        raise InputError(f"{what} have a value that is missing, infinite or beyond 1e15, in row {row + 1:,}.")
    return np.require(array, np.float32, "CAWE")


def read_vectors(source: Any) -> np.ndarray:
    return as_vectors(np.load(source))
