"""The page's background jobs, and their saved results. They take turns, since one would spoil another's timings."""

from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from mfdash.api.progress import Monitor
from mfdash.api.search import Advice, IndexComparison, Measurement, Scaling, carry_out
from mfdash.ui import jobs, state, text

COMPARE, SCALE, TEXTBOOK, FILE = KINDS = ("search-compare", "search-scale", "search-textbook", "search-file")
KEPT: dict[str, Any] = {"persist_state": "session", "bind": "query-params"}  # through a change of page, and a reload


@dataclass(frozen=True, eq=False)
class SavedResults:
    """What is saved of a comparison, or of its repeats at larger sizes."""

    about: str
    failures: dict[str, str]
    stopped: bool
    results: list[Measurement] = field(default_factory=list)
    dimensions: int | None = None
    rungs: list[tuple[int, Advice]] = field(default_factory=list)


def comparing(question: str) -> str:
    """A kind of job for each question, so that the answer to one does not replace the others'."""
    return f"{COMPARE}/{question}"


def button(label: str, icon: str = ":material/play_arrow:", primary: bool = False) -> bool:
    busy = any(job.active for kind, job in list(state.opened().jobs.items()) if kind.startswith(KINDS))
    return not state.read_only() and st.button(
        label, type="primary" if primary else "secondary", icon=icon, disabled=busy
    )


def measure(kind: str, title: str, work: IndexComparison | Scaling, about: str) -> None:
    """Start a job whose result is `work` from the first moment, so that the page can draw it as it fills."""
    workspace = state.workspace()

    def run(monitor: Monitor) -> IndexComparison | Scaling:
        carry_out(work, monitor)
        record = SavedResults(about, work.failures, monitor.stopped)
        if isinstance(work, Scaling):
            record = replace(record, rungs=work.rungs)
        else:
            record = replace(record, results=work.results, dimensions=work.dimensions)
        if record.results or record.rungs:
            workspace.attach(*_place(kind, about), record)
        return work

    jobs.start(kind, title, run, about).result = work
    st.rerun()


def saved(kind: str, about: str) -> SavedResults | None:
    record = state.workspace().attached(*_place(kind, about), SavedResults)
    return record if record and record.about == about else None


def _place(kind: str, about: str) -> tuple[str, str]:
    """The owner of a record, which is a run or a source of vectors, and its label."""
    return about.partition("/")[0], kind.replace("/", "-")


def failures(work: IndexComparison | Scaling | SavedResults) -> None:
    for name, reason in list(work.failures.items()):
        st.warning(text.literal(f"{name} was skipped. {reason}"), icon=":material/warning:")
