"""Downloads of the factors and biases."""

from functools import partial

import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.ui import downloads, state
from mfdash.ui.inspect import lacking, names

RATING = """
# Predicted ratings of the first user, before time terms and clipping
ratings = saved["mean"] + saved["user_bias"][0] + saved["item_bias"] + saved["item_factors"] @ saved["user_factors"][0]
"""
INTEREST = """
# The first user's interest in each item that they don't have. Of a blend, this is what the taste signal reads
interest = saved["item_interest"] @ saved["user_interest"][0]
"""


def show(recommender: Recommender) -> None:
    if lacking.offered(recommender, "factors"):
        return
    model, inside, users = recommender.model, recommender.inspect, state.shows_users()
    whose = "items' and users'" if users else "items'"
    st.markdown(f"Take the {whose} factors and biases with you. The first columns are the named factors, in order.")
    with st.container(horizontal=True):
        tables = partial(inside.write_tables, users=users, names=names.of(model))
        downloads.written("CSV tables", "factors.zip", tables)
        downloads.written("NumPy arrays", "factors.npz", partial(inside.write_arrays, users=users))
    if users:
        lines = RATING * (model.rating is not None) + INTEREST * (model.interest is not None)
        st.code(f'import numpy as np\n\nsaved = np.load("factors.npz")\n{lines}', wrap_lines=True)
