"""Charts of a training log. The same ones are drawn while it grows and when it is done."""

import numpy as np
import plotly.graph_objects as go

from mfdash.evaluation.verdict import METRICS
from mfdash.figures import style
from mfdash.models.presets import PRESETS
from mfdash.monitor import Log, Point, Trial

MOST_POINTS = 300  # on one line


def thinned(fit: list[Point]) -> list[Point]:
    """It keeps the last point."""
    return fit[:: -(len(fit) // MOST_POINTS + 1)][::-1]


def panels(log: Log, live: bool = False) -> list[tuple[str, str, go.Figure]]:
    """A title, a key and a chart, for all that the log can show."""
    if log.model is None:
        return []
    rates = PRESETS[log.model].predicts_ratings
    found = [("Lists, by trial", "lists", lists_chart(log))] if "ndcg" in log.baselines else []
    if log.points:
        title = "Error, by epoch" if rates else "Loss, by epoch"
        found.insert(0 if rates else 1, (title, "epochs", epochs_chart(log, live)))
    if log.model != "bayes" and len(tried := factor_trials(log)) > 1:
        found.insert(1, (f"The best of {len(tried)} trials, by factors and penalty", "tuning", tuning_chart(log)))
    return found


def epochs_chart(log: Log, live: bool) -> go.Figure:
    """The training error of the fit in hand, and the validation error of the trial that has its settings."""
    lines, colour = log.fits(), style.colour(log.model)
    own = thinned(lines[-1] if live else log.kept_fit() or lines[-1])
    judged = own if own[0].validation is not None else thinned(log.chosen_fit())
    chart = style.figure("Epoch", "RMSE (lower is better)" if PRESETS[str(log.model)].predicts_ratings else "Loss")
    rejected = [line for line in lines if line[0].validation is not None and line[0].trial != judged[0].trial]
    if others := [point for line in rejected for point in (*thinned(line), None)]:
        chart.add_scatter(
            x=[point and point.epoch for point in others],
            y=[point and point.validation for point in others],
            name="other settings",
            mode="lines",
            line={"color": style.faint(colour, 0.25), "width": 1},
            hoverinfo="skip",
        )

    def add(name: str, fit: list[Point], errors: list[float], **line: object) -> None:
        mode = "lines" if len(fit) > 3 else "lines+markers"
        chart.add_scatter(
            x=[point.epoch for point in fit], y=errors, name=name, mode=mode, line=line, line_color=colour
        )

    add("training", own, shown := [point.training for point in own], dash="dot", width=2)
    if judged:
        errors = [point.validation or 0 for point in judged]
        add("validation" if judged is own else "validation, in tuning", judged, errors, width=3)
        shown = [*shown, *errors, log.baselines.get("rmse", errors[0])]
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


def factor_trials(log: Log) -> list[Trial]:
    """Those that `tuning_chart` can place."""
    return [one for one in log.trials[:] if one.metric == tuned_metric(log) and "factors" in one.settings]


def tuning_chart(log: Log) -> go.Figure:
    """The best validation score at each number of factors and penalty that was tried."""
    metric, best = tuned_metric(log), dict[tuple[float, float], float]()
    sign = -1 if metric == "rmse" else 1
    for trial in sorted(factor_trials(log), key=lambda one: sign * one.score):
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
