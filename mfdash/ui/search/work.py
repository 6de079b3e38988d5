"""The page's background jobs. They take turns, since one would spoil another's timings."""

from typing import Any

import streamlit as st

from mfdash.api.search import carry_out
from mfdash.search.comparison import Comparison
from mfdash.search.scaling import Scaling
from mfdash.training.monitor import Monitor
from mfdash.ui import jobs, state, text

COMPARE, SCALE, TEXTBOOK, FILE = KINDS = ("search-compare", "search-scale", "search-textbook", "search-file")
KEPT: dict[str, Any] = {"persist_state": "session", "bind": "query-params"}  # through a change of page, and a reload


def comparing(question: str) -> str:
    """A kind of job for each question, so that the answer to one does not replace the others'."""
    return f"{COMPARE}/{question}"


def button(label: str, icon: str = ":material/play_arrow:", primary: bool = False) -> bool:
    busy = any(job.active for kind, job in list(state.opened().jobs.items()) if kind.startswith(KINDS))
    return not state.read_only() and st.button(
        label, type="primary" if primary else "secondary", icon=icon, disabled=busy
    )


def measure(kind: str, title: str, work: Comparison | Scaling, about: str = "") -> None:
    """Start a job whose result is `work` from the first moment, so that the page can draw it as it fills."""

    def run(monitor: Monitor) -> Comparison | Scaling:
        carry_out(work, monitor)
        return work

    jobs.start(kind, title, run, about).result = work
    st.rerun()


def failures(work: Comparison | Scaling) -> None:
    for name, reason in list(work.failures.items()):
        st.warning(text.literal(f"{name} was skipped. {reason}"), icon=":material/warning:")
