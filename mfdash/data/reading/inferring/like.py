"""`like=`: an earlier Schema answers all that would be inferred. What it cannot answer has changed, and is named."""

from dataclasses import replace
from typing import Any

from mfdash.data.reading.options import Options
from mfdash.data.reading.table import Table
from mfdash.data.reading.vocabulary.spelling import words
from mfdash.data.schema import LINE, POSITION, ROLES, Schema, named
from mfdash.errors import InputError

_DISPENSABLE = ("title", "price", "total", "order")


def is_plain(table: Table, like: Schema) -> bool:
    """Whether these rows have mfdash's own columns, as `data.events` does, in place of the earlier file's."""
    has_own = like.layout == "long" and all(same_column(table, like.roles.get(role)) for role in ("user", "item"))
    return not has_own and {"user", "item"} <= set(table.names)


def same_column(table: Table, name: str | None) -> str | None:
    if name is None or name in table.places:
        return name
    return next((other for other in table.names if words(other) == words(name)), None)


def values_as_before(like: Schema, options: Options, plain: bool) -> Options:
    """What the caller says still comes first."""
    answers: dict[str, Any] = {name: getattr(like, name) for name in ("kind", "day_first", "year_first")}
    if plain:  # a blank value is mfdash's own way to say "seen but not rated"
        answers |= {"layout": "long", "user": "user", "item": "item", "unrated": [float("nan")]}
    elif like.roles:
        answers |= {"layout": like.layout, "decimal": like.decimal, "unrated": like.unrated}
    return replace(options, **{name: answer for name, answer in answers.items() if getattr(options, name) is None})


def columns_as_before(table: Table, like: Schema, options: Options) -> Options:
    """Notes the columns that are new. One that is gone is an error, unless no event would differ without it."""
    if not like.header and not table.header and len(table.names) != len(like.columns):
        raise InputError(f"{table.name} has {len(table.names)} columns, and the earlier data had {len(like.columns)}.")
    roles: dict[str, Any] = {role: False for role in ROLES if getattr(options, role) is None}
    gone: dict[str, str] = {}
    for role in (role for role in like.roles if role in roles):
        roles[role] = same_column(table, like.roles[role]) or same_column(table, role) or False
        gone |= {} if roles[role] else {role: f"{like.roles[role]!r} (the {role})"}
    if gone.keys() - set(_DISPENSABLE):
        raise InputError(
            f"The columns have changed: {table.name} has no {' or '.join(gone.values())}. It has: "
            f"{named([name for name in table.names if name not in (LINE, POSITION)])}."
        )
    table.warnings += [f"{table.name} has no column {column}, which the earlier data had." for column in gone.values()]
    before = {words(name) for name in like.columns}
    if new := [name for name in table.names if words(name) not in before and name not in roles.values()]:
        table.notes.append(f"Columns that the earlier data did not have: {named(new)}.")
    return replace(options, **roles)
