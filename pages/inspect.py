import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.ui import frame, state, text
from mfdash.ui.inspect import attributes, biases, export, factors, habits, item_map, timeline, trends, trust

frame.surround()
st.title("Inspect")
run = state.require_run()

views = {
    "Factors": factors.show,
    "Map": item_map.show,
    "Trends": trends.show,
    "Sequences": habits.sequences,
    "Repeats": habits.repeats,
    "Biases": biases.show,
    "Time": timeline.show,
    "Attributes": attributes.show,
    "Trust": trust.show,
    "Export": export.show,
}
tabs = st.tabs(list(views), key="inspect-view", on_change="rerun", bind="query-params")
for tab, show in zip(tabs, views.values(), strict=True):
    if tab.open:
        with tab, text.errors():
            show(Recommender(run.model, run))
