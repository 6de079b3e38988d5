"""The inner loops of SGD."""

from typing import NamedTuple

import numpy as np

from mfdash.compiled import kernel, scramble
from mfdash.lanes import LANES, load, prefetch, splat, store, total

AHEAD = 4  # ratings: far enough for their rows to arrive from memory in time
LONGEST_STEP = 0.2  # confidence may not stretch a step past this, where it would overshoot


class Ratings(NamedTuple):
    """In the order of their visits."""

    user: np.ndarray
    item: np.ndarray
    value: np.ndarray
    confidence: np.ndarray  # empty if all are 1


class Timing(NamedTuple):
    """The features that depend on a rating's time. Empty without that term."""

    cells: np.ndarray  # (groups, ratings): places in `biases`
    strength: np.ndarray  # the value of each group's feature
    biases: np.ndarray
    deviation: np.ndarray  # for each rating, the value of the feature that points at its user's slopes
    slopes: np.ndarray


class Shared(NamedTuple):
    """Each user's sparse features, which point into weights that users share. Empty without such terms."""

    indptr: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    pace: np.ndarray  # for each feature: its step, as a share of the step size
    wear: np.ndarray  # for each user: how many times a visit counts the penalty on their features
    weights: np.ndarray


@kernel
def descend(
    start: int,
    stop: int,
    ratings: Ratings,
    users: np.ndarray,
    items: np.ndarray,
    timing: Timing,
    shared: Shared,
    learnable: np.ndarray,
    rate: np.float32,
    penalty: np.float32,
) -> float:
    """One step for each of these ratings. Returns the sum of the squared errors that they had before their steps.

    While a user's ratings last, steps move only the sum of their shared weights. It is dealt out once, at the end.
    """
    width = users.shape[1]
    sharing, drifting, weighted = len(shared.weights) > 0, len(timing.slopes) > 0, len(ratings.confidence) > 0
    sums = np.zeros((2, width), np.float32)  # of the shared weights: at the start of the visit, and its change since
    shrink = splat(rate * penalty)
    longest = max(rate, np.float32(LONGEST_STEP))
    reach = np.float32(0)
    squares = 0.0
    for row in range(start, stop):
        user, item = ratings.user[row], ratings.item[row]
        if sharing and (row == start or ratings.user[row - 1] != user):
            reach = _gather(shared, user, sums)
        later = min(row + AHEAD, stop - 1)
        next_user, next_item = ratings.user[later], ratings.item[later]
        deviation = splat(timing.deviation[row] if drifting else np.float32(0))

        products = splat(0)
        for at in range(0, width, LANES):
            prefetch(users, next_user, at)
            prefetch(items, next_item, at)
            taste = load(users, user, at)
            if sharing:
                taste += load(sums, 0, at) + splat(reach) * load(sums, 1, at)
            if drifting:
                taste += deviation * load(timing.slopes, user, at)
            products += taste * load(items, item, at)
        error = ratings.value[row] - total(products)
        for group in range(len(timing.cells)):
            error -= timing.strength[group] * timing.biases[timing.cells[group, row]]
        squares += error * error

        step = error * (min(rate * ratings.confidence[row], longest) if weighted else rate)
        for group in range(len(timing.cells)):
            cell = timing.cells[group, row]
            timing.biases[cell] += step * timing.strength[group] - rate * penalty * timing.biases[cell]
        for at in range(0, width, LANES):
            own, other, mask = load(users, user, at), load(items, item, at), load(learnable, 0, at)
            push = splat(step) * (mask * other)
            store(users, user, at, own - shrink * mask * own + push)
            taste = own
            if sharing:
                change = load(sums, 1, at)
                taste += load(sums, 0, at) + splat(reach) * change
                store(sums, 1, at, change + push)
            if drifting:
                slope = load(timing.slopes, user, at)
                taste += deviation * slope
                store(timing.slopes, user, at, slope - shrink * slope + deviation * push)
            store(items, item, at, other + load(learnable, 1, at) * (splat(step) * taste - shrink * other))

        if sharing and (row + 1 == stop or ratings.user[row + 1] != user):
            _scatter(shared, user, sums, rate * penalty * shared.wear[user])
    return squares


@kernel
def _gather(shared: Shared, user: int, sums: np.ndarray) -> np.float32:
    """Begin a visit. Returns how far the sum of the user's shared weights moves for each unit of push."""
    sums[:] = 0
    reach = np.float32(0)
    for entry in range(shared.indptr[user], shared.indptr[user + 1]):
        feature, value = shared.feature[entry], shared.value[entry]
        reach += value * value * shared.pace[feature]
        for at in range(0, sums.shape[1], LANES):
            store(sums, 0, at, load(sums, 0, at) + splat(value) * load(shared.weights, feature, at))
    return reach


@kernel
def _scatter(shared: Shared, user: int, sums: np.ndarray, shrink: np.float32) -> None:
    for entry in range(shared.indptr[user], shared.indptr[user + 1]):
        feature = shared.feature[entry]
        pace = shared.pace[feature]
        keep, share = splat(max(np.float32(1) - pace * shrink, np.float32(0))), splat(pace * shared.value[entry])
        for at in range(0, sums.shape[1], LANES):
            store(shared.weights, feature, at, keep * load(shared.weights, feature, at) + share * load(sums, 1, at))


@kernel
def deal(
    start: int,
    stop: int,
    visitors: np.ndarray,
    offsets: np.ndarray,
    indptr: np.ndarray,
    item: np.ndarray,
    item_block: np.ndarray,
    blocks: int,
    order: np.ndarray,
) -> np.ndarray:
    """Write these visitors' rows into their part of `order`, one item block after another. Returns where each ends."""
    places = np.zeros(blocks + 1, np.int64)
    places[0] = offsets[start]
    for visitor in range(start, stop):
        for row in range(indptr[visitors[visitor]], indptr[visitors[visitor] + 1]):
            places[item_block[item[row]] + 1] += 1
    for block in range(blocks):
        places[block + 1] += places[block]
    for visitor in range(start, stop):
        for row in range(indptr[visitors[visitor]], indptr[visitors[visitor] + 1]):
            block = item_block[item[row]]
            order[places[block]] = row
            places[block] += 1
    return places[:blocks]


@kernel
def shuffle(start: int, stop: int, bounds: np.ndarray, order: np.ndarray, seed: int) -> None:
    """Shuffle `order` within each of these spans between bounds."""
    for span in range(start, stop):
        for place in range(bounds[span] + 1, bounds[span + 1]):
            draw = np.int64(scramble(seed + place) >> np.uint64(33))
            other = bounds[span] + (draw * (place + 1 - bounds[span]) >> 31)
            order[place], order[other] = order[other], order[place]
