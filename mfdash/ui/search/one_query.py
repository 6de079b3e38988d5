"""One query side by side: its true neighbours, and which of them each index missed."""

import streamlit as st

from mfdash.api.search import FOR_USER, Advice, IndexComparison, hardest_queries, side_by_side
from mfdash.ui import charts, fragments

MARKS = {"found": "✓", "missed": "missed", "tied": "tie"}
ADVISED, LOWEST = "For your recall", "Lowest"


@fragments.fragment
def show(comparison: IndexComparison, advice: Advice) -> None:
    st.subheader("One query, side by side", anchor=False)
    left, right = st.columns([3, 2])
    effort = right.segmented_control("Effort", [ADVISED, LOWEST], default=ADVISED, required=True, key="search-effort")
    lowest = {result.index: result for result in reversed(comparison.results)}
    results = [lowest[one.index] if effort == LOWEST else one for one in advice.best if one.index != "exact"]
    askers = hardest_queries(comparison, results)
    query = left.selectbox("Query, the hardest first", askers, format_func=askers.__getitem__)
    indexes = [result.index for result in results]
    table = side_by_side(comparison, results, query).replace(dict.fromkeys(indexes, MARKS))
    table = table.rename(columns={"neighbour": "True neighbour", "score": "Score"})
    st.dataframe(
        table.style.map(
            lambda mark: f"background-color: {charts.faint(charts.RED, 0.25)}" * (mark == "missed"),
            subset=indexes,
        ),
        hide_index=True,
        column_config={"Score": st.column_config.NumberColumn(format="%.3f")}
        | {result.index: st.column_config.TextColumn(help=result.setting) for result in results},
        alt="The true neighbours of one query, and whether each index found them",
    )
    note = "A tie means that another neighbour, just as near, took the place."
    if comparison.problem.question == FOR_USER:
        note += " These are the raw neighbours: a list then drops the items that the user has seen."
    st.caption(note)
