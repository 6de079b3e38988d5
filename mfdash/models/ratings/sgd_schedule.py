"""The fixed order in which SGD visits ratings, so that one seed gives one result on any number of threads."""

from dataclasses import dataclass

import numpy as np

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.models.ratings.sgd_kernels import deal, shuffle

SMALLEST_CELL = 12_000  # ratings: any fewer are not worth handing to another thread
MOST_BLOCKS = 32
WINDOW = 4096  # ratings shuffled together: their users' rows stay in the cache


@dataclass(frozen=True, eq=False)
class Schedule:
    """Users and items are each cut into blocks. A cell holds the ratings of one user block for one item block."""

    order: np.ndarray  # row numbers, cell by cell
    bounds: np.ndarray  # where each cell begins in `order`, and where the last one ends
    blocks: int

    @classmethod
    def of(cls, rated: Dataset, whole_users: bool, rng: np.random.Generator) -> "Schedule":
        """With `whole_users` there is one cell, in which each user's ratings stay together."""
        blocks = 1
        while not whole_users and blocks < MOST_BLOCKS and len(rated) >= SMALLEST_CELL * (2 * blocks) ** 2:
            blocks *= 2
        # Dealing items out by popularity gives every block a like number of ratings.
        item_block = np.empty(len(rated.items), np.uint8)
        item_block[np.argsort(rated.item_counts, kind="stable")] = np.arange(len(rated.items)) % blocks
        visitors = rng.permutation(len(rated.users))
        offsets = np.append(0, np.cumsum(rated.user_counts[visitors]))
        cuts = [*np.searchsorted(offsets, np.arange(blocks) * len(rated) / blocks).tolist(), len(visitors)]
        order = np.empty(len(rated), np.int32)
        ends = parallel.over(cuts, deal, visitors, offsets, rated.indptr, rated.item, item_block, blocks, order)
        bounds = np.append(0, ends)
        spans = offsets if whole_users else np.union1d(bounds, np.arange(0, len(rated), WINDOW))
        parallel.over(parallel.balanced(spans), shuffle, spans, order, int(rng.integers(2**62)))
        return cls(order, bounds, blocks)

    def rounds(self, rng: np.random.Generator) -> list[list[list[int]]]:
        """One epoch: rounds of cells, as [start, stop]. The cells of a round share no user and no item."""
        block = np.arange(self.blocks)
        cells = block * self.blocks + (rng.permutation(block) + rng.permutation(block)[:, None]) % self.blocks
        return np.stack([self.bounds[cells], self.bounds[cells + 1]], axis=-1).tolist()
