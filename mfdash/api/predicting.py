"""Figures for a table of pairs of users and items."""

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.data.ids import UNKNOWN, encode
from mfdash.models.model import Model
from mfdash.recommend import tables
from mfdash.recommend.lists import scores_for


def predictions(model: Model, pairs: pd.DataFrame) -> pd.DataFrame:
    found = given.pairs(pairs, model.data)
    data = model.data
    user, item = encode(data.users, found["user"]), encode(data.items, found["item"])
    if model.rating is None:
        figures, known = np.full((3, len(pairs)), np.nan), item != UNKNOWN
        figures[0] = 0
        figures[0, known] = scores_for(model, user[known], item[known])
    else:
        figures = model.rating.interval(user, item, given.times(model, found, model.histories(user).times))
    notes = pd.array(["", "unknown user", "unknown item", "unknown user and item"], "str")
    note = notes.take((user < 0) + 2 * (item < 0))
    return pairs.assign(**dict(zip(tables.INTERVAL, figures, strict=True)), note=note)


def citations(model: Model, pairs: pd.DataFrame, n: int) -> pd.DataFrame:
    found = given.pairs(pairs, model.data)
    data = model.data
    user, item = encode(data.users, found["user"]), encode(data.items, found["item"])
    return tables.citation_table(model, user, item, given.length(n, int(data.user_counts.max())))
