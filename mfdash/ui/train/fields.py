"""The widgets of the Train form, one for each kind of setting."""

from typing import Any

import streamlit as st

from mfdash.api import planning
from mfdash.api.planning import Option
from mfdash.ui import text, typed
from mfdash.ui.train import formula


def number(place: Any, name: str, key: str, default: int | None = None, blank: str = "automatic") -> Any:
    """It has no bounds: past one, Streamlit would keep the last value and let the user train with that."""
    spec = planning.spec(name)
    return place.number_input(
        spec.label,
        value=default,
        step=0.01 if spec.kind is float else 1,
        format="%g" if spec.kind is float else None,
        help=spec.help,
        placeholder=blank,
        **typed.kept(f"{key}-{name}"),
    )


def switches(options: list[Option], key: str) -> dict[str, bool]:
    """Only those that differ from the usual. One that can't be had says why."""
    given = {}
    grid = st.grid(4 if len(options) > 5 else 5, min_column_width=150) if options else None
    for option in options:
        assert grid
        label = option.label if option.obstacle else f"{option.label} {formula.swatch(option.name)}".strip()
        with grid.container(gap="xsmall"):
            own = f"{key}-{option.name}-{bool(option.obstacle)}"
            on = st.toggle(label, option.is_default, disabled=bool(option.obstacle), **typed.kept(own))
            st.caption(text.literal(option.obstacle or option.help))
        if on != option.is_default:
            given[option.name] = on
    return given
