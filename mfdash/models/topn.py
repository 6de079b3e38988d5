"""Exact top-N lists: by inner product, from a table of scores, from one ranking, or by sums of sparse rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.compiled import admit, kernel, put_best_first
from mfdash.models.linear import lengths
from mfdash.models.topn_kernels import USERS_A_TILE, rounded_panels, search


class Lists(NamedTuple):
    """A row a person, best first. A short list ends in -1 and -inf."""

    items: np.ndarray
    scores: np.ndarray

    @classmethod
    def empty(cls, people: int, n: int) -> "Lists":
        return cls(np.full((people, n), -1, np.int32), np.full((people, n), -np.inf, np.float32))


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

    @cached_property
    def rounded(self) -> tuple[np.ndarray, np.ndarray]:
        return rounded_panels(self.vectors)


class Skip(NamedTuple):
    """The ids to leave out of each query's list, as sparse rows."""

    indptr: np.ndarray
    ids: np.ndarray

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """As the kernels take them."""
        return np.require(self.indptr, np.int64, ["C", "W"]), np.require(self.ids, np.int32, ["C", "W"])


class SparseRows(NamedTuple):
    """A CSR matrix as the kernels take it."""

    indptr: np.ndarray  # int64
    ids: np.ndarray  # int32
    values: np.ndarray  # float32

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "SparseRows":
        return cls(*Skip(matrix.indptr, matrix.indices).arrays, np.require(matrix.data, np.float32, ["C", "W"]))


class Ranking(NamedTuple):
    """One score for each item, and the items from the best down."""

    scores: np.ndarray
    order: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray) -> "Ranking":
        return cls(scores.astype(np.float32), np.argsort(-scores, kind="stable").astype(np.int32))

    def lists(self, allowed: np.ndarray, n: int, skip: Skip) -> Lists:
        nothing = SparseRows(np.zeros(len(skip.indptr), np.int64), _NO_RANKING.order, _NO_VALUES)
        return top_n_of_links(nothing, nothing, allowed, n, skip, self)


class Odds(NamedTuple):
    """Multiplies each positive score by sigmoid(offset_u + steepness_u (users_u . items_i + bias_i))^power."""

    users: np.ndarray  # a row a query
    offset: np.ndarray
    steepness: np.ndarray
    period: np.ndarray  # each query's row of `bias`
    items: np.ndarray  # a row an id
    bias: np.ndarray
    power: float


_NO_ROWS, _NO_VALUES = np.empty((0, 0), np.float32), np.empty(0, np.float32)
_NO_RANKING = Ranking(_NO_VALUES, np.empty(0, np.int32))
_EVEN_ODDS = Odds(_NO_ROWS, _NO_VALUES, _NO_VALUES, np.empty(0, np.int64), _NO_ROWS, _NO_ROWS, 0.0)


def top_n(
    queries: np.ndarray, catalogue: Catalogue, n: int, skip: Skip | None = None, odds: Odds | None = None
) -> Lists:
    """Items are tried from the longest vector down, until none that is left can make the list.

    Rounded vectors, whose products are far cheaper, rule out nearly all. The rest are scored in float32.
    """
    queries, lists = np.ascontiguousarray(queries, np.float32), Lists.empty(len(queries), n)
    if n and len(catalogue.ids):
        parallel.over(
            parallel.blocks(len(queries), 4 * USERS_A_TILE),
            search,
            queries,
            (catalogue.ids, catalogue.vectors, catalogue.norms, catalogue.places, *catalogue.rounded),
            (skip or Skip(np.zeros(len(queries) + 1), np.empty(0))).arrays,
            tuple(odds or _EVEN_ODDS),
            *lists,
        )
    return lists


def top_n_of_pairs(owner: np.ndarray, ids: np.ndarray, scores: np.ndarray, people: int, n: int) -> Lists:
    """The n best ids of each owner."""
    lists = Lists.empty(people, n)
    _select(np.array(owner, np.int64), np.array(ids, np.int32), np.array(scores, np.float32), *lists)
    return lists


def top_n_of_table(table: np.ndarray, ids: np.ndarray, items: int, n: int, skip: Skip) -> Lists:
    """From a row of scores for each person, whose columns are those of `ids`, among so many items."""
    lists, table = Lists.empty(len(table), n), np.require(table, np.float32, ["C", "W"])
    parallel.over(parallel.blocks(len(table), 64), _scan, table, ids.astype(np.int32), items, *skip.arrays, *lists)
    return lists


def top_n_of_sums(
    histories: sparse.csr_array, rows: sparse.csr_array, base: np.ndarray, allowed: np.ndarray, n: int, skip: Skip
) -> Lists:
    """By `histories @ rows + base`, one person at a time: all of that product at once would not fit in memory."""
    return top_n_of_links(SparseRows.of(histories), SparseRows.of(rows), allowed, n, skip, Ranking.of(base))


def top_n_of_links(
    histories: SparseRows, rows: SparseRows, allowed: np.ndarray, n: int, skip: Skip, base: Ranking | None = None
) -> Lists:
    """The same from parts that were made ready. Without a base, only linked items are listed."""
    lists, base = Lists.empty(len(histories.indptr) - 1, n), base or _NO_RANKING
    arguments = tuple(histories), tuple(rows), *base, np.require(allowed, bool, ["C", "W"]), *skip.arrays, *lists
    if n:
        parallel.over(parallel.blocks(len(lists.items), 512), _add_up, *arguments)
    return lists


def top_n_of_ranking(scores: np.ndarray, allowed: np.ndarray, n: int, skip: Skip) -> Lists:
    """By one score for each item, the same for everyone."""
    return Ranking.of(scores).lists(allowed, n, skip)


@kernel
def _select(owner: np.ndarray, found: np.ndarray, values: np.ndarray, ids: np.ndarray, scores: np.ndarray) -> None:
    for at in range(len(owner)):
        if values[at] > scores[owner[at], 0]:
            admit(scores[owner[at]], ids[owner[at]], values[at], found[at])
    for row in range(len(ids)):
        put_best_first(scores[row], ids[row])


@kernel
def _scan(
    start: int,
    stop: int,
    table: np.ndarray,
    columns: np.ndarray,
    items: int,
    indptr: np.ndarray,
    skipped: np.ndarray,
    ids: np.ndarray,
    scores: np.ndarray,
) -> None:
    barred = np.full(items, -1, np.int32)
    for row in range(start, stop):
        for at in range(indptr[row], indptr[row + 1]):
            barred[skipped[at]] = row
        for column in range(len(columns)):
            if table[row, column] > scores[row, 0] and barred[columns[column]] != row:
                admit(scores[row], ids[row], table[row, column], columns[column])
        put_best_first(scores[row], ids[row])


@kernel
def _add_up(
    start: int,
    stop: int,
    histories: tuple,
    rows: tuple,
    base: np.ndarray,
    ranking: np.ndarray,
    allowed: np.ndarray,
    indptr: np.ndarray,
    skipped: np.ndarray,
    ids: np.ndarray,
    scores: np.ndarray,
) -> None:
    (firsts, had, weights), (starts, others, values) = histories, rows
    sums, met, visited = (
        np.zeros(len(allowed), np.float32),
        np.empty(len(allowed) + 1, np.uint32),
        np.full(len(allowed), -1, np.int32),
    )
    for row in range(start, stop):
        for at in range(indptr[row], indptr[row + 1]):
            visited[skipped[at]] = row
        count = np.uint64(0)
        for entry in range(firsts[row], firsts[row + 1]):
            weight = weights[entry]
            for at in range(np.uint64(starts[had[entry]]), np.uint64(starts[had[entry] + 1])):
                met[count] = item = np.uint32(others[at])
                count += np.uint64(visited[item] != row)  # too random for a branch
                visited[item] = row
                sums[item] += weight * values[at]
        for item in met[:count]:
            score, sums[item] = sums[item] + (base[item] if len(base) else np.float32(0)), 0
            if score > scores[row, 0] and allowed[item]:
                admit(scores[row], ids[row], score, np.int32(item))
        for at in range(indptr[row], indptr[row + 1]):
            sums[skipped[at]] = 0
        for other in ranking:
            if base[other] <= scores[row, 0]:
                break
            if visited[other] != row and allowed[other]:
                admit(scores[row], ids[row], base[other], other)
        put_best_first(scores[row], ids[row])
