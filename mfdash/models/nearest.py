"""Each item's nearest items, by the cosine of their columns, shrunk where few users back it."""

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.compiled import kernel
from mfdash.models.topn import Skip

ITEMS_A_BLOCK = 128
SPARSE_BELOW = 0.25  # an item whose users have fewer entries than this share of the catalogue notes which it meets


def nearest_items(columns: sparse.csr_array, shrinkage: float, most: int) -> sparse.csr_array:
    """Items by items. Row i holds the `most` highest positive x_i . x_j / (|x_i| |x_j| + shrinkage), in any order."""
    items, by_item = columns.shape[1], columns.T.tocsr()
    norms = np.sqrt(np.bincount(columns.indices, columns.data**2, items)).astype(np.float32)
    sides = []
    for rows in (by_item, columns):
        indptr, ids = Skip(rows.indptr, rows.indices).arrays
        sides.append((indptr.view(np.uint64), ids.view(np.uint32), rows.data))
    arguments = *sides, norms, np.float32(shrinkage + 1e-12), min(most, items)
    blocks = parallel.over(parallel.blocks(items, ITEMS_A_BLOCK), _nearest, *arguments)
    counts, ids, cosines = map(np.concatenate, zip(*blocks, strict=True))
    indptr = np.append(0, counts.cumsum()).astype(np.int32 if len(ids) < 2**31 else np.int64)
    return sparse.csr_array((cosines, ids, indptr), (items, items))


@kernel
def _nearest(
    start: int, stop: int, by_item: tuple, by_user: tuple, norms: np.ndarray, shrinkage: np.float32, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One item's products at a time: all of them at once would not fit in memory."""
    (item_starts, users, own_values), (user_starts, items, values) = by_item, by_user
    products, found = np.zeros(len(norms), np.float32), np.empty(len(norms) + 1, np.float32)
    met, counts = np.empty(len(norms) + 1, np.uint32), np.zeros(stop - start, np.int64)
    ids, cosines = np.empty((stop - start) * most + 1, np.int32), np.empty((stop - start) * most + 1, np.float32)
    one, kept = np.uint64(1), np.uint64(0)
    for item in range(start, stop):
        work = count = np.uint64(0)
        for entry in range(item_starts[item], item_starts[item + 1]):
            first, last, value = user_starts[users[entry]], user_starts[users[entry] + one], own_values[entry]
            work += last - first
            for at in range(first, last):
                products[items[at]] += value * values[at]
        products[item], norm = 0, norms[item]
        if work < SPARSE_BELOW * len(norms):
            for user in users[item_starts[item] : item_starts[item + 1]]:
                for other in items[user_starts[user] : user_starts[user + one]]:
                    product, products[other] = products[other], 0
                    met[count], found[count] = other, product / (norm * norms[other] + shrinkage)
                    count += np.uint64(product > 0)
        else:
            for other in range(len(norms)):
                products[other] /= norm * norms[other] + shrinkage
            for other in range(len(norms)):
                met[count], found[count] = other, products[other]
                count += np.uint64(products[other] > 0)
            products[:] = 0
        floor, ties = _cut(found[:count], most)
        before = kept
        for at in range(count):
            ids[kept], cosines[kept] = met[at], found[at]
            is_tied = (found[at] == floor) & (ties > 0)
            kept += np.uint64((found[at] > floor) | is_tied)
            ties -= is_tied
        counts[item - start] = kept - before
    return counts, ids[:kept].copy(), cosines[:kept].copy()


@kernel
def _cut(values: np.ndarray, most: int) -> tuple[np.float32, int]:
    """A floor with at most so many positive values above it, and how many that equal it fit in as well.

    Positive floats are ordered as their bits are, so this is a bisection of whole numbers, and needs no heap.
    """
    if len(values) <= most:
        return np.float32(0), 0
    bits, low, high, room = values.view(np.int32), 0, int(np.float32(2).view(np.int32)), most
    while room and high - low > 1:
        middle, over = np.int32((low + high) // 2), np.int32(0)
        for at in range(len(bits)):
            over = np.int32(over + np.int32(bits[at] > middle))
        if over > most:
            low = int(middle)
        else:
            high, room = int(middle), most - int(over)
    return np.int32(high).view(np.float32), room
