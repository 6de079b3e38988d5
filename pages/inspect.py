import streamlit as st

from mfdash.ui import state
from mfdash.ui.inspect import attributes, biases, export, factors, item_map, timeline, trust

st.title("Inspect")
model = state.require_model()

views = {
    "Factors": factors,
    "Map": item_map,
    "Biases": biases,
    "Time": timeline,
    "Attributes": attributes,
    "Trust": trust,
    "Export": export,
}
for tab, view in zip(st.tabs(list(views), key="inspect-view", on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab:
            view.show(model)
