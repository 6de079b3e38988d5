"""For the Recommend page: serve a list through any index, and say what that changes."""

import io
from collections.abc import Callable

import pandas as pd
import streamlit as st

from mfdash import storage
from mfdash.api.search import index_file
from mfdash.model.fitted import Model
from mfdash.search.index import Index
from mfdash.search.names import INDEXES
from mfdash.search.problem import Problem
from mfdash.search.serving import tuned
from mfdash.training.monitor import Monitor
from mfdash.ui import jobs, state, text

KIND, EXACT = "search-switch", "exact"
SLOW_START = ". The first time on a machine, it takes two or three minutes to compile"


def choose() -> str:
    """For a toolbar. Returns the name of an index."""
    if state.read_only():
        return EXACT
    label = f"Index: {st.session_state.get(KIND, EXACT)}"
    with st.popover(label, icon=":material/radar:", key=f"{KIND}-menu"), st.container(width=400):
        st.caption(
            "Take candidates from an approximate index, as a large service would. The Search page compares them."
        )
        return st.pills("Search with", INDEXES, default=EXACT, required=True, key=KIND, persist_state="session")


def built(model: Model, name: str, question: str, listed: Callable[[Index | None], pd.DataFrame]) -> Index | None:
    """What to pass as `index=`: None for exact search, or while the index is being built. `listed` makes the list."""
    card, job = state.visit().run, jobs.latest(KIND)
    if card is None or name == EXACT:
        if job and job.result is None:
            jobs.forget(KIND)  # so that choosing it again makes a new attempt
        return None
    about = f"{card.id}/{question}/{name}"
    if job is None or (job.about != about and not job.active):
        job = jobs.start(KIND, f"Building {name}", lambda monitor: _build(model, name, question, monitor), about)
    if job.about != about or job.result is None:
        jobs.progress(job)
        st.caption("This is still the exact list." + " Choose exact, then an index, to try again." * (not job.active))
        return None
    index: Index = job.result
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="large"):
        if len(efforts := index.adapter.efforts()) > 1:
            hint = "Less is faster, and misses more."
            index = index.at(
                st.select_slider("Effort", efforts, index.effort, index.adapter.setting, help=hint, width=260)
            )
        st.markdown(text.literal(_changes(index, listed(None), listed(index))), width="stretch")
    return index


def _build(model: Model, name: str, question: str, monitor: Monitor) -> Index | None:
    """The child compiles and builds. This process only loads the code that it cached, and queries."""
    monitor.stage = f"Building {name}" + SLOW_START * (name == "pynndescent")
    problem = Problem.of_model(model, question)
    if (saved := index_file(problem, name, effort=1, dimensions=None, stop=monitor.stop)) is None:
        return None
    return tuned(storage.load(io.BytesIO(saved), Index), problem, model)


def _changes(index: Index, exact: pd.DataFrame, near: pd.DataFrame) -> str:
    lost, gained = exact[~exact["item"].isin(near["item"])], near[~near["item"].isin(exact["item"])]
    if lost.empty:
        return f"Nothing changes: {index.name} ({index.setting}) finds all {len(exact)} items of the exact list."
    return (
        f"{index.name} ({index.setting}) misses {len(lost)} of the exact list's {len(exact)}: "
        f"{'; '.join(lost['title'])}. In their place: {'; '.join(gained['title'])}."
    )
