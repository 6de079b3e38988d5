"""The charts of a training log, on a page."""

import streamlit as st

from mfdash.figures import curves
from mfdash.ui import charts


def draw(log: curves.Log, live: bool) -> None:
    """Each chart joins once it has a point, and then keeps its place."""
    if not (panels := curves.panels(log, live)):
        return
    columns = [*st.columns(2 if live or len(panels) > 1 else 1), *st.columns(2 if len(panels) > 2 else 1)]
    for column, (title, key, chart) in zip(columns, panels, strict=False):
        with column:
            st.markdown(f"**{title}**")
            charts.show(chart, f"train-{key}", title)
