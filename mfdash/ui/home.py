"""The parts of the Home page."""

import streamlit as st

from mfdash.ui import empty, frame, state, text

TOUR = {
    "data": "Drop in a CSV, Excel or Parquet file. The columns are recognised, and you see what was read.",
    "train": "One button. Watch the error fall, then get a plain verdict on rows that the model never saw.",
    "compare": "Put the classic models and simple baselines side by side, and see what each term is worth.",
    "recommend": "A list for any user or newcomer, with an exact reason for each item. Download everyone's.",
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


def tour() -> None:
    names = [name for name in TOUR if name in frame.pages()]
    for start in range(0, len(names), 3):
        for column, name in zip(st.columns(3), names[start : start + 3], strict=False):
            with column.container(border=True, height="stretch", gap="xsmall"):
                st.page_link(f"pages/{name}.py", label=f"**{name.title()}**", icon=f":material/{frame.PAGES[name]}:")
                st.caption(TOUR[name])
