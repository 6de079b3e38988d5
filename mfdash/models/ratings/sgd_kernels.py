"""The inner loops of SGD."""

from typing import Any, NamedTuple

import numpy as np

from mfdash.compiled import kernel, scramble
from mfdash.lanes import LANES, larger, load, prefetch, splat, store, total

AHEAD = 16  # ratings: far enough for their rows to arrive from memory in time
LONGEST_STEP = 0.2  # confidence may not stretch a step past this, where it would overshoot


class Ratings(NamedTuple):
    """In the order of their visits."""

    user: np.ndarray
    item: np.ndarray
    value: np.ndarray
    confidence: np.ndarray  # empty if all are 1


class Timing(NamedTuple):
    """The features that depend on a rating's time."""

    cells: np.ndarray  # (ratings, groups): places in `biases`
    strength: tuple[np.float32, ...]  # the value of each group's feature
    biases: np.ndarray
    deviation: np.ndarray  # for each rating, the value of the feature that points at its user's slopes
    slopes: np.ndarray


class Shared(NamedTuple):
    """Each user's sparse features, which point into weights that users share."""

    indptr: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    pace: np.ndarray  # for each feature: its step, as a share of the step size
    reach: np.ndarray  # for each user: how far the sum of their weights moves for each unit of push
    wear: np.ndarray  # for each user: how many times a visit counts the penalty on their features
    weights: np.ndarray


@kernel
def descend(
    start: int,
    stop: int,
    ratings: Ratings,
    users: np.ndarray,
    items: np.ndarray,
    timing: Timing | None,
    shared: Shared | None,
    floors: np.ndarray | None,
    learnable: np.ndarray,
    rate: np.float32,
    penalty: np.float32,
) -> float:
    """One step for each of these ratings. Returns the sum of the squared errors that they had before their steps.

    While a user's ratings last, steps move only the sum of their shared weights. It is dealt out once, at the end.
    No weight falls below its column's floor. A term that is None is compiled out.
    """
    width, weighted = users.shape[1], len(ratings.confidence) > 0
    sums = np.zeros((2, width), np.float32)  # of the shared weights: at the start of the visit, and the push since
    toll = min(rate * penalty, np.float32(1))  # the share of a weight that the penalty takes in one step
    shrink, reach = splat(toll), splat(0)
    longest = max(rate, np.float32(LONGEST_STEP))
    squares = 0.0
    for place in range(start, stop):
        row, later = np.uint64(place), np.uint64(min(place + AHEAD, stop - 1))  # unsigned: no check for negatives
        user, item = ratings.user[row], ratings.item[row]
        next_user, next_item = ratings.user[later], ratings.item[later]
        if shared is not None and (place == start or ratings.user[place - 1] != user):
            _gather(shared, user, sums, 0)
            sums[1] = 0
            reach = splat(shared.reach[user])

        products = splat(0)
        for at in range(0, width, LANES):
            prefetch(users, next_user, at)
            prefetch(items, next_item, at)
            taste = load(users, user, at)
            if shared is not None:
                taste += load(sums, 0, at) + reach * load(sums, 1, at)
            if timing is not None:
                taste += splat(timing.deviation[row]) * load(timing.slopes, user, at)
            products += taste * load(items, item, at)
        error = ratings.value[row]
        if timing is not None:
            for group in range(len(timing.strength)):
                error -= timing.strength[group] * timing.biases[timing.cells[row, group]]
        error -= total(products)
        squares += error * error

        step = error * (min(rate * ratings.confidence[row], longest) if weighted else rate)
        if timing is not None:
            for group in range(len(timing.strength)):
                cell = timing.cells[row, group]
                timing.biases[cell] += step * timing.strength[group] - toll * timing.biases[cell]
        for at in range(0, width, LANES):
            own, other, pace = load(users, user, at), load(items, item, at), load(learnable, 0, at)
            push = splat(step) * (pace * other)
            store(users, user, at, _kept_above(own - shrink * pace * own + push, floors, at))
            taste = own
            if shared is not None:
                pushed = load(sums, 1, at)
                taste += load(sums, 0, at) + reach * pushed
                store(sums, 1, at, pushed + push)
            if timing is not None:
                deviation, slope = splat(timing.deviation[row]), load(timing.slopes, user, at)
                taste += deviation * slope
                store(timing.slopes, user, at, slope - shrink * pace * slope + deviation * push)
            moved = other + load(learnable, 1, at) * (splat(step) * taste - shrink * other)
            store(items, item, at, _kept_above(moved, floors, at))

        if shared is not None and (place + 1 == stop or ratings.user[place + 1] != user):
            _scatter(shared, user, sums, learnable, toll * shared.wear[user])
    return squares


@kernel
def _kept_above(weights: Any, floors: np.ndarray | None, at: int) -> Any:
    if floors is None:
        return weights
    return larger(weights, load(floors, 0, at))


@kernel
def _gather(shared: Shared, user: int, sums: np.ndarray, row: int) -> None:
    first, last = np.uint64(shared.indptr[user]), np.uint64(shared.indptr[user + 1])
    for at in range(0, sums.shape[1], LANES):
        summed = splat(0)
        for entry in range(first, last):
            summed += splat(shared.value[entry]) * load(shared.weights, shared.feature[entry], at)
        store(sums, row, at, summed)


@kernel
def gather_all(start: int, stop: int, shared: Shared, sums: np.ndarray) -> None:
    """The sum of each of these users' shared weights."""
    for user in range(start, stop):
        _gather(shared, user, sums, user)


@kernel
def _scatter(shared: Shared, user: int, sums: np.ndarray, learnable: np.ndarray, toll: np.float32) -> None:
    for entry in range(np.uint64(shared.indptr[user]), np.uint64(shared.indptr[user + 1])):
        feature, pace = shared.feature[entry], shared.pace[np.uint64(shared.feature[entry])]
        shrink, share = splat(min(pace * toll, np.float32(1))), splat(pace * shared.value[entry])
        for at in range(0, sums.shape[1], LANES):
            weights = load(shared.weights, feature, at)
            change = share * load(sums, 1, at) - shrink * load(learnable, 0, at) * weights
            store(shared.weights, feature, at, weights + change)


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
