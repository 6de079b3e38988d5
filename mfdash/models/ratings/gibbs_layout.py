"""Ratings and features, arranged for the Gibbs sampler. Nothing here changes while it runs."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.data.tags import Tags
from mfdash.models.ratings.terms import BiasGroup, touch_features
from mfdash.models.settings import Settings

FAMILIES = ("activity", "implicit", "attributes")  # the features of one family share a precision
BIAS_GROUPS = (
    ("day", "all", DAY),
    ("item's period", "item", None),
    ("user's month", "user", 30 * DAY),
    ("user's day", "user", DAY),
    ("user's ten minutes", "user", 600),
    ("user's minute", "user", 60),
)
LONELY = 0.9  # with this many cells a rating, a group's biases could hardly be told from noise


@dataclass(frozen=True, eq=False)
class SideLayout:
    """The users, or the items. Only those with ratings get a row in the chain's table; their features follow them.

    Rows and features go by rising count, which makes the lengths of the kernels' short loops predictable.
    """

    ids: np.ndarray  # of the rows
    mass: np.ndarray  # each row's summed weight
    ratings: tuple  # indptr; the partner's row; the rating's place in the other side's order; its weight
    features: tuple  # by feature: indptr, the rows that have it, its values; and each feature's family
    lookup: sparse.csr_array  # table -> a vector for every id and for the unknown one: its row, or else its features
    tables: dict[str, np.ndarray]  # by family, where the table has each feature
    bounds: list[int]


@dataclass(frozen=True, eq=False)
class GroupLayout:
    group: BiasGroup
    cells: np.ndarray  # of each rating; a user's cells are numbered in the chain's order of users
    places: np.ndarray  # of each such cell, in the group's weights
    bounds: list[int]  # blocks of ratings that share no cell


@dataclass(frozen=True, eq=False)
class Layout:
    users: SideLayout
    items: SideLayout
    groups: list[GroupLayout]
    values: np.ndarray  # standardised, in the users' order
    mean: float
    scale: float

    @classmethod
    def of(cls, data: Dataset, settings: Settings) -> "Layout":
        rated = data.rated()
        users, items = (_by_rising(counts) for counts in (rated.user_counts, rated.item_counts))
        order, user_indptr = (part.astype(np.int32) for part in rated.rows_of(users))
        item_row = _positions(items, len(data.items))[rated.item[order]]
        by_item = sparse.csr_array((np.arange(len(order), dtype=np.uint32), item_row, user_indptr)).tocsc()
        weight = np.ones(len(order), np.float32)
        if settings.confidence and rated.weight is not None:
            weight = np.minimum(rated.weight[order], np.float32(data.weight_ceiling))
            weight /= np.float32(weight.mean(dtype=np.float64) or 1)
        user_ratings = (user_indptr, item_row, _positions(by_item.data, len(order)), weight)
        item_ratings = (by_item.indptr, by_item.indices, by_item.data, weight[by_item.data])
        touches = data.matrix()
        user_side = _side(users, user_ratings, touches, data.user_tags, settings)
        item_side = _side(items, item_ratings, touches.T.tocsr(), data.item_tags, settings)

        groups = _groups(rated, order, user_indptr[user_side.bounds].tolist()) if settings.time else []

        values = rated.value[order].astype(np.float64)
        mean = float(values.mean()) if settings.biases else 0.0
        scale = float(values.std()) or 1.0
        # Rounding makes one file give the very same chain at any scale.
        standard = (np.round((values - mean) / scale * 4096) / 4096).astype(np.float32)
        return cls(user_side, item_side, groups, standard, mean, scale)


def _groups(rated: Dataset, order: np.ndarray, user_bounds: list[int]) -> list[GroupLayout]:
    groups: list[GroupLayout] = []
    coarser = rated.active_users
    for name, owner, width in BIAS_GROUPS:
        group, cells = BiasGroup.over(rated, name, owner, width)
        cells, count = cells[order], len(group.cells)
        if owner != "user":
            groups.append(GroupLayout(group, cells.view(np.uint32), np.arange(count, dtype=np.int32), [0, len(order)]))
        elif coarser < count < LONELY * len(order):
            first = np.append(True, cells[1:] != cells[:-1])
            groups.append(GroupLayout(group, np.cumsum(first, dtype=np.uint32) - 1, cells[first], user_bounds))
            coarser = count
    return groups


def _by_rising(counts: np.ndarray) -> np.ndarray:
    """The positions with a count, from the lowest count up."""
    return np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]


def _positions(order: np.ndarray, size: int) -> np.ndarray:
    positions = np.zeros(size, np.int32)
    positions[order] = np.arange(len(order), dtype=np.int32)
    return positions


def _unsigned(*indexes: np.ndarray) -> list[np.ndarray]:
    """numba checks every signed index for being negative, which keeps loops from being vectorised."""
    return [index.view(np.uint32) if index.itemsize == 4 else index.astype(np.uint32) for index in indexes]


def _side(ids: np.ndarray, ratings: tuple, touches: sparse.csr_array, tags: Tags, settings: Settings) -> SideLayout:
    count = touches.shape[0] + 1  # the last is the unknown id, with no touches and no tags
    touches = sparse.csr_array(
        (touches.data, touches.indices, np.append(touches.indptr, touches.indptr[-1:])), (count, touches.shape[1])
    )
    activity = np.log1p(np.diff(touches.indptr))
    activity = (activity - activity[ids].mean()) / max(activity[ids].std(), 0.25)
    # Far below where ten ids lie, the curve would follow one id's luck, and pass it on to every unknown one.
    activity = np.maximum(activity, np.sort(activity[ids])[min(9, len(ids) // 4)] - 1)
    families = {
        "activity": sparse.csr_array(
            np.column_stack([np.ones(count), activity, (activity**2 - 1) / 2]), dtype=np.float32
        )
    }
    if settings.implicit:
        families["implicit"] = touch_features(touches)
    if settings.attributes and len(tags):
        families["attributes"] = tags.matrix(count)
    family = np.concatenate(
        [np.full(block.shape[1], FAMILIES.index(name), np.uint32) for name, block in families.items()]
    )
    features = sparse.hstack(list(families.values()), "csr")

    unrated = np.setdiff1d(np.arange(count), ids)
    outside, features = features[unrated], features[ids].tocsc()
    used = _by_rising(np.diff(features.indptr))
    features = features[:, used]
    stacked = sparse.block_diag([sparse.eye_array(len(ids), dtype=np.float32), outside[:, used]], "csr")
    lookup = sparse.csr_array(stacked)[_positions(np.concatenate([ids, unrated]), count)]
    places = np.full(len(family), -1)
    places[used] = len(ids) + np.arange(len(used))

    indptr, weight = ratings[0], ratings[3]
    return SideLayout(
        ids,
        np.add.reduceat(weight, indptr[:-1]),
        (*_unsigned(*ratings[:3]), weight),
        (*_unsigned(features.indptr, features.indices), features.data, family[used]),
        lookup,
        {name: places[family == FAMILIES.index(name)] for name in families},
        parallel.balanced(indptr),
    )
