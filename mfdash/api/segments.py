"""Groups of users: by taste, or by the attributes that they have."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.errors import InputError
from mfdash.inspect.segments import MOST_SEGMENTS, Segments, segments
from mfdash.models.model import Model
from mfdash.recommend.filters import tagged
from mfdash.recommend.revenue import has_prices, revenue


def summary(model: Model, count: int | None = None) -> pd.DataFrame:
    data, found = model.data, _found(model, count)
    users = np.bincount(found.member[found.member >= 0])
    table = pd.DataFrame({"segment": range(1, len(users) + 1), "name": found.names, "users": users})
    table["share"] = users / users.sum()
    table["items_each"] = np.bincount(found.member[data.user]) / users
    if has_prices(data):
        segment = np.append(found.member, -1)[data.log.user]
        table["spending"] = np.bincount(segment + 1, revenue(data), len(users) + 1)[1:]
        table["spending_each"] = table["spending"] / users
    return table.assign(typical_items=["; ".join(data.labels[items]) for items in found.typical])


def memberships(model: Model, count: int | None = None) -> pd.DataFrame:
    """user, segment, name: for everyone who has a history."""
    found = _found(model, count)
    users = np.flatnonzero(found.member >= 0)
    names = pd.array(found.names, "str").take(found.member[users])
    return pd.DataFrame({"user": model.data.users[users], "segment": found.member[users] + 1, "name": names})


def layout(model: Model, count: int | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """name, x, y for each segment; and user, name, x, y for some users, each nearer to those that it resembles."""
    found = _found(model, count)
    corners = pd.DataFrame({"name": found.names, "x": found.corners[:, 0], "y": found.corners[:, 1]})
    users = {"user": model.data.users[found.mapped], "name": np.array(found.names)[found.member[found.mapped]]}
    return corners, pd.DataFrame(users | {"x": found.places[:, 0], "y": found.places[:, 1]})


def members(model: Model, wanted: Any, count: int | None = None) -> pd.Index:
    """The users who have a history and, for each kind of attribute that is given, one of its values.

    A segment's name or number counts as one more kind.
    """
    data = model.data
    if isinstance(wanted, Mapping):
        wanted = given.attribute_names(wanted)
    said, chosen = given.names(wanted), data.user_counts > 0
    is_attribute = said.str.casefold().isin(data.user_tags.names.str.casefold())
    if len(others := said[~is_attribute].str.removeprefix("segment: ")) and data.has_rows:
        found = _found(model, count)
        spellings = {name.casefold(): at for at, name in enumerate(found.names)}
        spellings |= {str(at + 1): at for at in range(len(found.names))}
        for name in others[~others.str.casefold().isin(spellings)]:
            if ": " in name:
                given.attributes(data, name)
            raise InputError(
                f"There is no segment or attribute called {name!r}. The segments are {'; '.join(found.names)}."
            )
        chosen &= np.isin(found.member, [spellings[name.casefold()] for name in others])
        said = said[is_attribute]
    names = data.user_tags.names[given.attributes(data, said)]
    for _, values in names.to_series().groupby(names.str.split(": ").str[0]):
        chosen &= tagged(data.user_tags, len(chosen), values, "attribute")
    return data.users[chosen]


def _found(model: Model, count: int | None) -> Segments:
    if count is not None and not (isinstance(count, numbers.Integral) and 2 <= count <= MOST_SEGMENTS):
        raise InputError(f"The number of segments must be from 2 to {MOST_SEGMENTS}, not {count!r}.")
    return segments(model, count)
