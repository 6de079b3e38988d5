"""What a page says when it has nothing to show, and the buttons that mend it."""

from typing import Literal

import streamlit as st

from mfdash.api.samples import sample
from mfdash.ui import fragments, jobs, state, text
from mfdash.workspace.host import host

Kind = Literal["primary", "secondary", "tertiary"]


def sample_button(kind: Kind = "primary", name: str = "films", key: str | None = None) -> None:
    """One click from nothing to a model in training."""
    if st.button("Train on the sample", key, type=kind, icon=":material/play_arrow:"):
        state.add_data(sample(name))
        if state.visit().run is None:
            jobs.train()
        st.switch_page("pages/train.py")


def upload_button(kind: Kind = "secondary", key: str | None = None) -> None:
    if st.button("Upload your data", key, type=kind, icon=":material/upload:"):
        st.switch_page("pages/data.py")


def awaited_demo() -> None:
    fragments.fragment(_demo_notice, run_every=1)()


def _demo_notice() -> None:
    if not host().demo_pending:
        st.rerun()
    st.info("A demo model is being trained on the sample. The pages fill in once it is ready.", icon="spinner")


def no_data() -> None:
    if host().demo_pending:
        awaited_demo()
    with st.container(border=True):
        private_demo = state.workspace().chosen()[0] is not None
        st.subheader("This page needs data of your own" if private_demo else "There is no data yet", anchor=False)
        st.write("Upload a file of ratings or purchases, or try the built-in sample of generated film ratings.")
        with st.container(horizontal=True):
            upload_button("primary")
            sample_button("secondary")


def no_model() -> None:
    data = state.require_data()
    job = jobs.latest(jobs.TRAIN, about=data.digest)
    with st.container(border=True):
        if job and job.active:
            st.subheader("The model is training", anchor=False)
            st.write("This page fills in as soon as it is ready.")
        else:
            st.subheader("There is no model yet", anchor=False)
            st.write(f"This page needs a model trained on **{text.literal(data.name)}**. There is nothing to set.")
            if st.button("Train a model", type="primary", icon=":material/play_arrow:"):
                jobs.train()
                st.rerun()
        if job:
            jobs.progress(job)
