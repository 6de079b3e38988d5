"""Bring data in, and see what was made of it."""

import streamlit as st

from mfdash.ui import jobs, state
from mfdash.ui.data import charts, choices, reading, sources, summary

st.title("Data")
job = reading.running()
state.refresh()  # after that look, so that a reading which has just ended is on this page
data, report = state.data(), state.report()

with st.container():
    if job:
        jobs.progress(job)
    else:
        choices.pending(reading.outcome())
    if data is None:
        st.write("Drop in a file with a row for each rating, purchase or play. Its columns are recognised for you.")
    elif not data.has_rows:
        summary.without_rows(data)
    else:
        summary.headline(data, report)
        choices.filter_notice()
        with st.container(horizontal=True):
            if st.button("Go on to Train", type="primary", icon=":material/arrow_forward:"):
                st.switch_page("pages/train.py")
            st.space("stretch")
            with st.popover("Samples", icon=":material/science:"):
                sources.samples()
            sources.path()

sources.uploads()

if data is None or not data.has_rows:
    sources.path()
    st.subheader("Or start from a sample", anchor=False)
    sources.samples()
    st.stop()

charts.draw(data)
if report:
    st.subheader("How the file was read", anchor=False)
    choices.preview(report)
    draft = reading.current()
    if draft and not draft.name:
        choices.columns(draft, report, data)
    else:
        st.caption("To read it another way, upload the file again.")
    st.subheader("What was done", anchor=False)
    summary.what_was_done(report)
st.subheader("Filters", anchor=False)
choices.filters(data)
with st.expander("The first rows, as the model will see them"):
    summary.first_rows(data)
