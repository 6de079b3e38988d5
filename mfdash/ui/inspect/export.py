"""Downloads of the factors and biases."""

import io
from collections.abc import Callable
from functools import partial
from typing import IO

import streamlit as st

from mfdash.analysis import export
from mfdash.model.fitted import Model
from mfdash.ui import state
from mfdash.ui.inspect import names

RATING = """
# Predicted ratings of the first user, before time terms and clipping
ratings = saved["mean"] + saved["user_bias"][0] + saved["item_bias"] + saved["item_factors"] @ saved["user_factors"][0]
"""
INTEREST = """
# The first user's interest in each item that they don't have
interest = saved["item_interest"] @ saved["user_interest"][0]
"""


def show(model: Model) -> None:
    users = state.shows_users()
    whose = "items' and users'" if users else "items'"
    st.markdown(f"Take the {whose} factors and biases with you. The first columns are the named factors, in order.")
    with st.container(horizontal=True):
        tables = partial(export.write_tables, model, users=users, names=names.of(model))
        _download("CSV tables", "factors.zip", tables)
        _download("NumPy arrays", "factors.npz", partial(export.write_numpy, model, users=users))
    if users:
        lines = RATING * (model.rating is not None) + INTEREST * (model.interest is not None)
        st.code(f'import numpy as np\n\nsaved = np.load("factors.npz")\n{lines}', wrap_lines=True)


def _download(label: str, name: str, write: Callable[[IO[bytes]], None]) -> None:
    def content() -> bytes:
        write(file := io.BytesIO())
        return file.getvalue()

    st.download_button(label, content, name, "application/zip", icon=":material/download:", on_click="ignore")
