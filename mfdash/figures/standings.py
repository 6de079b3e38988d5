"""Charts of a comparison. Names stand beside their marks, or below the chart, so that many models stay readable."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go

from mfdash.data.ids import shortened
from mfdash.evaluation.judging import BANDS
from mfdash.evaluation.method import label_of
from mfdash.evaluation.run import Entry, Run
from mfdash.evaluation.verdict import goodness, ladder_metric, ranked
from mfdash.figures import curves, style
from mfdash.figures.labels import hover

TITLES = {"ndcg": "Lists of new items", "repeat_ndcg": "Repeats, judged apart", "rmse": "Predicted ratings"}
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
BREAKDOWNS = {
    "rmse by user": ("The user's training rows", "RMSE", "test ratings"),
    "rmse by item": ("The item's training rows", "RMSE", "test ratings"),
    "ndcg by user": ("The user's training rows", "NDCG@{k}", "users"),
    "recall by item": ("The item's training rows", "Share found in the top {k}", "wanted items"),
}
ROW, LONGEST_LABEL = 40, 46


def axis_of(metric: str, entries: list[Entry]) -> str:
    label = label_of(metric.removeprefix("repeat_"), entries[0].scores.k)
    return f"Test {label} ({'lower' if metric == 'rmse' else 'higher'} is better)"


def metrics_of(entries: list[Entry]) -> list[str]:
    return [metric for metric in TITLES if ranked(entries, metric)]


def ranking(entries: list[Entry], metric: str) -> go.Figure:
    """A row a model, the best first. Over folds or seeds, small dots are those and the large one is their mean."""
    groups: dict[str, list[Entry]] = {}
    for entry in ranked(entries, metric):
        groups.setdefault(entry.name, []).append(entry)
    rows = sorted(groups.values(), key=lambda own: -np.mean([goodness(one.scores, metric) for one in own]))
    chart = style.figure(axis_of(metric, entries), height=70 + ROW * len(rows), showlegend=False, margin={"t": 4})
    for place, own in enumerate(rows):
        entry, figures = own[0], [one.scores.figures[metric] for one in own]
        mean, colour = float(np.mean(figures)), _colour(entry)
        said = f"<b>{mean:.3f}</b>" + (f" ± {np.std(figures, ddof=1):.3f}" if len(own) > 1 else "")
        dots = {"y": [place] * len(own), "mode": "markers"}
        if len(own) > 1:
            names = [f"{one.repetition}: {figure:.4f}" for one, figure in zip(own, figures, strict=True)]
            marker = {"size": 7, "color": style.faint(colour, 0.55)}
            chart.add_scatter(x=figures, marker=marker, hovertext=names, hoverinfo="text", **dots)
        if entry.lists and metric == "ndcg" and "own_ndcg" in entry.scores.figures:
            alone = float(np.mean([one.scores.figures["own_ndcg"] for one in own]))
            said += f" (own {alone:.3f})"
            marker = {"size": 11, "color": colour, "symbol": "circle-open", "line": {"width": 2}}
            chart.add_scatter(x=[alone], marker=marker, hovertemplate="its own: %{x:.4f}<extra></extra>", **dots)
        marker = {"size": 12, "color": colour, "symbol": "diamond" if entry.is_rival else "circle"}
        chart.add_scatter(x=[mean], marker=marker, name=hover(entry.name), hovertemplate="%{x:.4f}", **dots)
        _label_row(chart, place, f"{said}  {_label(entry)}")
    chart.update_xaxes(rangemode="normal" if metric == "rmse" else "tozero")
    return _as_rows(chart, len(rows))


def ladder(rungs: list[Entry]) -> go.Figure:
    metric = ladder_metric(rungs)
    figures = [rung.scores.figures[metric] for rung in rungs]
    steps, places = np.diff(figures), list(range(len(rungs)))
    changes = ["", *(f" ({step:+.3f})".replace("-", "−") for step in steps)]
    chart = style.figure(axis_of(metric, rungs), height=70 + 46 * len(rungs), showlegend=False, margin={"t": 4})
    gains = (steps < 0) == (metric == "rmse")
    colours = [style.GREY, *(style.faint(style.POSITIVE if gain else style.NEGATIVE, 0.45) for gain in gains)]
    looks = {"orientation": "h", "marker_color": colours, "width": 0.25, "hoverinfo": "skip"}
    chart.add_bar(y=places, x=[0, *steps], base=figures[:1] + figures[:-1], **looks)
    marker = {"size": 13, "color": [style.colour(rung.model) for rung in rungs]}
    chart.add_scatter(x=figures, y=places, mode="markers", marker=marker, hovertemplate="%{x:.4f}<extra></extra>")
    for place, rung in enumerate(rungs):
        _label_row(chart, place, f"<b>{figures[place]:.3f}</b>{changes[place]}  {_label(rung)}")
    room = 0.08 * (max(figures) - min(figures)) or 0.01
    return _as_rows(chart.update_xaxes(range=[min(figures) - room, max(figures) + room]), len(rungs))


def against_time(entries: list[Entry], metric: str) -> go.Figure:
    timed = [entry for entry in ranked(entries, metric) if not entry.is_rival]
    chart = _with_legend("Seconds to tune and fit", axis_of(metric, entries), len(timed))
    for entry in timed:
        marker = {"size": 14, "color": _colour(entry), "symbol": _style(entry, entries)[0]}
        point = {"x": [max(entry.seconds, 0.001)], "y": [entry.scores.figures[metric]], "mode": "markers"}
        chart.add_scatter(name=_label(entry), marker=marker, hovertemplate="%{y:.4f} in %{x:.3g} s", **point)
    return chart.update_xaxes(type="log", dtick=1)


def overlaid_curves(runs: Mapping[str, Run]) -> list[go.Figure]:
    errors = _with_legend("Epoch", "Validation RMSE", len(runs))
    lists = _with_legend("Trial", "Best validation NDCG@10 so far", len(runs))
    entries = [entry for name, run in runs.items() if (entry := run.entry(name))]
    for entry in entries:
        line = {"color": _colour(entry), "dash": _style(entry, entries)[1], "width": 2.5}
        log, looks = runs[entry.name].log, {"name": _label(entry), "line": line}
        if points := curves.thinned(log.chosen_fit()):
            errors.add_scatter(x=[point.epoch for point in points], y=[point.validation for point in points], **looks)
        if scores := [trial.score for trial in log.trials if trial.metric == "ndcg"]:
            lists.add_scatter(x=np.arange(1, len(scores) + 1), y=np.maximum.accumulate(scores), mode="lines", **looks)
    return [chart for chart in (errors, lists) if chart.data]


def breakdowns(entries: list[Entry]) -> list[go.Figure]:
    drawn = []
    for key, (x, y, unit) in BREAKDOWNS.items() if entries else ():
        having = [entry for entry in entries if key in entry.scores.breakdowns]
        chart = _with_legend(f"{x} (below: {unit})", y.format(k=entries[0].scores.k), len(having))
        for entry in having:
            (figures, counts), (symbol, dash) = entry.scores.breakdowns[key], _style(entry, entries)
            chart.add_scatter(
                x=_bands(counts),
                y=figures[counts > 0],
                name=_label(entry),
                line={"color": _colour(entry), "dash": dash, "width": 1.5 if entry.is_baseline else 2.5},
                marker={"symbol": symbol, "size": 8},
                hovertemplate="%{y:.3f}",
            )
        drawn += [chart.update_xaxes(type="category")] * bool(having)
    return drawn


def gains(one: Entry, other: Entry) -> list[go.Figure]:
    """By how much the first is better than the second, in each band of users and of items."""
    drawn = []
    for key, (x, y, unit) in BREAKDOWNS.items():
        if key in one.scores.breakdowns and key in other.scores.breakdowns:
            (ours, counts), (theirs, _) = one.scores.breakdowns[key], other.scores.breakdowns[key]
            leads = (theirs - ours if key.startswith("rmse") else ours - theirs)[counts > 0]
            chart = style.figure(
                f"{x} (below: {unit})", f"Gain in {y.format(k=one.scores.k).replace('Share', 'share')}"
            )
            colours = np.where(leads < 0, style.NEGATIVE, style.POSITIVE)
            looks = {"texttemplate": "%{y:+.3f}", "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}
            chart.add_bar(x=_bands(counts), y=leads, marker_color=colours, **looks)
            drawn.append(chart.update_xaxes(type="category"))
    return drawn


def _bands(counts: np.ndarray) -> list[str]:
    return [f"{band}<br><sub>{count:,.0f}</sub>" for band, count in zip(BANDS, counts, strict=True) if count]


def two_splits(entries: list[Entry], metric: str) -> go.Figure:
    """One model on random rows, and then on the usual split."""
    chart, colour = style.figure(y=axis_of(metric, entries), height=280), _colour(entries[0])
    heights, colours = [entry.scores.figures[metric] for entry in entries], [style.faint(colour, 0.45), colour]
    return chart.add_bar(x=[entry.name for entry in entries], y=heights, marker_color=colours, texttemplate="%{y:.3f}")


def _with_legend(x: str, y: str, names: int) -> go.Figure:
    """The chart grows with its legend, so the plot keeps its height."""
    legend = {"orientation": "v", "yref": "container", "y": 0, "yanchor": "bottom", "maxheight": 1}
    return style.figure(x, y, height=320 + 22 * names, showlegend=True, legend=legend)


def _label_row(chart: go.Figure, place: int, text: str) -> None:
    where: dict[str, Any] = {"x": 0, "xref": "paper", "xanchor": "left", "y": place, "yanchor": "bottom", "yshift": 5}
    chart.add_annotation(text=text, showarrow=False, font_size=13, **where)


def _as_rows(chart: go.Figure, count: int) -> go.Figure:
    chart.update_yaxes(range=[count - 0.6, -0.75], tickvals=list(range(count)), showticklabels=False, showgrid=True)
    return chart.update_xaxes(showgrid=False)


def _label(entry: Entry) -> str:
    return hover(shortened(entry.name, LONGEST_LABEL)) + " (stopped)" * entry.is_stopped


def _colour(entry: Entry) -> str:
    return style.RIVAL if entry.is_rival else style.colour(entry.model)


def _style(entry: Entry, entries: list[Entry]) -> tuple[str, str]:
    """Baselines are all grey, and the runs of a model share its colour, so markers and dashes tell them apart."""
    alike = [one for one in entries if _colour(one) == _colour(entry)]
    return dict(zip(alike, zip(cycle(SYMBOLS), cycle(DASHES)), strict=False))[entry]
