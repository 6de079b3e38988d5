"""Exact top-N by inner product. Items are scored in tiles, longest vectors first, until none left can make the list."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.analysis.norms import lengths
from mfdash.compiled import admit, dot, kernel, put_best_first

USERS_A_TILE = 64
ITEMS_A_TILE = 256
ROUNDING = 1.0001  # keeps |p| |q| above a product that was summed in float32


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Item vectors made ready for many searches."""

    ids: np.ndarray  # in order of falling norm
    vectors: np.ndarray
    norms: np.ndarray
    places: np.ndarray  # where each id is in that order; -1 if it is left out

    @classmethod
    def of(cls, vectors: np.ndarray, allowed: np.ndarray | None = None) -> "Catalogue":
        norms = lengths(vectors).astype(np.float32)
        ids = np.argsort(-norms, kind="stable").astype(np.int32)
        if allowed is not None:
            ids = ids[allowed[ids]]
        places = np.full(len(vectors), -1, np.int32)
        places[ids] = np.arange(len(ids))
        return cls(ids, np.ascontiguousarray(vectors[ids], np.float32), norms[ids], places)


class Skip(NamedTuple):
    """The ids to leave out of each query's list, as sparse rows."""

    indptr: np.ndarray
    ids: np.ndarray


class Odds(NamedTuple):
    """Multiplies each positive score by sigmoid(offset_u + steepness_u (users_u . items_i + bias_i))^power."""

    users: np.ndarray  # a row a query
    offset: np.ndarray
    steepness: np.ndarray
    items: np.ndarray  # a row an id
    bias: np.ndarray
    power: float


_NO_ROWS, _NO_VALUES = np.empty((0, 0), np.float32), np.empty(0, np.float32)
_EVEN_ODDS = Odds(_NO_ROWS, _NO_VALUES, _NO_VALUES, _NO_ROWS, _NO_VALUES, 0.0)


def top_n(
    queries: np.ndarray, catalogue: Catalogue, n: int, skip: Skip | None = None, odds: Odds | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The best n ids for each query and their scores, best first. A short list ends in -1 and -inf."""
    queries = np.ascontiguousarray(queries, np.float32)
    ids = np.full((len(queries), n), -1, np.int32)
    scores = np.full((len(queries), n), -np.inf, np.float32)
    indptr, skipped = skip or (np.zeros(len(queries) + 1), np.empty(0))
    if n and len(catalogue.ids):
        parallel.over(
            parallel.blocks(len(queries), 4 * USERS_A_TILE),
            _search,
            queries,
            (catalogue.ids, catalogue.vectors, catalogue.norms, catalogue.places),
            (np.require(indptr, np.int64, ["C", "W"]), np.require(skipped, np.int32, ["C", "W"])),
            tuple(odds or _EVEN_ODDS),
            ids,
            scores,
        )
    return ids, scores


def top_n_of_rows(matrix: sparse.csr_array, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's n largest positive entries. A short row ends in -1 and 0."""
    ids, scores = np.full((matrix.shape[0], n), -1, np.int32), np.zeros((matrix.shape[0], n), np.float32)
    _select(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data, ids, scores)
    return ids, scores


@kernel
def _select(indptr: np.ndarray, columns: np.ndarray, values: np.ndarray, ids: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(ids)):
        for at in range(indptr[row], indptr[row + 1]):
            if values[at] > scores[row, 0]:
                admit(scores[row], ids[row], values[at], columns[at])
        put_best_first(scores[row], ids[row])


@kernel
def _search(
    start: int,
    stop: int,
    queries: np.ndarray,
    catalogue: tuple,
    skip: tuple,
    odds: tuple,
    ids: np.ndarray,
    scores: np.ndarray,
) -> None:
    order, vectors, norms, places = catalogue
    indptr, skipped = skip
    users, offset, steepness, items, bias, power = odds
    tile = np.empty((USERS_A_TILE, queries.shape[1]), np.float32)
    buffer = np.empty(USERS_A_TILE * ITEMS_A_TILE, np.float32)
    live = np.empty(USERS_A_TILE, np.int64)
    length = np.empty(USERS_A_TILE, np.float32)
    barred = np.zeros(len(order) + 1, np.uint64)  # a bit for each query of the tile; the last is for ids left out
    for first in range(start, stop, USERS_A_TILE):
        alive = min(USERS_A_TILE, stop - first)
        for row in range(alive):
            query = first + row
            live[row] = query
            for column in range(queries.shape[1]):
                tile[row, column] = queries[query, column]
            length[row] = ROUNDING * np.sqrt(dot(tile[row], tile[row]))
            for at in range(indptr[query], indptr[query + 1]):
                barred[places[skipped[at]]] |= np.uint64(1) << np.uint64(row)
        for low in range(0, len(order), ITEMS_A_TILE):
            row = 0
            while row < alive:  # drop the queries whose lists are settled
                if length[row] * norms[low] <= scores[live[row], 0]:
                    alive -= 1
                    live[row], length[row] = live[alive], length[alive]
                    for column in range(tile.shape[1]):
                        tile[row, column] = tile[alive, column]
                else:
                    row += 1
            if alive == 0:
                break
            width = min(ITEMS_A_TILE, len(order) - low)
            products = buffer[: alive * width].reshape(alive, width)
            np.dot(tile[:alive], vectors[low : low + width].T, products)
            for row in range(alive):
                query = live[row]
                floor = scores[query, 0]
                if not _any_above(products[row], floor):
                    continue
                bit = np.uint64(1) << np.uint64(query - first)
                for column in range(width):
                    score = products[row, column]
                    if score > floor and not barred[low + column] & bit:
                        item = order[low + column]
                        if power > 0 and score > 0:
                            lean = offset[query] + steepness[query] * (dot(users[query], items[item]) + bias[item])
                            score = np.float32(score * (1 + np.exp(-lean)) ** -power)
                        if score > floor:
                            admit(scores[query], ids[query], score, item)
                            floor = scores[query, 0]
        for at in range(indptr[first], indptr[min(first + USERS_A_TILE, stop)]):
            barred[places[skipped[at]]] = 0
    for query in range(start, stop):
        put_best_first(scores[query], ids[query])


@kernel
def _any_above(values: np.ndarray, floor: float) -> bool:
    count = np.int32(0)
    for at in range(len(values)):
        count += np.int32(values[at] > floor)
    return bool(count > 0)
