"""The current data set in words and figures, and what was done to its file."""

import numpy as np
import streamlit as st

from mfdash.api.reading import Dataset, Report, concerns
from mfdash.ui import downloads, state, text
from mfdash.ui.data.outcome import in_page_words
from mfdash.workspace.uploads import DRAFT, Draft

_EXAMPLES, _MOST_NAMED = 5, 12


def headline(data: Dataset, report: Report | None) -> None:
    users, items = data.active_users, data.active_items
    st.subheader(text.literal(data.name), anchor=False)
    for warning in report.warnings if report else ():
        st.warning(text.literal(in_page_words(warning)), icon=":material/warning:")
    known = f"This is {data.schema.known}. " if data.schema and data.schema.known else ""
    st.write(text.literal(known) + " " + state.data_memo("sentence", lambda: _sentence(data)))
    for note in (note for note in (report.notes if report else ()) if " newer rows" in note):
        st.caption(f":material/update: {text.literal(note)}")
    figures = {}
    if report and report.columns:
        filtered_later = 0 if data.merged else max(report.rows_kept - len(data.log), 0)  # once newer rows had joined
        figures = {"Rows read": report.rows_read, "Skipped": report.rows_skipped + filtered_later}
    figures |= {"Users": users, "Items": items}
    figures |= {"Orders": len(data.orders)} if data.orders is not None else {}
    with st.container(horizontal=True):
        for label, count in figures.items():
            st.metric(label, f"{count:,}", border=True)
        empty = 1 - len(data) / max(users * items, 1)
        shown = f"{empty:.1%}" if empty < 0.999 else f"{min(empty, 0.99999):.3%}"
        st.metric("Sparsity", shown, border=True, help="The share of all pairs of a user and an item that have no row.")
    if report and (guessed := report.schema.guessed):
        guesses = "; ".join(f"{role} is {name}" for role, name in report.roles.items() if role in guessed)
        st.info(f"Some columns were judged by their contents: {text.literal(guesses)}. You can change that below.")
    for concern in state.data_memo("concerns", lambda: concerns(data)):
        st.warning(concern, icon=":material/info:")


def origin(data: Dataset) -> None:
    """Where the data set that this is a change of has gone, and its runs."""
    workspace = state.workspace()
    draft, cards = workspace.attached(data.digest, DRAFT, Draft), workspace.cards()
    for before in (card for card in cards if draft and card.id == draft.previous):
        runs = sum(card.is_run and card.data_id == before.id for card in cards)
        kept = f"with its {text.count(runs, 'run')}, " * bool(runs)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                f"Made from “{text.literal(before.name)}”, which is kept {kept}on the Workspace page.", width="content"
            )
            st.button(
                "Go back to it", type="tertiary", icon=":material/history:", on_click=state.choose, args=[before.id]
            )


def without_rows(data: Dataset) -> None:
    st.subheader(text.literal(data.name), anchor=False)
    st.write(
        f"**{len(data):,} {data.kind}** by {len(data.users):,} users on {len(data.items):,} items. The rows stayed on "
        "the Spark cluster, so only their counts are here."
    )


def _sentence(data: Dataset) -> str:
    unrated, log = np.count_nonzero(np.isnan(data.value)), data.log
    if data.kind == "ratings":
        what = f"**{len(data) - unrated:,} ratings** from {np.nanmin(data.value):g} to {np.nanmax(data.value):g}"
        what += f" and {unrated:,} rows seen but not rated" * bool(unrated)
    else:
        what = f"**{len(log):,} " + ("order lines**" if data.is_shop else "events**, such as purchases or plays")
    who, when = f"{data.active_users:,} users on {data.active_items:,} items", ""
    if data.dates:
        first, last = (f"{date:%B %Y}" for date in data.dates)
        when = f", in {first}" if first == last else f", from {first} to {last}"
    if data.kind == "ratings" or (data.taken & (log.user >= 0)).all():
        return f"{what}, by {who}{when}."
    special = {"are anonymous": log.user < 0, "are returns": log.value < 0, "count for nothing": log.value == 0}
    parts = [f"{np.count_nonzero(mask):,} {words}" for words, mask in special.items() if mask.any()]
    return f"{what}{when}. Of those, {' and '.join(parts)}. That leaves the tastes of {who}."


def what_was_done(report: Report) -> None:
    findings = report.findings + report.side_findings
    said = [one for one in report.schema.sentences() if not one.startswith(("This is ", "Columns: "))]
    notes = said + report.notes + ["No row was skipped."] * (bool(report.columns) and not report.rows_skipped)
    unused = report.schema.unused if len(report.schema.unused) > _MOST_NAMED else []
    notes = [note for note in notes if not (unused and note.startswith("Columns left out: "))]
    st.markdown("\n".join(f"- {text.literal(in_page_words(note))}" for note in notes))
    if unused:
        st.expander(f"**{len(unused):,} columns left out**").write(text.literal(", ".join(unused[:200])))
    for finding in findings:
        rows = f"{text.count(len(finding), 'row')} {finding.action}"
        where = f" in {finding.file}" * (finding.file != report.name)
        with st.expander(f"**{rows}**{text.literal(where)}: {text.literal(finding.reason)}"):
            st.dataframe(finding.frame(_EXAMPLES)[["line", "text"]], hide_index=True, alt="Example lines")
    if findings:
        downloads.table("Download all these rows", "reported-rows.csv", report.frame)


def first_rows(data: Dataset) -> None:
    start = int(np.searchsorted(data.log.user, np.int32(0)))  # the anonymous come first
    head = data.take_events(np.arange(start, min(len(data.log), start + 100)))
    frame = head.events
    if data.titles is not None:
        frame.insert(2, "title", data.titles[head.log.item])
    st.dataframe(frame, hide_index=True, height=280, alt="The first rows of the data set")
