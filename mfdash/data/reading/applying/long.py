"""A table with a row for each time that a user met an item. Every row becomes an event, or is reported."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mfdash.data import times
from mfdash.data.events import DAY, Events
from mfdash.data.ids import among
from mfdash.data.reading import cells
from mfdash.data.reading.applying.rows import Rows
from mfdash.data.reading.known import BY_NAME, KnownLayout, columns_called
from mfdash.data.reading.numbers import is_blank
from mfdash.data.reading.table import Table, stripped
from mfdash.data.reading.vocabulary.marks import FLAGS, ROUNDED_ID, UNSET, is_summary
from mfdash.data.reading.vocabulary.names import is_session
from mfdash.data.reading.vocabulary.statuses import is_void
from mfdash.data.report import Report
from mfdash.data.schema import Schema

_CLOSING_ROWS = 3


def apply(table: Table, schema: Schema, report: Report) -> Rows:
    roles = schema.roles
    order, orders = _ids(table, schema, "order") if "order" in roles else (None, None)
    (user, users), (item, items) = _ids(table, schema, "user"), _items(table, schema)
    if order is not None and not is_session(roles["order"]):  # a session's user is not known until they sign in
        user = _from_order(user, table.ids(roles["user"])[0] < 0, order)
    value, blank = cells.values(table, schema, "value")
    weight = cells.values(table, schema, "weight")[0] if "weight" in roles else None
    value, price = _priced(table, schema, value)
    log = Events(user, item, value, _times(table, schema, order), weight, order, price)
    rows = Rows(log, users, items, orders, (), np.arange(len(table), dtype=np.int32), (table,))
    rows = _usable(rows, schema, report)
    read = _ratings if schema.kind == "ratings" else _events
    rows = read(rows, blank[rows.origin], schema, report)
    if rows.log.weight is not None:
        rows.tell(report, "kept", "no weight, so given 1", np.isnan(rows.log.weight))
        weight = np.nan_to_num(rows.log.weight, nan=1)
        rows = rows.with_log(weight=weight).without(report, {"a weight of 0 or less": weight <= 0})
    for ids in (users, items):
        for spoiled in ids[ids.str.fullmatch(ROUNDED_ID)][:1]:
            report.warnings.append(f"A spreadsheet has rounded ids such as {spoiled}. Export them as text.")
    return rows.without(report, {"an earlier file has the same line": _overlap(rows)})


def _ids(table: Table, schema: Schema, role: str) -> tuple[np.ndarray, pd.Index]:
    places, ids = table.ids(schema.roles[role])
    if not (placeholders := schema.placeholders.get(role)):
        return places, ids
    return np.where(np.append(among(ids, placeholders), True)[places], np.int32(-1), places), ids


def _items(table: Table, schema: Schema) -> tuple[np.ndarray, pd.Index]:
    """In a shop's export, a line without a code takes the one code that its name has elsewhere, or else the name."""
    item, items = _ids(table, schema, "item")
    if not schema.known or "title" not in schema.roles or item.min() >= 0:
        return item, items
    title, titles = table.ids(schema.roles["title"])
    items = items.append(titles).unique()
    title = np.where(np.append(among(titles, UNSET), True)[title], -1, title)
    by_title = np.append(items.get_indexer(titles), -1).astype(np.int32)
    coded = pd.DataFrame({"title": title, "item": item})[(title >= 0) & (item >= 0)].drop_duplicates()
    sure = coded.drop_duplicates("title", keep=False)
    by_title[sure["title"]] = sure["item"]
    return np.where(item < 0, by_title[title], item), items


def _from_order(column: np.ndarray, empty: np.ndarray, order: np.ndarray | None) -> np.ndarray:
    """Exports often write what belongs to a whole order on its first line alone."""
    if order is None or not empty.any():
        return column
    source = np.full(order.max() + 2, -1)
    source[order[~empty]] = np.flatnonzero(~empty)
    source[-1] = -1
    return np.where(empty & (source[order] >= 0), column[source[order]], column)


def _times(table: Table, schema: Schema, order: np.ndarray | None) -> np.ndarray | None:
    if "time" not in schema.roles:
        return None
    style = times.DateStyle(schema.day_first, schema.year_first, schema.steps)
    seconds = cells.seconds(table, schema.roles["time"], style)[0]
    if "clock" in schema.roles:
        places, text = table.spellings(schema.roles["clock"])
        clock = np.nan_to_num(times.time_of_day(text)).astype(np.int64)[places]
        seconds = np.where(seconds == times.MISSING, seconds, seconds // DAY * DAY + clock)
    return _from_order(seconds, seconds == times.MISSING, order)


def _priced(table: Table, schema: Schema, value: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The values, and the price of one unit. Where no word says what a line is, money paid back makes it a return."""
    role = next((role for role in ("price", "total") if role in schema.roles), None)
    if role is None:
        return value, None
    money = cells.values(table, schema, role)[0]
    if schema.kind == "events" and "event" not in schema.roles:
        value = np.where(money < 0, -np.abs(value), value)
    return value, np.abs(money if role == "price" else money / np.where(value == 0, np.float32("nan"), value))


def _usable(rows: Rows, schema: Schema, report: Report) -> Rows:
    table, roles = rows.tables[0], schema.roles
    if (empty := (rows.log.user < 0) & (rows.log.item < 0)).any():
        suspects = table.cells.filter(empty).columns
        empty[empty] = np.logical_and.reduce([(stripped(column) == "").to_numpy() for column in suspects])
        rows = rows.take(~empty)
    log = rows.log
    names = [(ids, table.written(roles[role])) for role, ids in (("user", rows.users), ("item", rows.items))]
    header = [ids.get_loc(name) if name and name in ids else -2 for ids, name in names]
    needed = max(
        table.places[name]
        for role, name in roles.items()
        if role in ("user", "item", "value", "event", "time", "weight")
    )
    short, totals = np.zeros((2, len(table)), bool)
    short[[row for row, width in table.short.items() if width <= needed]] = True
    totals[_totals(table, rows.origin)] = True
    reasons = {
        "a row of totals": totals[rows.origin],
        "too few fields": short[rows.origin],
        "the header again": (log.user == header[0]) & (log.item == header[1]),
        "no user": (log.user < 0) & (schema.kind == "ratings"),
        "no item": log.item < 0,
    }
    return rows.without(report, reasons)


def _totals(table: Table, filled: np.ndarray) -> list[int]:
    """The rows at the end of a file that begin with a word such as Total, which no other row there begins with."""
    found = []
    for end in np.searchsorted(filled, [*(start for _, start in table.parts[1:]), len(table)]):
        for row in filled[max(end - _CLOSING_ROWS, 1) : end].tolist():
            texts = ((name, str(table[name][row].as_py() or "").strip()) for name in table.names[:30])
            name, word = next((one for one in texts if one[1]), ("", ""))
            if is_summary(word) and (table.sample(name) == word).sum() <= max(len(table.parts), 1):
                found.append(row)
    return found


def _ratings(rows: Rows, blank: np.ndarray, schema: Schema, report: Report) -> Rows:
    """In a log of events, a row without a rating is a view or a purchase; elsewhere it is a gap."""
    value, marks = rows.log.value, np.array(schema.unrated, np.float32)
    unrated = np.isin(value, marks) | (blank & ("event" in schema.roles or bool(np.isnan(marks).any())))
    spelled = " or ".join(f"{mark:g}" for mark in marks[~np.isnan(marks)]) or "a blank"
    rows.tell(report, "kept", f"{spelled} means seen but not rated", unrated)
    low, high = schema.scale or (-np.inf, np.inf)
    reasons = {
        "no rating": blank & ~unrated,
        "the rating is not a number": np.isnan(value) & ~unrated,
        "the rating is far outside the scale": ((value <= low) | (value >= high)) & ~unrated,
    }
    return rows.with_log(value=np.where(unrated, np.float32("nan"), value)).without(report, reasons)


def _events(rows: Rows, blank: np.ndarray, schema: Schema, report: Report) -> Rows:
    table, known = rows.tables[0], BY_NAME.get(schema.known or "", KnownLayout(""))
    quantity, is_part = rows.log.value, np.zeros(len(rows), bool)
    for name in (name for name, about in schema.facts.items() if about == "returned"):
        returned = np.abs(np.nan_to_num(cells.numbers(table, name, schema.decimal)[0][rows.origin]))
        quantity = np.where(rows.log.value > 0, quantity - returned, quantity)
    for name in columns_called(table, known.child):
        is_part = _marks(table, name)[rows.origin]
    is_undone = (_voided(rows, schema) & ~(rows.log.value < 0)) | ((quantity <= 0) & (rows.log.value > 0))
    value, is_zero = quantity, quantity == 0
    if "event" in schema.roles:
        places, spellings = table.spellings(schema.roles["event"])
        names = pd.Index([word.name for word in schema.words], dtype="str")
        word = names.get_indexer(spellings.str.lower()).astype(np.int16)[places[rows.origin]]
        weight = np.array([*(one.weight for one in schema.words), 1], np.float32)[word]
        is_zero &= np.array([*(one.effect in ("purchase", "return") for one in schema.words), True])[word]
        if not schema.weighted:  # a view has no quantity, which logs write as a blank or as 0
            quantity = np.where(blank | (quantity == 0), np.float32(1), quantity)
            value = np.where(weight > 0, quantity, np.abs(quantity)) * weight
        rows = replace(rows.with_log(word=word), words=tuple(schema.words))
    reasons = {
        "a part of another line": is_part,
        "cancelled or refunded": is_undone,
        "no count": blank & np.isnan(value),
        "the count is not a number": np.isnan(value),
        "a count of 0": is_zero,
    }
    rows = rows.with_log(value=value).without(report, reasons)
    rows.tell(report, "kept", "no user, so anonymous", rows.log.user < 0)
    rows.tell(report, "kept", "a return, which is taken off that user's earlier purchases", rows.log.value < 0)
    return rows


def _voided(rows: Rows, schema: Schema) -> np.ndarray:
    """The lines whose order did not stand. They are no returns, which would cancel some other purchase."""
    table, void = rows.tables[0], np.zeros(len(rows), bool)
    if "status" in schema.roles:
        places, statuses = table.spellings(schema.roles["status"])
        own = places[rows.origin]
        void |= _from_order(statuses.map(is_void).to_numpy(bool)[own], is_blank(statuses)[own], rows.log.order)
    if "cancelled" in schema.roles:
        marked = _marks(table, schema.roles["cancelled"])[rows.origin]
        void |= _from_order(marked, ~marked, rows.log.order) if schema.known else marked
    return void


def _marks(table: Table, name: str) -> np.ndarray:
    """Where a column holds anything but a blank or a no."""
    places, text = table.spellings(name)
    return ~(is_blank(text) | text.str.lower().map(FLAGS).eq(False).to_numpy())[places]


def _overlap(rows: Rows) -> np.ndarray:
    """Identical lines within one file are real. Those that a later file repeats, time and all, are not."""
    starts = [start for _, start in rows.tables[0].parts]
    if len(starts) < 2 or (rows.log.time is None and rows.log.order is None):
        return np.zeros(len(rows), bool)
    line = pd.DataFrame(rows.log.columns).groupby(list(rows.log.columns), dropna=False, sort=False).ngroup()
    turn = line.groupby([line, np.searchsorted(starts, rows.origin, side="right")], sort=False).cumcount()
    return pd.DataFrame({"line": line, "turn": turn}).duplicated().to_numpy()
