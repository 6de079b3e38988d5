"""The ridge problem whose solutions best reproduce a rating model's users:

    [b_u, p_u] = W (sum_j c_j z_j e_j + L m),   W = (sum_j c_j z_j z_j' + L)^-1

L is the solver's own penalty plus a fitted diagonal, which stands for what else held the vectors back: a Bayesian
prior, truncation or early stopping. The mean m is the user's side terms plus a fitted typical taste.

Where factors may not be negative, the same holds among those that the best solution leaves above zero.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.data.ids import UNKNOWN
from mfdash.data.interactions import Interactions
from mfdash.models.histories import Histories
from mfdash.models.linear import non_negative_solve, ridge_solve
from mfdash.models.ratings.weights import RatingWeights

ROUNDS = 6
WORK = 6e7  # users in the sample, times the cube of their vectors' length
TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Prior:
    each_rating: np.ndarray  # the solver's own penalty
    fixed: np.ndarray
    typical: np.ndarray  # (3, 1 + k): the taste of users in general, as a quadratic in their log(1 + count)
    activity: tuple[float, float]  # the range of log(1 + count) that it was fitted on

    def penalty(self, ratings: int | np.ndarray) -> np.ndarray:
        return np.multiply.outer(ratings, self.each_rating) + self.fixed

    def activity_terms(self, counts: int | np.ndarray) -> np.ndarray:
        low, high = self.activity
        level = (2 * np.clip(np.log1p(counts), low, high) - low - high) / max(high - low, 1)
        return np.stack([np.ones_like(level), level, level**2], axis=-1)

    def typical_taste(self, counts: int | np.ndarray) -> np.ndarray:
        return self.activity_terms(counts) @ self.typical


class Regression(NamedTuple):
    """A user's ratings as a weighted regression of `surprise` on `vectors`, whose solution is [b_u, p_u]."""

    vectors: np.ndarray  # z_j = [1, q_j], with 0 for the 1 in a model without users' biases
    confidence: np.ndarray  # c_j
    surprise: np.ndarray  # e_j: the rating, less all of its prediction that is not [b_u, p_u] . z_j

    @property
    def pull(self) -> np.ndarray:
        return (self.confidence * self.surprise) @ self.vectors


class TasteParts(NamedTuple):
    """How q_i . p_u comes about, with a column for each item."""

    shares: np.ndarray  # a row for each rating: (q_i' W q_j) c_j (e_j - b_u)
    credit: np.ndarray  # the same, but no more than leaving that rating out would take off
    sides: dict[str, np.ndarray]  # what the prior mean adds, by term
    unsolved: np.ndarray  # what p_u adds by lying away from the solution: W times the gradient there


class _Sample(NamedTuple):
    """Some users' regressions, and the vectors that the model gave them."""

    gram: np.ndarray
    pull: np.ndarray
    side: np.ndarray
    vector: np.ndarray
    ratings: np.ndarray
    counts: np.ndarray


class FoldIn:
    """Solves for one user's vector with the items' held fixed."""

    def __init__(
        self, weights: RatingWeights, weighted: bool, trained: Dataset, fitted: tuple[bool, Prior] | None = None
    ) -> None:
        """`fitted` is that of an earlier one: all that it learned from the users."""
        self._weights, self._weighted, self._trained = weights, weighted, trained
        self._has_biases = fitted[0] if fitted else bool(weights.users.bias.any())
        with parallel.serial_blas():
            self._prior = fitted[1] if fitted else self._fitted_prior()
        self.fitted = self._has_biases, self._prior

    @parallel.serial_blas()
    def shift(self, user: int, history: Interactions, tags: np.ndarray) -> np.ndarray:
        """What this history changes in the model's row for the user. A trained row moves as far as the solve does."""
        before, row = self._trained.pairs.row(user), self._user_row(user)
        if len(history):
            start = self._solved(user, before, tags) if len(before) else row
            return _within_bounds(self._weights, row, self._solved(user, history, tags) - start)
        if user != UNKNOWN and not len(before):
            return np.zeros_like(row)
        # The row for unknown users is what the model learned of people without ratings.
        return self._user_row(UNKNOWN) + self._side_terms(history, tags).get("attributes", 0) - row

    def explain(
        self, user: int, history: Interactions, tags: np.ndarray, row: np.ndarray, items: np.ndarray
    ) -> TasteParts:
        """`row` is the person's [b_u, p_u]. The bias takes its part of each rating first."""
        vectors, confidence, surprise = self._regression(user, history)
        penalty, targets = self._prior.penalty(len(surprise)), self._item_rows(items).T
        stiffness = penalty.copy()
        if self._weights.non_negative:
            stiffness[1:][row[1:] == 0] = np.inf  # a factor that is held at zero passes nothing on
        probes = ridge_solve(vectors[:, 1:], confidence, stiffness[1:], targets[1:])
        shares = (confidence * (surprise - row[0]))[:, None] * (vectors[:, 1:] @ probes)
        left_over = confidence * (surprise - vectors @ row)
        influence = vectors @ ridge_solve(vectors, confidence, stiffness, targets)
        means = self._side_terms(history, tags)
        if len(history):
            means["typical"] = self._prior.typical_taste(len(history))
        sides = {term: (mean * penalty)[1:] @ probes for term, mean in means.items()}
        gradient = penalty * (row - sum(means.values())) - left_over @ vectors
        return TasteParts(shares, np.minimum(shares, left_over[:, None] * influence), sides, gradient[1:] @ probes)

    def _solved(self, user: int, history: Interactions, tags: np.ndarray) -> np.ndarray:
        regression = self._regression(user, history)
        penalty = self._prior.penalty(len(regression.surprise))
        mean = sum(self._side_terms(history, tags).values(), self._prior.typical_taste(len(history)))
        right = regression.pull + penalty * mean
        return _best_row(self._weights, regression.vectors, regression.confidence, penalty, right)

    def _regression(self, user: int, history: Interactions) -> Regression:
        weights, rated = self._weights, history.where(~np.isnan(history.value))
        users, vectors = np.full(len(rated), user), self._item_rows(rated.item)
        surprise = rated.value - weights.unclipped(users, rated.item, rated.time) + vectors @ self._user_row(user)
        confidence = np.ones(len(rated))
        if rated.weight is not None and self._weighted:
            confidence *= np.minimum(rated.weight, self._trained.weight_ceiling)
        for side, places in ((weights.users, users), (weights.items, rated.item)):
            if side.confidence is not None:
                confidence *= side.confidence[places]
        return Regression(vectors, confidence, surprise)

    def _side_terms(self, history: Interactions, tags: np.ndarray) -> dict[str, np.ndarray]:
        """What the set of touched items and the attributes add to m, where the model has those terms."""
        tables, terms = self._weights.users.features, {}
        if "implicit" in tables and len(history):
            terms["implicit"] = tables["implicit"][history.item].sum(axis=0, dtype=np.float64) / np.sqrt(len(history))
        if "attributes" in tables and len(tags):
            terms["attributes"] = tables["attributes"][tags].sum(axis=0, dtype=np.float64)
        return terms

    def _user_row(self, user: int) -> np.ndarray:
        return np.append(self._weights.users.bias[user], self._weights.users.factors[user]).astype(np.float64)

    def _item_rows(self, items: np.ndarray) -> np.ndarray:
        """What multiplies [b_u, p_u] for each of these items."""
        return np.column_stack([np.full(len(items), float(self._has_biases)), self._weights.items.factors[items]])

    def _sample(self, users: np.ndarray) -> _Sample:
        histories = Histories.of(self._trained, users)

        def one(person: int, user: int) -> tuple:
            history, row = histories.pairs.row(person), self._user_row(user)
            regression = self._regression(user, history)
            gram = (regression.vectors.T * regression.confidence) @ regression.vectors
            side = sum(self._side_terms(history, histories.tags_of(person)).values(), np.zeros_like(row))
            return gram, regression.pull, side, row, len(regression.surprise), len(history)

        return _Sample(*map(np.array, zip(*map(one, range(len(users)), users), strict=True)))

    def _fitted_prior(self) -> Prior:
        """Gauss-Newton steps on a sample of users, measuring a miss by what it does to predictions."""
        rating, data, random = self._weights, self._trained, np.random.default_rng(0)
        width, active = 1 + rating.users.factors.shape[1], np.flatnonzero(data.user_counts)
        if not data.has_rows:  # nothing to fit on: a newcomer is held back by the spread of the users' own vectors
            spread = np.mean(np.square(np.column_stack([rating.users.bias, rating.users.factors])[active]), axis=0)
            return Prior(np.zeros(width), (rating.noise + TINY) / (spread + TINY), np.zeros((3, width)), (0, 0))
        sample = self._sample(random.permutation(active)[: int(np.clip(WORK / width**3, 16, 256))])
        probes = self._item_rows(data.item[random.integers(len(data), size=4000)])
        metric = probes.T @ probes / len(probes)
        spread = np.mean(np.square(sample.vector - sample.side), axis=0)
        floor = 1e-6 * np.diag(metric) + TINY
        guess = np.clip(rating.noise / (spread + TINY), floor, 1e12 * floor)
        own = np.zeros(width) if rating.penalty is None else rating.penalty.astype(np.float64)
        levels = np.log1p(sample.counts)
        prior, tried = Prior(own, guess, np.zeros((3, width)), (levels.min(), levels.max())), []
        for _ in range(ROUNDS):
            miss, better = _step(prior, sample, metric)
            tried.append((miss, prior))
            prior = replace(better, fixed=np.maximum(better.fixed, floor))
        return min(tried, key=lambda pair: pair[0])[1]


@parallel.serial_blas()
def item_shifts(weights: RatingWeights, before: Dataset, after: Dataset, items: np.ndarray) -> np.ndarray:
    """How far newer ratings move each item's [b_i, q_i], which is held back by the spread of the known items'."""
    table = np.column_stack([weights.items.bias, weights.items.factors]).astype(np.float64)
    known = table[np.flatnonzero(before.item_counts)]
    mean, penalty = known.mean(axis=0), (weights.noise + TINY) / (known.var(axis=0) + TINY**2)

    def solved(data: Dataset) -> np.ndarray:
        found, rated = table[items], np.flatnonzero(np.isin(data.item, items) & ~np.isnan(data.value))
        rated = rated[np.argsort(data.item[rated], kind="stable")]
        user, item, time = data.user[rated], data.item[rated], None if data.time is None else data.time[rated]
        errors = data.value[rated] - weights.unclipped(user, item, time)
        for place, (start, stop) in enumerate(np.searchsorted(item, items[:, None] + [0, 1])):
            if stop > start:
                vectors = np.column_stack([np.ones(stop - start), weights.users.factors[user[start:stop]]])
                right = (errors[start:stop] + vectors @ found[place]) @ vectors + penalty * mean
                found[place] = _best_row(weights, vectors, np.ones(stop - start), penalty, right)
        return found

    return _within_bounds(weights, table[items], solved(after) - solved(before))


def _best_row(
    weights: RatingWeights, vectors: np.ndarray, confidence: np.ndarray, penalty: np.ndarray, right: np.ndarray
) -> np.ndarray:
    if weights.non_negative:
        return non_negative_solve(vectors, confidence, penalty, right)
    return ridge_solve(vectors, confidence, penalty, right[:, None])[:, 0]


def _within_bounds(weights: RatingWeights, rows: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Shifts of [bias, factors], cut short where they would take a factor below zero that may not go there."""
    if weights.non_negative:
        shifts[..., 1:] = np.maximum(shifts[..., 1:], -rows[..., 1:])
    return shifts


def _step(prior: Prior, sample: _Sample, metric: np.ndarray) -> tuple[float, Prior]:
    """How far this prior misses, and one that should miss by less."""
    width = len(metric)
    penalty, terms = prior.penalty(sample.ratings), prior.activity_terms(sample.counts)
    mean = sample.side + terms @ prior.typical
    inverse = np.linalg.inv(sample.gram + penalty[:, None, :] * np.eye(width))
    solved = np.matvec(inverse, sample.pull + penalty * mean)
    miss = sample.vector - solved
    # A change to any parameter of factor f moves a solution along column f of its W, by this much.
    levers = np.concatenate([(prior.fixed * (mean - solved))[:, None], terms[:, :, None] * penalty[:, None]], axis=1)
    curvature = inverse @ metric @ inverse
    normal = np.block(
        [
            [np.einsum("uf,ufg,ug->fg", left, curvature, right) for right in levers.swapaxes(0, 1)]
            for left in levers.swapaxes(0, 1)
        ]
    )
    slope = np.einsum("uaf,uf->af", levers, np.matvec(inverse, miss @ metric)).ravel()
    scale = np.sqrt(np.abs(np.diag(normal))) + TINY
    step = np.linalg.solve(normal / np.outer(scale, scale) + 1e-3 * np.eye(len(scale)), slope / scale) / scale
    step = step.reshape(4, width)
    better = replace(prior, fixed=prior.fixed * np.clip(1 + step[0], 0.1, 4), typical=prior.typical + step[1:])
    return float(np.sum(miss @ metric * miss)), better
