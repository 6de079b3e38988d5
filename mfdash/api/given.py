"""What callers hand to a Recommender, checked and turned into positions."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.events import Events
from mfdash.data.ids import UNKNOWN, as_text, encode
from mfdash.errors import InputError
from mfdash.machine import free_memory
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.recommend.filters import find_tags, positions_of

BYTES_A_ROW = 100  # of a table of lists while it is made; writing it out takes more
SURELY_FREE = 10**8  # below this, asking the system would only slow a small call


def length(n: Any, most: int) -> int:
    if not isinstance(n, numbers.Integral) or n < 1:
        raise InputError(f"n must be a whole number from 1 up, not {n!r}.")
    return min(int(n), most)


def require_memory(lists: int, n: int) -> None:
    if (needed := lists * n * BYTES_A_ROW) > SURELY_FREE and needed > (free := free_memory()):
        raise InputError(
            f"{lists:,} lists of {n:,} items would need at least {needed / 1e9:.1f} GB of memory, and "
            f"{free / 1e9:.1f} GB is free. Ask for shorter lists, or for fewer users at a time."
        )


def columns(table: Any, noun: str, *needed: str) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{noun} must be a DataFrame with the columns {' and '.join(needed)}.")
    if missing := [name for name in needed if name not in table]:
        raise InputError(f"{noun} has no column called {missing[0]}. It has {', '.join(map(str, table.columns))}.")


def pairs(table: Any, data: Dataset) -> pd.DataFrame:
    """user, item[, time], under whatever names the table has for them."""
    if isinstance(table, pd.DataFrame) and table.shape[1] > 1:
        from mfdash.data.read import pair_columns

        table = pair_columns(table, data)
    columns(table, "The table of pairs", "user", "item")
    return table


def names(given: Any) -> pd.Index:
    """One id or title, or any number of them, as text."""
    if isinstance(given, pd.DataFrame):
        columns(given, "The table of items", "item")
        given = given["item"]
    said = [] if given is None else [given] if np.isscalar(given) else list(given)
    if all(isinstance(one, str) and one.isalnum() for one in said):  # nothing to tidy, and tidying takes 0.3 ms
        return pd.Index(said, dtype="str")
    return as_text(said).dropna()


def ranked(**columns: Any) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    return table


def position(vocabulary: pd.Index, one: Any, noun: str) -> int:
    if not np.isscalar(one):
        raise InputError(f"Give the id of one {noun}, not {type(one).__name__}.")
    return vocabulary.get_loc(one) if isinstance(one, str) and one in vocabulary else int(encode(vocabulary, one)[0])


def item_position(data: Dataset, item: Any) -> int:
    """By id, or else by its whole title."""
    if (place := position(data.items, item, "item")) != UNKNOWN:
        return place
    return int(positions_of(data, as_text(item))[0])


def known_item(data: Dataset, item: Any) -> int:
    if (place := item_position(data, item)) == UNKNOWN:
        raise InputError(f"There is no item with the id or title {as_text(item)[0]!r}.")
    return place


def known_user(data: Dataset, user: Any) -> int:
    if (place := position(data.users, user, "user")) == UNKNOWN:
        raise InputError(f"There is no user with the id {as_text(user)[0]!r}.")
    return place


def times(model: Model, table: pd.DataFrame, otherwise: np.ndarray | None) -> np.ndarray | None:
    """A table's time column, where the model has any use for one. Blanks take their place in `otherwise`."""
    if otherwise is None or "time" not in table:
        return otherwise
    from mfdash.data.times import MISSING, as_seconds

    seconds = as_seconds(table["time"], like=model.data)
    return np.where(seconds == MISSING, otherwise, seconds)


def values(model: Model, given: Any) -> np.ndarray:
    """Ratings, NaN where blank; or counts of events, 1 where blank."""
    try:
        read = pd.to_numeric(pd.Series(given)).to_numpy(np.float32, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Values must be numbers. {error}.") from error
    if model.data.kind == "events":
        if (read <= 0).any() or np.isinf(read).any():
            raise InputError("Counts of events must be above 0.")
        return np.nan_to_num(read, nan=1)
    if model.rating is not None:
        low, high = model.rating.lowest, model.rating.highest
        # The training rows may not reach the ends of their scale, so only what lies far beyond them is refused.
        if len(odd := read[np.abs(read - (low + high) / 2) > max(high - low, 1)]):
            raise InputError(f"A rating of {odd[0]:g} is off this model's scale, which runs from {low:g} to {high:g}.")
    return read


def newcomer(model: Model, given: Any, tags: Any = None) -> tuple[Histories, pd.Index]:
    """A newcomer's history, from a table of item[, value][, time], a mapping of items to values, or plain items.

    Items are named by id or by whole title. Also returns the names of those that the model knows nothing of.
    """
    if isinstance(given, Mapping):
        given = pd.DataFrame({"item": list(given), "value": list(given.values())})
    elif not isinstance(given, pd.DataFrame):
        given = pd.DataFrame({"item": [] if given is None else as_text(given)})
    if given.empty:
        given = pd.DataFrame({"item": pd.array([], "str")})
    columns(given, "The history", "item")
    named = next((name for name in ("value", "rating", "count") if name in given), None)
    rows = pd.DataFrame({"item": positions_of(model.data, said := as_text(given["item"]).fillna("")).astype(np.int32)})
    rows["value"] = values(model, given[named] if named else np.full(len(rows), np.nan))
    if model.scorer is model.predictor and model.rating is not None and rows["value"].isna().all():
        rows["value"] = np.float32(model.rating.highest)  # a model of ratings alone can learn nothing from a bare pick
    data = model.data
    time = times(model, given, None if data.now is None else np.full(len(rows), data.now))
    events = Events(np.zeros(len(rows)), rows["item"].to_numpy(copy=True), rows["value"].to_numpy(copy=True), time)
    known = np.append(data.item_counts, 0)[events.item] > 0
    return Histories.given(data, events.take(known), attributes(data, tags)), said[~known]


def changes(model: Model, given: Mapping[Any, float | None]) -> dict[int, float | None]:
    if not isinstance(given, Mapping):
        raise InputError("Changes must be a dict from items to their new values, with None to remove one.")
    read = values(model, list(given.values())).tolist()
    pairs = zip(given.items(), read, strict=True)
    return {known_item(model.data, item): None if said is None else value for (item, said), value in pairs}


def attributes(data: Dataset, given: Any) -> np.ndarray:
    """From names such as "age: 25 to 34", or a mapping such as {"age": "25 to 34", "region": ["east", "west"]}."""
    given = attribute_names(given) if isinstance(given, Mapping) else given
    return find_tags(data.user_tags.names, [] if given is None else given, "attribute")


def attribute_names(given: Mapping[str, Any]) -> list[str]:
    return [f"{name}: {one!s}" for name, said in given.items() for one in ([said] if np.isscalar(said) else said)]
