"""The ridge problem whose solutions best reproduce a rating model's users:

    [b_u, p_u] = W (sum_j c_j z_j e_j + L m),   W = (sum_j c_j z_j z_j' + L)^-1

L is the solver's own penalty plus a fitted diagonal, which stands for what else held the vectors back: a Bayesian
prior, truncation or early stopping. The mean m is the user's side terms plus a fitted typical taste.
"""

from dataclasses import dataclass, replace

import numpy as np

from mfdash import parallel
from mfdash.analysis.history import Evidence, History, item_rows, tags_of, user_row
from mfdash.analysis.memo import per_model
from mfdash.model.fitted import Model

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


def side_terms(model: Model, history: History, tags: np.ndarray) -> dict[str, np.ndarray]:
    """What the set of touched items and the attributes add to m, where the model has those terms."""
    assert model.rating is not None
    tables, terms = model.rating.users.features, {}
    if "implicit" in tables and len(history):
        terms["implicit"] = tables["implicit"][history.item].sum(axis=0, dtype=np.float64) / np.sqrt(len(history))
    if "attributes" in tables and len(tags):
        terms["attributes"] = tables["attributes"][tags].sum(axis=0, dtype=np.float64)
    return terms


@dataclass(frozen=True, eq=False)
class _Sample:
    """Some users' regressions, and the vectors that the model gave them."""

    gram: np.ndarray
    pull: np.ndarray
    side: np.ndarray
    vector: np.ndarray
    ratings: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, model: Model, users: np.ndarray) -> "_Sample":
        def regression(user: int) -> tuple:
            history, vector = History.of(model.data, user), user_row(model, user)
            evidence = Evidence.of(model, user, history)
            gram = (evidence.vectors.T * evidence.confidence) @ evidence.vectors
            side = sum(side_terms(model, history, tags_of(model.data, user)).values(), np.zeros_like(vector))
            return gram, evidence.pull, side, vector, len(evidence.rows), len(history)

        return cls(*map(np.array, zip(*map(regression, users), strict=True)))


@per_model
def prior_of(model: Model) -> Prior:
    """Gauss-Newton steps on a sample of users, measuring a miss by what it does to predictions."""
    rating, data, random = model.rating, model.data, np.random.default_rng(0)
    assert rating is not None
    width = 1 + rating.users.factors.shape[1]
    active = np.flatnonzero(data.user_counts)
    if not data.has_rows:  # nothing to fit on: a newcomer is held back by the spread of the users' own vectors
        spread = np.mean(np.square(np.column_stack([rating.users.bias, rating.users.factors])[active]), axis=0)
        return Prior(np.zeros(width), (rating.noise + TINY) / (spread + TINY), np.zeros((3, width)), (0, 0))
    with parallel.serial_blas():
        sample = _Sample.of(model, random.permutation(active)[: int(np.clip(WORK / width**3, 16, 256))])
        probes = item_rows(model, data.item[random.integers(len(data), size=4000)])
        metric = probes.T @ probes / len(probes)
        spread = np.mean(np.square(sample.vector - sample.side), axis=0)
        floor = 1e-6 * np.diag(metric) + TINY
        guess = np.clip(rating.noise / (spread + TINY), floor, 1e12 * floor)
        own = np.zeros(width) if rating.penalty is None else rating.penalty.astype(np.float64)
        levels = np.log1p(sample.counts)
        prior = Prior(own, guess, np.zeros((3, width)), (levels.min(), levels.max()))
        tried = []
        for _ in range(ROUNDS):
            miss, better = _step(prior, sample, metric)
            tried.append((miss, prior))
            prior = replace(better, fixed=np.maximum(better.fixed, floor))
    return min(tried, key=lambda pair: pair[0])[1]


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
