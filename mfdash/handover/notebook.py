"""Short summaries, and the dashboard's charts as Plotly figures, for notebooks."""

from collections.abc import Iterator
from functools import singledispatch
from typing import Any, NamedTuple

import plotly.graph_objects as go

from mfdash.api import signals
from mfdash.api.comparing import Comparison
from mfdash.api.recommender import Recommender
from mfdash.api.training import Result
from mfdash.data.dataset import Dataset
from mfdash.evaluation import method
from mfdash.figures import curves, plots, standings, style
from mfdash.figures import data as data_figures
from mfdash.figures.labels import hover
from mfdash.figures.periods import periods_chart
from mfdash.figures.signals import worth_chart
from mfdash.handover.report import templates
from mfdash.models.presets import PRESETS, preset_on
from mfdash.models.settings import SPECS

MOST_SENTENCES = 4
Chart = tuple[str, str, go.Figure]  # its name, its title, and itself


class NotebookCard(NamedTuple):
    title: str
    subtitle: str
    figures: list[tuple[str, str, str]]  # a label, a figure, and what to set it beside
    sentences: list[str]
    next: tuple[str, ...]
    colour: str = style.GREY


def summary(what: Any) -> str:
    return templates.get_template("notebook.html").render(card=_card(what))


def charts(what: Any) -> dict[str, go.Figure]:
    """A page gives each chart its title and its theme, so here they need their own."""
    found = {}
    for name, title, chart in _charts(what):
        heading = {"text": hover(title), "x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 14}, "font": {"size": 15}}
        room = {"t": chart.layout.margin.t + 44, "l": 16, "r": 24, "b": 16}
        found[name] = chart.update_layout(
            template="plotly_white", title=heading, margin=room, height=chart.layout.height + 52
        )
    return found


@singledispatch
def _card(what: Any) -> NotebookCard:
    raise TypeError(type(what))


@_card.register
def _(data: Dataset) -> NotebookCard:
    counts = {
        data.kind.capitalize(): len(data.log) or len(data),
        "Users": data.active_users,
        "Items": data.active_items,
    }
    figures = [(label, f"{count:,}", "") for label, count in counts.items()]
    if met := data.active_users * data.active_items:
        figures.append(("Pairs that met", f"{100 * len(data) / met:.3g}%", ""))
    dates = " to ".join(f"{date.day} {date:%b %Y}" for date in data.dates or ())
    views = (data_figures.values, data_figures.long_tail) if data.has_rows and len(data.rated()) else ()
    sentence = " ".join(view(data)[0] for view in views)
    return NotebookCard(data.name, dates, figures, [sentence], (".frame", ".events", ".charts()", "mfdash.train(data)"))


@_card.register
def _(recommender: Recommender) -> NotebookCard:
    model, data = recommender.model, recommender.model.data
    name, settings = str(model.settings.model), model.settings
    figures = [("Users", f"{data.active_users:,}", ""), ("Items", f"{data.active_items:,}", "")]
    numbers = [one for one in ("factors", "neighbours", "regularization") if one in preset_on(name, data.kind).defaults]
    figures += [(SPECS[one].label, f"{settings[one]:g}", "") for one in numbers if settings[one] is not None]
    tested = [metric for metric in ("rmse", "ndcg") if metric in model.metrics]
    figures += [(f"Test {method.label_of(metric)}", f"{model.metrics[metric]:.3f}", "") for metric in tested]
    sentences = [PRESETS[name].advice] + ["It has not been tested: mfdash.train does that."] * (not model.metrics)
    calls = (".recommend()", ".explain(user, item)", ".similar(item)", ".charts()", ".save(path)")
    return NotebookCard(name, f"a model of {data.name}", figures, sentences, calls, style.colour(name))


@_card.register
def _(result: Result) -> NotebookCard:
    run = result.run
    figures = [
        (one.label, f"{one.figure:.{one.digits}f}", f"{one.rule}: {one.theirs:.{one.digits}f}")
        for headlines in result.headlines.values()
        for one in headlines[:1]
    ]
    subtitle = f"on {run.model.data.name}" + f", tested on {method.describe(run.split)}" * (run.scores is not None)
    sentences = [result.stopped] * run.stopped + result.verdict[:MOST_SENTENCES]
    calls = (".model", ".metrics", ".verdict", ".charts()")
    return NotebookCard(
        method.name_of(run), subtitle, figures, sentences, calls, style.colour(run.model.settings.model)
    )


@_card.register
def _(comparison: Comparison) -> NotebookCard:
    calls = (".table", ".verdict", ".charts()", ".export(path)")
    return NotebookCard("Comparison", f"on {comparison.tested_on}", [], comparison.verdict[:MOST_SENTENCES], calls)


@singledispatch
def _charts(what: Any) -> Iterator[Chart]:
    raise TypeError(type(what))


@_charts.register
def _(data: Dataset) -> Iterator[Chart]:
    views: dict[str, Any] = {"long tail": data_figures.long_tail} if len(data) else {}
    if data.has_rows and len(data.rated()):
        views = {"values": data_figures.values} | views
        views |= {"activity": data_figures.activity} if data.log.time is not None else {}
    if data.has_rows and len(data) and data.kind == "events":
        views |= {"repeats": data_figures.repeats, "baskets": data_figures.baskets}
        views |= {"best sellers": data_figures.best_sellers}
    return ((name, found[0], found[1]) for name, view in views.items() if (found := view(data)))


@_charts.register
def _(recommender: Recommender) -> Iterator[Chart]:
    inside = recommender.inspect
    if signals.has_signals(recommender) and len(worth := signals.worth(recommender).measured) > 1:
        yield "signals", "What each signal is worth", worth_chart(worth)
    if not inside.lack("factors"):
        factors = inside.factors()
        yield "factors", "What sets people apart", plots.factor_bars(factors["name"], factors["variance"])
    if not inside.lack("biases"):
        yield "variance", "What accounts for the training ratings", plots.variance_bars(inside.variance())
        for of in ("items", "users") if inside.data.has_rows else ("items",):
            if not inside.lack(f"biases of {of}"):
                chart = plots.histogram(inside.biases(of)["bias"].to_numpy(), "Learned bias", of.capitalize())
                yield f"{of[:-1]} biases", f"The biases of {of}", chart


@_charts.register
def _(result: Result) -> Iterator[Chart]:
    yield from ((name, title, chart) for title, name, chart in curves.panels(result.run.log))
    if found := result.periods():
        yield "periods", "What it learned from, was tuned on and was tested on", periods_chart(found[1])
    yield from _charts(result.model)


@_charts.register
def _(comparison: Comparison) -> Iterator[Chart]:
    entries = comparison.entries
    for metric in standings.metrics_of(entries):
        yield metric, standings.TITLES[metric], standings.ranking(entries, metric)
