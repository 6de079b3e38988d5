"""The exact top-N by inner product. Vectors rounded to int16 rule out nearly every item, and the rest are scored."""

import numpy as np

from mfdash import lanes, parallel
from mfdash.compiled import dot, kernel
from mfdash.lanes import SUMS, above, add_products, first_lane, no_sums

USERS_A_TILE = 64
GRAIN = 32_000  # a vector is rounded to whole numbers at this length: int16 holds each, and int32 any product
ROUNDING = 1.0001  # keeps |p| |q| above a product that was summed in float32
LONGEST_SORTED = 256  # up to here, shifting a whole list without a branch beats a heap
_TOP_KEY = np.iinfo(np.int64).max
_ALL, _ONE = ~np.uint64(0), np.uint64(1)


def rounded_panels(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Panels of SUMS items, with a row for each two factors; and the length that GRAIN stands for in each panel."""
    count, pairs = -(-len(vectors) // SUMS), -(-vectors.shape[1] // 2)
    panels, units = lanes.table(count * pairs, SUMS), np.empty(count)
    parallel.over(parallel.blocks(count, 256), _round_panels, vectors, panels.view(np.int16), units)
    return panels.view(np.int32), units


@kernel
def search(
    start: int,
    stop: int,
    queries: np.ndarray,
    catalogue: tuple,
    skip: tuple,
    odds: tuple,
    ids: np.ndarray,
    scores: np.ndarray,
) -> None:
    """A tile of queries goes through the panels together, so that each panel is fetched once for all of them."""
    order, vectors, norms, places, panels, units = catalogue
    indptr, skipped = skip
    users, offset, steepness, period, items, bias, power = odds
    rows, factors, pairs = min(USERS_A_TILE, stop - start), queries.shape[1], (queries.shape[1] + 1) // 2
    slack = 1.5 * GRAIN * np.sqrt(factors) + factors  # more than rounding both sides can take off a product
    halves = np.zeros((rows, 2 * pairs), np.int16)
    tile = halves.view(np.int32)
    live, best = np.empty(rows, np.uint64), np.empty((rows, ids.shape[1] + 1), np.int64)
    length, scale, floor = np.empty(rows), np.empty(rows), np.empty(rows)
    # A bit for each item of a panel that a query may list. The last panel is for ids that are left out.
    open_to = np.empty((len(units) + 1, rows), np.uint64)
    for first in range(start, stop, rows):
        open_to[:] = _ALL
        open_to[len(order) // SUMS] = (_ONE << np.uint64(len(order) % SUMS)) - _ONE
        alive = count = min(rows, stop - first)
        for row in range(np.uint64(count)):
            query = first + np.int64(row)
            live[row], floor[row], length[row] = row, -np.inf, _length(queries, query)
            best[row], best[row, -1], scale[row] = _key(np.float32(-np.inf), -1), _TOP_KEY, _scale(length[row])
            for column in range(factors):
                halves[row, column] = np.int16(np.rint(queries[query, column] * scale[row]))
            for at in range(np.uint64(indptr[query]), np.uint64(indptr[query + 1])):
                place = places[np.uint32(skipped[at])]
                open_to[place // SUMS, row] &= ~(_ONE << np.uint64(place % SUMS))
        for panel in range(len(units)):
            low, kept, panel_scale = panel * SUMS, 0, _scale(units[panel])
            for row in live[:alive]:  # drop the queries whose lists are settled
                live[kept] = row
                kept += not length[row] * norms[low] <= floor[row]
            alive = kept
            if alive == 0:
                break
            for at in range(0, alive, 2):
                one, another = live[at], live[min(at + 1, alive - 1)]
                sums = next_sums = no_sums()
                for pair in range(pairs):
                    sums = add_products(sums, panels, panel * pairs + pair, tile[one, pair])
                    next_sums = add_products(next_sums, panels, panel * pairs + pair, tile[another, pair])
                for row in live[at : min(at + 2, alive)]:
                    query = first + np.int64(row)
                    better = open_to[panel, row] & above(sums, _bar(floor[row], scale[row] * panel_scale, slack))
                    while better:  # the floor waits for the panel's end, so that no item waits for the one before
                        place, better = low + first_lane(better), better & (better - _ONE)
                        score = dot(queries[query], vectors[place])
                        if power > 0 and score > max(np.float32(0), _score_of(best[row, 0])):
                            rating = dot(users[query], items[order[place]]) + bias[period[query], order[place]]
                            log_odds = offset[query] + steepness[query] * rating
                            score = np.float32(score * (1 + np.exp(-log_odds)) ** -power)
                        _replace_lowest(best, row, _key(score, place))
                    floor[row], sums = _score_of(best[row, 0]), next_sums
        for done in range(count):
            _write_out(best, np.uint64(done), order, ids[first + done], scores[first + done])


@kernel
def _write_out(keys: np.ndarray, row: np.uint64, order: np.ndarray, ids: np.ndarray, scores: np.ndarray) -> None:
    for rank in range(len(ids) - 1, -1, -1):
        place = np.int32(~keys[row, 0])
        if place >= 0:
            ids[rank], scores[rank] = order[place], _score_of(keys[row, 0])
        _replace_lowest(keys, row, _TOP_KEY)


@kernel
def _round_panels(start: int, stop: int, vectors: np.ndarray, halves: np.ndarray, units: np.ndarray) -> None:
    pairs = (vectors.shape[1] + 1) // 2
    for panel in range(start, stop):
        low, high = panel * SUMS, min(panel * SUMS + SUMS, len(vectors))
        units[panel] = 0
        for place in range(low, high):
            units[panel] = max(units[panel], _length(vectors, place))
        scale = _scale(units[panel])
        for place in range(low, high):
            for column in range(vectors.shape[1]):
                whole = np.int16(np.rint(vectors[place, column] * scale))
                halves[panel * pairs + column // 2, 2 * (place - low) + column % 2] = whole


@kernel
def _length(vectors: np.ndarray, row: int) -> float:
    squares = 0.0
    for column in range(vectors.shape[1]):
        squares += np.float64(vectors[row, column]) ** 2
    return ROUNDING * np.sqrt(squares)


@kernel
def _scale(length: float) -> float:
    return GRAIN / (length + 1e-60)


@kernel
def _bar(floor: float, scale: float, slack: float) -> np.int32:
    """A product of rounded vectors that is not over this belongs to a score that is not over the floor."""
    return np.int32(min(max(floor * scale - slack, -2e9), 2e9))


@kernel
def _key(score: np.float32, place: int) -> int:
    """A whole number that is higher for a higher score or, where two tie, for the earlier place."""
    return _in_order(np.float32(score).view(np.int32)) << 32 | ~np.int64(place) & 0xFFFFFFFF


@kernel
def _score_of(key: int) -> np.float32:
    return np.int32(_in_order(key >> 32)).view(np.float32)


@kernel
def _in_order(bits: int) -> int:
    """Negative floats are ordered as their bits are, backwards."""
    return bits ^ (bits >> 31 & 0x7FFFFFFF)


@kernel
def _replace_lowest(keys: np.ndarray, row: np.uint64, key: int) -> None:
    """Unless this key is lower still. A short row is kept sorted and a long one as a heap. A spare top key ends it."""
    count = keys.shape[1] - 1
    if count <= LONGEST_SORTED:
        for at in range(count):
            keys[row, at] = min(keys[row, at + 1], max(keys[row, at], key))
        return
    at, child, key = 0, 1, max(key, keys[row, 0])
    while child < count:
        child += keys[row, child + 1] < keys[row, child]
        if keys[row, child] >= key:
            break
        keys[row, at], at, child = keys[row, child], child, 2 * child + 1
    keys[row, at] = key
