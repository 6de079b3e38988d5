"""A forest of random trees in the manner of Annoy, for search by inner product.

Each node splits directions on the plane halfway between two random points. Norms steer the search instead of the
splits: a branch with longer vectors is opened sooner, and one that is too short to matter never is.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mfdash import checks, parallel
from mfdash.models.linear import lengths
from mfdash.search import trees as kernels

CACHE_LINE = 64
LEAF_SIZE = 96


@dataclass(frozen=True, eq=False)
class Forest:
    points: np.ndarray  # in order of falling norm; nodes and members count in this order
    ids: np.ndarray  # each point's row in the vectors that were given
    codes: np.ndarray
    scales: np.ndarray
    nodes: np.ndarray  # `trees.NODE` records as rows of int32: every tree's root, then the rest
    members: np.ndarray  # each tree's points, leaf by leaf, one tree after another
    trees: int

    @classmethod
    def grow(cls, vectors: np.ndarray, trees: int, leaf_size: int = LEAF_SIZE, seed: int = 0) -> "Forest":
        assert 0 < leaf_size <= kernels.LARGEST_LEAF
        norms = lengths(vectors)
        ids = np.argsort(-norms, kind="stable").astype(np.int32)
        points = vectors[ids]
        codes, scales = _encode(points, norms[ids])
        members = np.empty((trees, len(points)), np.int32)
        grown = parallel.each(
            lambda tree: kernels.grow(codes, scales, leaf_size, seed * trees + tree, members[tree]), range(trees)
        )
        placed = trees
        for tree, nodes in enumerate(grown):
            leaf = nodes["child"] < 0
            nodes["child"] += ~leaf * (placed - 1)
            for end in ("first", "second"):
                nodes[end] += leaf * (tree * len(points))
            placed += len(nodes) - 1
        joined = np.concatenate([nodes[:1] for nodes in grown] + [nodes[1:] for nodes in grown])
        return cls(points, ids, codes, scales, joined.view(np.int32).reshape(len(joined), -1), members.ravel(), trees)

    def check(self, count: int, dimensions: int) -> None:
        checks.table(self.points, count, dimensions, types=(np.float32,))
        checks.table(self.codes, count, -(-dimensions // kernels.BLOCK) * kernels.BLOCK, types=(np.int8, np.int16))
        checks.table(self.scales, count, 3, types=(np.float32,))
        checks.positions(self.ids, count, count)
        checks.positions(self.members, self.trees * count, count)
        checks.table(self.nodes, len(self.nodes), kernels.NODE.itemsize // 4, types=(np.int32,))
        nodes = self.records
        forks, leaves = nodes[nodes["child"] >= 0], nodes[nodes["child"] < 0]
        # Every node but the roots has one parent, so no search can go round in a circle.
        children = np.sort(np.append(forks["child"], forks["child"] + 1))
        checks.require(0 < self.trees <= len(nodes) and np.array_equal(children, np.arange(self.trees, len(nodes))))
        for end in ("first", "second"):
            checks.positions(forks[end], len(forks), count)
            checks.positions(leaves[end], len(leaves), len(self.members) + 1)
        checks.positions(leaves["second"] - leaves["first"], len(leaves), kernels.LARGEST_LEAF + 1)

    @property
    def records(self) -> np.ndarray:
        return self.nodes.ravel().view(kernels.NODE)

    @cached_property
    def _arrays(self) -> tuple:
        return self.points, _aligned(self.codes), self.scales, self.records, self.members, self.ids, self.trees

    def search(self, queries: np.ndarray, k: int, limit: int) -> np.ndarray:
        """Each query's best k ids among about `limit` candidates, best first. A short list ends in -1."""
        found = np.empty((len(queries), k), np.int32)
        kernels.search(self._arrays, queries, limit, found)
        return found


def _encode(points: np.ndarray, norms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Directions as integers: 8 bits each, or 16 where one cache line holds them. See `trees.encode` for the scales."""
    count, dimensions = points.shape
    kind, largest = (np.int16, 8191) if dimensions <= kernels.BLOCK else (np.int8, 127)
    codes = _aligned(np.zeros((count, -(-dimensions // kernels.BLOCK) * kernels.BLOCK), kind))
    scales = np.empty((count, 3), np.float32)
    kernels.encode(points, norms, largest, codes, scales)
    return codes, scales


def _aligned(array: np.ndarray) -> np.ndarray:
    """The array, starting on a cache line, so that a short row is one load from memory and not two."""
    if array.ctypes.data % CACHE_LINE == 0:
        return array
    room = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    moved = room[-room.ctypes.data % CACHE_LINE :][: array.nbytes].view(array.dtype).reshape(array.shape)
    moved[:] = array
    return moved
