"""The truncated SVD of who touched what: diag(n_u^-0.25) X diag(k) = U S V', with k_i = (n_i + 2)^-damping."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mfdash import lanes, parallel
from mfdash.compiled import kernel
from mfdash.data.dataset import Dataset
from mfdash.lanes import LANES, load, splat, store
from mfdash.models.weighting import Weighting

COLUMNS_A_BLOCK = 2 * LANES
POWER_STEPS = 4
DISLIKED_TOUCH = 0.6  # in X: lists are for finding what people like, so a disliked item says less
EXACT_SIDE = 2000  # up to this many users or items, the whole Gram matrix is decomposed


class Spectrum(NamedTuple):
    basis: np.ndarray  # V
    strengths: np.ndarray  # s^2, falling
    popularity: np.ndarray  # n_i + 2
    damping: float


def shorter_side(data: Dataset) -> int:
    """The users or the items with rows, whichever are fewer."""
    return min(data.active_users, data.active_items)


def scaled_touches(data: Dataset, damping: float, weighting: Weighting) -> sparse.csr_array:
    """diag(n_u^-0.25) X diag(k)."""
    popularity = (data.item_counts + 2).astype(np.float32)
    user_scale = np.maximum(data.user_counts, 1).astype(np.float32) ** -0.25
    scaled = data.matrix(user_scale[data.user] * (popularity**-damping)[data.item])
    if data.kind == "ratings":
        scaled.data[data.value < weighting.cut] *= DISLIKED_TOUCH
    if weighting.weighted and data.weight is not None:  # distrust counts; raising rows above 1 only adds noise
        scaled.data *= np.clip(data.weight / (np.median(data.weight) or 1), 1e-3, 1)
    return scaled


def decompose(
    data: Dataset,
    rank: int,
    damping: float,
    weighting: Weighting,
    seed: int,
    go_on: Callable[[float], bool] = lambda done: True,
) -> Spectrum:
    """At least `rank` directions, where there are so many. If `go_on` says no, they are left rough."""
    popularity = (data.item_counts + 2).astype(np.float32)
    scaled = scaled_touches(data, damping, weighting)
    by_item = data.active_items <= data.active_users
    tall = scaled if by_item else scaled.T.tocsr()
    used = (data.item_counts if by_item else data.user_counts) > 0
    columns = (np.cumsum(used, dtype=np.int32) - 1)[tall.indices]
    compact = sparse.csr_array((tall.data, columns, tall.indptr), (tall.shape[0], int(used.sum())))

    strengths, vectors = _leading(compact, max(rank, 100), np.random.default_rng(seed), go_on)
    if by_item:
        basis = np.zeros((len(used), len(strengths)), np.float32)
        basis[used] = vectors
    else:
        basis = parallel.product(compact, vectors / np.sqrt(strengths))
    # An item that nobody has beside another says nothing of any other: its products would be rounding errors.
    basis[np.bincount(data.item[data.user_counts[data.user] > 1], minlength=len(basis)) == 0] = 0
    return Spectrum(basis, strengths, popularity, damping)


def _leading(
    matrix: sparse.csr_array, rank: int, rng: np.random.Generator, go_on: Callable[[float], bool]
) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of matrix' matrix, and their vectors."""
    side, width = matrix.shape[1], rank + max(32, rank // 8)
    space = None
    if side <= max(EXACT_SIDE, 2 * width):
        small = _gram_times(matrix, np.eye(side, dtype=np.float32))
    else:
        space = rng.standard_normal((side, width), np.float32)
        for step in range(POWER_STEPS):
            space = _orthonormal(_gram_times(matrix, space))
            if not go_on((step + 1) / (POWER_STEPS + 1)):
                break
        small = _inner(space, _gram_times(matrix, space))
    with parallel.serial_blas():
        values, vectors = np.linalg.eigh(small)
    keep = np.flatnonzero(values > 1e-5 * values[-1])[::-1][:rank]
    return values[keep], vectors[:, keep] if space is None else parallel.product(space, vectors[:, keep])


def _inner(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left' right, which must be symmetric. Only its lower triangle is sure to be filled."""
    result = np.zeros((left.shape[1],) * 2, np.float32)

    def fill(start: int, stop: int) -> None:
        result[start:stop, :stop] = left[:, start:stop].T @ right[:, :stop]

    parallel.over(parallel.blocks(len(result), -(-len(result) // 6)), fill)
    return result


def _orthonormal(space: np.ndarray) -> np.ndarray:
    """By Cholesky, which is all matrix products. The small ridge lets through data of lower rank than the space."""
    from scipy.linalg import lapack

    gram = _inner(space, space).astype(np.float64)
    gram[np.diag_indices_from(gram)] *= 1 + 1e-4
    with parallel.serial_blas():
        inverse, _ = lapack.dtrtri(np.linalg.cholesky(gram).T)
    return parallel.product(space, inverse.astype(np.float32))


def _gram_times(matrix: sparse.csr_array, space: np.ndarray) -> np.ndarray:
    """matrix' matrix space, by blocks of columns, with no array as long as the matrix."""
    result = np.empty_like(space)

    def block(start: int, stop: int) -> None:
        columns, sums = (lanes.table(len(space), COLUMNS_A_BLOCK) for _ in range(2))
        columns[:, : stop - start] = space[:, start:stop]
        _there_and_back(matrix.indptr, matrix.indices, matrix.data, columns, sums)
        result[:, start:stop] = sums[:, : stop - start]

    parallel.over(parallel.blocks(space.shape[1], COLUMNS_A_BLOCK), block)
    return result


@kernel
def _there_and_back(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, columns: np.ndarray, sums: np.ndarray
) -> None:
    for row in range(len(indptr) - 1):
        entries = range(np.uint64(indptr[row]), np.uint64(indptr[row + 1]))
        left, right = splat(0), splat(0)
        for at in entries:
            index, value = indices[at], splat(values[at])
            left += value * load(columns, index, 0)
            right += value * load(columns, index, LANES)
        for at in entries:
            index, value = indices[at], splat(values[at])
            store(sums, index, 0, load(sums, index, 0) + value * left)
            store(sums, index, LANES, load(sums, index, LANES) + value * right)
