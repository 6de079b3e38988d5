"""The comparison: what to measure, and then the answer, the chart and the table."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mfdash.api.planning import Settings
from mfdash.api.search import (
    INDEXES,
    METRICS,
    MOST_DIMENSIONS,
    QUESTIONS,
    SIMILAR_ITEMS,
    USUAL_NEED,
    WITH_VECTORS,
    Advice,
    IndexComparison,
    comparison_of,
)
from mfdash.ui import charts, jobs, state, text, typed
from mfdash.ui.search import advice, figures, one_query, sources, tables, work
from mfdash.workspace.queue import Job

NEEDS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 1.0)
MANNERS = {False: "In batches", True: "One at a time"}
CHART = "Recall against speed, for each index and setting"


def show() -> None:
    row = st.container(horizontal=True, gap="medium")
    if (source := sources.choose(row)) is None:
        return
    question = _question(source, row)
    if obstacle := source.why_no_index(question):
        _remedies(obstacle)
        return
    need, single = _wishes()
    _form(source, question)
    job = jobs.latest(work.comparing(question), source.about)
    if job and job.active:
        jobs.progress(job, lambda job: _so_far(job, need, single), every=0.7)
        return
    if job:
        jobs.progress(job)
    if job and job.result and job.result.results:
        comparison, stopped = job.result, job.monitor.stopped
    elif saved := work.saved(work.comparing(question), source.about):
        comparison = state.workspace().derived(source.about, saved, lambda: _restored(saved, source, question))
        stopped = saved.stopped
    else:
        charts.preload()
        return
    work.failures(comparison)
    if stopped:
        st.info("The comparison was stopped. This is what it had measured by then.", icon=":material/stop_circle:")
    advised = Advice.of(comparison.results, need, single)
    st.subheader(advised.headline, anchor=False)
    st.write(advised.reasons)
    charts.show(figures.trade_offs(comparison.results, need, advised), "search-done", CHART)
    st.caption(_method(comparison))
    tables.results(comparison, advised)
    advice.show(comparison, advised, source)
    one_query.show(comparison, advised)


def _remedies(obstacle: str) -> None:
    job = jobs.latest(jobs.TRAIN, about=state.require_data().digest)
    with st.container(border=True):
        st.subheader("This model's lists need no index", anchor=False)
        st.write(text.literal(obstacle))
        with st.container(horizontal=True):
            st.button(
                "Search for similar items",
                type="primary",
                on_click=st.session_state.update,
                args=[{"question": SIMILAR_ITEMS}],
            )
            if st.button(f"Train {WITH_VECTORS}", icon=":material/play_arrow:", disabled=bool(job and job.active)):
                jobs.train(Settings(model=WITH_VECTORS))
                st.rerun()
        if job:
            jobs.progress(job)


def _restored(saved: work.SavedResults, source: sources.VectorSource, question: str) -> IndexComparison:
    comparison = comparison_of(source.load(), [result.index for result in saved.results], question, saved.dimensions)
    return replace(comparison, results=saved.results, failures=saved.failures)


def _question(source: sources.VectorSource, row: DeltaGenerator) -> str:
    label, key = ("Search for", "question") if source.questions is QUESTIONS else ("Search by", "metric")
    first, names = next(iter(source.questions)), source.questions.__getitem__
    return row.segmented_control(
        label, source.questions, default=first, format_func=names, required=True, key=key, **work.KEPT
    )


def _form(source: sources.VectorSource, question: str) -> None:
    with st.expander("Advanced"):
        others = [name for name in INDEXES if name != "exact"]
        names = st.pills(
            "Indexes",
            others,
            selection_mode="multi",
            default=others,
            help="Exact search is always measured, as the yardstick.",
            **typed.kept("search-names"),
        )
        dimensions = st.number_input(
            "Index the leading dimensions only",
            1,
            MOST_DIMENSIONS,
            None,
            step=16,
            placeholder="All",
            help="With hundreds of dimensions, try 64 or 128: an index is then smaller and faster. Its candidates are "
            "still scored with all dimensions.",
            **typed.kept("search-dimensions"),
        )
    if work.button("Compare indexes", primary=True):
        with text.errors(), st.spinner("Getting the vectors ready"):
            comparison = comparison_of(source.load(), names, question, dimensions)
            jobs.forget(work.FILE)
            work.measure(work.comparing(question), "Comparing indexes", comparison, source.about)


def _wishes() -> tuple[float, bool]:
    left, right = st.columns(2, gap="large")
    need = left.select_slider(
        "The recall that you need",
        NEEDS,
        USUAL_NEED,
        help="The share of the 10 true neighbours that a search finds.",
        key="recall",
        **work.KEPT,
    )
    single = right.segmented_control(
        "Your queries come",
        MANNERS,
        default=False,
        format_func=MANNERS.__getitem__,
        required=True,
        help="In batches for a mailing or a nightly job; one at a time for a live service.",
        key="queries",
        **work.KEPT,
    )
    return need, bool(single)


def _so_far(job: Job, need: float, single: bool) -> None:
    if (comparison := job.result) is not None:
        results = list(comparison.results)
        advised = Advice.of(results, need, single) if results else None
        with st.container():
            if advised:
                st.markdown(f"**So far:** {advised.headline}")
        charts.show(figures.trade_offs(results, need, advised), "search-live", CHART)
        tables.every_setting(comparison.table, comparison)
        work.failures(comparison)


def _method(comparison: IndexComparison) -> str:
    problem = comparison.problem
    count, dimensions = problem.vectors.shape
    apart = " The queries were kept out of the index, as new ones would be." * (problem.whole is not None)
    leading = f", of which the leading {comparison.dimensions} are indexed" if comparison.dimensions else ""
    return (
        f"{(QUESTIONS | METRICS)[problem.question]}, among {count:,} vectors of {dimensions:,} dimensions{leading}. "
        f"Recall is over {problem.measured} queries for 10 neighbours. Speeds are warmed up, on one thread.{apart} "
        "Rings mark the best trade-offs: nothing else is both faster and more accurate."
    )
