"""Bring data in, and see what was made of it."""

from functools import partial

import streamlit as st

from mfdash.ui import fragments, frame, state
from mfdash.ui.data import charts, columns, filters, outcome, reading, sources, summary

frame.surround()
st.title("Data")
outcome.show(reading.TOP)
state.refresh()  # after that look, so that a reading which has just ended is on this page
data, report, draft = state.data(), state.report(), reading.current()

with st.container():
    if data is None or draft is None:
        st.write(
            "Drop in a shop's export, or any file of ratings, purchases or plays. Its columns are recognised for you."
        )
    elif not data.has_rows:
        summary.without_rows(data)
    else:
        summary.headline(data, report)
        filters.fees(data, draft)
        filters.notice(draft)
        summary.origin(data)
        with st.container(horizontal=True):
            if st.button("Go on to Train", type="primary", icon=":material/arrow_forward:"):
                st.switch_page("pages/train.py")
            st.space("stretch")
            with st.popover("Samples", icon=":material/science:"):
                sources.samples()
            sources.on_this_computer()

sources.main_upload(has_data=data is not None)
sources.side_uploads()

if data is None or draft is None or not data.has_rows:
    with st.container(horizontal=True):
        sources.on_this_computer()
    st.subheader("Or start from a sample", anchor=False)
    sources.samples()
    st.stop()

charts.draw(data)
if report and report.preview:
    st.subheader("How the file was read", anchor=False)
    if draft.base:
        columns.preview(report)
        st.caption("This file was not kept. To read it another way, upload it again.")
    else:
        columns.form(draft, report, data, "columns")
        outcome.show("columns")
if report:
    st.subheader("What was done", anchor=False)
    summary.what_was_done(report)
st.subheader("Filters", anchor=False)
filters.form(data, draft)
fragments.expander("The first rows, as the model will see them", partial(summary.first_rows, data))
