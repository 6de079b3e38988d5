"""The runs, baselines and rivals of one split, side by side."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mfdash.api.comparing import Comparison, Entry, Experiment
from mfdash.api.training import Run
from mfdash.figures import standings
from mfdash.ui import charts, downloads

EXPORTS = {"CSV": "csv", "Markdown": "md", "LaTeX": "tex"}
LEADING = ("model", "ndcg", "lists", "own_ndcg", "precision", "repeat_ndcg", "repeat_precision", "rmse", "mae")


def rankings(entries: list[Entry], key: str) -> None:
    metrics = standings.metrics_of(entries)
    for column, metric in zip(st.columns(len(metrics)) if metrics else (), metrics, strict=True):
        with column:
            st.markdown(f"**{standings.TITLES[metric]}**")
            charts.show(standings.ranking(entries, metric), f"{key}-{metric}", standings.TITLES[metric])
            if metric == "ndcg" and (second := next((entry.lists for entry in entries if entry.lists), None)):
                st.caption(
                    f"A model that predicts ratings shows **{second}**'s lists, weighed by its ratings. "
                    "A ring marks its own lists, in the order of those ratings alone."
                )


def table(comparison: Comparison, experiment: Experiment, key: str) -> None:
    frame, config = comparison.table, st.column_config
    columns: dict[str, Any] = {}
    for name, (label, meaning) in experiment.meanings().items():
        columns[name] = config.NumberColumn(label, help=meaning, format="%.3f")
        columns[f"{name}_std"] = config.NumberColumn("±", help=f"The standard deviation of {label}.", format="%.3f")
    columns |= {
        "model": config.TextColumn("Model", width=170),
        "lists": config.TextColumn("Lists made by", help="A second model, weighed by this one's predicted ratings."),
        "seconds": config.NumberColumn("Time", help="To tune and fit.", format="%.2f s"),
        "megabytes": config.NumberColumn("Size", help="Of the weights.", format="%.1f MB"),
        **{name: config.CheckboxColumn(name.title()) for name in ("baseline", "rival", "stopped")},
    }
    first = [name for lead in LEADING for name in (lead, f"{lead}_std") if name in frame]
    shown = frame[[*first, *(name for name in columns if name in frame and name not in first)]]
    if "lists" in shown:
        shown = shown.assign(lists=shown["lists"].fillna("itself").where(shown["ndcg"].notna()))
    if metric := next((name for name in ("ndcg", "rmse") if name in shown), None):
        shown = shown.sort_values(metric, ascending=metric == "rmse", kind="stable")
    st.dataframe(shown, height="content", hide_index=True, column_config=columns, placeholder="–")
    with st.container(horizontal=True):
        for label, suffix in EXPORTS.items():
            _export(comparison, f"Download as {label}", f"{key}.{suffix}")


def _export(comparison: Comparison, label: str, name: str) -> None:
    downloads.button(label, name, lambda: comparison.as_file(name), key=f"export-{name}", type="tertiary")


def against_time(entries: list[Entry]) -> None:
    side_by_side([standings.against_time(entries, metric) for metric in standings.metrics_of(entries)], "time")


def overlaid_curves(runs: dict[str, Run]) -> None:
    if not side_by_side(standings.overlaid_curves(runs), "curves"):
        st.info("No run on this split has a curve. Train a model that is tuned, and its curve appears here.")


def breakdowns(entries: list[Entry]) -> None:
    st.write("Results by how much training saw of each user and item. *Unseen* ones occur only in the test rows.")
    drawn = standings.breakdowns(entries)
    side_by_side(drawn[:2], "errors")
    side_by_side(drawn[2:], "hits")


def side_by_side(figures: list[go.Figure], key: str) -> bool:
    for number, column in enumerate(st.columns(len(figures)) if figures else ()):
        with column:
            charts.show(figures[number], f"{key}-{number}", figures[number].layout.yaxis.title.text)
    return bool(figures)
