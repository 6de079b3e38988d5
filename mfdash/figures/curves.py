"""Charts of a training log. The same ones are drawn while it grows and when it is done."""

from itertools import groupby

import numpy as np
import plotly.graph_objects as go

from mfdash.evaluation.verdict import METRICS
from mfdash.figures import style
from mfdash.models.presets import PRESETS
from mfdash.monitor import Log, Point

MOST_POINTS = 300  # on one line


def fits(log: Log) -> list[list[Point]]:
    """The points of each fit in turn."""
    lines = [list(points) for _, points in groupby(log.points[:], lambda point: point.trial)]
    return [line[:: len(line) // MOST_POINTS + 1] for line in lines]


def best_fit(log: Log) -> list[Point]:
    """The fit that reached the lowest validation error."""
    judged = [line for line in fits(log) if line[0].validation is not None]
    return min(judged, key=lambda line: min(point.validation or 0 for point in line), default=[])


def panels(log: Log, live: bool = False) -> list[tuple[str, str, go.Figure]]:
    """A title, a key and a chart, for all that the log can show."""
    if log.model is None:
        return []
    rates = PRESETS[log.model].predicts_ratings
    found = [("Lists, by trial", "lists", lists_chart(log))] if "ndcg" in log.baselines else []
    if log.points:
        title = "Error, by epoch" if rates else "Loss, by epoch"
        found.insert(0 if rates else 1, (title, "epochs", epochs_chart(log, live)))
    has_plane = log.model != "bayes" and "factors" in PRESETS[log.model].defaults
    if has_plane and len(tried := [one for one in log.trials if one.metric == tuned_metric(log)]) > 1:
        found.insert(1, (f"The best of {len(tried)} trials, by factors and penalty", "tuning", tuning_chart(log)))
    return found


def epochs_chart(log: Log, live: bool) -> go.Figure:
    lines, colour = fits(log), style.colour(log.model)
    last = lines[-1]
    focus = last if live and last[0].validation is not None else best_fit(log) or last
    chart = style.figure("Epoch", "RMSE (lower is better)" if PRESETS[str(log.model)].predicts_ratings else "Loss")
    others = [point for line in lines if line[0].trial != focus[0].trial for point in (*line, None)]
    others = [point for point in others if point is None or point.validation is not None]
    if any(others):
        chart.add_scatter(
            x=[point and point.epoch for point in others],
            y=[point and point.validation for point in others],
            name="other settings",
            mode="lines",
            line={"color": style.faint(colour, 0.25), "width": 1},
            hoverinfo="skip",
        )
    epochs, mode = [point.epoch for point in focus], "lines" if len(focus) > 3 else "lines+markers"
    shown = [point.training for point in focus]
    chart.add_scatter(x=epochs, y=shown, name="training", mode=mode, line={"color": colour, "dash": "dot", "width": 2})
    if focus[0].validation is not None:
        errors = [point.validation or 0 for point in focus]
        chart.add_scatter(x=epochs, y=errors, name="validation", mode=mode, line={"color": colour, "width": 3})
        shown += [*errors, log.baselines.get("rmse", errors[0])]
        _to_beat(chart, log.baselines.get("rmse"), "biases alone")
    margin = 0.08 * (max(shown) - min(shown)) or 0.01
    chart.update_xaxes(dtick=1 if max(line[-1].epoch for line in lines) < 7 else None)
    return chart.update_layout(yaxis_range=[min(shown) - margin, max(shown) + margin], showlegend=True)


def lists_chart(log: Log) -> go.Figure:
    scores, colour = [one.score for one in log.trials[:] if one.metric == "ndcg"], style.colour(log.model)
    trials = list(range(1, len(scores) + 1))
    chart = style.figure("Trial", "Validation NDCG@10 (higher is better)", showlegend=True)
    chart.add_scatter(x=trials, y=scores, name="trial", mode="markers", marker={"color": style.faint(colour, 0.45)})
    best = np.maximum.accumulate(scores).tolist()
    chart.add_scatter(
        x=trials, y=best, name="best so far", mode="lines", line={"color": colour, "shape": "hv", "width": 3}
    )
    _to_beat(chart, log.baselines["ndcg"], "popularity")
    return chart.update_layout(yaxis_range=[0, 1.12 * max(*scores, log.baselines["ndcg"], 0.001)])


def tuned_metric(log: Log) -> str:
    return "rmse" if log.model and PRESETS[log.model].predicts_ratings else "ndcg"


def tuning_chart(log: Log) -> go.Figure:
    """The best validation score at each number of factors and penalty that was tried."""
    metric, best = tuned_metric(log), dict[tuple[float, float], float]()
    sign = -1 if metric == "rmse" else 1
    for trial in sorted((one for one in log.trials[:] if one.metric == metric), key=lambda one: sign * one.score):
        best[trial.settings["factors"], trial.settings.get("regularization", 0)] = trial.score
    factors, penalties, scores = [one for one, _ in best], [one for _, one in best], list(best.values())
    label, top = f"Validation {METRICS[metric]}", max(range(len(scores)), key=lambda at: sign * scores[at])
    by_penalty = all(penalties)
    heights = penalties if by_penalty else scores
    chart = style.figure("Factors", "Penalty" if by_penalty else label, showlegend=False)
    marker = {"size": 15, "color": style.colour(log.model)}
    if by_penalty:
        bar = {"title": {"text": label, "side": "right"}, "thickness": 10}
        marker |= {"color": scores, "colorscale": "Viridis", "reversescale": sign < 0, "colorbar": bar}
        chart.update_yaxes(type="log", tickvals=sorted(set(penalties)))
    hover = [f"{label} {score:.4f}" for score in scores]
    chart.add_scatter(x=factors, y=heights, mode="markers", marker=marker, text=hover, hoverinfo="x+y+text")
    ring = {"size": 26, "symbol": "circle-open", "color": style.GREY, "line": {"width": 2}}
    chart.add_scatter(x=[factors[top]], y=[heights[top]], mode="markers", marker=ring, hoverinfo="skip")
    return chart.update_xaxes(type="log", tickvals=sorted(set(factors)))


def _to_beat(chart: go.Figure, level: float | None, name: str) -> None:
    if level is not None:
        line = {"color": style.GREY, "dash": "dash", "width": 2}
        chart.add_shape(
            type="line",
            xref="paper",
            x0=0,
            x1=1,
            y0=level,
            y1=level,
            line=line,
            name=f"to beat: {name}",
            showlegend=True,
        )
