"""Following the advice: the code, the files that it needs, and the size at which exact search stops winning."""

from dataclasses import replace

import streamlit as st

from mfdash.api.progress import Monitor
from mfdash.api.search import Advice, IndexComparison, Scaling, advised_file
from mfdash.ui import charts, downloads, jobs
from mfdash.ui.search import figures, switch, work
from mfdash.ui.search.sources import VectorSource


def show(comparison: IndexComparison, advice: Advice, source: VectorSource) -> None:
    st.subheader("Use it", anchor=False)
    if comparison.model:
        _apply(comparison, advice)
    st.code(advice.code(comparison, source.path), "python", wrap_lines=True)
    if comparison.model:
        st.caption("A service can also do without mfdash: the Workspace page has a bundle that needs NumPy alone.")
    question = comparison.problem.question
    about = f"{source.about}/{question}/{advice.choice.index}/{advice.choice.effort}"
    job = jobs.latest(work.FILE, about)
    with st.container(horizontal=True):
        if model := comparison.model:
            downloads.record(f"Download {source.path}", str(source.path), model)
        if job and job.result:
            name = f"{advice.choice.index}-{question}.index"
            downloads.button(f"Download {name}", name, lambda: job.result)
        elif not advice.exact_wins and work.button("Build the index as a file", ":material/build:"):
            _build_file(comparison, advice, about)
    if job:
        jobs.progress(job)
        if job.result:
            st.caption("`mfdash.api.search.load_index` opens it, in place of `build_index`.")
    if advice.exact_wins and len(advice.ranking) > 1:
        _scaling(comparison, advice, source)


def _apply(comparison: IndexComparison, advice: Advice) -> None:
    choice, now, wanted = advice.choice, switch.chosen(), switch.IndexChoice()
    if not advice.exact_wins:
        wanted = switch.IndexChoice(choice.index, {comparison.problem.question: choice.effort}, comparison.dimensions)
        if (now.name, now.dimensions) == (wanted.name, wanted.dimensions):
            wanted = replace(wanted, efforts=now.efforts | wanted.efforts)
    name = "exact search" if advice.exact_wins else f"{choice.index} ({choice.setting})"
    if wanted == now:
        st.success(f"Recommend and its downloads use {name}.", icon=":material/check:")
    else:
        st.button(f"Use {name} on Recommend", type="primary", on_click=switch.keep, args=[wanted])


def _build_file(comparison: IndexComparison, advice: Advice, about: str) -> None:
    choice = advice.choice

    def build(monitor: Monitor) -> bytes | None:
        monitor.stage = f"Building {choice.index}"
        return advised_file(comparison, advice, monitor.stop)

    jobs.start(work.FILE, "Building an index", build, about)
    st.rerun()


def _scaling(comparison: IndexComparison, advice: Advice, source: VectorSource) -> None:
    st.subheader("When would an index pay?", anchor=False)
    stamp = advice.exact.queries_per_second  # tells this comparison from an earlier one
    about = f"{source.about}/{comparison.problem.question}/{advice.need}/{advice.single}/{stamp}"
    job = jobs.latest(work.SCALE, about)
    if job is None or not job.active:
        st.write(
            "Grow the catalogue with blurred copies of these vectors, and race exact search against "
            "the two next fastest indexes."
        )
        if work.button("Measure at larger sizes", ":material/trending_up:"):
            work.measure(work.SCALE, "Measuring larger catalogues", Scaling(comparison, advice), about)
    if job:
        jobs.progress(job, lambda job: _rungs(job.result, done=not job.active), every=1)
    elif saved := work.saved(work.SCALE, about):
        _rungs(Scaling(comparison, advice, rungs=saved.rungs, failures=saved.failures), done=True)


def _rungs(scaling: Scaling | None, done: bool) -> None:
    if scaling is None or not scaling.rungs:
        return
    with st.container():
        if done:
            st.write(f"**{scaling.verdict}**")
            work.failures(scaling)
    charts.show(figures.scaling(scaling.table), "search-scaling", "Queries a second as the catalogue grows")
