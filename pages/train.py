"""One button, a live chart, and a verdict."""

import streamlit as st

from mfdash.api.training import Result
from mfdash.ui import charts, frame, handover, jobs, live, state, text
from mfdash.ui.train import curves, form, result, signals

frame.surround()
st.title("Train")
data = state.require_data()
run, card = state.run(), state.visit().run
job = jobs.latest(jobs.TRAIN, about=data.digest)
training = job is not None and job.active

with st.container():
    jobs.failure(jobs.TRAIN, about=data.digest)
with st.container():
    if job and training:
        jobs.progress(job, lambda job: curves.draw(job.monitor.log, live=True))
    elif run and card:
        st.subheader(f"{text.literal(card.name)} is ready", anchor=False)
        result.headline(Result(run))
        with st.container(horizontal=True):
            if st.button("See recommendations", type="primary", icon=":material/arrow_forward:"):
                st.switch_page("pages/recommend.py")
            if st.button("Look inside", icon=":material/visibility:"):
                st.switch_page("pages/inspect.py")
            if not state.read_only() and len(state.runs()) > 1 and st.button("Compare", icon=":material/leaderboard:"):
                st.switch_page("pages/compare.py")
        result.time_line(Result(run))
        signals.show(run)
        curves.draw(run.log, live=False)
        result.method(Result(run))
        handover.offer()
        live.offer()
    else:
        st.write(f"Click **Train** to learn from **{text.literal(data.name)}**. There is nothing that you need to set.")

if not state.read_only():
    if run or training:
        st.subheader("Train another", anchor=False)
    data.require_rows()
    form.show(data, first=run is None, training=training)
    charts.preload()
