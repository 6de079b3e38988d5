"""The inverse of a large positive definite matrix, on every core and in no more memory than it has."""

from functools import partial
from itertools import pairwise

import numpy as np
from scipy import linalg

from mfdash import parallel

BLOCK = 256


def invert(square: np.ndarray) -> np.ndarray:
    """In place, in float32. It reads only the lower triangle, which it sweeps by blocks."""
    bounds = parallel.blocks(len(square), BLOCK)

    def eliminate(strip: tuple[int, int], panel: np.ndarray) -> None:
        square[strip[0] : strip[1], : strip[1]] -= panel[strip[0] : strip[1]] @ panel[: strip[1]].T

    def mirror(start: int, stop: int) -> None:
        square[start:stop, :stop] *= -1
        square[:start, start:stop] = square[start:stop, :start].T

    for low, high in pairwise(bounds):
        with parallel.serial_blas():
            root = linalg.cholesky(square[low:high, low:high], lower=True, check_finite=False)
            whitener = linalg.lapack.strtri(root, lower=True)[0].T
        panel = parallel.product(np.vstack([square[low:high, :high].T, square[high:, low:high]]), whitener, BLOCK)
        strips = [strip for strip in pairwise(bounds) if strip[0] != low]
        parallel.each(partial(eliminate, panel=panel), strips[::-1])
        swept = parallel.product(panel, whitener.T, BLOCK)
        square[low:high, :low], square[high:, low:high] = swept[:low].T, swept[high:]
        square[low:high, low:high] = -parallel.product(whitener, whitener.T)
    parallel.over(bounds, mirror)
    return square
