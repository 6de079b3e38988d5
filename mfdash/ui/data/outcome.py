"""A reading's progress, question or error, at the place on the page where the user asked for it."""

import re

import pandas as pd
import streamlit as st

from mfdash.api.flags import READ_FLAGS
from mfdash.ui import jobs, state, text
from mfdash.ui.data import columns, reading
from mfdash.ui.data.reading import TOP, Attempt

_ARGUMENT = rf"\b(?:{'|'.join(READ_FLAGS)})="
_REMEDIES = {
    "encoding=": "If that is wrong, choose the encoding under “More about the file”.",
    "users=|items=": "Drop it in the other box.",
    "separator=|layout=|kind=": "You can say how to read it under “More about the file”.",
    "query=": "Use “Open a database”.",
    "": "Say what each column holds, in the boxes above its first rows.",
}


def show(place: str) -> None:
    job, tried = jobs.latest(reading.KIND), reading.attempt()
    is_here = st.session_state.get("reading-place", TOP) == place
    refused_at, refusal = st.session_state.get("refusal", (None, ""))
    errors = [refusal] * (refused_at == place) + ([job.error] if job and job.error and is_here else [])
    with st.container():
        for error in errors:
            text.error(in_page_words(error))
        if job and job.active:
            if is_here:
                jobs.progress(job)
        elif errors or (tried and tried.place == place):
            if tried and tried.place == place:
                _stopped(tried)
            label = "Keep the data as it is" if state.visit().data else "Dismiss"
            st.button(label, f"dismiss-{place}", type="tertiary", icon=":material/undo:", on_click=reading.dismiss)


def in_page_words(message: str) -> str:
    """The reader's advice names arguments of `read`, where the page has boxes."""
    message = re.sub(rf" for {_ARGUMENT}", "", message)
    sentences = re.split(r"(?<=[.?]) (?=[A-Z])", message)
    advice = [one for one in sentences[1:] if re.search(rf"(?i:with|pass|as|check) {_ARGUMENT}", one)]
    remedy = [words for pattern, words in _REMEDIES.items() if advice and re.search(pattern, advice[0])][:1]
    return " ".join([one for one in sentences if one not in advice] + remedy)


def _stopped(tried: Attempt) -> None:
    draft = tried.draft
    if tried.question:
        _question(tried)
    elif tried.error:
        text.error(in_page_words(tried.error))
        if draft.files.get("source") and not draft.previous:
            with st.container(border=True):
                columns.form(draft, tried.report, None, tried.place)
    elif draft.has_rows:
        st.info("The last reading was cut short. Its files are still here.", icon=":material/info:")
        st.button("Read them again", on_click=reading.read, args=[draft, tried.place])
    else:
        st.info("Now add the file of ratings, purchases or plays that this belongs to.", icon=":material/upload:")


def _question(tried: Attempt) -> None:
    with st.container(border=True):
        st.markdown(f":material/help: **{text.literal(tried.question)}**")
        with st.container(horizontal=True):
            for place, answer in enumerate(tried.answers):
                label = answer.label if answer.label == answer.value else answer.label[0].upper() + answer.label[1:]
                answered = tried.draft.changed(**{tried.argument: answer.value})
                with st.container(width=440, gap="xsmall"):
                    st.button(
                        text.literal(label), f"answer-{place}", on_click=reading.read, args=[answered, tried.place]
                    )
                    if answer.example:
                        st.dataframe(pd.DataFrame(answer.example), hide_index=True, alt="The first rows, read that way")
        if tried.report.preview:
            st.caption("The file begins:")
            columns.preview(tried.report)
