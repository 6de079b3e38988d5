"""What each part checks of itself on loading. Kernels check no bounds, so no shape or position is taken on trust."""

from typing import Any

import numpy as np
from scipy import sparse

FLOATS = (np.float32, np.float64)


def require(condition: Any) -> None:
    if not condition:
        raise ValueError("The parts of the file do not fit together.")


def table(array: np.ndarray | sparse.csr_array | None, *shape: int, types: tuple[type, ...] = FLOATS) -> None:
    """That it has this shape and one of these types, and is finite."""
    if array is not None:
        require(array.shape == shape and array.dtype in types)
        values = array if isinstance(array, np.ndarray) else array.data
        require(np.isfinite([values.min(initial=0), values.max(initial=0)]).all())


def positions(array: np.ndarray | None, length: int, bound: int, least: int = 0, dtype: type = np.int32) -> None:
    if array is not None:
        table(array, length, types=(dtype,))
        require(not length or (array.min() >= least and array.max() < bound))
