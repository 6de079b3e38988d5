"""The inner loop of ALS, for ratings and for events: a ridge problem for each row, by conjugate gradients."""

from typing import NamedTuple

import numpy as np

from mfdash.compiled import kernel
from mfdash.lanes import LANES, load_row, prefetch, store, total

AHEAD = np.uint64(32)  # entries: far enough for their rows to arrive from memory in time
SOLVED = 1e-12  # a smaller gradient is rounding error
# A row that is near its solution takes one step, this many times as long as is best. Any under 2 lowers the loss, and
# going past the solution makes up for the other side's lag.
OVERSHOOT = np.float32(1.4)
EACH_ROW, EACH_ENTRY, LEARNABLE = range(3)  # the rows of `columns`


class Entries(NamedTuple):
    """One side's sparse rows."""

    indptr: np.ndarray
    other: np.ndarray
    target: np.ndarray
    confidence: np.ndarray


@kernel
def improve(
    start: int,
    stop: int,
    entries: Entries,
    own: np.ndarray,
    others: np.ndarray,
    priors: np.ndarray,
    columns: np.ndarray,
    width: tuple[int, ...],
    most_steps: int,
    near: float,
) -> tuple[float, float]:
    """Move each row x of `own` towards the least of sum_j c_j (t_j - x . z_j)^2 + sum_f ridge_f (x_f - prior_f)^2.

    For n entries the ridge is columns[EACH_ROW] + n columns[EACH_ENTRY]. `priors` may be empty, for zeros. A row is
    `near` if its gradient promises less than this share of its loss. Returns both sums as they end up, over these rows.
    """
    indptr, other, target, confidence = entries
    zeros = np.float32(0) * load_row(columns, LEARNABLE, width)
    misfits = penalties = 0.0
    for row in range(start, stop):
        first, last = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        if first == last:
            continue
        vector, residual, diagonal, loss = load_row(own, row, width), zeros, zeros, np.float32(0)
        for entry in range(first, last):
            coming = other[min(entry + AHEAD, np.uint64(len(other) - 1))]
            for lanes in range(len(width)):
                prefetch(others, coming, lanes * LANES)
            theirs = load_row(others, other[entry], width)
            error = target[entry] - total(vector * theirs)
            weighted = confidence[entry] * theirs
            residual += error * weighted
            diagonal += theirs * weighted
            loss += confidence[entry] * error * error

        ridge = load_row(columns, EACH_ROW, width) + np.float32(last - first) * load_row(columns, EACH_ENTRY, width)
        scaling = load_row(columns, LEARNABLE, width) / (np.float32(1e-6) + ridge + diagonal)
        prior = load_row(priors, row, width) if len(priors) else zeros
        loss += total(ridge * (vector - prior) * (vector - prior))
        residual = residual - ridge * (vector - prior)
        direction = scaling * residual
        slope = total(direction * residual)
        steps, reach = (1, OVERSHOOT) if slope < near * loss else (most_steps, np.float32(1))
        for step in range(1, steps + 1):
            product = ridge * direction
            curvature = total(product * direction)
            for entry in range(first, last):
                theirs = load_row(others, other[entry], width)
                along = total(direction * theirs)
                curvature += confidence[entry] * along * along
                if step < steps:  # the last step needs only its length
                    product += confidence[entry] * along * theirs
            if not (slope > SOLVED and curvature > SOLVED):
                break
            length = reach * slope / curvature
            vector += length * direction
            loss -= length * (slope + slope - length * curvature)
            residual = residual - length * product
            before, slope = slope, total(scaling * residual * residual)
            direction = scaling * residual + slope / before * direction

        store(own, row, 0, vector)
        penalty = total(ridge * (vector - prior) * (vector - prior))
        misfits += loss - penalty
        penalties += penalty
    return misfits, penalties
