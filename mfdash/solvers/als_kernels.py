"""The inner loop of ALS, for ratings and for events: a ridge problem for each row, by conjugate gradients."""

from typing import NamedTuple

import numpy as np

from mfdash.compiled import kernel
from mfdash.lanes import LANES, load, prefetch, splat, store, total

SOLVED = 1e-12  # a smaller gradient is rounding error
DIRECTION, PRODUCT, RESIDUAL, RIDGE, SCALING = range(5)  # the rows of the scratch table
EACH_ROW, EACH_ENTRY, MOMENT, LEARNABLE = range(4)  # the rows of `columns`


class Entries(NamedTuple):
    """One side's sparse rows."""

    indptr: np.ndarray
    other: np.ndarray
    target: np.ndarray  # empty if all are 1
    confidence: np.ndarray  # empty if all are 1


@kernel
def improve(
    start: int,
    stop: int,
    entries: Entries,
    own: np.ndarray,
    others: np.ndarray,
    priors: np.ndarray,
    columns: np.ndarray,
    steps: int,
    scratch: np.ndarray,
) -> tuple[float, float]:
    """Move each row x of `own` towards the least of sum_j c_j (t_j - x . z_j)^2 + sum_f ridge_f (x_f - prior_f)^2.

    For n entries the ridge is columns[EACH_ROW] + n columns[EACH_ENTRY]. columns[MOMENT] is a typical z^2, and only
    speeds things up. `priors` may be empty, for zeros. Returns both sums as they end up, over all these rows.
    """
    width = own.shape[1]
    misfits = penalties = 0.0
    for row in range(start, stop):
        first, last = entries.indptr[row], entries.indptr[row + 1]
        if first == last:
            continue
        for at in range(0, width, LANES):
            store(scratch, DIRECTION, at, load(own, row, at))
        loss, mass = _apply(entries, first, last, others, scratch, True)
        count = np.float32(last - first)
        for column in range(width):
            ridge = columns[EACH_ROW, column] + count * columns[EACH_ENTRY, column]
            scratch[RIDGE, column] = ridge
            curvature = ridge + mass * columns[MOMENT, column] + np.float32(1e-6)
            scratch[SCALING, column] = columns[LEARNABLE, column] / curvature
        penalty = slope = splat(0)
        for at in range(0, width, LANES):
            offset = load(own, row, at) - load(priors, row, at) if len(priors) else load(own, row, at)
            pull = load(scratch, RIDGE, at) * offset
            residual = splat(0) - load(scratch, PRODUCT, at) - pull
            direction = load(scratch, SCALING, at) * residual
            store(scratch, RESIDUAL, at, residual)
            store(scratch, DIRECTION, at, direction)
            penalty += pull * offset
            slope += direction * residual
        loss += total(penalty) - _conjugate_steps(entries, row, own, others, total(slope), steps, scratch)
        penalty = splat(0)
        for at in range(0, width, LANES):
            offset = load(own, row, at) - load(priors, row, at) if len(priors) else load(own, row, at)
            penalty += load(scratch, RIDGE, at) * offset * offset
        misfits += loss - total(penalty)
        penalties += total(penalty)
    return misfits, penalties


@kernel
def _conjugate_steps(
    entries: Entries, row: int, own: np.ndarray, others: np.ndarray, slope: np.float32, steps: int, scratch: np.ndarray
) -> np.float32:
    """Returns how far the row's loss fell."""
    width = own.shape[1]
    fall = np.float32(0)
    for _ in range(steps):
        if not slope > SOLVED:
            break
        curvature = _apply(entries, entries.indptr[row], entries.indptr[row + 1], others, scratch, False)[0]
        bend = splat(0)
        for at in range(0, width, LANES):
            bend += load(scratch, RIDGE, at) * load(scratch, DIRECTION, at) * load(scratch, DIRECTION, at)
        curvature += total(bend)
        if not curvature > SOLVED:
            break
        length = slope / curvature
        fall += length * slope
        slopes = splat(0)
        for at in range(0, width, LANES):
            direction = load(scratch, DIRECTION, at)
            store(own, row, at, load(own, row, at) + splat(length) * direction)
            product = load(scratch, PRODUCT, at) + load(scratch, RIDGE, at) * direction
            residual = load(scratch, RESIDUAL, at) - splat(length) * product
            store(scratch, RESIDUAL, at, residual)
            slopes += load(scratch, SCALING, at) * residual * residual
        carry, slope = splat(total(slopes) / slope), total(slopes)
        for at in range(0, width, LANES):
            fresh = load(scratch, SCALING, at) * load(scratch, RESIDUAL, at)
            store(scratch, DIRECTION, at, fresh + carry * load(scratch, DIRECTION, at))
    return fall


@kernel
def _apply(
    entries: Entries, first: int, last: int, others: np.ndarray, scratch: np.ndarray, from_target: bool
) -> tuple[np.float32, np.float32]:
    """PRODUCT = sum_j c_j e_j z_j, with e_j = DIRECTION . z_j, less t_j if asked. Returns sum c_j e_j^2 and sum c_j.

    Entries go four at a time, so that their sums overlap and PRODUCT is written a quarter as often.
    """
    width, other, final = others.shape[1], entries.other, len(entries.other) - 1
    for at in range(0, width, LANES):
        store(scratch, PRODUCT, at, splat(0))
    squares = mass = np.float32(0)
    for entry in range(first, last, 4):
        end = last - 1
        four = (entry, min(entry + 1, end), min(entry + 2, end), min(entry + 3, end))
        a, b, c, d = other[four[0]], other[four[1]], other[four[2]], other[four[3]]
        sum_a = sum_b = sum_c = sum_d = splat(0)
        for at in range(0, width, LANES):
            direction = load(scratch, DIRECTION, at)
            sum_a += direction * load(others, a, at)
            sum_b += direction * load(others, b, at)
            sum_c += direction * load(others, c, at)
            sum_d += direction * load(others, d, at)
        e_a, e_b, e_c, e_d = total(sum_a), total(sum_b), total(sum_c), total(sum_d)
        if from_target:
            if len(entries.target):
                target = entries.target
                e_a, e_b, e_c, e_d = (
                    e_a - target[four[0]],
                    e_b - target[four[1]],
                    e_c - target[four[2]],
                    e_d - target[four[3]],
                )
            else:
                one = np.float32(1)
                e_a, e_b, e_c, e_d = e_a - one, e_b - one, e_c - one, e_d - one
        c_a, c_b, c_c, c_d = (
            np.float32(1),
            np.float32(entry + 1 < last),
            np.float32(entry + 2 < last),
            np.float32(entry + 3 < last),
        )
        if len(entries.confidence):
            weight = entries.confidence
            c_a, c_b, c_c, c_d = weight[four[0]], c_b * weight[four[1]], c_c * weight[four[2]], c_d * weight[four[3]]
        mass += c_a + c_b + c_c + c_d
        squares += c_a * e_a * e_a + c_b * e_b * e_b + c_c * e_c * e_c + c_d * e_d * e_d
        for at in range(0, width, LANES):
            left = splat(c_a * e_a) * load(others, a, at) + splat(c_b * e_b) * load(others, b, at)
            right = splat(c_c * e_c) * load(others, c, at) + splat(c_d * e_d) * load(others, d, at)
            store(scratch, PRODUCT, at, load(scratch, PRODUCT, at) + (left + right))
    return squares, mass
