"""The inner loop of ALS, for ratings and for events: a ridge problem for each row, by conjugate gradients."""

from typing import NamedTuple

import numpy as np

from mfdash.compiled import kernel
from mfdash.lanes import LANES, load, prefetch, splat, store, total

AHEAD = 16  # entries: far enough for their rows to arrive from memory in time
SOLVED = 1e-12  # a smaller gradient is rounding error
DIRECTION, PRODUCT, RESIDUAL, RIDGE, SCALING = range(5)  # the rows of the scratch table
EACH_ROW, EACH_ENTRY, MOMENT, LEARNABLE = range(4)  # the rows of `columns`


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
        loss, mass = _apply(entries, first, last, others, scratch, entries.target)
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
        _apply(entries, entries.indptr[row], entries.indptr[row + 1], others, scratch, None)
        bend = splat(0)
        for at in range(0, width, LANES):
            product = load(scratch, PRODUCT, at) + load(scratch, RIDGE, at) * load(scratch, DIRECTION, at)
            store(scratch, PRODUCT, at, product)
            bend += product * load(scratch, DIRECTION, at)
        curvature = total(bend)
        if not curvature > SOLVED:
            break
        length = slope / curvature
        fall += length * slope
        slopes = splat(0)
        for at in range(0, width, LANES):
            store(own, row, at, load(own, row, at) + splat(length) * load(scratch, DIRECTION, at))
            residual = load(scratch, RESIDUAL, at) - splat(length) * load(scratch, PRODUCT, at)
            store(scratch, RESIDUAL, at, residual)
            slopes += load(scratch, SCALING, at) * residual * residual
        carry, slope = splat(total(slopes) / slope), total(slopes)
        for at in range(0, width, LANES):
            fresh = load(scratch, SCALING, at) * load(scratch, RESIDUAL, at)
            store(scratch, DIRECTION, at, fresh + carry * load(scratch, DIRECTION, at))
    return fall


@kernel
def _apply(
    entries: Entries, first: int, last: int, others: np.ndarray, scratch: np.ndarray, target: np.ndarray | None
) -> tuple[np.float32, np.float32]:
    """PRODUCT = sum_j c_j e_j z_j, where e_j = DIRECTION . z_j - t_j. With targets, returns sum c_j e_j^2 and sum c_j.

    Entries go four at a time, so that their sums overlap and PRODUCT is written a quarter as often.
    """
    width = others.shape[1]
    for at in range(0, width, LANES):
        store(scratch, PRODUCT, at, splat(0))
    squares = mass = np.float32(0)
    for entry in range(first, last, 4):
        j0, z0, c0 = _entry(entries, entry, last)
        j1, z1, c1 = _entry(entries, entry + 1, last)
        j2, z2, c2 = _entry(entries, entry + 2, last)
        j3, z3, c3 = _entry(entries, entry + 3, last)
        sum0 = sum1 = sum2 = sum3 = splat(0)
        for at in range(0, width, LANES):
            direction = load(scratch, DIRECTION, at)
            sum0 += direction * load(others, z0, at)
            sum1 += direction * load(others, z1, at)
            sum2 += direction * load(others, z2, at)
            sum3 += direction * load(others, z3, at)
        e0, e1, e2, e3 = total(sum0), total(sum1), total(sum2), total(sum3)
        if target is not None:  # a row's first pass, which also fetches what the later ones find in the cache
            e0, e1, e2, e3 = e0 - target[j0], e1 - target[j1], e2 - target[j2], e3 - target[j3]
            mass += c0 + c1 + c2 + c3
            squares += c0 * e0 * e0 + c1 * e1 * e1 + c2 * e2 * e2 + c3 * e3 * e3
            for later in range(4):
                coming = _entry(entries, entry + AHEAD + later, len(entries.other))[1]
                for at in range(0, width, LANES):
                    prefetch(others, coming, at)
        for at in range(0, width, LANES):
            left = splat(c0 * e0) * load(others, z0, at) + splat(c1 * e1) * load(others, z1, at)
            right = splat(c2 * e2) * load(others, z2, at) + splat(c3 * e3) * load(others, z3, at)
            store(scratch, PRODUCT, at, load(scratch, PRODUCT, at) + (left + right))
    return squares, mass


@kernel
def _entry(entries: Entries, entry: int, last: int) -> tuple[np.uint64, int, np.float32]:
    """An entry's place, its row of the other side, and its confidence. Past the last: that one, with none."""
    place = np.uint64(min(entry, last - 1))
    return place, entries.other[place], entries.confidence[place] if entry < last else np.float32(0)
