"""What the caller of `read` may say about a file. Whatever is left as None is worked out from the file."""

import codecs
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.ids import as_text
from mfdash.data.reading.vocabulary.events import EFFECTS
from mfdash.data.schema import LAYOUTS, Kind, Schema
from mfdash.data.source import LIMITS, Limits, source_name
from mfdash.errors import InputError

Column = str | int | bool | None  # a name, a position counted from 0, or False for "use none"
FILTERS = ("min_user_rows", "min_item_rows", "drop_items", "since", "until")
_CHOICES = {
    "kind": ("ratings", "events"),
    "layout": tuple(LAYOUTS),
    "day_first": (True, False),
    "year_first": (True, False),
    "decimal": (".", ","),
}


@dataclass(frozen=True)
class Options:
    user: Column = None
    item: Column = None
    value: Column = None
    time: Column = None
    weight: Column = None
    event: Column = None
    title: Column = None
    order: Column = None
    price: Column = None
    total: Column = None
    clock: Column = None
    status: Column = None
    cancelled: Column = None
    kind: Kind | None = None
    layout: str | None = None
    member: str | None = None
    query: str | None = None
    encoding: str | None = None
    separator: str | None = None
    day_first: bool | None = None
    year_first: bool | None = None
    decimal: str | None = None
    unrated: float | Sequence[float] | None = None
    anonymous: Any = None
    event_weights: Mapping[str, float | str] | None = None
    min_user_rows: int = 1
    min_item_rows: int = 1
    drop_items: Sequence[Any] | None = None
    since: Any = None
    until: Any = None
    like: Schema | None = None
    limits: Limits = LIMITS

    @classmethod
    def of(cls, said: dict[str, Any]) -> "Options":
        known = [field.name for field in fields(cls)]
        for name in said.keys() - known:
            raise InputError(f"read has no option {name!r}. It takes: {', '.join(known)}.")
        given = {name: value for name, value in said.items() if value is not None}
        if "like" in given:
            given["like"] = _schema_of(given["like"])
        return cls(**given)

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} must be {' or '.join(map(repr, allowed))}, not {getattr(self, name)!r}.")
        for name in ("min_user_rows", "min_item_rows"):
            if not isinstance(getattr(self, name), Integral) or getattr(self, name) < 0:
                raise InputError(f"{name} must be a whole number, not {getattr(self, name)!r}.")
        for word, weight in (self.event_weights or {}).items():
            if not (abs(float(weight)) < 1e9 if isinstance(weight, Real) else str(weight) in EFFECTS):
                raise InputError(f"The weight of {word!r} must be a number or one of {list(EFFECTS)}, not {weight!r}.")
        if not all(isinstance(mark, Real) and not isinstance(mark, bool) for mark in self.marks or ()):
            raise InputError(f"unrated must be a number or a list of numbers, not {self.unrated!r}.")
        mark = self.separator
        if mark is not None and not (isinstance(mark, str) and 0 < len(mark) <= 8 and not set(mark) & set('"\n\r\0')):
            raise InputError(f"separator must be a few characters other than quotes and line breaks, not {mark!r}.")
        try:
            b"a".decode(codecs.lookup(self.encoding or "utf-8").name, "replace")
        except (LookupError, TypeError, ValueError):
            raise InputError(f"There is no encoding {self.encoding!r}. Name one such as utf-8 or cp1250.") from None

    def with_files(self, **files: Any) -> dict[str, Any]:
        """All that `read` was told, as values that JSON can hold. Nothing, if that would not do to repeat it."""
        names = {role: source_name(file) for role, file in files.items() if file is not None}
        if None in names.values() or self.like:
            return {}
        given = {one.name: getattr(self, one.name) for one in fields(self) if one.name != "limits"}
        given |= {"unrated": self.marks, "event_weights": self.event_weights and dict(self.event_weights)}
        given |= {
            name: as_text(given[name]).to_list() for name in ("drop_items", "anonymous") if given[name] is not None
        }
        said = {name: value for name, value in given.items() if value != getattr(Options, name)}
        return json.loads(json.dumps(names | said, default=_plain))

    @property
    def marks(self) -> list[Any] | None:
        """`unrated`, as a list."""
        if self.unrated is None:
            return None
        return list(self.unrated) if isinstance(self.unrated, Sequence) else [self.unrated]


def earlier(like: Any) -> Schema | Dataset:
    """Itself, or the data set that it holds as its `data` or in its `model`."""
    found = like
    while not isinstance(found, Schema | Dataset):
        if (found := getattr(found, "data", getattr(found, "model", None))) is None or isinstance(found, memoryview):
            raise InputError(f"like= takes a model, a data set or a Schema, not {type(like).__name__}.")
    return found


def _schema_of(like: Any) -> Schema:
    if isinstance(found := earlier(like), Schema):
        return found
    steps = found.now is not None and not found.has_dates
    return found.schema or Schema(found.kind, day_first=found.day_first, steps=steps, words=list(found.words))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_) else str(value)
