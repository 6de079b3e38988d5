"""The tables of measurements."""

import pandas as pd
import streamlit as st

from mfdash.api.search import Advice, IndexComparison
from mfdash.ui import downloads

# label, format, help
COLUMNS = {
    "full_recall": ("Recall", "%.3f", "The share of the 10 true neighbours that were found."),
    "recall": ("As indexed", "%.3f", "Recall against exact search on the leading dimensions alone."),
    "list_recall": (
        "List recall",
        "%.3f",
        "The share of the model's real top 10 that survives, once seen items are removed and the rest re-scored.",
    ),
    "queries_per_second": ("Batch/s", "%,.0f", "Queries a second, given all at once."),
    "single_queries_per_second": ("Single/s", "%,.0f", "Queries a second, given one at a time."),
    "lists_per_second": ("Lists/s", "%,.0f", "Whole lists a second, in a batch, with seen items removed."),
    "single_lists_per_second": ("Single lists/s", "%,.0f", "Whole lists a second, for one user at a time."),
    "median_ms": ("Median ms", "%.3f", "The time of a single query."),
    "p99_ms": ("p99 ms", "%.3f", "One single query in a hundred takes longer than this."),
    "build_seconds": ("Build s", "%.2f", "On one thread."),
    "megabytes": ("Size MB", "%.1f", "The index's own arrays. Re-scoring needs the vectors as well."),
}


def results(comparison: IndexComparison, advice: Advice) -> None:
    table = comparison.table
    if st.toggle(
        "Show every setting", key="search-every", help="Otherwise, each index's fastest that reaches your recall."
    ):
        every_setting(table, comparison)
    else:
        every_setting(table.iloc[[comparison.results.index(result) for result in advice.best]], comparison)
    downloads.table("Download the table", "indexes.csv", lambda: table, type="tertiary")


def every_setting(table: pd.DataFrame, comparison: IndexComparison) -> None:
    idle = comparison.idle_columns | (set() if comparison.dimensions else {"recall"})
    numbers = {
        name: st.column_config.NumberColumn(label, format=form, help=help)
        for name, (label, form, help) in COLUMNS.items()
        if name not in idle
    }
    st.dataframe(
        table[["index", "setting", *numbers]],
        hide_index=True,
        column_config={"index": st.column_config.TextColumn("Index", pinned=True), "setting": "Setting", **numbers},
        alt="Recall, speed, build time and size of each index",
    )
