"""What a model learned about time: biases by period, and users' drift."""

import numpy as np
import pandas as pd

from mfdash.inspect.factors import readable
from mfdash.memo import public
from mfdash.models.model import Model
from mfdash.models.ratings.terms import BiasGroup

LEAST_RATINGS = 10  # in each half of an item's life, for it to count as having risen or fallen


def has_time(model: Model) -> bool:
    return model.rating is not None and (bool(model.rating.groups) or model.rating.drift is not None)


def has_taste_drift(model: Model) -> bool:
    return model.rating is not None and model.rating.drift is not None and bool(model.rating.drift.slopes[:, 1:].any())


def item_periods(model: Model) -> BiasGroup | None:
    return next((group for group in model.rating.groups if group.owner == "item"), None) if model.rating else None


def item_timeline(model: Model, item: int) -> pd.DataFrame:
    """time, rating and level, for each rating of an item. The level is the global mean plus b_i(t)."""
    rating, rows = model.rating, model.data.take(model.data.item == item).rated()
    assert rating is not None and rows.time is not None
    level = np.full(len(rows), rating.mean + rating.items.bias[item])
    if (group := item_periods(model)) is not None:
        level += group.weights[group.find(rows.user, rows.item, rows.time)]
    return _timeline(rows.time, rating=rows.value, level=level)


def user_timeline(model: Model, user: int) -> pd.DataFrame:
    """time, title, rating and level, for each rating by a user. The level is the global mean plus b_u(t)."""
    rating, rows = model.rating, model.data.take(model.data.rows_of(np.array([user]))[0]).rated()
    assert rating is not None and rows.time is not None
    level = rating.users_at(rows.user, rows.time)[0]
    return _timeline(rows.time, title=rows.labels[rows.item], rating=rows.value, level=level)


def taste_drift(model: Model, user: int, steps: int = 40) -> pd.DataFrame:
    """time, then the user's score on each readable factor, from their first rating to their last."""
    rating, data = model.rating, model.data
    assert rating is not None and data.time is not None
    times = np.linspace(data.time[data.indptr[user]], data.time[data.indptr[user + 1] - 1], steps).astype(np.int64)
    scores = readable(model, "rating").scores(rating.users_at(np.full(steps, user), times)[1])
    return _timeline(times, **{f"factor {place + 1}": column for place, column in enumerate(scores.T)})


@public
def movers(model: Model) -> pd.DataFrame:
    """title, ratings, change and raw change, from the earlier half of an item's ratings to the later; falls first."""
    group, data = item_periods(model), model.data.rated()
    assert group is not None and data.time is not None
    span = int(data.time.max() - data.time.min()) + 1
    order = np.argsort(data.item * np.int64(span) + (data.time - data.time.min()))
    item, counts = data.item[order], data.item_counts
    later = 2 * (np.arange(len(item)) - (counts.cumsum() - counts)[item]) >= counts[item]
    weights = np.where(later, 1 / np.maximum(counts // 2, 1)[item], -1 / np.maximum(counts - counts // 2, 1)[item])
    learned = group.weights[group.find(item, item, data.time[order])]
    change, raw = (np.bincount(item, weights * column, len(counts)) for column in (learned, data.value[order]))
    table = pd.DataFrame({"title": data.labels, "ratings": counts, "change": change, "raw change": raw})
    return table[counts >= min(2 * LEAST_RATINGS, max(2, counts.max() // 2))].sort_values("change")


def _timeline(time: np.ndarray, **columns: np.ndarray | pd.Index) -> pd.DataFrame:
    return pd.DataFrame({"time": time.astype("datetime64[s]")} | columns).sort_values(
        "time", kind="stable", ignore_index=True
    )
