"""The tab and the user are in the page's address, so a reload or a bookmark comes back to them."""

import streamlit as st

from mfdash.ui.recommend import saved


def asked(name: str) -> str | None:
    """What the address says or, where it says nothing, what was last shown."""
    return st.query_params.get(name) or saved.draft(f"last-{name}")


def show(name: str, value: str) -> None:
    if st.query_params.get(name) != value:
        st.query_params[name] = value
    saved.keep_draft(f"last-{name}", value)
