"""Whether a column holds several items in each cell, and whether each row is then a basket or a user's history."""

from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from mfdash.data.reading.applying.shapes import split_cells
from mfdash.data.reading.inferring import contents
from mfdash.data.reading.inferring.roles import column_said
from mfdash.data.reading.opening.lists import hold_items
from mfdash.data.reading.options import Options
from mfdash.data.reading.table import Table, matching
from mfdash.data.reading.vocabulary.names import fits, ranked
from mfdash.data.schema import LINE, POSITION, ROLES
from mfdash.errors import InputError

_JUDGED_ROWS, _JUDGED_COLUMNS = 300, 30


def find_item_lists(table: Table, options: Options) -> tuple[str, str] | None:
    """The column, and the separator within its cells."""
    if table.folded:
        return list(table.places)[-1], ""
    named = ranked(table.names, "item")[:1] or ranked(table.names, "title")[:1]
    if options.item not in (None, False):
        named = [column_said(table, "item", options.item)]
    names = named or [name for name in table.names[:_JUDGED_COLUMNS] if not fits(name, "genres", "user", "time")]
    found = {name: mark for name in names if (mark := _separator(table, name, options.layout is not None))}
    if len(found) > 1 and (" " in found.values() or table.header):
        raise InputError(
            f"{' and '.join(found)} of {table.name} each hold several items in a cell. Keep the one that holds what "
            "users took, and name it with item=."
        )
    others = (
        [name for name in table.names if name not in found and not contents.is_time(table, name, by_name=False)]
        if found
        else []
    )
    for name, mark in found.items():
        if named or fits(name, "items") or len(others) < 2:  # or else these are the genres of some other column
            return name, mark
    return None


def _separator(table: Table, name: str, is_said: bool) -> str | None:
    if pa.types.is_list(table[name].type):
        return "|"
    cells = [cell[:5000] for cell in contents.filled(table, name)[:_JUDGED_ROWS].to_list()]
    for mark in "|;, ":
        if sum(mark in cell for cell in cells) <= (0 if is_said else len(cells) / 4):
            continue
        lines = [
            [item.strip() for item in line if item.strip()] for line in split_cells(pa.array(cells), mark).to_pylist()
        ]
        if mark == " " and matching(pd.Index(cells), r"(?:^| )[^\d ]+(?: |$)").mean() > 0.1:
            continue  # words of a name
        is_ragged = mark == " " and len(set(map(len, lines))) > 2
        if is_said or fits(name, "items") or is_ragged or hold_items(lines, strict=True):
            return mark
    return None


def list_roles(table: Table, column: str, options: Options) -> tuple[str, Options]:
    """The layout, and the options with the roles that follow from it."""
    others = [name for name in table.names if name != column and not table.is_empty(name)]
    said = {
        role: column_said(table, role, name)
        for role in ("user", "order", "time")
        if _is_column(name := getattr(options, role))
    }
    free = [name for name in others if name not in said.values()]
    dates = [name for name in free if contents.is_time(table, name, by_name=fits(name, "time"))]
    user = said.get("user") or next(iter(ranked(free, "user")), None)
    order = said.get("order") or next(iter(ranked(free, "order")), None)
    time = said.get("time") or next(iter(dates), None)
    labels = [name for name in free if name not in (user, order, time) and _is_label(table, name, column)]
    if user is None and labels and (order is None or not table.written(labels[0])):
        is_order = options.layout != "histories" and order is None and _numbers_baskets(table, labels[0], column)
        user, order = (None, labels[0]) if is_order else (labels[0], order)
    is_history = user is not None and not order and not time and table.sample(user).is_unique
    layout = options.layout or ("histories" if is_history else "baskets")
    roles: dict[str, Any] = dict.fromkeys(ROLES, False) | {"user": user or order or LINE, "item": column}
    roles |= {"time": POSITION} if layout == "histories" else {"order": order or LINE}
    roles |= {"time": time} if time else {}
    roles |= dict.fromkeys(["status", "cancelled", "clock"])
    given = {
        role: name for role in ROLES if (name := getattr(options, role)) is not None and role not in (*said, "item")
    }
    return layout, replace(options, kind=options.kind or "events", **roles | given)


def _is_column(said: object) -> bool:
    return said is not None and said is not False and said not in (LINE, POSITION)


def _is_label(table: Table, name: str, column: str) -> bool:
    """Not a figure, such as the number of the line's items."""
    if fits(table.written(name), "figure", "count", "status"):
        return False
    if not table.folded:
        return len(table.names) <= 3
    sizes = table[column][:_JUDGED_ROWS].combine_chunks().value_lengths().cast(pa.string()).to_pylist()
    return (table.sample(name)[: len(sizes)] == sizes).mean() < 0.9


def _numbers_baskets(table: Table, name: str, column: str) -> bool:
    """Numbers before names of products are baskets. Before numbered items they are users, as papers have them."""
    cells = contents.filled(table, name)
    if not cells.is_unique:
        return False
    has_names = matching(contents.filled(table, column), r"\pL{3}").mean() > 0.5
    is_order = cells.str.match(r"(?i)(#|t|o|b|tx|txn|ord|order|inv|basket)[ _-]?\d").mean() > 0.9
    return bool(is_order or (has_names and contents.numbers(table, name) is not None))
