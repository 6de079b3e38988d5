"""`bpr`: Bayesian personalised ranking (Rendle, Freudenthaler, Gantner and Schmidt-Thieme, 2009).

For each touch (u, j) and a random item k that u has not touched, SGD lowers

    w_uj ( log(1 + exp(-p_u . (q_j - q_k))) + regularization / 2 (|p_u|^2 + |q_j|^2 + |q_k|^2) )
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit

from mfdash.data.dataset import Dataset
from mfdash.data.interactions import Interactions
from mfdash.memo import remembered
from mfdash.models.bpr_kernels import rank_epoch
from mfdash.models.learner import Dimension, Epoch, Learner, Space, Stage, affordable_rank, price_of_doubling
from mfdash.models.linear import ridge_solve
from mfdash.models.ratings.tables import random_table
from mfdash.models.scorer import NewRows
from mfdash.models.settings import Settings
from mfdash.models.solved import SolvedFactors
from mfdash.models.weighting import Weighting
from mfdash.monitor import Monitor

PRICE_OF_DOUBLING = 0.01  # the share of the NDCG that twice the factors or epochs must add
RIVALS = 192  # so many of the most popular items, and as many to stand for the rest, are what a solve ranks against
NEWTON_STEPS = 20
LEAST_PENALTY = 1e-4  # without one, a user whose items all outrank the rest has no best vector
LONGEST_STEP = 0.5  # a heavy weight may not stretch a step past this


@dataclass(frozen=True, eq=False)
class Bpr(SolvedFactors):
    tag = "bpr"

    def solved(self, trained: Dataset, history: Interactions) -> np.ndarray:
        """By Newton's steps. From zero, where the curvature is greatest, none overshoots."""
        vector = np.zeros(self.item_factors.shape[1])
        for _ in range(NEWTON_STEPS if len(history) else 0):
            _, gradient, curvature = self._linearised(trained, history, vector)
            step = np.linalg.solve(curvature, gradient)
            vector = vector - step
            if np.abs(step).max() <= 1e-3 * np.abs(vector).max():
                break
        return vector

    def taken_apart(
        self, trained: Dataset, history: Interactions, vector: np.ndarray, items: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The touches add up to where a Newton step from the vector ends."""
        pulls, gradient, curvature = self._linearised(trained, history, vector)
        probes = np.linalg.solve(curvature, self.item_factors[items].T)
        return pulls @ probes, gradient @ probes

    def updated(self, rows: NewRows) -> "Bpr":
        """An item that is new or has grown moves as a regression of the items' vectors on their users' says."""
        if not len(rows.changed):
            return self
        users, items = self.user_factors.copy(), self.item_factors.copy()
        users[rows.changed.users] = self.queries(rows.changed)
        before, after = (
            (data.matrix().T @ vectors) / (data.item_counts[:, None] + 2.0)
            for data, vectors in ((rows.before, self.user_factors), (rows.after, users))
        )
        penalty = np.full(items.shape[1], 1e-3 * np.square(before).sum() / items.shape[1] + 1e-12)
        regression = ridge_solve(before, np.ones(len(before)), penalty, before.T @ items)
        items[rows.grown] += (after - before)[rows.grown] @ regression
        return replace(self, user_factors=users, item_factors=items)

    def _linearised(
        self, trained: Dataset, history: Interactions, vector: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each touch's pull, and the loss's gradient and curvature. Newton's step ends at curvature^-1 sum(pulls)."""
        rivals, counts = _rivals(trained)
        counts = counts * ~np.isin(rivals, history.item)
        own, others = (self.item_factors[items].astype(np.float64) for items in (history.item, rivals))
        weights = self.weighting.weights(history).astype(np.float64)
        margins = (own @ vector)[:, None] - others @ vector
        wrong = expit(-margins)
        slopes = wrong * np.outer(weights, counts / (counts.sum() or 1))
        bends = slopes * (1 - wrong)
        forces, crossed = slopes + bends * margins, own.T @ (bends @ others)
        curvature = (own.T * bends.sum(axis=1)) @ own + (others.T * bends.sum(axis=0)) @ others - crossed - crossed.T
        ridge = max(self.regularization, LEAST_PENALTY) * weights.sum() + 1e-12
        curvature.flat[:: len(vector) + 1] += ridge
        gradient = ridge * vector - slopes.sum(axis=1) @ own + slopes.sum(axis=0) @ others
        return forces.sum(axis=1)[:, None] * own - forces @ others, gradient, curvature


@remembered
def _rivals(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Some items, and how many each stands for."""
    ranked = np.argsort(-data.item_counts, kind="stable")[: data.active_items]
    head, tail = ranked[:RIVALS], ranked[RIVALS:]
    stride = max(1, math.ceil(len(tail) / RIVALS))
    sample = tail[stride // 2 :: stride]
    return np.append(head, sample), np.repeat([1, len(tail) / max(len(sample), 1)], [len(head), len(sample)])


class BprLearner(Learner[Bpr]):
    def defaults(self, settings: Settings) -> dict[str, Any]:
        return Weighting.plain(self.data)

    def space(self, settings: Settings) -> Space:
        data = self.data
        penalty = Dimension("regularization", ratio=2, bounds=(1e-4, 0.2))
        step = Dimension("learning_rate", ratio=2, bounds=(0.01, 0.4))
        most = min(affordable_rank(data, with_users=True), data.active_users, data.active_items, 256)
        factors = Dimension("factors", ratio=2, bounds=(8, most))
        epochs = Dimension("epochs", ratio=2, bounds=(25, 200))
        weighting = (
            replace(one, levels=(3.0, 20.0, 0.0), sweep=False) if one.sweep else one
            for one in Weighting.dimensions(data, settings)
        )
        stage = Stage((penalty, step, *weighting, factors, epochs), trials=18, repeats=False)
        rescue = Dimension("learning_rate", ratio=4, bounds=(1e-4, 1))
        return Space((stage,), price_of_doubling(PRICE_OF_DOUBLING, "factors", "epochs"), rescue=rescue)

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Bpr]]:
        """Each epoch's error is the mean loss of its triples, without the penalty. The step size falls to zero."""
        data, weighting, rng = self.data, Weighting.of(self.data, settings), np.random.default_rng(settings.seed)
        factors, epochs, penalty = settings["factors"], settings["epochs"], settings["regularization"]
        users, items = (random_table(counts, 0, factors, rng) for counts in (data.user_counts, data.item_counts))
        weights = weighting.weights(data.pairs)
        weights /= weights.mean() or 1

        def scorer() -> Bpr:
            return Bpr(users[:-1, :factors].copy(), items[:-1, :factors].copy(), penalty, weighting)

        for epoch in range(epochs):
            rate = settings["learning_rate"] * min(1, 2 * (1 - epoch / epochs))
            steps = np.float32(rate), np.float32(max(rate, LONGEST_STEP)), np.float32(penalty)
            yield Epoch(cache(scorer), rank_epoch(data, weights, users, items, steps, rng))
