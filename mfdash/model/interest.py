"""Interest, learned from who touched what: interest(u, i) = p_u . q_i. Tables here have no row for unknown ids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.data.dataset import Dataset


@dataclass(frozen=True)
class Emphasis:
    """w_uj, the weight of each item in a history."""

    count_power: float = 0.0  # of log2(1 + count / the user's median count)
    memory: float = 0.0  # an item counts half after this many later touches; 0 never forgets
    disliked: float = 1.0  # the weight of an item that was rated below `cut`
    cut: float = 0.0
    weighted: bool = True  # whether the data's own weight column counts

    def weights(self, indptr: np.ndarray, value: np.ndarray, time: np.ndarray | None) -> np.ndarray:
        """For histories laid end to end, each in order of time."""
        counts = np.diff(indptr)
        weights = np.ones(len(value), np.float32)
        if not len(value):
            return weights
        owner = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        if self.count_power:
            ranked = value[np.lexsort((value, owner))]
            weights *= np.log2(1 + value / ranked[(indptr[:-1] + counts // 2)[owner]]) ** self.count_power
        if self.disliked != 1:
            weights[value < self.cut] *= self.disliked
        if self.memory and time is not None:
            ends = np.flatnonzero(np.append((time[1:] != time[:-1]) | (owner[1:] != owner[:-1]), True)) + 1
            later = indptr[1:][owner] - np.repeat(ends, np.diff(ends, prepend=0))  # touches of one moment tie
            weights /= 1 + later / self.memory
        return weights

    def histories(self, data: Dataset, users: np.ndarray) -> sparse.csr_array:
        """w_uj, with a row for each of these users."""
        rows, indptr = data.rows_of(users)
        weights = self.weights(indptr, data.value[rows], None if data.time is None else data.time[rows])
        if self.weighted and data.weight is not None:
            weights *= data.weight[rows]
        return sparse.csr_array((weights, data.item[rows], indptr), (len(users), len(data.items)))


@dataclass(frozen=True, eq=False)
class RidgeInterest:
    """`ridge-svd`: p_u is the sum over the history of w_uj k_j V_j, and q_i = d * V_i * scale_i."""

    basis: np.ndarray  # V: float32 (items, rank)
    shrinkage: np.ndarray  # d: (rank,)
    damping: np.ndarray  # k: (items,)
    scale: np.ndarray  # (items,)
    emphasis: Emphasis

    @cached_property
    def item_vectors(self) -> np.ndarray:
        return self.basis * self.shrinkage * self.scale[:, None]

    def user_vectors(self, data: Dataset, users: np.ndarray) -> np.ndarray:
        return self.fold_in(self.emphasis.histories(data, users))

    def fold_in(self, histories: sparse.csr_array) -> np.ndarray:
        """p for any histories of w_uj."""
        damped = histories.data * self.damping[histories.indices]
        return parallel.product(
            sparse.csr_array((damped, histories.indices, histories.indptr), histories.shape), self.basis
        )

    def parts(self, items: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What each item of one history adds to the user's vector."""
        return (weights * self.damping[items])[:, None] * self.basis[items]


@dataclass(frozen=True, eq=False)
class AlsInterest:
    """`ials`: p_u minimises sum_j w_uj (1 - p.q_j)^2 + background sum_i (p.q_i)^2 + ridge |p|^2, over the history j
    and all items i, where ridge = regularization (n_u + background * items)."""

    user_factors: np.ndarray  # float32 (users, k)
    item_vectors: np.ndarray  # float32 (items, k)
    background: float
    regularization: float
    emphasis: Emphasis

    @cached_property
    def _gram(self) -> np.ndarray:
        return self.background * (self.item_vectors.T @ self.item_vectors).astype(np.float64)

    def user_vectors(self, data: Dataset, users: np.ndarray) -> np.ndarray:
        return self.user_factors[users] * (users >= 0)[:, None]

    def fold_in(self, histories: sparse.csr_array) -> np.ndarray:
        """p for any histories of w_uj."""
        rows = (histories[[row]] for row in range(histories.shape[0]))
        return np.array([self.parts(row.indices, row.data).sum(axis=0) for row in rows], np.float32)

    def parts(self, items: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """What each item of one history adds to the user's vector, were it solved to the end."""
        vectors = self.item_vectors[items].astype(np.float64)
        ridge = self.regularization * (len(items) + self.background * len(self.item_vectors)) + 1e-9
        weighted = vectors.T * weights
        return np.linalg.solve(self._gram + weighted @ vectors + ridge * np.eye(len(self._gram)), weighted).T


Interest = RidgeInterest | AlsInterest
