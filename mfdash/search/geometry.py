"""Ways to reshape vectors, so that every question becomes a search by inner product."""

import numpy as np

from mfdash.compiled import admit, dot, kernel, put_best_first
from mfdash.models.linear import lengths, unit


def lift(points: np.ndarray) -> np.ndarray:
    """Points on the unit sphere of one more dimension, where the nearest to a `level` query has the largest product."""
    norms = lengths(points)
    longest = norms.max() or 1
    return np.column_stack([points / longest, np.sqrt(np.maximum(1 - (norms / longest) ** 2, 0))])


def level(queries: np.ndarray) -> np.ndarray:
    """Queries for `lift`ed points."""
    levelled = np.zeros((len(queries), queries.shape[1] + 1), queries.dtype)
    _copy_directions(queries, levelled)
    return levelled


@kernel
def _copy_directions(queries: np.ndarray, levelled: np.ndarray) -> None:
    for row in range(len(queries)):
        length = np.sqrt(dot(queries[row], queries[row]))
        if length > 0:
            for column in range(queries.shape[1]):
                levelled[row, column] = queries[row, column] / length


def leading_axes(points: np.ndarray, queries: np.ndarray, count: int) -> np.ndarray:
    """As columns, the principal axes of the points that add most to their products with such queries."""
    energy, axes = np.linalg.eigh((points.T @ points).astype(np.float64))
    worth = energy * np.square(unit(queries) @ axes).sum(axis=0)
    return np.ascontiguousarray(axes[:, np.argsort(-worth)[:count]], np.float32)


@kernel
def best_of(vectors: np.ndarray, queries: np.ndarray, candidates: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k distinct candidates with the largest exact products, and those. A short list ends in -1 and -inf."""
    ids = np.full((len(queries), k), -1, np.int32)
    scores = np.full((len(queries), k), -np.inf, np.float32)
    scored = np.zeros(len(vectors) // 64 + 1, np.uint64)  # a bit for each id
    for row in range(len(queries)):
        query, best, best_scores = queries[row], ids[row], scores[row]
        for candidate in candidates[row]:
            word, bit = candidate >> 6, np.uint64(1) << np.uint64(candidate & 63)
            if candidate >= 0 and not scored[word] & bit:
                scored[word] |= bit
                score = dot(vectors[candidate], query)
                if score > best_scores[0]:
                    admit(best_scores, best, score, candidate)
        put_best_first(best_scores, best)
        for candidate in candidates[row]:
            scored[candidate >> 6] = 0
    return ids, scores
