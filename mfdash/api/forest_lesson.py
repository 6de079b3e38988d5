"""The forest at work on a flat cloud of points, as shapes that a page can draw."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mfdash.models.linear import unit
from mfdash.search.forest import Forest
from mfdash.search.recall import K

POINTS, TREES, LEAF_SIZE = 400, 12, 16
# The forest splits directions. Seen from this far above, the angles between points are as their distances.
HEIGHT = 20
FRAME = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])


class Cut(NamedTuple):
    pair: np.ndarray  # the two random points
    line: np.ndarray  # its two ends
    cell: np.ndarray  # the corners of the cell that it cuts
    members: np.ndarray  # of that cell


@dataclass(frozen=True, eq=False)
class Lesson:
    points: np.ndarray
    forest: Forest

    @classmethod
    def draw(cls, seed: int = 0) -> "Lesson":
        random = np.random.default_rng(seed)
        centres = random.uniform(-0.6, 0.6, (5, 2))
        cloud = centres[random.integers(5, size=2 * POINTS)] + random.normal(0, 0.24, (2 * POINTS, 2))
        points = cloud[np.abs(cloud).max(axis=1) < 0.98][:POINTS]
        return cls(points, Forest.grow(_raised(points), TREES, LEAF_SIZE, seed))

    @cached_property
    def splits(self) -> list[Cut]:
        """The first tree's, level by level."""
        nodes, splits, cells = self.forest.records, [], [(0, FRAME)]
        for node, cell in cells:
            if (child := nodes[node]["child"]) >= 0:
                near, line = _clip(cell, self._normal(node))
                cells += [(child, near), (child + 1, _clip(cell, -self._normal(node))[0])]
                pair = self.forest.ids[[nodes[node]["first"], nodes[node]["second"]]]
                splits.append(Cut(pair, line, cell, self._members(node)))
        return splits

    def leaf(self, tree: int, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The corners and the members of the leaf in which a query falls."""
        node, cell = tree, FRAME
        while (child := self.forest.records[node]["child"]) >= 0:
            normal = self._normal(node)
            beyond = bool(normal @ [*query, HEIGHT] < 0)
            node, cell = child + beyond, _clip(cell, -normal if beyond else normal)[0]
        return cell, self._members(node)

    def neighbours(self, query: np.ndarray) -> np.ndarray:
        return np.argsort(np.linalg.norm(self.points - query, axis=1))[:K]

    def candidates(self, query: np.ndarray, trees: int) -> np.ndarray:
        """All who share a leaf with the query in the first so many trees."""
        return np.unique(np.concatenate([self.leaf(tree, query)[1] for tree in range(trees)]))

    def _normal(self, node: int) -> np.ndarray:
        pair = [self.forest.records[node][end] for end in ("first", "second")]
        first, second = unit(self.forest.codes[pair, :3].astype(np.float64))
        return first - second

    def _members(self, node: int) -> np.ndarray:
        record = self.forest.records[node]
        if record["child"] < 0:
            return self.forest.ids[self.forest.members[record["first"] : record["second"]]]
        return np.concatenate([self._members(record["child"]), self._members(record["child"] + 1)])


def _raised(points: np.ndarray) -> np.ndarray:
    return unit(np.column_stack([points, np.full(len(points), HEIGHT)])).astype(np.float32)


def _clip(cell: np.ndarray, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The part of a convex cell on the positive side of a plane, and the ends of the cut."""
    heights = cell @ normal[:2] + HEIGHT * normal[2]
    corners, ends = [], []
    for corner, height, following, next_height in zip(
        cell, heights, np.roll(cell, -1, 0), np.roll(heights, -1), strict=True
    ):
        if height >= 0:
            corners.append(corner)
        if (height >= 0) != (next_height >= 0):
            ends.append(corner + (following - corner) * height / (height - next_height))
            corners.append(ends[-1])
    return np.reshape(corners, (-1, 2)), np.reshape(ends, (-1, 2))
