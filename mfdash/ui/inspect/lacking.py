"""What a view says when it has nothing to show, and the way to a model or to data that has."""

import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.ui import empty, jobs, state, text

SAMPLES = {"films": "The built-in sample of film ratings", "shop": "The built-in generated shop"}


def offered(model: Recommender, view: str) -> bool:
    """Whether the view is lacking, in which case the reason and the remedy have been drawn."""
    if (lack := model.inspect.lack(view)) is None:
        return False
    with st.container(border=True):
        st.subheader(lack.headline, anchor=False)
        st.write(
            text.literal(lack.why) + (f" {SAMPLES[lack.sample]} has all that this view needs." if lack.sample else "")
        )
        if state.read_only():
            return True
        if lack.settings is None:
            with st.container(horizontal=True):
                empty.sample_button(name=str(lack.sample), key=f"sample-{view}")
                empty.upload_button(key=f"upload-{view}")
            return True
        job = jobs.latest(jobs.TRAIN, about=state.require_data().digest)
        if job and (job.active or job.error):
            jobs.progress(job, key=view)
        label = f"Train {lack.settings.model}"
        if not (job and job.active) and st.button(label, type="primary", icon=":material/play_arrow:", key=view):
            jobs.train(lack.settings)
            st.rerun()
    return True
