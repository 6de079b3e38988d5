import streamlit as st

from mfdash.api import baskets, launch, worth
from mfdash.ui import frame, live, state
from mfdash.ui.recommend import (
    address,
    for_audience,
    for_basket,
    for_everyone,
    for_item,
    for_launch,
    for_newcomer,
    for_segments,
    for_user,
    what_happened,
)
from mfdash.ui.recommend import worth as worth_view

frame.surround()
st.title("Recommend")
recommender = state.recommender()
model, has_users, asked = recommender.model, state.shows_users(), address.asked("tab")
has_histories = has_users and model.data.has_rows

# Each appears where the data has what it needs.
offered = {
    "For a user": (for_user, has_users),
    "For everyone": (for_everyone, has_users),
    "For a newcomer": (for_newcomer, True),
    "For an item": (for_item, True),
    "What happened next": (what_happened, has_users),
    "Basket": (for_basket, baskets.has_baskets(model) or (asked == "Basket" and has_histories)),
    "Launch": (for_launch, launch.can_launch(model) or asked == "Launch"),
    "Audience": (for_audience, has_histories),
    "Segments": (for_segments, has_histories),
    "Worth": (worth_view, has_histories and worth.can_backtest(model)),
    "Go live": (live, not state.read_only()),
}
views = {name: view for name, (view, is_offered) in offered.items() if is_offered}
if st.session_state.get("recommend-view") not in views:
    st.session_state["recommend-view"] = asked if asked in views else next(iter(views))
for tab, name in zip(st.tabs(list(views), key="recommend-view", on_change="rerun"), views, strict=True):
    if tab.open:
        address.show("tab", name)
        with tab:
            views[name].show(recommender)
