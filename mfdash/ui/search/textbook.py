"""The textbook experiment, in one click."""

import pandas as pd
import streamlit as st

from mfdash.api.search import IndexComparison
from mfdash.api.textbook import DIMENSIONS, LIMITS, POINTS, QUERIES, TREES, experiment
from mfdash.ui import charts, jobs
from mfdash.ui.search import figures, sources, work


def show() -> None:
    st.write(
        f"Draw {POINTS:,} Gaussian points in {DIMENSIONS} dimensions, and grow {TREES} trees on them. "
        f"For {QUERIES} of the points, ask for the 10 nearest by angle, with ever higher limits on candidates. "
        "How many are right, and how long does it take?"
    )
    if work.button("Run the experiment", primary=True):
        work.measure(work.TEXTBOOK, "The textbook experiment", experiment(), sources.GAUSSIAN)
    if job := jobs.latest(work.TEXTBOOK):
        jobs.progress(job, lambda job: _results(job.result))
    elif saved := work.saved(work.TEXTBOOK, sources.GAUSSIAN):
        _results(saved)
    else:
        charts.preload()


def _results(measured: IndexComparison | work.SavedResults | None) -> None:
    if measured is None:
        return
    results = list(measured.results)
    exact = max((one for one in results if one.index == "exact"), key=lambda one: one.speed(True), default=None)
    with st.container():
        work.failures(measured)
        if exact and (last := results[-1]).effort == LIMITS[-1]:
            ratio = last.single_queries_per_second / exact.single_queries_per_second
            st.subheader(
                f"At a limit of {last.effort:,}, the forest finds {last.recall:.0%} of the true neighbours, "
                f"at {ratio:.1f} times the speed of exact search.",
                anchor=False,
            )
    charts.show(figures.textbook(results, exact), "search-textbook", "Precision against the time of a query")
    rows = [(f"{one.index}, {one.setting}", 100 * one.recall, 1000 / one.single_queries_per_second) for one in results]
    st.dataframe(
        pd.DataFrame(rows, columns=["Search", "Precision", "Time"]),
        hide_index=True,
        column_config={
            "Precision": st.column_config.NumberColumn(format="%.1f%%"),
            "Time": st.column_config.NumberColumn("Milliseconds a query", format="%.3f"),
        },
        alt="Precision and time at each limit",
    )
    st.caption("One query at a time, on one thread. Each query is one of its own ten neighbours, so 10% comes free.")
