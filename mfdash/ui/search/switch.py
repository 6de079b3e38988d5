"""The index that a run's lists go through. The choice is saved with the run, and Search and Recommend both make it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd
import streamlit as st

from mfdash.api.progress import Monitor
from mfdash.api.recommender import Model, Recommender
from mfdash.api.search import INDEXES, Index, build_apart, why_no_index
from mfdash.ui import jobs, state, text

KIND, EXACT = "search-switch", "exact"
SLOW_START = ". The first time on a machine, it takes two or three minutes to compile"


@dataclass(frozen=True)
class IndexChoice:
    name: str = EXACT
    efforts: dict[str, int] = field(default_factory=dict)  # by question; for the others, the least that keeps 99%
    dimensions: int | None = None


def chosen() -> IndexChoice:
    card = None if state.read_only() else state.visit().run
    return (card and state.workspace().attached(card.id, "index", IndexChoice)) or IndexChoice()


def keep(choice: IndexChoice) -> None:
    if card := state.visit().run:
        state.workspace().attach(card.id, "index", choice)


def choose() -> str:
    """For a toolbar. Returns the name of an index."""
    if state.read_only():
        return EXACT
    name = chosen().name
    key = f"{KIND}-{name}"  # a new widget whenever the choice is made elsewhere
    with st.popover(f"Index: {name}", icon=":material/radar:", key=f"{KIND}-menu"), st.container(width=400):
        st.caption(
            "Take candidates from an approximate index, as a large service would. The choice is saved with this "
            "model, and applies to everyone's lists too. The Search page compares them."
        )
        st.pills(
            "Search with",
            INDEXES,
            default=name,
            required=True,
            key=key,
            on_change=lambda: keep(IndexChoice(st.session_state[key])),
        )
    return name


def serving(model: Model, question: str) -> Index | None:
    """What to pass as `index=`: None for exact search, or while the chosen index is being built."""
    card, choice, kind = state.visit().run, chosen(), f"{KIND}/{question}"
    job = jobs.latest(kind)
    if card is None or choice.name == EXACT:
        jobs.forget(kind)  # so that choosing one that failed makes a new attempt
        return None
    if obstacle := why_no_index(Recommender(model), question):
        st.caption(text.literal(obstacle))
        return None
    about = f"{card.id}/{choice.name}/{choice.dimensions}"
    if job is None or (job.about != about and not job.active):
        job = jobs.start(
            kind, f"Building {choice.name}", lambda monitor: _build(model, choice, question, monitor), about
        )
    if job.about != about or job.result is None:
        jobs.progress(job)
        st.caption("This is still exact search." + " Choose exact, then an index, to try again." * (not job.active))
        return None
    index: Index = job.result
    return index.at(choice.efforts.get(question, index.effort))


def built(model: Model, name: str, question: str, listed: Callable[[Index | None], pd.DataFrame]) -> Index | None:
    """`serving`, with a slider for the effort and a word on what the index changes. `listed` makes the list."""
    if (index := serving(model, question)) is None:
        return None
    choice, key = chosen(), f"{KIND}-{name}-{question}-{index.effort}"
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="large"):
        if len(efforts := sorted({*index.adapter.efforts(), index.effort})) > 1:
            st.select_slider(
                "Effort",
                efforts,
                index.effort,
                index.adapter.setting,
                key=key,
                help="Less is faster, and misses more.",
                width=260,
                on_change=lambda: keep(replace(choice, efforts=choice.efforts | {question: st.session_state[key]})),
            )
        st.markdown(text.literal(_changes(index, listed(None), listed(index))), width="stretch")
    return index


def _build(model: Model, choice: IndexChoice, question: str, monitor: Monitor) -> Index | None:
    monitor.stage = f"Building {choice.name}" + SLOW_START * (choice.name == "pynndescent")
    return build_apart(model, choice.name, question, choice.dimensions, monitor.stop)


def _changes(index: Index, exact: pd.DataFrame, near: pd.DataFrame) -> str:
    lost, gained = exact[~exact["item"].isin(near["item"])], near[~near["item"].isin(exact["item"])]
    if lost.empty:
        return f"Nothing changes: {index.name} ({index.setting}) finds all {len(exact)} items of the exact list."
    return (
        f"{index.name} ({index.setting}) misses {len(lost)} of the exact list's {len(exact)}: "
        f"{'; '.join(lost['title'])}. In their place: {'; '.join(gained['title'])}."
    )
