"""The Schema of a table: first its layout, then its columns' roles, then what their cells mean."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd

from mfdash.data import times
from mfdash.data.ids import as_text
from mfdash.data.question import Question
from mfdash.data.reading import cells
from mfdash.data.reading.applying import shapes
from mfdash.data.reading.inferring import contents, event_words, item_lists, matrix, scales
from mfdash.data.reading.inferring.like import columns_as_before, is_plain, same_column, values_as_before
from mfdash.data.reading.inferring.roles import Roles
from mfdash.data.reading.known import BY_NAME, KnownLayout, recognise
from mfdash.data.reading.numbers import decimal_mark
from mfdash.data.reading.options import Options
from mfdash.data.reading.table import ABOVE, Table, is_number, stripped
from mfdash.data.reading.vocabulary.marks import ROUNDED_ID
from mfdash.data.reading.vocabulary.names import fits, rank, ranked
from mfdash.data.reading.vocabulary.ratings import verbal_scale
from mfdash.data.reading.vocabulary.statuses import void_share
from mfdash.data.report import Report
from mfdash.data.schema import Kind, Schema, named
from mfdash.errors import InputError

_FOR_EVENTS = ("order", "price", "total", "status", "cancelled")


def infer(table: Table, options: Options, report: Report) -> Table:
    """Returns the table with a row for each event. `report.schema` grows step by step, and shows how far it got."""
    like = options.like
    plain = like is not None and is_plain(table, like)
    options = values_as_before(like, options, plain) if like else options
    before = like if like and like.roles and not plain else None
    known = BY_NAME.get(before.known or "") if before else None if plain else recognise(table)
    report.schema = Schema(
        known=known.name if known else None,
        form=table.form,
        encoding=table.encoding,
        separator=table.separator,
        header=bool(table.header),
    )
    _show(table, report)
    table, options = _lengthened(table, options, known, before, report)
    is_matrix = report.schema.layout.startswith("wide")
    if not is_matrix:
        _show(table, report)
        options = columns_as_before(table, before, options) if before else options
    roles = Roles(table, options, known, may_guess=not plain)
    report.schema = replace(
        report.schema, columns=[] if is_matrix else table.names, roles=roles.taken, guessed=roles.guessed
    )
    with ThreadPoolExecutor(1) as helper:  # Arrow releases the GIL
        ids = helper.map(table.ids, [roles.taken[role] for role in ("user", "item", "order") if role in roles.taken])
        report.schema = _with_times(table, report.schema, options)
        report.schema = _with_values(table, report.schema, options, known)
        list(ids)
    report.schema = _with_placeholders(table, report.schema, options, known, before)
    report.schema = _with_facts(table, report.schema, before)
    if like and options.drop_items is None:
        report.schema = replace(report.schema, drop_items=like.drop_items)
    _remark(table, report.schema, options)
    return table


def _show(table: Table, report: Report) -> None:
    report.name, report.columns = table.name, table.names[:200]
    first = [stripped(table[name][:5]).str[:80] for name in report.columns[:100]]
    report.preview = [list(row) for row in zip(*first, strict=True)]


def _lengthened(
    table: Table, options: Options, known: KnownLayout | None, before: Schema | None, report: Report
) -> tuple[Table, Options]:
    """The table with a row for each event, and the options with the roles that its layout settles."""
    if known and known.refusal and options.item is None and not before:
        raise InputError(f"{table.name} is {known.name}, which has no column of products. {known.refusal}")
    layout, lists = options.layout, None
    if known and known.packed and recognise(table) is known:
        table, layout = shapes.unpacked(table, known.packed, options.limits), "long"
    elif before and before.item_separator is not None:
        column = same_column(table, before.roles["item"])
        lists = (column, before.item_separator) if column else None
    elif layout in ("baskets", "histories") or (layout is None and not (known and known.roles)):
        lists = item_lists.find_item_lists(table, options)
    if lists:
        layout, options = (layout, options) if before else item_lists.list_roles(table, lists[0], options)
        report.schema = replace(report.schema, layout=layout or "", item_separator=lists[1])
        table = shapes.unfolded(table, *lists, options.limits)
    elif layout in ("baskets", "histories") and not before:
        raise InputError(f"No line or cell of {table.name} holds a list of items. If it does, pass separator=.")
    else:
        _require_table(table)
        is_open = layout is None and not known and options.item is None and options.value is None
        if (layout := matrix.matrix_layout(table) if is_open else layout) in ("wide", "wide-transposed"):
            table, gaps = matrix.as_long(table, str(layout), options)
            report.schema = replace(report.schema, layout=str(layout), unrated=gaps)
            options = replace(options, user="user", item="item", value="value", unrated=gaps, anonymous=[])
    if not len(table):
        raise InputError(f"No row of {table.name} has an item with a value.")
    return table, options


def _require_table(table: Table) -> None:
    if len(table.names) < 2:
        raise InputError(
            f"{table.name} has only one column with anything in it. It needs a user and an item, split by , ; | :: "
            "tabs or spaces. For another separator, pass separator=."
        )
    uneven = sum(len(finding) for finding in table.findings if finding.reason != ABOVE)
    uneven += 0 if table.header else len(table.short)
    if uneven > max(10, len(table) / 2):
        raise InputError(
            f"{table.name} is not a table: {uneven:,} of its rows have too many or too few fields. If each line is a "
            'list of items, pass layout="baskets" or layout="histories".'
        )
    if uneven > max(2, len(table) / 10):
        table.warnings.append(f"{uneven:,} rows of {table.name} have too many or too few fields.")


def _with_times(table: Table, schema: Schema, options: Options) -> Schema:
    like = options.like
    if "time" not in schema.roles:
        for name in [name for name in schema.unused if rank(name, "time") in (0, 1) and options.time is None][:1]:
            table.notes.append(f"The column {name!r} is left out, as most of it holds no dates.")
        return schema
    name = schema.roles["time"]
    seconds, style = cells.seconds(
        table, name, times.DateStyle(options.day_first, options.year_first, bool(like and like.steps))
    )
    if (seconds == times.MISSING).all():
        raise InputError(f"The column {name!r} holds no times. Name another with time=, or pass time=False.")
    if like and "time" in like.roles and like.steps != style.steps:
        now, then = ("steps", "dates") if style.steps else ("dates", "steps")
        raise InputError(f"The times have changed: {name!r} holds {now}, and the earlier data had {then}.")
    if options.day_first is not None and style.day_first not in (None, options.day_first):
        first, other = ("day", "month") if style.day_first else ("month", "day")
        table.warnings.append(f"The dates in {name!r} begin with the {first}, not the {other}, and are read so.")
    day_first = options.day_first if style.day_first is None else style.day_first
    return replace(schema, day_first=day_first, year_first=style.year_first, steps=style.steps)


def _with_values(table: Table, schema: Schema, options: Options, known: KnownLayout | None) -> Schema:
    name, like = schema.roles.get("value", ""), options.like
    written = [schema.roles[role] for role in ("price", "total", "value", "weight") if role in schema.roles]
    marks = (
        decimal_mark(table.spellings(one)[1], fits(one, "count")) for one in written if not is_number(table[one].type)
    )
    verbal = like.verbal if like and like.verbal else None
    if name and not verbal and contents.numbers(table, name) is None:
        verbal = verbal_scale(contents.filled(table, name))
    schema = replace(schema, decimal=options.decimal or next(filter(None, marks), None), verbal=verbal or {})
    levels, counts = scales.tally(cells.values(table, schema, "value")[0])
    schema = replace(schema, kind=options.kind or _kind(table, schema, known, levels, counts))
    if schema.kind == "events":
        return _with_words(table, schema, options, known)
    if not name:
        raise InputError(f"{table.name} has no column of ratings. Name one with value=, or read it as events.")
    unrated = scales.unrated_marks(levels, counts) if options.marks is None else [float(one) for one in options.marks]
    real = ~np.isin(levels, np.array(unrated, np.float32))
    roles = {role: one for role, one in schema.roles.items() if role not in _FOR_EVENTS or getattr(options, role)}
    scale = like.scale if like and like.scale else scales.bounds(levels[real], counts[real])
    return replace(schema, roles=roles, unrated=unrated, scale=scale)


def _kind(table: Table, schema: Schema, known: KnownLayout | None, levels: np.ndarray, counts: np.ndarray) -> Kind:
    name = schema.roles.get("value", "")
    if known and known.kind:
        return known.kind
    if "event" in schema.roles and not fits(name, "rating"):
        return "events"
    try:
        kind = scales.judge_kind(name, levels, counts)
    except Question:
        if not known:
            raise
        table.notes.append('Most values are 1, so they are read as counts. If they are ratings, pass kind="ratings".')
        return "events"
    if kind == "events" and fits(name, "rating"):
        table.notes.append(f"The values of {name!r} are all alike or look like counts, so they are read as events.")
    return kind


def _with_words(table: Table, schema: Schema, options: Options, known: KnownLayout | None) -> Schema:
    like, name = options.like, schema.roles.get("event")
    if name is None:
        if options.event_weights:
            raise InputError("event_weights needs a column of words such as view or purchase. Name it with event=.")
        return schema
    places, spellings = table.spellings(name)
    counts = pd.Series(np.bincount(places, minlength=len(spellings)), spellings).drop(name, errors="ignore")
    usual = {
        word: one for word, one in (known.event_weights if known else {}).items() if word in counts.index.str.lower()
    }
    before = like.words if like and (like.roles or like.words) else None
    words, unknown = event_words.weigh(
        counts[counts > 0], ({} if like else usual) | dict(options.event_weights or {}), before
    )
    if unknown:
        fate = "count as views" if before is None else "count for nothing"
        (table.notes if before is None else table.warnings).append(f"Unknown events {fate}: {named(unknown)}.")
    is_own = like is not None and schema.roles.get("value") == "value" and name == "event"
    return replace(
        schema, words=words, weighted=bool(like and is_own and (like.weighted or like.roles.get("value") != "value"))
    )


def _with_placeholders(
    table: Table, schema: Schema, options: Options, known: KnownLayout | None, before: Schema | None
) -> Schema:
    """The ids that stand for none."""
    patterns, placeholders = dict(known.placeholders if known else {}), {}
    if known and "title" in schema.roles:  # the product's name then stands in
        patterns["item"] = "|".join([ROUNDED_ID, patterns.get("item", ROUNDED_ID)])
    for role in (role for role in ("user", "item", "order") if role in schema.roles):
        name, has_guests = schema.roles[role], role == "user" and schema.kind == "events"
        found = set(options.like.placeholders.get(role, ()) if options.like else ())
        if before is None or role != "item":
            found.update(contents.placeholders(table, name, has_guests, has_guests and not options.like))
        if role in patterns:
            ids = table.ids(name)[1]
            found.update(ids[ids.str.fullmatch(f"(?:{patterns[role]})")])
        is_said = role == "user" and options.anonymous is not None
        placeholders[role] = as_text(options.anonymous).to_list() if is_said else sorted(found)
    return replace(schema, placeholders={role: ids for role, ids in placeholders.items() if ids})


def _with_facts(table: Table, schema: Schema, before: Schema | None) -> Schema:
    """The columns that describe users and items, or say how much of a line was returned."""
    if before:
        facts = {name: role for old, role in before.facts.items() if (name := same_column(table, old))}
        return replace(schema, facts=facts)
    facts = {
        name: role
        for role, sort in (("item", "genres"), ("user", "attribute"))
        for name in ranked(schema.unused, sort)
        if fits(name, "consent") or contents.follows(table, name, schema.roles[role])
    }
    if schema.kind == "events" and "value" in schema.roles:
        # What came back was also refunded, so only one such column counts.
        facts |= dict.fromkeys(ranked(schema.unused, "returned")[:1] + ranked(schema.unused, "unsent")[:1], "returned")
    return replace(schema, facts=facts)


def _remark(table: Table, schema: Schema, options: Options) -> None:
    """On ids that were joined, and on cancellations that no role covers."""
    for role in ("user", "item"):
        if joined := table.respelled.get(schema.roles[role]):
            table.notes.append(
                f"Of the {role}s, {len(joined):,} came in several ways that differ only in spaces, in how accents are "
                "stored, or in an email's capitals. Each counts as one."
            )
    if schema.kind == "events" and "order" in schema.roles and not (options.like or options.status or schema.known):
        for name in schema.unused[:100]:
            if void_share(table.sample(name)) > 0:
                table.warnings.append(
                    f"The column {name!r} says that some lines were cancelled or returned, but it is left out. To skip "
                    "those lines, name it with status=."
                )
