"""Two strong baselines without factors: item-to-item neighbours, and EASE (Steck, 2019)."""

import numpy as np
from scipy import linalg, sparse

from mfdash import parallel
from mfdash.analysis.metrics import TOP
from mfdash.analysis.topn import top_n_of_rows
from mfdash.data.dataset import Dataset

NEIGHBOURS = 100
CELLS_A_BLOCK = 8_000_000
EASE_SIDE = 12_000  # users or items, whichever are fewer: the matrix to invert is this square
EASE_CELLS = 150_000_000


def _blocks(count: int, width: int) -> list[int]:
    return parallel.blocks(count, int(np.clip(CELLS_A_BLOCK // width, 1, 1024)))


def _sparse_rows(ids: np.ndarray, values: np.ndarray, width: int) -> sparse.csr_array:
    indptr = np.concatenate([[0], np.cumsum((ids >= 0).sum(axis=1))])
    return sparse.csr_array((values[ids >= 0], ids[ids >= 0], indptr), (len(ids), width))


class Neighbours:
    """Each item keeps its nearest by cosine, shrunk where few users back it. Scores add up over a history."""

    STRENGTHS = (0.0, 10.0, 100.0)

    def __init__(self, data: Dataset, shrinkage: float) -> None:
        self.touches = data.matrix()
        by_item, norms = self.touches.T.tocsr(), np.sqrt(data.item_counts, dtype=np.float32)

        def nearest(start: int, stop: int) -> sparse.csr_array:
            together = by_item[start:stop] @ self.touches
            own = start + np.repeat(np.arange(stop - start, dtype=np.int32), np.diff(together.indptr))
            together.data *= (together.indices != own) / (norms[own] * norms[together.indices] + np.float32(shrinkage))
            return _sparse_rows(*top_n_of_rows(together, NEIGHBOURS), len(norms))

        self.weights = sparse.vstack(parallel.over(_blocks(len(norms), len(norms)), nearest), "csr")
        self.size = self.weights.data.nbytes + self.weights.indices.nbytes

    def lists(self, users: np.ndarray) -> np.ndarray:
        def best(start: int, stop: int) -> np.ndarray:
            history = self.touches[users[start:stop]]
            return top_n_of_rows(history @ self.weights - history * np.float32(1e30), TOP)[0]

        return np.vstack(parallel.over(_blocks(len(users), self.touches.shape[1]), best))


class Ease:
    """With P = (X'X + ridge I)^-1, an unseen item's score is -(XP)_ui / P_ii."""

    STRENGTHS = (30.0, 100.0, 300.0, 1000.0)

    @staticmethod
    def fits(data: Dataset) -> bool:
        users, items = data.active_users, data.active_items
        return items <= EASE_SIDE or (users <= EASE_SIDE and users * items <= EASE_CELLS)

    def __init__(self, data: Dataset, ridge: float) -> None:
        self.items = np.flatnonzero(data.item_counts)
        self.touches = data.matrix()[:, self.items]
        self.users = np.flatnonzero(data.user_counts)
        self.dual = len(self.users) < len(self.items) and len(self.users) * len(self.items) <= EASE_CELLS
        if self.dual:  # XP = (XX' + ridge I)^-1 X, which is a smaller inverse
            active = self.touches[self.users]
            self.weights = parallel.product(active.T.tocsr(), _inverse(active, ridge)).T
            self.weights /= (active.multiply(self.weights).sum(axis=0) - 1) / np.float32(ridge)
        else:
            self.weights = _inverse(self.touches.T.tocsr(), ridge)
            self.weights /= -self.weights.diagonal()
        self.size = self.weights.nbytes

    def lists(self, users: np.ndarray) -> np.ndarray:
        def best(start: int, stop: int) -> np.ndarray:
            batch = users[start:stop]
            history = self.touches[batch]
            scores = self.weights[np.searchsorted(self.users, batch)] if self.dual else history @ self.weights
            scores[history.nonzero()] = 0
            places = top_n_of_rows(sparse.csr_array(np.maximum(scores, 0)), TOP)[0]
            return np.append(self.items, -1)[places]

        return np.vstack(parallel.over(_blocks(len(users), len(self.items)), best))


def _inverse(rows: sparse.csr_array, ridge: float) -> np.ndarray:
    """Of rows rows' + ridge I."""
    columns = rows.T.tocsr()
    gram = np.empty((rows.shape[0], rows.shape[0]), np.float32)
    parallel.over(
        _blocks(len(gram), len(gram)), lambda start, stop: (rows[start:stop] @ columns).toarray(out=gram[start:stop])
    )
    gram[np.diag_indices_from(gram)] += ridge
    return linalg.inv(gram.T, overwrite_a=True, check_finite=False, assume_a="pos").T
