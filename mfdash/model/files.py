"""Opening a saved model. Kernels check no bounds, so every shape and position in the file is checked here first."""

from typing import IO, Any

import numpy as np

from mfdash import storage
from mfdash.data.dataset import Dataset, Tags
from mfdash.model.fitted import Model
from mfdash.model.interest import Interest, RidgeInterest
from mfdash.model.rating import RatingWeights, Side
from mfdash.model.terms import BiasGroup

_FLOATS = (np.float32, np.float64)


def load(source: storage.Place | IO[bytes], name: str | None = None) -> Model:
    return storage.load(source, Model, name, check_model)


def check_model(model: Model) -> None:
    """Raises a ValueError unless the parts fit together."""
    check_data(model.data)
    check_weights(model)


def check_data(data: Dataset) -> None:
    log, rows = data.log, len(data.log)
    if (totals := data.totals) is not None:
        _require(rows == 0 and log.time is None)
        _counts(totals.user_counts, len(data.users))
        _counts(totals.item_counts, len(data.items))
        _counts(totals.item_likes, len(data.items))
    _require(data.users.is_unique and data.items.is_unique and len(data.labels) == len(data.items))
    _positions(log.user + 1, rows, 1 + len(data.users))
    _positions(log.item, rows, len(data.items))
    _require((log.user[1:] >= log.user[:-1]).all())
    _require(log.value.shape == (rows,) and log.value.dtype == np.float32 and not np.isinf(log.value).any())
    _table(log.time, rows, types=(np.int64,))
    _table(log.weight, rows)
    _tags(data.user_tags, len(data.users))
    _tags(data.item_tags, len(data.items))


def check_weights(model: Model) -> None:
    _require(model.rating is not None or model.interest is not None)
    if model.rating is not None:
        _rating(model.rating, model.data)
    if model.interest is not None:
        _interest(model.interest, len(model.data.users), len(model.data.items))


def _tags(tags: Tags, owners: int) -> None:
    _positions(tags.owner, len(tags.owner), owners)
    _positions(tags.tag, len(tags.owner), len(tags))


def _rating(weights: RatingWeights, data: Dataset) -> None:
    users, items, factors = len(data.users), len(data.items), weights.users.factors.shape[1]
    _side(weights.users, users, factors, {"implicit": items, "attributes": len(data.user_tags)})
    _side(weights.items, items, factors, {"implicit": users, "attributes": len(data.item_tags)})
    _require(np.isfinite([weights.mean, weights.noise, weights.lowest, weights.highest]).all())
    _require(weights.noise >= 0 and weights.lowest <= weights.highest)
    _table(weights.penalty, 1 + factors)
    for group in weights.groups:
        _group(group)
    if weights.drift is not None:
        _table(weights.drift.centre, users + 1)
        _table(weights.drift.slopes, users + 1, 1 + factors)


def _side(side: Side, count: int, factors: int, features: dict[str, int]) -> None:
    _table(side.factors, count + 1, factors)
    for column in (side.bias, side.variance, side.confidence):
        _table(column, count + 1)
    for term, table in side.features.items():
        _table(table, features.get(term, len(table)), 1 + factors)


def _group(group: BiasGroup) -> None:
    _require(group.owner in ("all", "user", "item") and group.width > 0 and group.stretches > 0)
    _table(group.cells, len(group.cells), types=(np.int64,))
    _table(group.weights, len(group.cells) + 1)
    _require(len(group.cells) > 0 and (group.cells[1:] > group.cells[:-1]).all())


def _interest(interest: Interest, users: int, items: int) -> None:
    if isinstance(interest, RidgeInterest):
        _table(interest.basis, items, len(interest.shrinkage))
        _table(interest.shrinkage, len(interest.shrinkage))
        _table(interest.damping, items)
        _table(interest.scale, items)
    else:
        factors = interest.item_vectors.shape[1]
        _table(interest.item_vectors, items, factors)
        _table(interest.user_factors, users, factors)


def _positions(array: np.ndarray, length: int, bound: int) -> None:
    _table(array, length, types=(np.int32,))
    _require(not length or (array.min() >= 0 and array.max() < bound))


def _counts(array: np.ndarray, length: int) -> None:
    _table(array, length, types=(np.int64,))
    _require(array.min() >= 0)


def _table(array: np.ndarray | None, *shape: int, types: tuple[type, ...] = _FLOATS) -> None:
    if array is not None:
        _require(array.shape == shape and array.dtype in types)
        _require(np.isfinite([array.min(initial=0), array.max(initial=0)]).all())


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError("The parts of the model do not fit together.")
