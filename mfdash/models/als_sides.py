"""What `als` and `ials` share: the entries by user and by item, and one side's turn to be solved."""

from typing import NamedTuple

import numpy as np

from mfdash import lanes, parallel
from mfdash.data.dataset import Dataset
from mfdash.models.als_kernels import Entries, improve

STEPS = 2
NEAR = 0.02
ROWS_A_BLOCK = 2048


class SideRows(NamedTuple):
    entries: Entries
    blocks: list[int]  # the bounds of like shares of the work


def both_ways(data: Dataset, target: np.ndarray | None, confidence: np.ndarray | None) -> tuple[SideRows, SideRows]:
    """The rows by user, and by item. A target or confidence that is not given is 1."""
    ones = np.ones(len(data), np.float32)
    columns = [ones if column is None else column for column in (target, confidence)]
    given = [column for column in columns if column is not ones] or [ones]
    by_item = parallel.each(lambda column: data.matrix(column).tocsc(), given)
    turned = (ones if column is ones else by_item[at].data for at, column in zip((0, -1), columns, strict=True))
    users = Entries(data.indptr, np.require(data.item, requirements=["C", "W"]), *columns)
    items = Entries(by_item[0].indptr.astype(np.int64), by_item[0].indices.astype(np.int32, copy=False), *turned)
    return SideRows(users, parallel.balanced(users.indptr)), SideRows(items, parallel.balanced(items.indptr))


def principal_axes(vectors: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues and eigenvectors of sum_j w_j z_j z_j', largest first.

    Turning both sides to these axes changes no prediction or penalty. It leaves each row's ridge problem nearly
    diagonal, so that a few scaled steps solve it.
    """

    def gram(start: int, stop: int) -> np.ndarray:
        rows = vectors[start:stop] if weights is None else vectors[start:stop] * np.sqrt(weights[start:stop, None])
        return rows.T @ rows

    values, axes = np.linalg.eigh(sum(parallel.over(parallel.blocks(len(vectors), ROWS_A_BLOCK), gram)))
    return values[::-1].clip(0), np.ascontiguousarray(axes[:, ::-1])


def turn(axes: np.ndarray, *tables: np.ndarray) -> None:
    def apply(rows: np.ndarray) -> None:
        rows[:] = rows @ axes

    starts = ((rows, start) for rows in tables for start in range(0, len(rows), ROWS_A_BLOCK))
    parallel.each(apply, [rows[start : start + ROWS_A_BLOCK] for rows, start in starts])


def solve_side(
    rows: SideRows,
    own: np.ndarray,
    others: np.ndarray,
    columns: np.ndarray,
    priors: np.ndarray | None = None,
    closely: bool = False,
) -> tuple[float, float]:
    """Improve every row of `own`. Returns the weighted squared error and the penalty that are left.

    Users are solved `closely` in the last epoch, so that their histories account for their vectors.
    """
    tables = own, others, own[:0] if priors is None else priors, columns
    effort = lanes.width_of(own), STEPS, 0.0 if closely else NEAR
    sums = parallel.over(rows.blocks, improve, rows.entries, *tables, *effort)
    misfit, penalty = np.sum(sums, axis=0)
    return max(float(misfit), 0), float(penalty)
