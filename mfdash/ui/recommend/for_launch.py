"""A product that has no rows, or does not exist yet: who would want it, and what it is like."""

import pandas as pd
import streamlit as st

from mfdash.api import browsing, launch
from mfdash.api.recommender import Recommender
from mfdash.ui import downloads, state, text
from mfdash.ui.recommend import controls, rows, saved

SHOWN, MOST_OFFERED, LONGEST_TITLE = 10, 200, 500


def show(recommender: Recommender) -> None:
    model, data, answer = recommender.model, recommender.model.data, st.container()
    if not launch.can_launch(model):
        st.info("A new product is judged by its title and genres, and this data has neither. Add a file of items.")
        if not state.read_only():
            st.page_link("pages/data.py", label="Add titles on the Data page", icon=":material/table:")
        return
    tools, (left, middle, right) = st.container(horizontal=True), st.columns([5, 6, 6])
    users, who, size = None, (), SHOWN
    with left, st.card("The product", icon=":material/rocket_launch:", caption="It need not exist yet"):
        title, genres = _product(recommender)
        if data.has_rows:
            size = saved.drafted(st.number_input, "How many users", "launch-size", 1000, 1, step=100)
            users, who = controls.users(recommender)
    if not (title.strip() or genres):
        answer.markdown("Describe a product in the words that your titles use, and see **who would want it**.")
        return
    with answer, st.spinner("Learning what words and genres say of taste. This takes a few seconds, once"):
        key = "launch", title, tuple(genres), who
        found = state.memo(key, lambda: recommender.launch(title, genres, SHOWN, users=users, reasons=True))
    nearest, terms = (
        text.literal(found.similar["title"].iloc[0]) if len(found.similar) else "",
        ", ".join(found.terms[:8]),
    )
    answer.markdown(f"It is most like **{nearest}**. " * bool(nearest) + f"It is judged by: **{text.literal(terms)}**.")
    rows.style()
    with middle, st.card("What it is like", icon=":material/join_inner:", caption="By title and genres"):
        rows.stack(rows.neighbours(data, found.similar))
    if data.has_rows:
        with right:
            _users(found.users)
        with tools:
            downloads.table(
                f"The best {text.count(size, 'user')}",
                "launch.csv",
                lambda: recommender.launch(title, genres, size, users=users, reasons=True).users,
                type="primary",
            )


def _product(recommender: Recommender) -> tuple[str, list[str]]:
    data = recommender.model.data
    waiting = state.data_memo("new items", lambda: launch.new_items(recommender.model)[:MOST_OFFERED])
    if len(waiting):
        labels = dict(zip(waiting["item"], waiting["title"] + " (id " + waiting["item"] + ")", strict=True))

        def copy() -> None:
            if item := st.session_state["launch-item"]:
                saved.keep_draft("launch-title", browsing.title(data, item))
                saved.keep_draft("launch-genres", browsing.genres_of(data, item))

        hint = "To put such items into lists, keep places for them under For everyone."
        st.selectbox("Start from an item that has no rows", labels, None, labels.__getitem__, "launch-item", hint, copy)
    title = saved.drafted(st.text_input, "Title or description", "launch-title", "", max_chars=LONGEST_TITLE)
    genres = browsing.common_genres(data)
    return title, saved.drafted(st.multiselect, "Genres", "launch-genres", [], genres) if genres else []


def _users(users: pd.DataFrame) -> None:
    with st.card("Who would want it", icon=":material/group:", caption="An order, not a chance: it has no sales yet"):
        top = users["score"].max()
        entries = users.itertuples()
        rows.stack(
            [
                rows.row(one.rank, rows.user_name(str(one.user)), "", one.reason, rows.meter(one.score, top, "score"))
                for one in entries
            ]
        )
