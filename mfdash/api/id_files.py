"""The small files that go with a mailing: lists of users or items, and what was sent before."""

import re
import warnings
from typing import Any

import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.ids import as_text, listed
from mfdash.data.read import read_ids, read_table
from mfdash.data.source import LIMITS, Limits, Source, Upload
from mfdash.errors import InputError
from mfdash.models.rules import Sent
from mfdash.recommend.filters import positions_of

_ITEM_COLUMN = re.compile(r"item(_\d+)?")
_DEFUSED = r"^'(?=\s*[=+\-@])"  # the apostrophe by which our own files keep an id from being a formula


def uploaded(name: str, content: bytes) -> Source:
    """Bytes that can stand wherever a file's path does."""
    return Upload(name, content)


def read_items(source: Source, data: Dataset, limits: Limits = LIMITS) -> list[str]:
    """The ids or titles in a file."""
    return read_ids(source, data.items.append(data.labels), limits)


def read_users(source: Source, data: Dataset, limits: Limits = LIMITS) -> list[str]:
    return read_ids(source, data.users, limits)


def read_lists(source: Any, data: Dataset, limits: Limits = LIMITS) -> pd.DataFrame:
    """user, item[, group], from a mailing's own file in either shape, or from any table of users and items."""
    table = source if isinstance(source, pd.DataFrame) else read_table(source, header=False, limits=limits)
    if not isinstance(source, pd.DataFrame) and len(table) and not table.iloc[0].isin(data.users).any():
        table = table.iloc[1:].set_axis(table.iloc[0], axis=1)
    table = table.loc[:, ~table.columns.duplicated()].rename(columns=str)
    if table.shape[1] < 2:
        raise InputError("What was sent must have a column of users and a column of items.")
    cells = {name: as_text(column).str.replace(_DEFUSED, "", regex=True) for name, column in table.items()}
    user = "user" if "user" in cells else max(cells, key=lambda name: (data.users.get_indexer(cells[name]) >= 0).sum())
    items = [name for name in cells if _ITEM_COLUMN.fullmatch(name)]
    if not items:
        others = [name for name in cells if name != user]
        items = [max(others, key=lambda name: len(set(positions_of(data, cells[name].dropna().unique()))))]
    group = {"group": cells["group"]} if "group" in cells else {}
    rows = pd.concat([pd.DataFrame({"user": cells[user], "item": cells[name], **group}) for name in items])
    return rows[rows["item"].notna() & (rows["item"] != "")].dropna(subset="user").reset_index(drop=True)


def read_sent(sources: Any, data: Dataset, limits: Limits = LIMITS) -> Sent:
    """From a table or a file, or a list of them."""
    each = sources if isinstance(sources, list | tuple) else [sources]
    tables = [one.frame if isinstance(one, Sent) else read_lists(one, data, limits) for one in each]
    sent = Sent.of(pd.concat(tables) if tables else pd.DataFrame({"user": as_text([]), "item": as_text([])}))
    strangers, unknown = sent.users.difference(data.users), sent.items[positions_of(data, sent.items) < 0]
    for noun, names, missing in (("user", sent.users, strangers), ("item", sent.items, unknown)):
        problem = f"Among what was sent before, there is no {noun} {listed(missing)}."
        if len(missing) and len(missing) == len(names):
            raise InputError(f"{problem} No {noun} of it fits: it needs a column of users and a column of items.")
        if len(missing):
            warnings.warn(problem, stacklevel=2)
    return sent
