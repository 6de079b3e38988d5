import streamlit as st

from mfdash.ui import state
from mfdash.ui.recommend import for_everyone, for_item, for_newcomer, for_user, what_happened

st.title("Recommend")
recommender = state.recommender()

views = {"For a user": for_user, "For everyone": for_everyone, "For a newcomer": for_newcomer, "For an item": for_item}
if not state.shows_users():
    del views["For a user"], views["For everyone"]
else:
    views["What happened next"] = what_happened
for tab, view in zip(st.tabs(list(views), key="recommend-view", on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab:
            view.show(recommender)
