"""The conditional draws of the Gibbs sampler.

A side's `table` has a row for each user (or item), then one for each feature. Column 0 is the bias. `prior` holds
features x weights for each user, and is kept in step as the weights move. Noise comes from `key` and the position of
the weight, so the result never depends on which thread drew it.
"""

from statistics import NormalDist

import numpy as np

from mfdash.compiled import kernel, scramble
from mfdash.lanes import LANES, load, prefetch_flat, splat, store, total

_QUANTILES = np.array([NormalDist().inv_cdf((step + 0.5) / 4096) for step in range(4096)], np.float32)
AHEAD = np.uint32(48)  # ratings: far enough for their residuals to arrive from memory in time
MOST_CONFIDENCE = 3.0  # keeps a constant rater from dominating
SHORT_ROW = 32  # ratings
ERRORS, TRUST, PARTNER = range(3)  # the rows of a collapsed draw's tiles, ...
CURVATURE, SLOPE = range(2)  # ... and of its sums


@kernel
def normal(counter: int) -> np.float32:
    return _QUANTILES[scramble(counter) >> np.uint64(52)]


@kernel
def step(slope: float, precision: float, relax: float, noise: float) -> np.float32:
    """A move to a fresh draw from a Gaussian with this log-density slope here. `relax` overshoots the mean, which
    leaves the distribution as it is and crosses narrow valleys sooner (Adler, 1981)."""
    one = np.float32(1)
    return np.float32(((one + relax) * slope + noise * np.sqrt((one - relax * relax) * precision)) / precision)


@kernel
def reweigh(
    start: int,
    stop: int,
    ratings: tuple,
    incoming: np.ndarray,
    other_tau: np.ndarray,
    alpha: float,
    gammas: np.ndarray,
    rate: float,
    tau: np.ndarray,
    residual: np.ndarray,
    confidence: np.ndarray,
) -> tuple[float, float]:
    """Bring the residuals into this side's order, draw each row's tau from its standard gamma (if there are any), and
    set each rating's confidence. Returns the sum of squared residuals: weighted by all but alpha, and plain."""
    indptr, other, source, weight = ratings
    weighted, plain, last = 0.0, 0.0, np.uint64(len(source) - 1)
    for row in range(start, stop):
        squares, unweighted = np.float32(0), np.float32(0)
        for at in range(indptr[row], indptr[row + 1]):
            prefetch_flat(incoming, source[min(at + AHEAD, last)])
            error, trust = incoming[source[at]], other_tau[other[at]] * weight[at]
            residual[at], confidence[at] = error, trust
            squares += trust * error * error
            unweighted += error * error
        if len(gammas):
            tau[row] = min(gammas[row] / (rate + alpha * squares / 2), MOST_CONFIDENCE)
        scale = np.float32(alpha * tau[row])
        for at in range(indptr[row], indptr[row + 1]):
            confidence[at] *= scale
        weighted += float(tau[row] * squares)
        plain += float(unweighted)
    return weighted, plain


@kernel
def draw_collapsed(
    first: int,
    ratings: tuple,
    features: tuple,
    residual: np.ndarray,
    confidence: np.ndarray,
    partners: np.ndarray,
    table: np.ndarray,
    prior: np.ndarray,
    precision: np.ndarray,
    feature_precision: np.ndarray,
    relax: float,
    key: int,
) -> None:
    """Column by column: draw the feature weights with the rows' own parts integrated out, then the rows.

    The tables come transposed, a row a column."""
    indptr, other = ratings[0], ratings[1]
    rows = len(indptr) - 1
    short, tiles, places = _tiled(indptr)
    work, ids = np.zeros((3, tiles[-1]), np.float32), np.zeros(tiles[-1], np.uint32)
    errors, trust, partner = work[ERRORS], work[TRUST], work[PARTNER]
    for at, place in enumerate(places):
        errors[place], trust[place], ids[place] = residual[at], confidence[at], other[at]
    partner[:] = 1
    sums, noise = np.empty((2, rows), np.float32), np.empty(table.shape[1], np.float32)
    curvature, slope = sums[CURVATURE], sums[SLOPE]
    firmness, pull, moved = np.empty(rows, np.float32), np.empty(rows, np.float32), np.empty(rows, np.float32)
    for column in range(first, len(table)):
        own, mean, tightness, theirs = table[column], prior[column], precision[column], partners[column]
        for at in range(len(noise)):
            noise[at] = normal(key + column * len(noise) + at)
        if column:
            for at in range(len(ids)):
                partner[at] = theirs[ids[at]]
        _sum_tiles(short, tiles, work, sums)
        for row in range(rows):  # what a row says of its prior mean
            share = tightness / (curvature[row] + tightness)
            firmness[row] = share * curvature[row]
            pull[row] = share * (slope[row] + curvature[row] * (own[row] - mean[row]))
        moved[:] = 0
        _draw_in_turn(features, own[rows:], feature_precision[column], firmness, pull, moved, relax, noise[rows:])
        for row in range(rows):
            firm = curvature[row] + tightness
            # The row first follows its prior mean, so that it is a draw under the new weights when it is relaxed.
            follow = moved[row] * tightness / firm
            slope[row] = follow + step(slope[row] + tightness * (mean[row] - own[row]), firm, relax, noise[row])
        for row in range(rows):
            mean[row] += moved[row]
            own[row] += slope[row]
        _move_tiles(short, tiles, work, sums)
    for at, place in enumerate(places):
        residual[at] = errors[place]


@kernel
def _tiled(indptr: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
    """Ratings in whole lanes, since most rows are too short to fill one. Short rows lie side by side, a lane each, and
    each other row has a tile of its own. Returns how many are short, the tiles' bounds, and each rating's place."""
    counts = np.diff(indptr.astype(np.int64))
    short = int(np.count_nonzero(counts <= SHORT_ROW)) // LANES * LANES  # counts rise
    tiles, places = np.zeros(short // LANES + len(counts) - short + 1, np.int64), np.empty(indptr[-1], np.uint32)
    row = 0
    for tile in range(len(tiles) - 1):
        abreast = LANES if row < short else 1
        for lane in range(abreast):
            for at in range(counts[row]):
                places[indptr[row] + at] = tiles[tile] + at * abreast + lane
            row += 1
        tiles[tile + 1] = tiles[tile] + (counts[row - 1] * abreast + LANES - 1) // LANES * LANES
    return short, tiles, places


@kernel
def _sum_tiles(short: int, tiles: np.ndarray, work: np.ndarray, sums: np.ndarray) -> None:
    row = 0
    for tile in range(len(tiles) - 1):
        h, g = splat(0), splat(0)
        for at in range(tiles[tile], tiles[tile + 1], LANES):
            weighted = load(work, TRUST, at) * load(work, PARTNER, at)
            h += weighted * load(work, PARTNER, at)
            g += weighted * load(work, ERRORS, at)
        if row < short:
            store(sums, CURVATURE, row, h)
            store(sums, SLOPE, row, g)
        else:
            sums[CURVATURE, row], sums[SLOPE, row] = total(h), total(g)
        row += LANES if row < short else 1


@kernel
def _move_tiles(short: int, tiles: np.ndarray, work: np.ndarray, sums: np.ndarray) -> None:
    """Take each row's move, which has replaced its slope, off its errors."""
    row = 0
    for tile in range(len(tiles) - 1):
        move = load(sums, SLOPE, row) if row < short else splat(sums[SLOPE, row])
        for at in range(tiles[tile], tiles[tile + 1], LANES):
            store(work, ERRORS, at, load(work, ERRORS, at) - move * load(work, PARTNER, at))
        row += LANES if row < short else 1


@kernel
def _draw_in_turn(
    features: tuple,
    weights: np.ndarray,
    precision: np.ndarray,
    firmness: np.ndarray,
    pull: np.ndarray,
    moved: np.ndarray,
    relax: float,
    noise: np.ndarray,
) -> None:
    """One column's feature weights. `moved` gathers what they add to each row's prior mean."""
    indptr, owners, values, families = features
    for feature in range(len(families)):
        h = precision[families[feature]]
        g = -h * weights[feature]
        low, high = indptr[feature], indptr[feature + 1]
        if high - low == len(moved):  # every row has it, so these loops need no index, and are vectorised
            dense = values[low:high]
            for row in range(len(dense)):
                h += dense[row] * dense[row] * firmness[row]
                g += dense[row] * (pull[row] - firmness[row] * moved[row])
            move = step(g, h, relax, noise[feature])
            for row in range(len(dense)):
                moved[row] += move * dense[row]
        else:
            for at in range(low, high):
                owner, value = owners[at], values[at]
                h += value * value * firmness[owner]
                g += value * (pull[owner] - firmness[owner] * moved[owner])
            move = step(g, h, relax, noise[feature])
            for at in range(low, high):
                moved[owners[at]] += move * values[at]
        weights[feature] += move


@kernel
def draw_rows(
    start: int,
    stop: int,
    first: int,
    ratings: tuple,
    residual: np.ndarray,
    confidence: np.ndarray,
    partners: np.ndarray,
    table: np.ndarray,
    prior: np.ndarray,
    precision: np.ndarray,
    relax: float,
    key: int,
) -> None:
    """Row by row: copy the partners' vectors into one tile that stays in the cache, and draw every column on it."""
    indptr, other = ratings[0], ratings[1]
    width = table.shape[1]
    space = np.empty(width * np.int64(indptr[stop] - indptr[stop - 1]), np.float32)  # the last row is the longest
    for row in range(start, stop):
        low, high = indptr[row], indptr[row + 1]
        errors, trust, theirs = residual[low:high], confidence[low:high], other[low:high]
        count = len(errors)
        tile = space[: width * count].reshape(width, count)
        for at in range(count):
            tile[0, at] = 1
            for column in range(1, width):
                tile[column, at] = partners[theirs[at], column]
        for column in range(first, width):
            h = precision[column]
            g = h * (prior[row, column] - table[row, column])
            for at in range(count):
                weighted = trust[at] * tile[column, at]
                h += weighted * tile[column, at]
                g += weighted * errors[at]
            move = step(g, h, relax, normal(key + row * width + column))
            table[row, column] += move
            for at in range(count):
                errors[at] -= move * tile[column, at]


@kernel
def draw_features(
    first: int,
    features: tuple,
    table: np.ndarray,
    prior: np.ndarray,
    precision: np.ndarray,
    feature_precision: np.ndarray,
    relax: float,
    key: int,
) -> None:
    """Draw the feature weights given the rows, all columns at once."""
    indptr, owners, values, families = features
    rows, width = prior.shape
    own_part = table[:rows] - prior
    sums, moves = np.empty(width, np.float32), np.zeros(width, np.float32)
    for feature in range(len(families)):
        sums[:] = 0
        squares = np.float32(0)
        for at in range(indptr[feature], indptr[feature + 1]):
            owner, value = owners[at], values[at]
            squares += value * value
            for column in range(width):
                sums[column] += value * own_part[owner, column]
        for column in range(first, width):
            tightness = feature_precision[column, families[feature]]
            g = precision[column] * sums[column] - tightness * table[rows + feature, column]
            noise = normal(key + feature * width + column)
            moves[column] = step(g, precision[column] * squares + tightness, relax, noise)
            table[rows + feature, column] += moves[column]
        for at in range(indptr[feature], indptr[feature + 1]):
            owner, value = owners[at], values[at]
            for column in range(width):
                own_part[owner, column] -= value * moves[column]
    for row in range(rows):
        for column in range(width):
            prior[row, column] = table[row, column] - own_part[row, column]


@kernel
def draw_biases(
    start: int,
    stop: int,
    cells: np.ndarray,
    residual: np.ndarray,
    confidence: np.ndarray,
    biases: np.ndarray,
    precision: float,
    relax: float,
    key: int,
) -> float:
    """Draw the biases of the cells of these ratings, which no other ratings may share. Returns their sum of squares."""
    cells, residual, confidence = cells[start:stop], residual[start:stop], confidence[start:stop]
    low = high = cells[0]
    for at in range(len(cells)):
        low, high = min(low, cells[at]), max(high, cells[at])
    biases = biases[low : high + 1]
    curvature, slope = np.zeros(len(biases), np.float32), np.zeros(len(biases), np.float32)
    for at in range(len(cells)):
        curvature[cells[at] - low] += confidence[at]
        slope[cells[at] - low] += confidence[at] * residual[at]
    squares = 0.0
    for cell in range(len(biases)):
        noise = normal(key + np.int64(low) + cell)
        slope[cell] = step(slope[cell] - precision * biases[cell], curvature[cell] + precision, relax, noise)
        biases[cell] += slope[cell]
        squares += biases[cell] * biases[cell]
    for at in range(len(cells)):
        residual[at] -= slope[cells[at] - low]
    return squares
