"""The small files that go with a mailing: lists of users or items, and what was sent before."""

import re
from typing import Any

import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.ids import among, as_text, listed
from mfdash.data.read import read_ids, read_table
from mfdash.data.source import LIMITS, Limits, Source
from mfdash.errors import InputError
from mfdash.models.rules import Sent
from mfdash.recommend.filters import positions_of

_ITEM_COLUMN = re.compile(r"item(_\d+)?")
_DEFUSED = r"^'(?=\s*[=+\-@])"  # the apostrophe by which our own files keep an id from being a formula


def read_stock(source: Source, data: Dataset, limits: Limits = LIMITS) -> list[str]:
    """The ids or titles in a file, but for those whose quantity there is 0."""
    return read_ids(source, data.items.append(data.labels), limits, in_stock=True)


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
    for table in tables:
        for noun, fits in (
            ("user", among(as_text(table["user"]), data.users)),
            ("item", positions_of(data, as_text(table["item"])) >= 0),
        ):
            if len(table) and not fits.any():
                unknown = listed(as_text(table[noun]).unique())
                raise InputError(f"No {noun} of what was sent before is in the data: there is no {unknown}.")
    return Sent.of(pd.concat(tables) if tables else pd.DataFrame({"user": as_text([]), "item": as_text([])}))


def misfits(sent: Sent, data: Dataset) -> list[str]:
    """A sentence for the users, and one for the items, that were sent something and are not in the data."""
    users = strangers("user", sent.users.difference(data.users), len(sent.users))
    items = strangers("item", sent.items[positions_of(data, sent.items) < 0], len(sent.items))
    return [said for said in (users, items) if said]


def strangers(noun: str, unknown: pd.Index, among: int) -> str:
    """A sentence on the ids of a file that fit nothing, if there are any."""
    return f"{len(unknown):,} of its {among:,} {noun}s fit nothing: there is no {listed(unknown)}." * bool(len(unknown))
