"""Ways to reshape vectors, so that every question becomes a search by inner product."""

import numpy as np

from mfdash.compiled import dot, kernel


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows of length 1. A row of zeros stays as it is."""
    norms = lengths(vectors)
    return vectors / np.where(norms > 0, norms, 1)[:, None]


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
    for row in range(len(queries)):
        for candidate in candidates[row]:
            if candidate < 0:
                continue
            score = dot(vectors[candidate], queries[row])
            place = k
            while place and scores[row, place - 1] < score:
                place -= 1
            twin = place - 1  # a repeated id would be among those of the same score
            while twin >= 0 and scores[row, twin] == score and ids[row, twin] != candidate:
                twin -= 1
            if place < k and (twin < 0 or ids[row, twin] != candidate):
                for at in range(k - 1, place, -1):
                    ids[row, at], scores[row, at] = ids[row, at - 1], scores[row, at - 1]
                ids[row, place], scores[row, place] = candidate, score
    return ids, scores
