"""Factors that a person can read. Users and items are turned together, so no prediction changes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.errors import InputError
from mfdash.inspect.naming import suggested_names
from mfdash.memo import public
from mfdash.models.model import Model
from mfdash.recommend.similar import has_rating_factors, interest_space

MOST_SHOWN = 10
LEAST_VARIANCE = 0.015
AT_AN_END = 8


@dataclass(frozen=True, eq=False)
class Factors:
    """Users score with a spread of 1 on each factor, so an item's loading is what one such step adds for it."""

    user_turn: np.ndarray  # square: (p @ user_turn) . (q @ item_turn) = p . q
    item_turn: np.ndarray
    user_centre: np.ndarray
    item_centre: np.ndarray
    loadings: np.ndarray  # items by the factors shown, around the average item
    variance: np.ndarray  # the share of the variance of p . q that each of those explains
    names: tuple[str, ...]

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """Users' places on the factors shown, around the average user."""
        return (vectors[..., : len(self.user_turn)] - self.user_centre) @ self.user_turn[:, : len(self.names)]

    def products(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """What each factor shown adds to p . q, for a user who differs from the average one."""
        return self.scores(user) * (item[: len(self.item_turn)] @ self.item_turn[:, : len(self.names)])


def spaces(model: Model) -> list[str]:
    """The sets of factors that a model has."""
    return ["rating"] * has_rating_factors(model) + ["interest"] * (model.interest is not None)


def require_spaces(model: Model) -> list[str]:
    if not (found := spaces(model)):
        raise InputError(f"{model.settings.model} has no factors. Train a model that has, such as the default one.")
    return found


def vectors(model: Model, space: str) -> tuple[np.ndarray, np.ndarray]:
    """Users' and items' vectors, a row for each id."""
    if space == "interest":
        return interest_space(model)
    assert model.rating is not None
    return model.rating.users.factors[:-1], model.rating.items.factors[:-1]


@public
def readable(model: Model, space: str) -> Factors:
    """The principal axes of p . q over the pairs that tend to meet, the leading ones then rotated by varimax."""
    data, (users, items) = model.data, vectors(model, space)
    weights = data.item_counts / len(data)
    with parallel.serial_blas():
        user_centre, user_spread = _moments(users, (data.user_counts > 0) / data.active_users)
        item_centre, item_spread = _moments(items, weights)
        sizes, axes = np.linalg.eigh(user_spread)
        roots = np.sqrt(np.maximum(sizes, 1e-8 * sizes.max() + 1e-30))
        strengths, turn = np.linalg.eigh((axes * roots).T @ item_spread @ (axes * roots))
        strengths, turn = np.maximum(strengths[::-1], 0), turn[:, ::-1].copy()
        total = strengths.sum() + 1e-300
        shown = min(len(turn), int(np.clip(np.sum(strengths > LEAST_VARIANCE * total), 2, MOST_SHOWN)))
        loadings = (items - item_centre) @ ((axes * roots) @ turn[:, :shown])
        rotation = _varimax(loadings, weights)
        turned = loadings @ rotation
        rotation *= np.where(weights @ turned**3 < 0, -1, 1)  # the longer tail points up
        rotation = rotation[:, np.argsort(-(weights @ turned**2), kind="stable")]
        turn[:, :shown], loadings = turn[:, :shown] @ rotation, loadings @ rotation
    user_turn, item_turn = (axes / roots) @ turn, (axes * roots) @ turn
    variance = weights @ loadings**2 / (total + _beyond_leading(model, space, weights))
    scores = users @ user_turn[:, :shown]
    names = suggested_names(data, loadings, scores, [ends(data.item_counts, column) for column in loadings.T])
    return Factors(user_turn, item_turn, user_centre, item_centre, loadings.astype(np.float32), variance, names)


def _moments(rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = weights @ rows
    scaled = (rows - centre) * np.sqrt(weights)[:, None]
    return centre, scaled.T @ scaled


def _beyond_leading(model: Model, space: str, weights: np.ndarray) -> float:
    """The variance in the factors that are not turned, estimated on a sample of users."""
    interest, leading = model.interest, vectors(model, space)[1].shape[1]
    if space != "interest" or interest is None or interest.leading is interest:
        return 0.0
    sample = np.random.default_rng(0).permutation(np.flatnonzero(model.data.user_counts))[:500]
    rest = interest.item_vectors[:, leading:]
    item_variance = np.einsum("i,ij,ij->j", weights.astype(np.float32), rest, rest)
    return float(interest.queries(model.histories(sample))[:, leading:].var(axis=0) @ item_variance)


def _varimax(loadings: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The rotation under which each factor has a few large loadings. Popular items count for more."""
    known = np.argsort(-weights, kind="stable")[:5000]
    loadings, weights = loadings[known], weights[known] / weights[known].sum()
    rotation, reached = np.eye(loadings.shape[1]), 0.0
    for _ in range(200):
        turned = loadings @ rotation
        squares = turned * turned
        left, sizes, right = np.linalg.svd((loadings.T * weights) @ (turned * (squares - weights @ squares)))
        rotation = left @ right
        if sizes.sum() <= reached * (1 + 1e-7):
            break
        reached = sizes.sum()
    return rotation


def well_known(counts: np.ndarray) -> np.ndarray:
    """The positions of the most touched: those that hold half of all rows, and at least 100 where there are so many."""
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return order[: max(100, 1 + int(np.searchsorted(counts[order].cumsum(), counts.sum() / 2)))]


def ends(counts: np.ndarray, loadings: np.ndarray, n: int = AT_AN_END) -> tuple[np.ndarray, np.ndarray]:
    """The well-known items at the high end and at the low end, the most extreme first."""
    known = well_known(counts)
    order, n = known[np.argsort(-loadings[known], kind="stable")], min(n, max(1, len(known) // 2))
    return order[:n], order[::-1][:n]


def summary(model: Model, space: str) -> pd.DataFrame:
    found, labels = readable(model, space), model.data.labels
    high, low = zip(*(ends(model.data.item_counts, column) for column in found.loadings.T), strict=True)
    table = pd.DataFrame({"factor": np.arange(1, len(high) + 1), "name": found.names, "variance": found.variance})
    return table.assign(high=[labels[end].to_list() for end in high], low=[labels[end].to_list() for end in low])
