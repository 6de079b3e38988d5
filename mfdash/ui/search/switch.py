"""For the Recommend page: serve a list through pynndescent, and say what that changes."""

import io
from typing import Any

import streamlit as st

from mfdash import storage
from mfdash.api.recommender import Recommender
from mfdash.api.search import index_file
from mfdash.search.index import Index
from mfdash.search.problem import Problem
from mfdash.search.serving import tuned
from mfdash.training.monitor import Monitor
from mfdash.ui import jobs, state, text

NAME, KIND = "pynndescent", "search-switch"
BUILDING = "Building the index. The first time on a machine, pynndescent takes two or three minutes to compile"


def index_switch(recommender: Recommender, user: str, n: int, **options: Any) -> Index | None:
    """Draw the switch. Returns what to pass as `index=`: None while it is off, or the index is being built."""
    card = state.visit().run
    if card is None or state.read_only():
        return None
    job = jobs.latest(KIND, card.id)
    if not st.toggle(
        "Search with pynndescent",
        help="Take candidates from an approximate index, as a large service would, instead of searching exactly.",
        key=KIND,
    ):
        if job and job.result is None:
            jobs.forget(KIND)  # so that switching on again makes a new attempt
        return None
    if job is None and (other := jobs.latest(KIND)) and other.active:
        jobs.progress(other)
        return None
    job = job or jobs.start(KIND, "Building a pynndescent index", lambda monitor: _build(recommender, monitor), card.id)
    if job.result is None:
        jobs.progress(job)
        st.caption("This is still the exact list." + ("" if job.active else " Switch off and on to try again."))
        return None
    index: Index = job.result
    if len(efforts := index.adapter.efforts()) > 1:
        index = index.at(
            st.select_slider("Beam", efforts, index.effort, help="Narrower is faster, and misses more.", width=240)
        )
    _changes(recommender, index, user, n, options)
    return index


def _build(recommender: Recommender, monitor: Monitor) -> Index | None:
    """The child compiles and builds. This process only loads the code that it cached, and queries."""
    monitor.stage = BUILDING
    problem = Problem.of_model(recommender.model)
    if (saved := index_file(problem, NAME, effort=1, dimensions=None, stop=monitor.stop)) is None:
        return None
    return tuned(storage.load(io.BytesIO(saved), Index), problem, recommender.model)


def _changes(recommender: Recommender, index: Index, user: str, n: int, options: dict[str, Any]) -> None:
    exact, near = (recommender.recommend([user], n, index=one, **options) for one in (None, index))
    lost, gained = exact[~exact["item"].isin(near["item"])], near[~near["item"].isin(exact["item"])]
    if lost.empty:
        st.caption(f"Nothing changes: pynndescent ({index.setting}) finds all {len(exact)} items of the exact list.")
        return
    st.caption(
        text.literal(
            f"pynndescent ({index.setting}) misses {len(lost)} of the exact list's {len(exact)}: "
            f"{'; '.join(lost['title'])}. In their place: {'; '.join(gained['title'])}."
        )
    )
