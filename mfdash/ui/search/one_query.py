"""One query side by side: its true neighbours, and which of them each index missed."""

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.search.advice import Advice
from mfdash.search.comparison import IndexComparison
from mfdash.search.names import FOR_USER, SIMILAR_ITEMS, SIMILAR_USERS
from mfdash.ui import charts, fragments

MARKS = {"found": "✓", "missed": "missed", "tied": "tie"}
ADVISED, LOWEST = "For your recall", "Lowest"


@fragments.fragment
def show(comparison: IndexComparison, advice: Advice) -> None:
    st.subheader("One query, side by side", anchor=False)
    problem, truth = comparison.problem, comparison.truth
    left, right = st.columns([3, 2])
    effort = right.segmented_control("Effort", [ADVISED, LOWEST], default=ADVISED, required=True, key="search-effort")
    lowest = {result.index: result for result in reversed(comparison.results)}
    results = [lowest[one.index] if effort == LOWEST else one for one in advice.best if one.index != "exact"]
    misses = sum((1 - truth.recalls(result.found) for result in results), np.zeros(problem.measured))
    askers = _names(comparison, problem.askers, users=problem.question != SIMILAR_ITEMS)
    query = left.selectbox(
        "Query, the hardest first", np.argsort(-misses, kind="stable").tolist(), format_func=askers.__getitem__
    )
    fates = pd.DataFrame(
        {result.index: truth.fates(result.found, query) for result in results}, range(truth.ids.shape[1])
    )
    neighbours = _names(comparison, problem.rows[truth.ids[query]], users=problem.question == SIMILAR_USERS)
    table = pd.concat(
        [pd.DataFrame({"True neighbour": neighbours, "Score": truth.scores[query]}), fates.replace(MARKS)], axis=1
    )
    st.dataframe(
        table.style.map(
            lambda mark: f"background-color: {charts.faint(charts.RED, 0.25)}" * (mark == "missed"),
            subset=fates.columns,
        ),
        hide_index=True,
        column_config={"Score": st.column_config.NumberColumn(format="%.3f")}
        | {result.index: st.column_config.TextColumn(help=result.setting) for result in results},
        alt="The true neighbours of one query, and whether each index found them",
    )
    note = "A tie means that another neighbour, just as near, took the place."
    if problem.question == FOR_USER:
        note += " These are the raw neighbours: a list then drops the items that the user has seen."
    st.caption(note)


def _names(comparison: IndexComparison, positions: np.ndarray, users: bool) -> list[str]:
    if comparison.model is None:
        return [f"Vector {position}" for position in positions]
    data = comparison.model.data
    return [f"User {user}" for user in data.users[positions]] if users else data.labels[positions].to_list()
