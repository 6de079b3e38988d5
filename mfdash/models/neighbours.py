"""`neighbours`: each item keeps its nearest by cosine, shrunk where few users back it. A history adds them up."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.compiled import admit, kernel, put_best_first
from mfdash.models.histories import Histories
from mfdash.models.learner import Dimension, Epoch, Learner, Space, Stage
from mfdash.models.popular import WIDELY_CHOSEN, user_share
from mfdash.models.scorer import NewRows, Part, Scorer, total
from mfdash.models.settings import Settings
from mfdash.models.topn import Lists, top_n_of_sums
from mfdash.monitor import Monitor

NEIGHBOURS = 100
TIE_BREAK = 1e-4  # the weight of popularity, which orders the items that are nobody's neighbours


@dataclass(frozen=True, eq=False)
class Neighbours(Scorer):
    tag = "neighbours"
    shapes: ClassVar = {"cosines": ("items", "items"), "popularity": ("items",)}

    cosines: sparse.csr_array
    popularity: np.ndarray

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return total(self.parts(histories, owner, item))

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        touches = histories.pairs.matrix(len(allowed))
        return top_n_of_sums(touches, self.cosines, self.popularity, allowed, n, histories.seen)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        entries, indptr = histories.pairs.entries_of(owner)
        had, asked = histories.pairs.item[entries], item.repeat(np.diff(indptr))
        shares = self.cosines[had, asked] if len(had) else np.empty(0, np.float32)
        return [
            Part.of_shares("taste", shares, indptr),
            Part("popularity", self.popularity[item], reason=WIDELY_CHOSEN),
        ]

    def updated(self, rows: NewRows) -> "Neighbours":
        return rows.recounted(self.tag)


class NeighboursLearner(Learner[Neighbours]):
    def space(self, settings: Settings) -> Space:
        return Space((Stage((Dimension("regularization", (0.0, 10.0, 100.0, 1000.0)),)),))

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Neighbours]]:
        touches, norms = self.data.matrix(), np.sqrt(self.data.item_counts, dtype=np.float32)
        ids = np.full((len(norms), NEIGHBOURS), -1, np.int32)
        cosines, shrinkage = np.zeros(ids.shape, np.float32), np.float32(settings["regularization"])
        links = [
            part.astype(np.uint32) for rows in (touches.T.tocsr(), touches) for part in (rows.indptr, rows.indices)
        ]
        parallel.over(parallel.blocks(len(norms), 256), _nearest, *links, norms, shrinkage, ids, cosines)
        indptr = np.concatenate([[0], np.cumsum((ids >= 0).sum(axis=1))])
        table = sparse.csr_array((cosines[ids >= 0], ids[ids >= 0], indptr), (len(ids), len(ids))).sorted_indices()
        yield Epoch(lambda: Neighbours(table, TIE_BREAK * user_share(self.data)))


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
