"""Weights for the features of each user's candidates: a softmax over them, fitted by Newton's method."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mfdash import parallel
from mfdash.compiled import admit, kernel, put_best_first

MOST_STEPS = 15
SETTLED = 1e-3  # a gain in log likelihood, for each user
DEVIATIONS = 2.5  # by which a gain must pass what chance gives


@dataclass(frozen=True, eq=False)
class Contest:
    """Each user's candidates, as sparse rows of features, and which of them the user went on to take."""

    indptr: np.ndarray
    features: np.ndarray  # float32 (candidates, features)
    hit: np.ndarray  # bool
    wanted: np.ndarray  # how many each user took, candidates or not

    def __len__(self) -> int:
        return len(self.wanted)

    @cached_property
    def _found(self) -> np.ndarray:
        return np.diff(np.append(0, self.hit.cumsum())[self.indptr])

    @property
    def winners(self) -> int:
        """How many users took one of their candidates."""
        return int(np.count_nonzero(self._found))

    @property
    def weight(self) -> float:
        """Of all the hits, in the loss."""
        return float(np.sum(self._found / self.wanted**0.5))

    def of_features(self, features: np.ndarray) -> "Contest":
        return replace(self, features=np.ascontiguousarray(features, np.float32))

    @cached_property
    def _blocks(self) -> list[int]:
        return parallel.balanced(self.indptr, grain=20_000)

    def ndcg(self, weights: np.ndarray, top: int) -> np.ndarray:
        """Each user's."""
        gains = np.zeros(len(self))
        parallel.over(
            self._blocks, _gains, self.indptr, self.features, self.hit, weights.astype(np.float32), top, gains
        )
        return gains / np.cumsum(1 / np.log2(np.arange(2, top + 2)))[np.minimum(self.wanted, top) - 1]

    def slopes(self, weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The loss, each user's gradient, and the Hessian."""
        gradients = np.zeros((len(self), len(weights)), np.float32)
        arguments = self.indptr, self.features, self.hit, self.wanted, weights.astype(np.float32), gradients
        losses, hessians = zip(*parallel.over(self._blocks, _slopes, *arguments), strict=True)
        return sum(losses), gradients, np.sum(hessians, axis=0)


class Optimum(NamedTuple):
    """Fitted weights, and the shape of the loss around them."""

    weights: np.ndarray
    free: np.ndarray  # the rest are held where they are
    curvature: np.ndarray
    scatter: np.ndarray  # of the users' gradients

    def gain(self, group: np.ndarray) -> tuple[float, float]:
        """What a mask of features takes off the loss, and the most that chance is likely to: a robust Wald test."""
        inverse, own = self._inverse(), group[self.free]
        precision, weights = np.linalg.inv(inverse[np.ix_(own, own)]), self.weights[group & self.free]
        chance = precision @ inverse[own] @ self.scatter[np.ix_(self.free, self.free)] @ inverse[:, own]
        return weights @ precision @ weights / 2, (
            np.trace(chance) + DEVIATIONS * np.sqrt(2 * np.sum(chance * chance.T))
        ) / 2

    def without(self, group: np.ndarray) -> "Optimum":
        """About the best weights with these held at 0."""
        inverse, own, weights = self._inverse(), group[self.free], self.weights.copy()
        weights[self.free] -= inverse[:, own] @ np.linalg.solve(inverse[np.ix_(own, own)], weights[group & self.free])
        return self._replace(weights=weights * ~group, free=self.free & ~group)

    def _inverse(self) -> np.ndarray:
        return np.linalg.inv(self.curvature[np.ix_(self.free, self.free)])


def fit_softmax(
    contest: Contest, prior: np.ndarray, penalty: float, free: np.ndarray, start: np.ndarray, steps: int = MOST_STEPS
) -> Optimum:
    """The penalty pulls the weights towards `prior`. Those that are not `free` stay at their start."""
    weights, lowest, move = start, np.inf, np.zeros(len(start))
    for _ in range(steps):
        loss, gradients, hessian = contest.slopes(weights + move)
        loss += penalty / 2 * np.sum((weights + move - prior)[free] ** 2)
        if loss > lowest:
            move /= 3
            continue
        weights, lowest = weights + move, loss
        found = Optimum(weights, free, hessian + penalty * np.eye(len(prior)), (gradients.T @ gradients).astype(float))
        slope = gradients.sum(axis=0, dtype=np.float64) + penalty * (weights - prior)
        move[free] = -np.linalg.solve(found.curvature[np.ix_(free, free)], slope[free])
        if -slope @ move < SETTLED * len(contest):
            return found._replace(weights=weights + move)
    return found


@kernel
def _slopes(
    start: int,
    stop: int,
    indptr: np.ndarray,
    features: np.ndarray,
    hit: np.ndarray,
    wanted: np.ndarray,
    weights: np.ndarray,
    gradients: np.ndarray,
) -> tuple:
    loss, hessian = 0.0, np.zeros((len(weights), len(weights)))
    for user in range(start, stop):
        own, hits = features[indptr[user] : indptr[user + 1]], np.flatnonzero(hit[indptr[user] : indptr[user + 1]])
        if not len(hits):
            continue
        worth = 1 / wanted[user] ** 0.5  # of each hit: a user who takes much says more, but not in proportion
        scores = own @ weights
        scores -= scores.max()
        chances = np.exp(scores)
        loss += worth * (len(hits) * np.log(chances.sum()) - scores[hits].sum())
        chances /= chances.sum()
        mean = chances @ own
        spread = np.empty_like(own)
        for row in range(len(own)):
            root = np.sqrt(chances[row] + np.float32(1e-12))
            for column in range(len(mean)):
                spread[row, column] = (own[row, column] - mean[column]) * root
        square = spread.T @ spread
        for row in range(len(mean)):
            for column in range(len(mean)):
                hessian[row, column] += worth * len(hits) * square[row, column]
        for taken in hits:
            for column in range(len(mean)):
                gradients[user, column] += worth * (mean[column] - own[taken, column])
    return loss, hessian


@kernel
def _gains(
    start: int,
    stop: int,
    indptr: np.ndarray,
    features: np.ndarray,
    hit: np.ndarray,
    weights: np.ndarray,
    top: int,
    gains: np.ndarray,
) -> None:
    best, rows = np.empty(top, np.float32), np.empty(top, np.int64)
    for user in range(start, stop):
        first, end = indptr[user], indptr[user + 1]
        if not hit[first:end].any():
            continue
        best[:], rows[:] = -np.inf, -1
        for row, score in enumerate(features[first:end] @ weights):
            if score > best[0]:
                admit(best, rows, score, first + row)
        put_best_first(best, rows)
        for rank, listed in enumerate(rows):
            if listed >= 0 and hit[listed]:
                gains[user] += 1 / np.log2(rank + 2)
