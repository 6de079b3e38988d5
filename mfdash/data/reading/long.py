"""A table with a row for each time that a user met an item."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mfdash.data import times
from mfdash.data.dataset import Kind
from mfdash.data.reading import contents, event_words, scales
from mfdash.data.reading.numbers import as_numbers, is_blank
from mfdash.data.reading.options import Options
from mfdash.data.reading.rows import Rows, read_ids
from mfdash.data.reading.table import Table, as_strings, distinct
from mfdash.data.reading.vocabulary import fits, spelled_rating, verbal_scale
from mfdash.data.report import Report
from mfdash.errors import InputError


def read_long(table: Table, roles: dict[str, str], options: Options, report: Report) -> tuple[Rows, Kind, bool | None]:
    """The usable rows, their kind, and whether the file's dates put the day first."""
    with ThreadPoolExecutor(1) as helper:  # Arrow releases the GIL
        both_ids = helper.map(read_ids, (table[roles["user"]], table[roles["item"]]))
        value, blank = _numbers(table, roles.get("value"), options)
        time, day_first = read_times(table, roles["time"], options.day_first) if "time" in roles else (None, None)
        (user, users), (item, items) = both_ids
    weight = _numbers(table, roles["weight"], options)[0] if "weight" in roles else None
    rows = Rows(users, items, user, item, value, time, weight, np.arange(len(table), dtype=np.int32), (table,))
    if ((user < 0) & (item < 0)).any():
        rows = rows.take(~_empty_rows(table, (user < 0) & (item < 0)))
    header = [_position(ids, table.written(roles[role])) for role, ids in (("user", users), ("item", items))]
    needed = max(table.places[name] for role, name in roles.items() if role not in ("title", "order", "price"))
    short = np.zeros(len(table), bool)
    short[[row for row, width in table.short.items() if width <= needed]] = True
    reasons = {
        "too few fields": short[rows.origin],
        "the header again": (rows.user == header[0]) & (rows.item == header[1]),
        "no item": rows.item < 0,
    }
    rows = rows.without(report, reasons)
    for ids in (users, items):
        for spoiled in ids[ids.str.fullmatch(r"\d[.,]\d+E\+\d+")][:1]:
            report.notes.append(
                f"A spreadsheet has rounded ids such as {spoiled}. If they lost digits, export them as text."
            )
    name = roles.get("value", "")
    if "event" in roles and not fits(name, "rating") and options.kind != "ratings":
        kind: Kind = "events"
    else:
        kind = options.kind or scales.judge_kind(name, *scales.tally(rows.value))
    if kind == "ratings":
        if not name:
            raise InputError(f"{table.name} has no column of ratings. Name one with value=, or read it as events.")
        rows = rows.without(report, {"no user": rows.user < 0})
        rows = _ratings(rows, blank[rows.origin], "event" in roles, options, report)
    else:
        if fits(name, "rating") and not options.kind:
            report.notes.append(
                f"The values of {name!r} are all alike or look like counts, so they are read as events."
            )
        rows = _events(rows, blank[rows.origin], roles.get("event"), options, report)
        rows.tell(report, "kept", "no user, so anonymous", rows.user < 0)
        if "order" in roles:
            order, orders = read_ids(table[roles["order"]])
            rows = replace(rows, order=order[rows.origin], orders=orders)
        if "price" in roles:
            rows = replace(rows, price=_numbers(table, roles["price"], options)[0][rows.origin])
    return _weighted(rows, report), kind, day_first


def read_times(table: Table, name: str, day_first: bool | None) -> tuple[np.ndarray, bool | None]:
    column = table[name]
    if not (
        pa.types.is_timestamp(column.type) or pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    ):
        column = column if column.type == pa.string() else as_strings(column)
    seconds, day_first = times.parse(column, day_first)
    if (seconds == times.MISSING).all():
        raise InputError(f"The column {name!r} holds no times. Name another with time=, or pass time=False.")
    return seconds, day_first


def _position(ids: pd.Index, name: str) -> int:
    return ids.get_loc(name) if name and name in ids else -2


def _empty_rows(table: Table, suspects: np.ndarray) -> np.ndarray:
    cells = table.cells.filter(suspects)
    blanks = [np.asarray(pc.equal(pc.utf8_trim_whitespace(as_strings(column)), "")) for column in cells.columns]
    empty = suspects.copy()
    empty[suspects] = np.logical_and.reduce(blanks)
    return empty


def _numbers(table: Table, name: str | None, options: Options) -> tuple[np.ndarray, np.ndarray]:
    """float32 values, NaN where there is none; and which cells were blank rather than unreadable."""
    if name is None:
        return np.ones(len(table), np.float32), np.zeros(len(table), bool)
    if pa.types.is_floating(table[name].type) or pa.types.is_integer(table[name].type):
        numbers = table[name].to_numpy()
        return np.where(np.abs(numbers) < 1e30, numbers, np.nan).astype(np.float32), np.isnan(numbers)
    places, text = distinct(table[name])
    if contents.numbers(table, name) is None and (verbal := verbal_scale(contents.filled(table, name))) is not None:
        numbers = spelled_rating(text).map(verbal).to_numpy(np.float32)
    else:
        numbers = as_numbers(text, options.decimal, counts=fits(name, "count")).astype(np.float32)
    return numbers[places], is_blank(text)[places]


def _ratings(rows: Rows, blank: np.ndarray, in_log: bool, options: Options, report: Report) -> Rows:
    """In a log of events, a row without a rating is a view or a purchase; elsewhere it is a gap."""
    levels, counts = scales.tally(rows.value)
    marks = scales.unrated_marks(levels, counts) if options.marks is None else options.marks
    report.unrated = [float(mark) for mark in marks if not np.isnan(mark)]
    real = ~np.isin(levels, marks32 := np.array(marks, np.float32))
    unrated = np.isin(rows.value, marks32) | (blank & (in_log or bool(np.isnan(marks).any())))
    stray = np.isin(rows.value, np.float32(scales.strays(levels[real], counts[real])))
    if unrated.any():
        spelled = " or ".join(f"{mark:g}" for mark in report.unrated) or "a blank"
        rows.tell(report, "kept", f"{spelled} means seen but not rated", unrated)
    reasons = {
        "no rating": blank & ~unrated,
        "the rating is not a number": np.isnan(rows.value) & ~unrated,
        "the rating is far outside the scale": stray,
    }
    return replace(rows, value=np.where(unrated, np.float32("nan"), rows.value)).without(report, reasons)


def _events(rows: Rows, blank: np.ndarray, event: str | None, options: Options, report: Report) -> Rows:
    value, reasons = rows.value, {}
    if event:
        places, spellings = distinct(rows.tables[0][event])
        places = places[rows.origin]
        counts = pd.Series(np.bincount(places, minlength=len(spellings)), spellings)
        words, _ = event_words.weigh(counts[counts > 0], options.event_weights or {})
        report.event_weights = {word.name: word.weight for word in words}
        word = pd.Index(list(report.event_weights)).get_indexer(spellings.str.lower()).astype(np.int16)[places]
        weights = np.float32([*report.event_weights.values(), 1])[word]
        value = np.where(blank, np.float32(1), np.where(weights < 0, np.abs(value), value)) * weights
        rows = replace(rows, word=word, words=tuple(words))
    elif options.event_weights:
        raise InputError("event_weights needs a column of words such as view or purchase. Name it with event=.")
    reasons |= {
        "no count": blank & np.isnan(value),
        "the count is not a number": np.isnan(value),
        "a count of 0": (value == 0) & (not event),
    }
    return replace(rows, value=value).without(report, reasons)


def _weighted(rows: Rows, report: Report) -> Rows:
    if rows.weight is None:
        return rows
    rows.tell(report, "kept", "no weight, so given 1", np.isnan(rows.weight))
    weight = np.nan_to_num(rows.weight, nan=1)
    return replace(rows, weight=weight).without(report, {"a weight of 0 or less": weight <= 0})
