"""Fragments and dialogs. They rerun without their page, so each first checks that it may still be shown."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import streamlit as st

from mfdash.ui import state
from mfdash.workspace.access import AccessError

Arguments = ParamSpec("Arguments")


def fragment(draw: Callable[Arguments, Any], **options: Any) -> Callable[Arguments, Any]:
    """In place of `st.fragment`."""
    return st.fragment(_checked(draw), **options)  # noqa: TID251


def dialog(title: str, **options: Any) -> Callable[[Callable[Arguments, Any]], Callable[Arguments, Any]]:
    """In place of `st.dialog`."""
    return lambda draw: st.dialog(title, **options)(_checked(draw))  # noqa: TID251


def expander(label: str, draw: Callable[[], Any], icon: str | None = None, key: str | None = None) -> None:
    """For formulas, code and tables. The browser builds all that `st.expander` holds, though it is closed."""

    def show() -> None:
        if (box := st.expander(label, icon=icon, key=key or label, on_change="rerun")).open:
            with box:
                draw()

    fragment(show)()


def _checked(draw: Callable[Arguments, Any]) -> Callable[Arguments, Any]:
    @wraps(draw)
    def checked(*arguments: Arguments.args, **named: Arguments.kwargs) -> Any:
        try:
            state.access().check()
        except AccessError:
            st.rerun()  # the whole page says what has happened, and drops all that it showed
        return draw(*arguments, **named)

    return checked
