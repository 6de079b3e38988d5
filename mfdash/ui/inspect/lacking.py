"""What a view says when the model lacks its term, and the way to a model that has it."""

import streamlit as st

from mfdash.models.model import Model
from mfdash.models.settings import Settings
from mfdash.training.plan import why_not
from mfdash.ui import empty, jobs, state, text


def offer(model: Model, term: str, noun: str, preset: str = "bayes") -> None:
    model.data.require_rows()  # without them, no other model can be trained
    data, name = model.data, text.literal(model.settings.model)
    obstacle = (
        why_not(term, preset, data) if data.kind == "ratings" else "They belong to ratings, and this data holds events."
    )
    with st.container(border=True):
        st.subheader(f"This model has no {noun}", anchor=False)
        if obstacle:
            st.write(f"{obstacle} The built-in sample has all that this view needs.")
        else:
            st.write(f"This run of **{name}** learned none. **{preset}** can, on the same data.")
        if state.read_only():
            return
        if obstacle:
            with st.container(horizontal=True):
                empty.sample_button()
                empty.upload_button()
            return
        job = jobs.latest(jobs.TRAIN, about=data.digest)
        if job and (job.active or job.error):
            jobs.progress(job, key=term)
        if not (job and job.active) and st.button(
            f"Train {preset}", type="primary", icon=":material/play_arrow:", key=term
        ):
            jobs.train(Settings.of(model=preset, **{term: True}))
            st.rerun()
