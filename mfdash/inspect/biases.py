"""Learned biases beside raw averages, and how much of the ratings' variance each term accounts for."""

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.memo import public, remembered
from mfdash.models.model import Model
from mfdash.models.vectors import pair_products

SAMPLE_ROWS = 200_000


@public
def item_biases(model: Model) -> pd.DataFrame:
    return bias_table(model, "items")


@remembered
def bias_table(model: Model, of: str) -> pd.DataFrame:
    """name, ratings, average and bias, for the "users" or "items" that have ratings; indexed by position."""
    rating, data = model.rating, model.data.rated()
    assert rating is not None
    owner, names = (data.user, data.users) if of == "users" else (data.item, data.labels)
    counts = np.bincount(owner, minlength=len(names))
    average = np.bincount(owner, data.value, len(names)) / np.maximum(counts, 1)
    bias = (rating.users if of == "users" else rating.items).bias[:-1]
    return pd.DataFrame({"name": names, "ratings": counts, "average": average, "bias": bias})[counts > 0]


def sampled_ratings(data: Dataset) -> Dataset:
    rated = data.rated()
    if len(rated) <= SAMPLE_ROWS:
        return rated
    return rated.take(np.sort(np.random.default_rng(0).choice(len(rated), SAMPLE_ROWS, replace=False)))


@public
def spread_of_ratings(model: Model) -> float:
    return float(model.data.rated().value.std(dtype=np.float64))


@public
def variance_shares(model: Model) -> pd.Series:
    """Each term's covariance with the training ratings, over their variance. With what is left, these sum to 1."""
    rating, rows = model.rating, sampled_ratings(model.data)
    assert rating is not None
    terms = {
        "item biases": rating.items.bias[rows.item],
        "user biases": rating.users.bias[rows.user],
        "tastes": pair_products(rating.users.factors, rating.items.factors, rows.user, rows.item),
    }
    whole = rating.unclipped(rows.user, rows.item, rows.time)
    if rating.groups or rating.drift is not None:
        terms["time"] = whole - rating.unclipped(rows.user, rows.item, None)
    terms["left unexplained"] = rows.value - whole
    centred = rows.value - rows.value.mean(dtype=np.float64)
    return pd.Series(
        {name: term @ centred / (centred @ centred + 1e-300) for name, term in terms.items() if term.any()}
    )


@remembered
def typical_ratings(model: Model) -> np.ndarray:
    """Each item's predicted rating by the average user, whatever way a model splits it between bias and factors."""
    rating, active = model.rating, np.flatnonzero(model.data.user_counts)
    assert rating is not None
    offset = rating.mean + rating.users.bias[active].mean()
    return (offset + rating.items.bias + rating.items.factors @ rating.users.factors[active].mean(axis=0))[:-1]
