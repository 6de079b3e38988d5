"""One epoch of `bpr`, in a fixed order that gives one result on any number of threads."""

import numpy as np

from mfdash import parallel
from mfdash.compiled import kernel, scramble
from mfdash.data.dataset import Dataset
from mfdash.lanes import LANES, load, prefetch, splat, store, total

SMALLEST_CELL = 12_000  # touches: any fewer are not worth handing to another thread
LEAST_PER_BLOCK = 12  # touches of the average user: each block costs a pass over their history
MOST_BLOCKS = 16
BATCH = 8  # one user's triples are weighed so many at a time, so that their waits overlap
DRAWS = 8  # tries at an item that the user has not touched


def rank_epoch(
    data: Dataset,
    weights: np.ndarray,
    users: np.ndarray,
    items: np.ndarray,
    steps: tuple[np.float32, np.float32, np.float32],
    rng: np.random.Generator,
) -> float:
    """One step for each touch. Returns the mean loss.

    Users and items are dealt into blocks afresh, and a triple's two items come from one block. The cells of a round
    then share no user and no item.
    """
    blocks, most = 1, min(MOST_BLOCKS, max(2, len(data) / data.active_users / LEAST_PER_BLOCK), data.active_items / 50)
    while 2 * blocks <= most and len(data) >= SMALLEST_CELL * (2 * blocks) ** 2:
        blocks *= 2
    visitors, shuffled = (rng.permutation(np.flatnonzero(counts)) for counts in (data.user_counts, data.item_counts))
    block_of = np.zeros(len(data.items), np.uint8)
    block_of[shuffled] = np.arange(len(shuffled)) % blocks
    offsets = np.cumsum(data.user_counts[visitors])
    groups = np.split(visitors, np.searchsorted(offsets, np.arange(1, blocks) * len(data) / blocks))
    pools = [shuffled[block::blocks].astype(np.uint32) for block in range(blocks)]
    touches = data.indptr.view(np.uint64), np.require(data.item, np.int32, ["C", "W"]).view(np.uint32), weights
    seed = int(rng.integers(2**62))

    def cell(pair: tuple[int, int]) -> tuple[float, float]:
        group, block = pair
        return _rank(groups[group], pools[block], block, block_of, touches, users, items, *steps, seed)

    rounds = ([(group, (group + turn) % blocks) for group in range(blocks)] for turn in range(blocks))
    loss, mass = np.sum([parallel.each(cell, cells) for cells in rounds], axis=(0, 1))
    return float(loss / (mass or 1))


@kernel
def _rank(
    visitors: np.ndarray,
    pool: np.ndarray,
    block: int,
    block_of: np.ndarray,
    touches: tuple,
    users: np.ndarray,
    items: np.ndarray,
    rate: np.float32,
    longest: np.float32,
    penalty: np.float32,
    seed: int,
) -> tuple[float, float]:
    """Step through these users' touches of one block of items. Returns the sum of their losses, and their number."""
    indptr, touched, weights = touches
    width, one = users.shape[1], np.uint64(1)
    holder, entries = np.full(len(block_of), -1, np.int32), np.empty(len(pool) + 1, np.uint64)
    rivals, margins = np.empty(len(pool) + 1, np.uint32), np.empty(BATCH, np.float32)
    loss = triples = 0.0
    for user in visitors:
        count = np.uint64(0)
        for entry in range(indptr[user], indptr[user + 1]):
            entries[count] = entry
            count += np.uint64(block_of[touched[entry]] == block)
        own = entries[:count]
        for entry in own:
            holder[touched[entry]] = user
        for at in range(count):  # shuffle them, and draw each one's rival
            entry, place = entries[at], np.uint64(at)
            bits = scramble(seed + DRAWS * np.int64(entry))
            other = (bits & np.uint64(0xFFFFFFFF)) * (place + one) >> np.uint64(32)
            entries[place], entries[other] = entries[other], entry
            for draw in range(1, DRAWS + 1):
                rivals[place] = pool[(bits >> np.uint64(32)) * np.uint64(len(pool)) >> np.uint64(32)]
                if holder[rivals[place]] != user:
                    break
                bits = scramble(seed + DRAWS * np.int64(entry) + draw)
            prefetch(items, rivals[place], 0)
        for first in range(0, len(own), BATCH):
            size, odds = min(BATCH, len(own) - first), 1.0
            for at in range(size):
                item, rival, products = touched[own[first + at]], rivals[first + at], splat(0)
                for column in range(0, width, LANES):
                    products += load(users, user, column) * (load(items, item, column) - load(items, rival, column))
                margins[at] = total(products)
            for at in range(size):
                item, rival = touched[own[first + at]], rivals[first + at]
                if holder[rival] == user:
                    continue
                against = np.exp(min(-margins[at], np.float32(60)))
                odds, triples = odds * (1 + against), triples + 1
                step = min(rate * weights[own[first + at]], longest)
                push = splat(step * against / (np.float32(1) + against))
                keep = splat(max(np.float32(1) - step * penalty, np.float32(0)))
                for column in range(0, width, LANES):
                    taste, good, bad = load(users, user, column), load(items, item, column), load(items, rival, column)
                    store(users, user, column, keep * taste + push * (good - bad))
                    store(items, item, column, keep * good + push * taste)
                    store(items, rival, column, keep * bad - push * taste)
            loss += np.log(odds)
    return loss, triples
