"""What was typed or chosen in a widget, kept with the data set, so that it outlasts a reload and a restart."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import streamlit as st

from mfdash.errors import InputError
from mfdash.ui import state

LABEL = "typed"
MOST_KEPT = 500


@dataclass(frozen=True)
class Typed:
    values: str = "{}"  # JSON, by the widgets' keys


def kept(key: str, parse: Callable[[Any], Any] | None = None) -> dict[str, Any]:
    """The options that make a widget keep its value. A date is kept as text, and needs `parse`."""
    data_id = _data_id()
    if key not in st.session_state and key in (values := _values(data_id)):
        st.session_state[key] = parse(values[key]) if parse and values[key] else values[key]
    return {"key": key, "on_change": lambda: _keep(data_id, key, st.session_state[key])}


def value(key: str) -> Any:
    """For a page that needs it before it draws the widget."""
    return st.session_state.get(key, _values(_data_id()).get(key))


def keep(key: str, said: Any) -> None:
    """For what is no single widget's value. `value` gives it back."""
    if said != value(key):
        _keep(_data_id(), key, said)


def _data_id() -> str | None:
    """None where nothing can be saved. The values then last for the visit."""
    return data.id if (data := state.visit().data) and not state.read_only() else None


def _values(data_id: str | None) -> dict[str, Any]:
    record = state.workspace().attached(data_id, LABEL, Typed) if data_id else st.session_state.get(f"_{LABEL}")
    return json.loads((record or Typed()).values)


def _keep(data_id: str | None, key: str, said: Any) -> None:
    """The longest untouched make room."""
    others = [pair for pair in _values(data_id).items() if pair[0] != key][-MOST_KEPT:]
    record = Typed(json.dumps(dict([*others, (key, said)]), default=date.isoformat))
    if data_id is None:
        st.session_state[f"_{LABEL}"] = record
        return
    with suppress(InputError):  # a full disk must not stop anyone from looking around
        state.workspace().attach(data_id, LABEL, record, counted=False)
