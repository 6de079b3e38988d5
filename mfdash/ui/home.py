"""The parts of the Home page."""

from typing import NamedTuple

import streamlit as st

from mfdash.api.samples import sample
from mfdash.ui import empty, frame, jobs, state, text


class Task(NamedTuple):
    icon: str
    words: str
    sample: str  # what to show it on, where there is no data yet
    tab: str | None  # of the Recommend page; None opens Train
    needs_users: bool = False


TASKS = {
    "Recommend to each customer": Task(
        "mail", "Everyone's list, under your rules, as a file for a mail.", "shop", "For everyone", True
    ),
    "Fill a basket": Task("shopping_basket", "What goes with these items, for the checkout.", "shop", "Basket"),
    "Launch a product": Task("rocket_launch", "Who would want something that has never sold.", "shop", "Launch"),
    "Learn how it works": Task("school", "Watch a model learn, and see how it is judged.", "films", None),
}
TOUR = {
    "data": "Drop in a CSV, Excel or Parquet file. The columns are recognised, and you see what was read.",
    "train": "One button. Watch the error fall, then get a plain verdict on rows that the model never saw.",
    "compare": "Put the classic models and simple baselines side by side, and see what each term is worth.",
    "recommend": "Lists with exact reasons, for a user, a mail or a basket. Audiences, segments and launches.",
    "inspect": "Read the factors, browse a map of the items, and see biases, drift and suspicious raters.",
    "search": "Race seven nearest-neighbour indexes on your vectors, and learn which to serve with.",
}


def picture() -> None:
    with st.container(horizontal_alignment="center"):
        st.image(frame.ASSETS / "factors.svg", alt="A sparse table of ratings, between user and item factors")


def current_model() -> None:
    data, run = state.visit().data, state.visit().run
    assert data is not None and run is not None
    own = state.workspace().owns(run.id)
    with st.container(border=True):
        st.caption("Shared with you" if state.shared() else "Where you left off" if own else "Ready to explore")
        st.markdown(f"**{text.literal(run.name)}**, trained on **{text.literal(data.name)}**")
        st.caption(text.literal(f"{data.summary} · {run.summary}"))
        with st.container(horizontal=True):
            if st.button("See recommendations", type="primary", icon=":material/recommend:"):
                st.switch_page("pages/recommend.py")
            if not state.shared():
                empty.upload_button()
    if not state.shared():
        empty.sample_button(kind="tertiary")


def tasks() -> None:
    offered = {name: task for name, task in TASKS.items() if state.shows_users() or not task.needs_users}
    st.subheader("What do you want to do?", anchor=False)
    if state.visit().data is None:
        st.caption("Until you upload data of your own, each starts on a generated sample.")
    grid = st.grid(2, min_column_width=260)
    for name, task in offered.items():
        with grid.container(border=True, height="stretch", gap="xsmall"):
            is_chosen = st.button(f"**{name}**", icon=f":material/{task.icon}:", type="tertiary")
            st.caption(task.words)
        if is_chosen:
            _begin(task)


def _begin(task: Task) -> None:
    if state.visit().data is None:
        state.add_data(sample(task.sample))
    if state.visit().run is None and not ((job := jobs.latest(jobs.TRAIN)) and job.active):
        jobs.train()
    if task.tab is None:
        st.switch_page("pages/train.py")
    st.session_state.pop("recommend-view", None)
    st.switch_page("pages/recommend.py", query_params={"tab": task.tab})


def tour() -> None:
    st.subheader("The pages", anchor=False)
    names = [name for name in TOUR if name in frame.pages()]
    for start in range(0, len(names), 3):
        for column, name in zip(st.columns(3), names[start : start + 3], strict=False):
            with column.container(border=True, height="stretch", gap="xsmall"):
                st.page_link(f"pages/{name}.py", label=f"**{name.title()}**", icon=f":material/{frame.PAGES[name]}:")
                st.caption(TOUR[name])
