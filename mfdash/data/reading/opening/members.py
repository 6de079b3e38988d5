"""Which of several files or sheets hold the ratings, and which describe items and users. Like ones are joined."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from mfdash.data.question import Question
from mfdash.data.reading.table import Table, as_strings, numbered
from mfdash.data.reading.vocabulary.names import fits, rank
from mfdash.data.reading.vocabulary.spelling import words
from mfdash.data.schema import named
from mfdash.data.source import Limits
from mfdash.errors import InputError


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    load: Callable[[], Table]
    hidden: bool = False  # a sheet that its author put away


def named_for(members: list[Member], role: str) -> list[Member]:
    """Those whose names say best that they hold the "ratings", or describe each "item" or "user"."""
    ranks = {member.name: rank(_stem(member.name), f"{role} file") for member in members if not member.hidden}
    best = min((found for found in ranks.values() if found is not None), default=-1)
    return [member for member in members if ranks.get(member.name) == best]


def side_role(name: str) -> str | None:
    """ "item" or "user", where a file's name says that it describes them."""
    fitting = [role for role in ("ratings", "item", "user") if fits(_stem(name), f"{role} file")]
    return None if not fitting or fitting[0] == "ratings" else fitting[0]


def main_table(name: str, members: list[Member], wanted: str | None, limits: Limits) -> Table:
    """The ratings or events. Every other member that is not named for items or users is said to be left out."""
    if not members:
        raise InputError(f"{name} holds no table.")
    if wanted is not None:
        for member in members:
            if wanted in (member.name, PurePosixPath(member.name).name):
                return member.load()
        raise InputError(f"{name} has no {wanted!r}. It holds: {', '.join(member.name for member in members[:20])}.")
    shown = [member for member in members if not member.hidden] or members
    others = [member for member in shown if not side_role(member.name)] or shown
    found = sorted(named_for(shown, "ratings") or others, key=lambda member: -member.size)
    first = found[0].load()
    tables, size = {found[0].name: first}, found[0].size
    is_told_apart = found[0] in named_for(shown, "ratings") and not first.header  # as MovieLens's u.data is
    for member in found[1:] + [one for one in others if one not in found and _is_numbered(one.name, is_told_apart)]:
        limits.check(name, bytes=(size := size + member.size))
        try:
            table = member.load()
        except InputError:
            if member in found and 3 * member.size > found[0].size:
                raise
            continue
        if have_same_columns(first, table):
            tables[member.name] = table
        elif member in found and (3 * member.size > found[0].size or named_for(shown, "ratings")):
            choices = {member.name: member.name for member in found[:8]}
            raise Question(f"Which part of {name} holds the ratings or events?", "member", choices)
    table = joined_tables(name, [tables[member.name] for member in members if member.name in tables], limits)
    left = [
        one.name + " (hidden)" * one.hidden for one in members if one.name not in tables and not side_role(one.name)
    ]
    table.notes += [f"Parts of {name} that are left out: {named(left)}."] * bool(left)
    return table


def _is_numbered(name: str, is_told_apart: bool) -> bool:
    """Beside a sheet called Orders, one called 2023 or Sheet2 may hold more of them. One called Returns does not."""
    return not is_told_apart and any(map(str.isdigit, _stem(name)))


def have_same_columns(one: Table, other: Table) -> bool:
    if one.header and other.header:
        return sorted(map(_key, _labelled(one))) == sorted(map(_key, _labelled(other)))
    return not one.header and not other.header and one.names == other.names


def _labelled(table: Table) -> list[str]:
    """The columns, less pandas's index."""
    is_long = table.header and not table.folded and any(fits(name, "user", "order") for name in table.names)
    return [name for name in table.names if table.written(name) or not is_long]


def _key(name: str) -> str:
    return words(name) or name


def joined_tables(name: str, tables: list[Table], limits: Limits) -> Table:
    """One after another. Columns are matched by name, in whatever order each file has them."""
    first = tables[0]
    if len(tables) == 1:
        return first
    for table in tables[1:]:
        if not have_same_columns(first, table):
            raise InputError(
                f"{first.name} and {table.name} have different columns, so they cannot be joined. One has "
                f"{named(first.names)}; the other {named(table.names)}."
            )
    starts = np.cumsum([0, *map(len, tables)]).tolist()
    limits.check(name, rows=starts[-1], cells=starts[-1] * len(first.names))
    keyed = [{_key(column): column for column in table.names} for table in tables]
    columns = []
    for column in _labelled(first):
        parts = [
            one[column if column in one.places else own[_key(column)]] for one, own in zip(tables, keyed, strict=True)
        ]
        parts = parts if len({part.type for part in parts}) == 1 else [as_strings(part) for part in parts]
        columns.append(pa.chunked_array([chunk for part in parts for chunk in part.chunks]))
    files = [f"{table.name} ({len(table):,} rows)" for table in tables]
    return replace(
        first,
        name=name,
        cells=numbered(columns),
        header=first.header and [first.written(column) for column in _labelled(first)],
        lines=np.concatenate([table.lines for table in tables]),
        short={
            start + row: width
            for table, start in zip(tables, starts, strict=False)
            for row, width in table.short.items()
        },
        findings=[finding for table in tables for finding in table.findings],
        notes=[
            f"Joined, as they have the same columns: {named(files)}.",
            *(one for table in tables for one in table.notes),
        ],
        warnings=[warning for table in tables for warning in table.warnings],
        row_labels=None,
        parts=[
            (part, start + offset)
            for table, start in zip(tables, starts, strict=False)
            for part, offset in table.parts or [(table.name, 0)]
        ],
    )


def _stem(path: str) -> str:
    name = PurePosixPath(path).name
    return words(name if name.startswith("u.") else name.split(".")[0])
