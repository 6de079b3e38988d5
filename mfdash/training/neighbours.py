"""Two strong baselines without factors: item-to-item neighbours, and EASE (Steck, 2019)."""

import numpy as np
from scipy import linalg, sparse

from mfdash import parallel
from mfdash.analysis.metrics import TOP
from mfdash.analysis.topn import top_n_of_rows
from mfdash.compiled import admit, kernel, put_best_first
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

        ids = np.full((len(norms), NEIGHBOURS), -1, np.int32)
        cosines = np.zeros(ids.shape, np.float32)
        links = [
            part.astype(np.uint32) for matrix in (by_item, self.touches) for part in (matrix.indptr, matrix.indices)
        ]
        parallel.over(parallel.blocks(len(norms), 256), _nearest, *links, norms, np.float32(shrinkage), ids, cosines)
        self.weights = _sparse_rows(ids, cosines, len(norms))
        self.size = self.weights.data.nbytes + self.weights.indices.nbytes

    def lists(self, users: np.ndarray) -> np.ndarray:
        def best(start: int, stop: int) -> np.ndarray:
            history = self.touches[users[start:stop]]
            return top_n_of_rows(history @ self.weights - history * np.float32(1e30), TOP)[0]

        return np.vstack(parallel.over(_blocks(len(users), self.touches.shape[1]), best))


@kernel
def _nearest(
    start: int,
    stop: int,
    user_starts: np.ndarray,
    users: np.ndarray,
    item_starts: np.ndarray,
    items: np.ndarray,
    norms: np.ndarray,
    shrinkage: float,
    ids: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """One item's counts of shared users at a time: all of them at once would not fit in memory."""
    together, met = np.zeros(len(norms), np.float32), np.empty(len(norms) + 1, np.uint32)
    for item in range(start, stop):
        count = np.uint64(0)
        for user in users[user_starts[item] : user_starts[item + 1]]:
            for at in range(item_starts[user], item_starts[user + 1]):
                met[count] = other = items[at]
                count += np.uint64(together[other] == 0)
                together[other] += np.float32(1)
        together[item], best, best_cosines = 0, ids[item], cosines[item]
        for other in met[:count]:
            cosine, together[other] = together[other] / (norms[item] * norms[other] + shrinkage), 0
            if cosine > best_cosines[0]:
                admit(best_cosines, best, cosine, np.int32(other))
        put_best_first(best_cosines, best)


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
