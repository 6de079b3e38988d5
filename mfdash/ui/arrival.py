"""Brings the view and the keyboard's focus to the top of a page, and closes the menu that covers it on a phone."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from mfdash.server import app as server

COUNT = "_arrivals"


@cache
def _component() -> Any:
    script = (Path(__file__).parent / "assets" / "arrival.js").read_text(encoding="utf-8")
    return st.components.v2.component("arrival", js=script)


def watch(page: str) -> None:
    if server.running.is_set():
        _component()(key="arrival", data={"token": f"{page}/{st.session_state.get(COUNT, 0)}"})


def again() -> None:
    """For the next run of this page."""
    st.session_state[COUNT] = st.session_state.get(COUNT, 0) + 1
