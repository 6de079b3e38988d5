"""Alternating least squares on who touched what (Hu, Koren and Volinsky, 2008): `ials`."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from mfdash import lanes
from mfdash.data.dataset import Dataset
from mfdash.model.interest import AlsInterest, Emphasis
from mfdash.model.settings import Settings
from mfdash.solvers.als_kernels import EACH_ENTRY, EACH_ROW, LEARNABLE, MOMENT
from mfdash.solvers.als_sides import both_ways, principal_axes, solve_side, turn
from mfdash.solvers.epoch import Epoch
from mfdash.solvers.tables import random_table


def solve(data: Dataset, settings: Settings, emphasis: Emphasis) -> Iterator[Epoch[AlsInterest]]:
    """Each epoch's error is the root of the loss for each touch, without the items' penalty."""
    factors, penalty, background = settings.factors, settings.regularization, settings.background
    assert factors and settings.epochs and penalty is not None and background
    rng = np.random.default_rng(settings.seed)
    users = random_table(data.user_counts, 0, factors, rng)[:-1]
    items = lanes.table(len(data.items), factors)
    by_user, by_item = both_ways(data, None, emphasis.histories(data, np.arange(len(data.users))).data)

    def columns(others: np.ndarray) -> np.ndarray:
        """On the other side's principal axes, the term for all pairs is just more ridge."""
        moments, axes = principal_axes(others[:, :factors])
        turn(axes, users[:, :factors], items[:, :factors])
        rows = lanes.table(4, factors)
        rows[EACH_ROW, :factors] = background * (moments + penalty * len(others))
        rows[EACH_ENTRY, :factors] = penalty
        rows[MOMENT, :factors] = moments / len(others)
        rows[LEARNABLE, :factors] = 1
        return rows

    def interest() -> AlsInterest:
        return AlsInterest(users[:, :factors].copy(), items[:, :factors].copy(), background, penalty, emphasis)

    for _ in range(settings.epochs):
        solve_side(by_item, items, users, columns(users))
        loss = sum(solve_side(by_user, users, items, columns(items)))
        yield Epoch(cache(interest), math.sqrt(loss / len(data)))
