"""A run as one HTML file. It has no script and fetches nothing, so it opens anywhere, offline too."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

import plotly.graph_objects as go

from mfdash.analysis import factors
from mfdash.data.dataset import Dataset
from mfdash.data.diagnostics import concerns
from mfdash.figures import curves
from mfdash.figures import data as data_figures
from mfdash.handover import svg
from mfdash.handover.examples import examples
from mfdash.handover.markup import Html, joined, tag
from mfdash.model.fitted import Model
from mfdash.model.presets import PRESETS, TERMS
from mfdash.model.settings import SPECS
from mfdash.training import verdict
from mfdash.training.method import FIGURES, chosen_numbers, on_method
from mfdash.training.run import Run

STYLE = Path(__file__).with_name("report.css")
HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)
ON_CLUSTER = "The rows stayed on the Spark cluster, so this model's lists may hold items that a user already has."
MOST_FACTORS = 6
AT_AN_END = 5


def report_html(
    run: Run, name: str | None = None, users: bool = False, factor_names: Mapping[str, Sequence[str]] | None = None
) -> str:
    """With `users`, the examples are real users, with their ids and parts of their histories."""
    model, users = run.model, users and run.model.data.has_rows
    title = f"{name or model.settings.model} on {model.data.name}"
    privacy = "It names a few users, and items that they have." if users else "It holds no user's id or history."
    whose = "These are real users, of middling activity." if users else "These people are made up."
    figures = " Beside it is its predicted rating, with a 90% interval." * (model.rating is not None)
    body = (
        tag(
            "header",
            tag("p.brand", f"mfdash report · {date.today():%d %B %Y}"),
            tag("h1", title),
            tag("p.note", PRESETS[str(model.settings.model)].advice),
        ),
        _section("The verdict", *_verdict(run)),
        _section("The data", *_data(model.data)),
        _section("Training", *_training(run)),
        _section("The factors", *_factors(model, factor_names or {})),
        _section(
            "Example explanations",
            tag("p", f"{whose} Each pick has its reason.{figures} The first is taken apart."),
            *examples(model, users),
        ),
        tag("footer.note", f"Made with mfdash. {privacy}"),
    )
    head = tag("head", HEAD, tag("title", title), tag("style", Html(STYLE.read_text(encoding="utf-8"))))
    return "<!doctype html>" + tag("html", head, tag("body", *body), lang="en")


def _section(heading: str, *parts: Html) -> Html:
    return tag("section", tag("h2", heading), *parts)


def _tiles(figures: Mapping[str, str]) -> Html:
    return tag("dl.tiles", *(tag("div", tag("dt", label), tag("dd", figure)) for label, figure in figures.items()))


def _chart(title: str, chart: go.Figure, sentence: str = "") -> Html:
    caption = tag("figcaption", tag("h3", title), tag("p.note", sentence))
    return tag("figure.card", caption, svg.drawn(chart, sentence or title))


def _verdict(run: Run) -> list[Html]:
    topics = (sentence.split(":", 1) for sentence in verdict.on_run(run))
    parts = [tag("p.lead", tag("b", f"{topic}:"), rest) for topic, rest in topics]
    if run.stopped:
        parts.append(tag("p.warning", "This run was stopped early, and kept the best model so far."))
    ours = run.model.metrics
    columns = {str(run.model.settings.model): ours}
    for metric, (key, rival) in verdict.RIVALS.items():
        if metric in ours and key in run.baselines:
            columns[rival] = run.baselines[key].figures
    lines = [
        tag(
            "tr",
            tag("th", label, tag("small", meaning), scope="row"),
            *(tag("td", f"{figures[metric]:.3f}" if metric in figures else "") for figures in columns.values()),
        )
        for metric, (label, meaning) in FIGURES.items()
        if metric in ours
    ]
    if lines:
        header = tag("tr", *(tag("th", name, scope="col") for name in ("On the test rows", *columns)))
        parts.append(tag("table.scores", tag("thead", header), tag("tbody", *lines)))
    if "interval" in ours:
        parts.append(tag("p", f"{ours['interval']:.1%} of the test ratings lie inside their 90% interval."))
    return [*parts, tag("p.note", on_method(run))] if run.rows else parts


def _data(data: Dataset) -> list[Html]:
    users, items = data.active_users, data.active_items
    counts = {"Ratings" if data.kind == "ratings" else "Pairs": len(data), "Users": users, "Items": items}
    figures = {label: f"{count:,}" for label, count in counts.items()}
    figures["Pairs that met"] = f"{100 * len(data) / users / items:.3g}%"
    if data.dates:
        figures["Dates"] = " to ".join(f"{date:%b %Y}" for date in data.dates)
    views = {"Values": data_figures.values} if data.has_rows else {}
    charts = []
    for title, view in (views | {"The long tail": data_figures.long_tail}).items():
        sentence, chart = view(data)
        charts.append(_chart(title, chart, sentence))
    warnings = concerns(data) if data.has_rows else [ON_CLUSTER]
    return [_tiles(figures), *(tag("p.warning", warning) for warning in warnings), tag("div.pair", *charts)]


def _training(run: Run) -> list[Html]:
    settings = run.model.settings
    figures = {label: value for label, value, _ in chosen_numbers(run)} | {"Seed": str(settings.seed)}
    if run.seconds:
        figures["Time to tune and fit"] = f"{run.seconds:,.1f} s"
    terms = ", ".join(SPECS[term].label.lower() for term in TERMS if getattr(settings, term)) or "factors alone"
    charts = [_chart(title, chart) for title, key, chart in curves.panels(run.log) if key != "tuning"]
    shown = tag("div.pair", *charts) if charts else tag("p.note", "No curves were recorded for this model.")
    return [_tiles(figures), tag("p", f"Terms: {terms}."), shown]


def _factors(model: Model, renamed: Mapping[str, Sequence[str]]) -> list[Html]:
    space = factors.spaces(model)[0]
    table = factors.summary(model, space)
    table = table.assign(name=list(renamed.get(space, table["name"]))).head(MOST_FACTORS)
    cards = [
        tag(
            "article.card",
            tag("h3", row.name),
            tag("p.note", f"Factor {row.factor} · {row.variance:.1%} of the variance"),
            tag("div.ends", _end("high", row.high), _end("low", row.low)),
        )
        for row in table.itertuples()
    ]
    differ = "tastes" if space == "rating" else "choices"
    share = f". The factors below explain {table['variance'].sum():.0%} of the differences that the model sees."
    answer = joined(f"What most sets people's {differ} apart is ", tag("b", table["name"].iloc[0]), share)
    return [tag("p", answer), tag("div.pair", *cards)]


def _end(side: str, titles: list[str]) -> Html:
    return tag(f"div.{side}", tag("h4", f"{side} end"), tag("ul", *(tag("li", title) for title in titles[:AT_AN_END])))
