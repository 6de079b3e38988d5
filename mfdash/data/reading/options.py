"""What the caller of `read` may say about a file. Whatever is left as None is worked out from the file."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from mfdash.data.dataset import Kind
from mfdash.data.ids import as_text
from mfdash.data.reading.event_words import EFFECTS
from mfdash.data.source import LIMITS, Limits, Source, Upload
from mfdash.errors import InputError

Column = str | int | bool | None  # a name, a position counted from 0, or False for "use none"
LAYOUTS = ("long", "wide", "wide-transposed")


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
    kind: Kind | None = None
    layout: str | None = None
    member: str | None = None
    day_first: bool | None = None
    decimal: str | None = None
    unrated: float | Sequence[float] | None = None
    event_weights: Mapping[str, float | str] | None = None
    min_user_rows: int = 1
    min_item_rows: int = 1
    drop_items: Sequence[Any] | None = None
    since: Any = None
    until: Any = None
    limits: Limits = LIMITS

    @classmethod
    def of(cls, said: dict[str, Any]) -> "Options":
        known = [field.name for field in fields(cls)]
        for name in said.keys() - known:
            raise InputError(f"read has no option {name!r}. It takes: {', '.join(known)}.")
        return cls(**{name: value for name, value in said.items() if value is not None})

    def __post_init__(self) -> None:
        choices = {"kind": ("ratings", "events"), "layout": LAYOUTS, "day_first": (True, False), "decimal": (".", ",")}
        for name, allowed in choices.items():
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

    def with_files(self, **files: Source | None) -> dict[str, Any]:
        """All that `read` was told, as values that JSON can hold. Nothing, if a table did not come from a file."""
        if not all(isinstance(file, str | os.PathLike | Upload | None) for file in files.values()):
            return {}
        names = {role: file.name if isinstance(file, Upload) else str(file) for role, file in files.items() if file}
        given = {one.name: getattr(self, one.name) for one in fields(self) if one.name != "limits"}
        given |= {"unrated": self.marks, "event_weights": self.event_weights and dict(self.event_weights)}
        given["drop_items"] = None if self.drop_items is None else as_text(self.drop_items).to_list()
        said = {name: value for name, value in given.items() if value != getattr(Options, name)}
        return json.loads(json.dumps(names | said, default=_plain))

    @property
    def marks(self) -> list[Any] | None:
        """`unrated`, as a list."""
        if self.unrated is None:
            return None
        return list(self.unrated) if isinstance(self.unrated, Sequence) else [self.unrated]


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_) else str(value)
