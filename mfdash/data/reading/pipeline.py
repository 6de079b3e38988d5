"""The steps of reading, in order."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.data import times
from mfdash.data.dataset import Dataset, Kind
from mfdash.data.events import Events
from mfdash.data.ids import among, named_items
from mfdash.data.question import Question
from mfdash.data.reading import merge
from mfdash.data.reading.files import open_source, open_table
from mfdash.data.reading.long import read_long
from mfdash.data.reading.members import Member, choose, named
from mfdash.data.reading.options import Options
from mfdash.data.reading.roles import Roles
from mfdash.data.reading.rows import Rows
from mfdash.data.reading.side import Side, inline_side, read_side, tags_of, titles_of
from mfdash.data.reading.table import ABOVE, Table, stripped
from mfdash.data.reading.vocabulary import rank
from mfdash.data.reading.wide import find_layout, read_wide
from mfdash.data.report import Report
from mfdash.data.source import Source
from mfdash.errors import InputError


@contextmanager
def _memory_returned() -> Iterator[None]:
    """Otherwise Arrow holds on to the size of the file while the model trains."""
    try:
        yield
    finally:
        pa.default_memory_pool().release_unused()


@_memory_returned()
def read_all(
    source: Source,
    items: Source | None,
    users: Source | None,
    implicit: Source | None,
    options: Options,
    report: Report,
) -> Dataset:
    """`report` is filled in step by step, so it shows the file's columns even where reading fails."""
    report.arguments = options.with_files(source=source, items=items, users=users, implicit=implicit)
    name, members = open_source(source, options.limits)
    main = choose(name, members, "main", options.member)
    rows, kind, day_first = _rows(main.load(), options, report)
    _require_rows(rows, report)
    if implicit is not None:
        rows = merge.joined(rows, _touches(implicit, kind, replace(options, day_first=day_first), report))
    rows = merge.dated(rows, options, report)
    _require_rows(rows, report)
    rows = merge.renumbered(rows)
    others = [member for member in members if member is not main]
    given = {"user": _side(users, "user", rows.users, others, options, report)}
    given["item"] = _side(items, "item", rows.items, others, options, report)
    inline = {role: inline_side(rows, role, report.roles) for role in given}
    sides = {role: [side for side in (given[role], inline[role]) if side] for role in given}
    if options.drop_items is not None:
        titles = titles_of(rows.items, sides["item"])
        dropped = named_items(rows.items, rows.items if titles is None else titles, options.drop_items, "drop")
        rows = rows.without(report, {"an item that you left out": dropped[rows.item]})
        _require_rows(rows, report)
    rows = merge.dense_core(merge.ordered(rows), options, report)
    _require_rows(rows, report)
    if any(given.values()) or options.drop_items is not None or max(options.min_user_rows, options.min_item_rows) > 1:
        rows = merge.renumbered(rows, *(side.ids if side else None for side in given.values()))
    if kind == "ratings" and np.isnan(rows.value).all():
        raise InputError(f'No row of {name} has a rating. Pass kind="events" and value=False to count the rows.')
    report.rows_kept = len(rows)
    return Dataset(
        kind,
        rows.users,
        rows.items,
        Events(rows.user, rows.item, rows.value, rows.time, rows.weight, rows.order, rows.price, rows.word),
        titles_of(rows.items, sides["item"]),
        tags_of(rows.users, "user", sides["user"], report),
        tags_of(rows.items, "item", sides["item"], report),
        name,
        day_first,
        orders=rows.orders,
        words=rows.words,
        listed_users=among(rows.users, given["user"].ids) if given["user"] else None,
        listed_items=among(rows.items, given["item"].ids) if given["item"] else None,
    )


def _rows(table: Table, options: Options, report: Report) -> tuple[Rows, Kind, bool | None]:
    if len(table.names) < 2:
        raise InputError(
            f"{table.name} has only one column with anything in it. It needs a user and an item, split by , ; | :: "
            "tabs or spaces."
        )
    uneven = sum(len(finding) for finding in table.findings if finding.reason != ABOVE)
    uneven += 0 if table.header else len(table.short)
    if uneven > max(10, len(table) / 2):
        raise InputError(f"{table.name} is not a table: {uneven:,} of its rows have too many or too few fields.")
    report.name, report.columns = table.name, table.names[:200]
    first = [stripped(table[name][:5]).str[:80] for name in report.columns[:30]]
    report.preview = [list(row) for row in zip(*first, strict=True)]
    report.layout = find_layout(table, options)
    report.findings += table.findings
    report.notes += table.notes
    if report.layout != "long":
        return *read_wide(table, report.layout == "wide-transposed", options, report), None
    roles = Roles(table, options)
    report.roles, report.guessed = roles.taken, roles.guessed
    if "time" not in roles.taken and options.time is None:
        for name in [name for name in roles.free if rank(name, "time") in (0, 1)][:1]:
            report.notes.append(f"The column {name!r} is left out, as most of it holds no dates.")
    return read_long(table, roles.taken, options, report)


def _require_rows(rows: Rows, report: Report) -> None:
    if not len(rows):
        causes = sorted((one for one in report.findings if one.action == "skipped"), key=len, reverse=True)
        raise InputError(" ".join([f"No row of {report.name} is left.", *map(str, causes[:2])]))


def _touches(source: Source, kind: Kind, options: Options, report: Report) -> Rows:
    """A second file's rows: touches without a value beside ratings, and more events beside events."""
    table, own = open_table(source, "main", options.limits), Report()
    try:
        rows, _, _ = _rows(table, Options(kind="events", day_first=options.day_first, decimal=options.decimal), own)
    except Question as question:
        if question.argument in ("day_first", "decimal"):
            raise
        raise InputError(f"{table.name} is unclear: call its columns user and item. {question.question}") from None
    _require_rows(rows, own)
    report.findings += own.findings
    columns = "".join(f", {role} = {name}" for role, name in own.roles.items() if role in ("user", "item"))
    report.notes += [f"{table.name} adds {len(rows):,} views or purchases{columns}.", *own.notes]
    return rows if kind == "events" else replace(rows, value=np.full(len(rows), np.nan, np.float32))


def _side(
    source: Source | None, role: str, known: pd.Index, members: list[Member], options: Options, report: Report
) -> Side | None:
    if source is not None:
        return read_side(open_table(source, role, options.limits), role, known, report)
    for member in named(members, role)[:1]:
        try:
            return read_side(member.load(), role, known, report)
        except InputError as error:  # nobody asked for this file, so it must not stop the rest
            report.notes.append(f"{member.name} was left out. {error}")
    return None


def pairs_of(table: Table, like: Dataset | None, options: Options) -> pd.DataFrame:
    roles = Roles(
        table, replace(options, value=False, event=False, weight=False, title=False, order=False, price=False)
    ).taken
    columns = {role: name for role, name in roles.items() if role in ("user", "item", "time")}
    frame = table.whole_frame()
    frame = frame[(frame[columns["user"]] != columns["user"]) | (frame[columns["item"]] != columns["item"])]
    pairs = pd.DataFrame({role: frame[name].array for role, name in columns.items()})
    if "time" in pairs:
        pairs["time"] = times.as_seconds(pairs["time"], like, options.day_first).view("datetime64[s]")
    return pairs
