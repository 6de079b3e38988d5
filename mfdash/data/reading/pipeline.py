"""The steps of reading, in order."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.data import times
from mfdash.data.dataset import Dataset
from mfdash.data.events import last_time
from mfdash.data.ids import among
from mfdash.data.question import Question
from mfdash.data.reading.applying.long import apply
from mfdash.data.reading.applying.rows import Rows
from mfdash.data.reading.filters import filtered
from mfdash.data.reading.inferring.infer import infer
from mfdash.data.reading.opening.files import open_main, open_table
from mfdash.data.reading.opening.members import Member, named_for
from mfdash.data.reading.options import Options
from mfdash.data.reading.side import SideFacts, inline_side, read_side, tags_of, titles_of
from mfdash.data.reading.table import HEAD_ROWS, Table
from mfdash.data.report import Report
from mfdash.data.schema import Schema
from mfdash.data.source import Source
from mfdash.errors import InputError

_EXAMPLES = 3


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
    name, table, members = open_main(source, options)
    try:
        rows = _rows(table, options, report)
    except Question as question:
        question.examples = _examples(table, options, question)
        raise
    schema = report.schema
    if implicit is not None:
        rows = rows.followed_by(_touches(implicit, schema, options, report))
    rows = _with_every_time(rows, report).renumbered()

    sources = {"user": (users, rows.users), "item": (items, rows.items)}
    given = {
        role: side
        for role, (file, ids) in sources.items()
        if (side := _side(file, role, ids, members, options, report))
    }
    sides = {role: [one for one in (given.get(role), inline_side(rows, role, schema)) if one] for role in sources}
    rows = rows.renumbered(**{role: side.ids for role, side in given.items()}) if given else rows
    rows = rows.in_stored_order(schema.roles.get("time") if schema.kind == "ratings" else None)
    data = Dataset(
        schema.kind,
        rows.users,
        rows.items,
        rows.log,
        titles_of(rows.items, sides["item"]),
        tags_of(rows.users, "user", sides["user"], report),
        tags_of(rows.items, "item", sides["item"], report),
        name,
        schema.day_first,
        orders=rows.orders,
        words=rows.words,
        listed_users=among(rows.users, given["user"].ids) if "user" in given else None,
        listed_items=among(rows.items, given["item"].ids) if "item" in given else None,
        schema=schema,
    )
    _remark(data, rows, report)
    data = filtered(data, options, lambda reason, mask: rows.tell(report, "skipped", reason, mask))
    report.rows_kept, report.schema = len(data.log), data.schema or schema
    _require_rows(report.rows_kept, report)
    if not options.like and data.log.user.max() < 0:
        raise InputError(f"No row of {name} has a user. Name their column, or that of the orders, with user=.")
    if not options.like and schema.kind == "ratings" and np.isnan(data.log.value).all():
        raise InputError(f'No row of {name} has a rating. Pass kind="events" and value=False to count the rows.')
    if not options.like and not (data.taken & (data.log.user >= 0)).any():
        raise InputError(f"No event of {name} shows that a user took an item. Check value= and event_weights=.")
    return data


def _rows(table: Table, options: Options, report: Report) -> Rows:
    long = infer(table, options, report)
    report.findings += long.findings
    report.notes += long.notes
    report.warnings += long.warnings
    rows = apply(long, report.schema, report)
    long.judged.clear()
    _require_rows(len(rows), report)
    return rows


def _require_rows(count: int, report: Report) -> None:
    if not count:
        causes = sorted((one for one in report.findings if one.action == "skipped"), key=len, reverse=True)
        raise InputError(" ".join([f"No row of {report.name} is left.", *map(str, causes[:2])]))


def _examples(table: Table, options: Options, question: Question) -> dict[str, pd.DataFrame]:
    """The first rows that the answers read differently."""
    frames = {}
    for label, answer in question.choices.items():
        tried = replace(options, **{question.argument: answer})
        for _ in range(5):  # any later question gets its first answer
            with suppress(InputError):
                try:
                    rows = _rows(table.head(HEAD_ROWS), tried, report := Report())
                except Question as later:
                    tried = replace(tried, **{later.argument: next(iter(later.choices.values()))})
                    continue
                data = Dataset(
                    report.schema.kind, rows.users, rows.items, rows.log, orders=rows.orders, words=rows.words
                )
                frames[label] = data.events
            break
    rows_shown = slice(_EXAMPLES)
    if len(frames) > 1 and len({frame.shape for frame in frames.values()}) == 1:
        cells = np.array([frame.astype("str").fillna("").to_numpy() for frame in frames.values()])
        differing = np.flatnonzero((cells != cells[0]).any(axis=(0, 2)))
        rows_shown = differing[:_EXAMPLES] if len(differing) else rows_shown  # type: ignore[assignment]
    return {label: frame.iloc[rows_shown] for label, frame in frames.items()}


def _touches(source: Source, schema: Schema, options: Options, report: Report) -> Rows:
    """A second file's rows: touches without a value beside ratings, and more events beside events."""
    said = Options(
        kind="events",
        day_first=schema.day_first,
        year_first=options.year_first,
        decimal=options.decimal,
        encoding=options.encoding,
        limits=options.limits,
    )
    table, own = open_main(source, said)[1], Report()
    try:
        rows = _rows(table, said, own)
    except Question as question:
        if question.argument in ("day_first", "year_first", "decimal"):
            raise
        remedy = (
            "use words such as view or purchase"
            if question.argument == "event_weights"
            else "call its columns user and item"
        )
        raise InputError(f"{table.name} is unclear: {remedy}. {question.question}") from None
    if schema.kind == "ratings":
        rows = rows.without(own, {"no user": rows.log.user < 0, "no sign of interest": rows.log.value <= 0})
        own.findings = [finding for finding in own.findings if finding.action == "skipped"]
        rows = replace(rows.with_log(value=np.full(len(rows), np.nan, np.float32), word=None), words=())
    columns = "".join(f", {role} = {name}" for role, name in own.roles.items() if role in ("user", "item"))
    report.notes += [f"{table.name} adds {len(rows):,} views or purchases{columns}.", *own.notes]
    report.findings += own.findings
    report.warnings += own.warnings
    return rows


def _with_every_time(rows: Rows, report: Report) -> Rows:
    """Rows without a time take their user's first, so they never pass for the latest."""
    time = rows.log.time
    if time is None or not (missing := time == times.MISSING).any():
        return rows
    if missing.all():
        return rows.with_log(time=None)
    rows.tell(report, "kept", "no readable time, so given the user's first", missing)
    if (share := missing[rows.origin < len(rows.tables[0])].mean()) > 0.1:
        report.warnings.append(f"{share:.0%} of the rows have no readable time.")
    first = np.full(len(rows.users) + 1, np.iinfo(np.int64).max)
    np.minimum.at(first, rows.log.user[~missing], time[~missing])
    first[first == np.iinfo(np.int64).max] = time[~missing].min()
    return rows.with_log(time=np.where(missing, first[rows.log.user], time))


def _side(
    source: Source | None, role: str, known: pd.Index, members: list[Member], options: Options, report: Report
) -> SideFacts | None:
    if source is not None:
        return read_side(open_table(source, role, options.limits, options.encoding), role, known, report)
    for member in named_for(members, role)[:1] if len(members) > 1 else ():
        try:
            return read_side(member.load(), role, known, report)
        except InputError as error:  # nobody asked for this file, so it must not stop the rest
            report.notes.append(f"{member.name} was left out. {error}")
    return None


def _remark(data: Dataset, rows: Rows, report: Report) -> None:
    """On what is kept, and may surprise."""
    log = data.log
    if log.time is not None and data.has_dates:
        ends = log.time.min() + log.time.max()
        stray = (log.time > data.now) | (log.time < ends - last_time(ends - log.time))
        rows.tell(report, "kept", "a date far from all the rest", stray)
    if data.kind == "ratings":
        pairs = log.user.astype(np.int64) * len(data.items) + log.item
        if not np.diff(np.sort(pairs)).all():
            rated = np.flatnonzero(~np.isnan(log.value))
            earlier = rated[pd.Series(pairs[rated]).duplicated(keep="last")]
            rows.tell(report, "kept", "rated again later, and the latest rating stands", earlier)
