"""The values, the long tails and the activity over time."""

import streamlit as st

from mfdash.data.dataset import Dataset
from mfdash.figures.data import activity, long_tail, values
from mfdash.ui import charts, state


def draw(data: Dataset) -> None:
    left, right = st.columns(2)
    views = [(left, "Values", values), (right, "The long tail", long_tail)]
    if data.time is not None:
        views.append((st.container(), "Activity over time", activity))
    for place, title, view in views:
        sentence, chart = state.data_memo(title, lambda view=view: view(data))  # type: ignore[misc]
        with place.container(border=True, height="stretch", gap="xsmall"):
            st.markdown(f"**{title}**")
            st.caption(sentence)
            charts.show(chart, key=f"chart-{title}", alt=sentence)
