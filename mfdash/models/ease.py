"""`ease` (Steck, 2019). With P = (X'X + penalty I)^-1, an item j of a history adds -w_uj P_ji / P_ii to i."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from mfdash import checks, parallel
from mfdash.compiled import kernel
from mfdash.data.dataset import Dataset
from mfdash.errors import InputError
from mfdash.models.histories import Histories
from mfdash.models.inverse import invert
from mfdash.models.learner import Dimension, Epoch, Learner, Space, Stage
from mfdash.models.scorer import CELLS_A_BLOCK, NewRows, Part, Scorer, in_blocks, total
from mfdash.models.settings import Settings
from mfdash.models.spectrum import shorter_side
from mfdash.models.topn import Lists, top_n_of_table
from mfdash.models.weighting import Weighting
from mfdash.monitor import Monitor

MOST_SIDE = 12_000  # users or items, whichever are fewer: the matrix to invert is this square
LEAST_PENALTY = 1e-4  # of the longest row or column of touches: a smaller one is lost in rounding
NOISE = 0.003
MOST_CELLS = 150_000_000
TUNING_ITEMS = 4500  # the most popular: each trial takes time in the cube of their number


@dataclass(frozen=True, eq=False)
class Ease(Scorer):
    """The item-to-item weights are `left @ right`. With fewer users than items, those are far smaller than they."""

    tag = "ease"
    shapes: ClassVar = {"left": ("items", "inner"), "right": ("inner", "columns"), "column": ("items",)}

    left: sparse.csr_array
    right: np.ndarray
    column: np.ndarray  # each item's column of `right`. The first is of zeros, for the items that nobody has
    weighting: Weighting

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return total(self.parts(histories, owner, item))

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        items = np.flatnonzero(allowed)

        def best(block: Histories) -> Lists:
            inner = block.pairs.matrix(len(allowed), self.weighting.weights(block.pairs)) @ self.left
            is_dense = inner.nnz > np.prod(inner.shape) / 20
            table = parallel.product(inner.toarray() if is_dense else inner, self.right, rows=64)
            return top_n_of_table(table[:, self.column[items]], items, len(allowed), n, block.seen)

        return in_blocks(histories, max(1, 4 * CELLS_A_BLOCK // max(self.right.shape)), best)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        entries, indptr = histories.pairs.entries_of(owner)
        shares = np.zeros(indptr[-1], np.float32)
        for person, pairs, places in histories.each(owner):
            had = histories.pairs.row(person).item
            shares[places] = (self.left[had] @ self.right[:, self.column[item[pairs]]]).T * (item[pairs, None] != had)
        return [Part.of_shares("taste", shares * self.weighting.weights(histories.pairs)[entries], indptr)]

    def similarities(self, items: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((self.left[items] @ self.right)[:, self.column])

    def updated(self, rows: NewRows) -> "Ease":
        """One new item changes the whole inverse, so it is solved again."""
        return rows.recounted(self.tag)

    def check(self, data: Dataset) -> None:
        super().check(data)
        checks.positions(self.column, len(data.items), self.right.shape[1])


class EaseLearner(Learner[Ease]):
    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._last: dict[
            float, tuple[sparse.csr_array, np.ndarray, np.ndarray]
        ] = {}  # one inverse serves every weighting

    def defaults(self, settings: Settings) -> dict[str, Any]:
        return Weighting.plain(self.data)

    def space(self, settings: Settings) -> Space:
        if shorter_side(self.data) > TUNING_ITEMS:
            popular = np.argsort(-self.data.item_counts, kind="stable")[:TUNING_ITEMS]
            self.data = self.data.take(np.isin(self.data.item, popular))
        penalty = Dimension("regularization", (10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, 10_000.0))
        return Space((Stage((penalty, *Weighting.dimensions(self.data, settings)), repeats=False),), margin=NOISE)

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Ease]]:
        longest = max(self.data.item_counts.max(), self.data.user_counts.max())
        penalty = max(settings["regularization"], min(10.0, LEAST_PENALTY * longest), 1e-3)
        weighting = Weighting.of(self.data, settings)
        if not fits(self.data):
            raise InputError(
                f"ease can't hold over {MOST_SIDE:,} items in memory. ridge-svd is the same idea, and can."
            )
        if penalty not in self._last:
            self._last = {}  # first, to free its memory
            self._last[penalty] = _weights(self.data, penalty)
        weights = self._last[penalty]
        yield Epoch(lambda: Ease(*weights, weighting))


def _weights(data: Dataset, penalty: float) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    items = np.flatnonzero(data.item_counts)
    touches = data.matrix()[np.flatnonzero(data.user_counts)]
    column = (np.cumsum(data.item_counts > 0) * (data.item_counts > 0)).astype(np.int32)
    active = touches[:, items]
    if active.shape[0] < len(items) and np.prod(active.shape) <= MOST_CELLS:  # XP = (XX' + penalty I)^-1 X
        left, right = touches.T.tocsr(), parallel.product(active.T.tocsr(), _inverse(active, penalty)).T
        scale = 1 - active.multiply(right).sum(axis=0)
    else:
        left = sparse.eye_array(len(column), format="csr", dtype=np.float32)[:, items]
        right = _inverse(active.T.tocsr(), penalty)
        scale = -right.diagonal()
    scaled = np.zeros((len(right), 1 + len(items)), np.float32)
    np.divide(right, scale, out=scaled[:, 1:])
    return left, scaled, column


def fits(data: Dataset) -> bool:
    users, items = data.active_users, data.active_items
    return items <= MOST_SIDE or (users <= MOST_SIDE and users * items <= MOST_CELLS)


def _inverse(rows: sparse.csr_array, penalty: float) -> np.ndarray:
    """Of rows rows' + penalty I, for rows of ones."""
    size, columns = rows.shape[0], rows.T.tocsr()
    square = np.zeros((size, size), np.float32)
    links = [part.astype(np.uint32) for side in (rows, columns) for part in (side.indptr, side.indices)]
    parallel.over(parallel.blocks(size, 32), _count_shared, *links, square)
    square[np.diag_indices(size)] += penalty
    return invert(square)


@kernel
def _count_shared(
    start: int,
    stop: int,
    row_starts: np.ndarray,
    columns: np.ndarray,
    column_starts: np.ndarray,
    rows: np.ndarray,
    square: np.ndarray,
) -> None:
    """How many columns each row shares with those up to itself. Each column lists its rows in rising order."""
    for row in range(start, stop):
        counts = square[row]
        for column in columns[row_starts[row] : row_starts[row + 1]]:
            for at in range(column_starts[column], column_starts[column + 1]):
                if rows[at] > row:
                    break
                counts[rows[at]] += np.float32(1)
