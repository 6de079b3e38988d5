"""The runs and baselines of one split, side by side."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from mfdash.evaluation import verdict
from mfdash.evaluation.judging import BANDS
from mfdash.evaluation.method import FIGURES
from mfdash.evaluation.run import Entry, Run
from mfdash.figures import curves
from mfdash.training import compare
from mfdash.ui import charts, downloads, text

BASELINE_STYLES = {
    "the mean": ("x", "dot"),
    "biases alone": ("square", "dash"),
    "popularity": ("triangle-up", "dot"),
    "item neighbours": ("cross", "dashdot"),
    "EASE": ("diamond", "longdash"),
}
RUN_STYLES = tuple(
    zip(
        ("circle", "square", "diamond", "star", "triangle-down"),
        ("solid", "dash", "dot", "dashdot", "longdash"),
        strict=True,
    )
)
AXES = {"rmse": "Test RMSE (lower is better)", "ndcg": "Test NDCG@10 (higher is better)"}
BREAKDOWNS = {
    "rmse by user": ("The user's training rows", "RMSE", "test ratings"),
    "rmse by item": ("The item's training rows", "RMSE", "test ratings"),
    "ndcg by user": ("The user's training rows", "NDCG@10", "users"),
    "recall by item": ("The item's training rows", "Share found in the top 10", "wanted items"),
}


def table(entries: list[Entry]) -> None:
    metric = "rmse" if verdict.ranked(entries, "rmse") else "ndcg"
    order = verdict.ranked(entries, metric)
    frame = compare.table(order + [entry for entry in entries if entry not in order])
    number = st.column_config.NumberColumn
    columns = {name: number(label, help=meaning, format="%.3f") for name, (label, meaning) in FIGURES.items()}
    columns |= {
        "model": st.column_config.TextColumn("Model"),
        "baseline": st.column_config.CheckboxColumn("Baseline"),
        "coverage": number("Coverage", help=FIGURES["coverage"][1], format="percent"),
        "seconds": number("Time", help="To tune and fit.", format="%.2f s"),
        "megabytes": number("Size", help="Of the weights.", format="%.1f MB"),
    }
    first = ["model", *(name for name in AXES if name in frame)]
    shown = frame[[*first, *frame.columns.drop([*first, "baseline"]), "baseline"]].round({"coverage": 3})
    st.dataframe(shown, hide_index=True, column_config=columns, placeholder="–")
    downloads.table("Download the table", "comparison.csv", lambda: frame, type="tertiary")


def accuracy_against_time(entries: list[Entry]) -> None:
    metrics = [metric for metric in AXES if verdict.ranked(entries, metric)]
    for column, metric in zip(st.columns(len(metrics)), metrics, strict=True):
        chart = charts.figure("Seconds to tune and fit", AXES[metric], height=380)
        for entry in verdict.ranked(entries, metric):
            chart.add_scatter(
                x=[max(entry.seconds, 0.001)],
                y=[entry.scores.figures[metric]],
                name=text.hover(entry.name),
                mode="markers",
                marker={"size": 14, "color": charts.colour(entry.model), "symbol": _style(entry, entries)[0]},
                hovertemplate="%{y:.4f} in %{x:.3g} s",
            )
        with column:
            charts.show(chart.update_xaxes(type="log", dtick=1), f"time-{metric}", f"{AXES[metric]} against time")


def overlaid_curves(runs: dict[str, Run]) -> None:
    errors = charts.figure("Epoch", "Validation RMSE", showlegend=True)
    lists = charts.figure("Trial", "Best validation NDCG@10 so far", showlegend=True)
    entries = [entry for name, run in runs.items() if (entry := run.entry(name))]
    for entry in entries:
        line = {"color": charts.colour(entry.model), "dash": _style(entry, entries)[1], "width": 2.5}
        run, style = runs[entry.name], {"name": text.hover(entry.name), "line": line}
        if points := curves.best_fit(run.log):
            errors.add_scatter(x=[point.epoch for point in points], y=[point.validation for point in points], **style)
        if scores := [trial.score for trial in run.log.trials if trial.metric == "ndcg"]:
            lists.add_scatter(x=np.arange(1, len(scores) + 1), y=np.maximum.accumulate(scores), mode="lines", **style)
    if not _side_by_side([errors, lists], "curves"):
        st.info("No run on this split has a curve yet. Train a model, and its curve appears here.")


def breakdowns(entries: list[Entry]) -> None:
    st.write("Results by how much training saw of each user and item. *Unseen* ones occur only in the test rows.")
    drawn = []
    for key, (x, y, unit) in BREAKDOWNS.items():
        chart = charts.figure(x, y, showlegend=True)
        for entry in entries:
            if key in entry.scores.breakdowns:
                figures, counts = entry.scores.breakdowns[key]
                symbol, dash = _style(entry, entries)
                chart.add_scatter(
                    x=[
                        f"{band}<br><sub>{count:,.0f}</sub>" for band, count in zip(BANDS, counts, strict=True) if count
                    ],
                    y=figures[counts > 0],
                    name=text.hover(entry.name),
                    line={"color": charts.colour(entry.model), "dash": dash, "width": 2.5 if entry.model else 1.5},
                    marker={"symbol": symbol, "size": 8},
                    hovertemplate="%{y:.3f}",
                )
        drawn.append(chart.update_xaxes(title_text=f"{x} (below: {unit})", type="category"))
    _side_by_side(drawn[:2], "errors")
    _side_by_side(drawn[2:], "hits")


def _side_by_side(figures: list[go.Figure], key: str) -> bool:
    figures = [figure for figure in figures if figure.data]
    for number, column in enumerate(st.columns(len(figures)) if figures else ()):
        with column:
            charts.show(figures[number], f"{key}-{number}", figures[number].layout.yaxis.title.text)
    return bool(figures)


def _style(entry: Entry, entries: list[Entry]) -> tuple[str, str]:
    """Baselines are all grey, and the runs of a model share its colour, so markers and dashes tell them apart."""
    if entry.model is None:
        return BASELINE_STYLES[entry.name]
    return RUN_STYLES[[one for one in entries if one.model == entry.model].index(entry) % len(RUN_STYLES)]
