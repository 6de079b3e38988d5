"""The current data set in words and figures, and what was done to its file."""

import numpy as np
import streamlit as st

from mfdash.data.dataset import Dataset
from mfdash.data.diagnostics import concerns
from mfdash.data.report import Report
from mfdash.ui import downloads, state, text

_EXAMPLES = 5


def headline(data: Dataset, report: Report | None) -> None:
    users, items = data.active_users, data.active_items
    st.subheader(text.literal(data.name), anchor=False)
    st.write(state.data_memo("sentence", lambda: _sentence(data)))
    figures = {}
    if report:
        figures = {"Rows read": report.rows_read, "Merged": report.rows_merged, "Skipped": report.rows_skipped}
    figures |= {"Users": users, "Items": items}
    with st.container(horizontal=True):
        for label, count in figures.items():
            st.metric(label, f"{count:,}", border=True)
        empty = 1 - len(data) / users / items
        shown = f"{empty:.1%}" if empty < 0.999 else f"{min(empty, 0.99999):.3%}"
        st.metric("Sparsity", shown, border=True, help="The share of all pairs of a user and an item that have no row.")
    if report and report.schema.guessed:
        guesses = "; ".join(f"{role} is {report.roles[role]}" for role in report.roles if role in report.schema.guessed)
        st.info(f"Some columns were judged by their contents: {text.literal(guesses)}. You can change that below.")
    for concern in state.data_memo("concerns", lambda: concerns(data)):
        st.warning(concern, icon=":material/info:")


def without_rows(data: Dataset) -> None:
    st.subheader(text.literal(data.name), anchor=False)
    st.write(
        f"**{len(data):,} {data.kind}** by {len(data.users):,} users on {len(data.items):,} items. The rows stayed on "
        "the Spark cluster, so only their counts are here."
    )


def _sentence(data: Dataset) -> str:
    unrated = np.count_nonzero(np.isnan(data.value))
    if data.kind == "ratings":
        what = f"**{len(data) - unrated:,} ratings** from {np.nanmin(data.value):g} to {np.nanmax(data.value):g}"
        what += f" and {unrated:,} rows seen but not rated" * bool(unrated)
    else:
        what = f"**Events** such as purchases or plays: {len(data):,} pairs"
    sentence = f"{what}, by {data.active_users:,} users on {data.active_items:,} items"
    if data.dates:
        first, last = (f"{date:%B %Y}" for date in data.dates)
        sentence += f", in {first}" if first == last else f", from {first} to {last}"
    return sentence + "."


def what_was_done(report: Report) -> None:
    findings = report.findings + report.side_findings
    notes = report.notes + ["No row was skipped or merged."] * (not findings)
    st.markdown("\n".join(f"- {text.literal(note)}" for note in notes))
    for finding in findings:
        rows = f"{text.count(len(finding), 'row')} {finding.action}"
        where = f" in {finding.file}" * (finding.file != report.name)
        with st.expander(f"**{rows}**{text.literal(where)}: {text.literal(finding.reason)}"):
            st.dataframe(finding.frame(_EXAMPLES)[["line", "text"]], hide_index=True, alt="Example lines")
    if findings:
        downloads.table("Download all these rows", "skipped-and-merged.csv", report.frame)


def first_rows(data: Dataset) -> None:
    head = data.take(np.arange(min(len(data), 100)))
    frame = head.frame
    if data.titles is not None:
        frame.insert(2, "title", data.titles[head.item])
    st.dataframe(frame, hide_index=True, height=280, alt="The first rows of the data set")
