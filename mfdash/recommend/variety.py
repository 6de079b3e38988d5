"""More varied lists, by maximal marginal relevance: each pick trades its score against its likeness to those above."""

import numpy as np

from mfdash import parallel
from mfdash.models.model import Model
from mfdash.recommend.similar import directions

STRONGEST = 0.75  # the weight of likeness at a variety of 1
FLOATS_A_BLOCK = 1 << 20


def pool_size(n: int, variety: float) -> int:
    """How many of the best items a list of n is picked from."""
    return n + min(4 * n, 400) if variety else n


def varied_order(model: Model, items: np.ndarray, scores: np.ndarray, n: int, variety: float) -> np.ndarray:
    """The columns of each person's n picks, from candidates whose scores fall."""
    vectors, picks = directions(model), np.empty((len(items), n), int)

    def fill(start: int, stop: int) -> None:
        picks[start:stop] = _picks(vectors[items[start:stop]], scores[start:stop], n, STRONGEST * variety)

    parallel.over(parallel.blocks(len(items), max(1, FLOATS_A_BLOCK // (items.shape[1] * vectors.shape[1]))), fill)
    return picks


def _picks(vectors: np.ndarray, scores: np.ndarray, n: int, weight: float) -> np.ndarray:
    real = np.isfinite(scores)
    above = np.where(real, scores, 0) - np.min(scores, axis=1, where=real, initial=np.finfo(np.float32).max)[:, None]
    above[~real] = 0
    # Padding is worth less than any item, and more than what was picked.
    worth = np.where(real, (1 - weight) * above / np.maximum(above[:, :1], 1e-30), -9)
    likeness, rows = np.zeros(scores.shape, np.float32), np.arange(len(scores))
    picks = np.empty((len(scores), n), int)
    for place in range(n):
        picks[:, place] = best = np.argmax(worth - weight * likeness, axis=1)
        worth[rows, best] = -np.inf
        likeness = np.maximum(likeness, np.matvec(vectors, vectors[rows, best]))
    return picks
