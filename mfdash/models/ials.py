"""`ials`: alternating least squares on who touched what (Hu, Koren and Volinsky, 2008).

p_u minimises sum_j w_uj (1 - p.q_j)^2 + background sum_i (p.q_i)^2 + ridge |p|^2, over the history j and all items i,
where ridge = regularization (n_u + background * items).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from mfdash import lanes
from mfdash.data.dataset import Dataset
from mfdash.data.interactions import Interactions
from mfdash.models.als_kernels import EACH_ENTRY, EACH_ROW, LEARNABLE
from mfdash.models.als_sides import both_ways, principal_axes, solve_side, turn
from mfdash.models.learner import Dimension, Epoch, Learner, Space, Stage, affordable_rank, price_of_doubling
from mfdash.models.linear import ridge_solve
from mfdash.models.ratings.tables import random_table
from mfdash.models.scorer import NewRows
from mfdash.models.settings import Settings
from mfdash.models.solved import SolvedFactors
from mfdash.models.weighting import Weighting
from mfdash.monitor import Monitor

PRICE_OF_DOUBLING = 0.006  # the share of the NDCG that twice the factors or epochs must add
LEVELS = {"count_power": (0.0, 0.5, 1.0), "disliked": (1.0, 0.5, 0.2), "memory": (0.0, 100.0, 30.0, 10.0, 3.0)}


@dataclass(frozen=True, eq=False)
class Ials(SolvedFactors):
    tag = "ials"

    background: float

    def solved(self, trained: Dataset, history: Interactions) -> np.ndarray:
        touched, weights, penalty = self._problem(history)
        return self._decoupled[2] @ ridge_solve(touched, weights, penalty, (weights @ touched)[:, None])[:, 0]

    def taken_apart(
        self, trained: Dataset, history: Interactions, vector: np.ndarray, items: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """An item j adds (q_i' W q_j) w_uj."""
        (touched, weights, penalty), (vectors, _, axes) = self._problem(history), self._decoupled
        probes, turned = ridge_solve(touched, weights, penalty, vectors[items].T), vector @ axes
        gradient = penalty * turned - (weights * (1 - touched @ turned)) @ touched
        return weights[:, None] * (touched @ probes), gradient @ probes

    def updated(self, rows: NewRows) -> "Ials":
        """Users move as edited histories do. Items that are new or have grown are then solved for, given the users."""
        users, items, data = self.user_factors.copy(), self.item_factors.copy(), rows.after
        if not len(rows.changed):
            return self
        users[rows.changed.users] = self.queries(rows.changed)
        strengths, axes = np.linalg.eigh((users.T @ users).astype(np.float64))
        takers = data.matrix(self.weighting.weights(data.pairs))[:, rows.grown].tocsc()
        for item, start, stop in zip(rows.grown, takers.indptr, takers.indptr[1:], strict=False):
            vectors, weights = users[takers.indices[start:stop]] @ axes, takers.data[start:stop]
            ridge = self.regularization * (len(weights) + self.background * len(users)) + 1e-9
            penalty = self.background * np.maximum(strengths, 0) + ridge
            items[item] = axes @ ridge_solve(vectors, weights, penalty, (weights @ vectors)[:, None])[:, 0]
        users[rows.changed.users] = replace(self, item_factors=items).queries(rows.changed)
        return replace(self, user_factors=users, item_factors=items)

    def _problem(self, history: Interactions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The touched items' vectors, their weights, and each factor's ridge, on the decoupled axes."""
        vectors, background, _ = self._decoupled
        penalty = background + self.regularization * (len(history) + self.background * len(vectors)) + 1e-9
        return vectors[history.item].astype(np.float64), self.weighting.weights(history), penalty

    @cached_property
    def _decoupled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The item vectors, turned so that the background's Gram matrix is a diagonal; that diagonal; and the turn."""
        strengths, axes = np.linalg.eigh((self.item_factors.T @ self.item_factors).astype(np.float64))
        return self.item_factors @ axes.astype(np.float32), self.background * np.maximum(strengths, 0), axes


class IalsLearner(Learner[Ials]):
    def defaults(self, settings: Settings) -> dict[str, Any]:
        is_ratings = self.data.kind == "ratings"
        count_power = 0.5 if settings.confidence and not is_ratings else 0.0
        return {"count_power": count_power, "disliked": 0.6 if is_ratings else 1.0, "memory": 0.0}

    def first_trial(self, settings: Settings) -> dict[str, Any]:
        return {"epochs": 5} | {name: levels[0] for name, levels in LEVELS.items()}

    def space(self, settings: Settings) -> Space:
        """Its lists are very sensitive to the penalty, so whatever changes the penalty's effect moves it too."""
        data = self.data

        def with_the_same_ridge(before: Settings, after: Settings) -> Settings:
            density = len(data) / (len(data.users) * len(data.items))
            growth = (density + after["background"]) / (density + before["background"])
            return after.but(regularization=settings.regularization or _rounded(before["regularization"] / growth))

        def with_the_same_balance(before: Settings, after: Settings) -> Settings:
            old, new = (Weighting.of(data, one).weights(data.pairs).mean() for one in (before, after))
            return after.but(background=settings.background or _rounded(before["background"] * new / old))

        penalty = Dimension("regularization", ratio=1.6, bounds=(1e-6, 10))
        background = Dimension("background", ratio=3, bounds=(1e-3, 10), along=with_the_same_ridge)
        useful = Weighting.useful(data, settings)
        weighting = [Dimension(name, LEVELS[name], along=with_the_same_balance) for name in LEVELS if name in useful]
        # An epoch turns every vector, which takes time in the square of their length.
        most = min(affordable_rank(data, with_users=True), data.active_users, data.active_items, 512)
        factors, epochs = Dimension("factors", ratio=2, bounds=(4, most)), Dimension("epochs", ratio=2, bounds=(5, 20))
        stages = Stage((penalty, background, *weighting), 24), Stage((factors, penalty, background, epochs), 9)
        return Space(stages, price_of_doubling(PRICE_OF_DOUBLING, "factors", "epochs"))

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Ials]]:
        """Each epoch's error is the root of the loss for each touch, without the items' penalty."""
        data, weighting = self.data, Weighting.of(self.data, settings)
        factors, penalty, background = settings["factors"], settings["regularization"], settings["background"]
        users = random_table(data.user_counts, 0, factors, np.random.default_rng(settings.seed))[:-1]
        items = lanes.table(len(data.items), factors)
        by_user, by_item = both_ways(data, None, weighting.weights(data.pairs))

        def columns(others: np.ndarray) -> np.ndarray:
            """On the other side's principal axes, the term for all pairs is just more ridge."""
            moments, axes = principal_axes(others[:, :factors])
            turn(axes, users[:, :factors], items[:, :factors])
            rows = lanes.table(LEARNABLE + 1, factors)
            rows[EACH_ROW, :factors] = background * (moments + penalty * len(others))
            rows[EACH_ENTRY, :factors] = penalty
            rows[LEARNABLE, :factors] = 1
            return rows

        def scorer() -> Ials:
            return Ials(users[:, :factors].copy(), items[:, :factors].copy(), penalty, weighting, background)

        for epoch in range(1, settings["epochs"] + 1):
            solve_side(by_item, items, users, columns(users))
            loss = sum(solve_side(by_user, users, items, columns(items), closely=epoch == settings["epochs"]))
            yield Epoch(cache(scorer), math.sqrt(loss / len(data)))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
