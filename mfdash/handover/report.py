"""A run as one HTML file. report.html lays it out. It has no script and fetches nothing, so it opens offline."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import jinja2

from mfdash.api import signals
from mfdash.api.recommender import Recommender
from mfdash.data.dataset import Dataset
from mfdash.data.diagnostics import concerns
from mfdash.evaluation import verdict
from mfdash.evaluation.method import METRIC_NAMES, chosen_numbers, label_of, meaning_of, on_method, on_stop, terms_of
from mfdash.evaluation.periods import on_periods, periods
from mfdash.evaluation.run import Run
from mfdash.figures import curves
from mfdash.figures import data as data_figures
from mfdash.figures.periods import periods_chart
from mfdash.figures.signals import LISTS
from mfdash.handover import svg
from mfdash.handover.examples import examples
from mfdash.inspect import factors
from mfdash.memo import public
from mfdash.models.model import Model
from mfdash.models.presets import PRESETS

ON_CLUSTER = "The rows stayed on the Spark cluster, so this report has no chart of their values."
MOST_FACTORS = 6

templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["svg"] = svg.drawn


def report_html(
    run: Run, name: str | None = None, users: bool = False, factor_names: Mapping[str, Sequence[str]] | None = None
) -> str:
    """With `users`, the examples are real users, with their ids and parts of their histories."""
    model, users = run.model, users and run.model.data.has_rows
    return templates.get_template("report.html").render(
        title=f"{name or model.settings.model} on {model.data.name}",
        today=f"{date.today():%d %B %Y}",
        advice=PRESETS[str(model.settings.model)].advice,
        users=users,
        predicts=model.rating is not None,
        verdict=_verdict(run),
        data=_data(model.data),
        training=_training(run),
        signals=_signals(Recommender(model, run)),
        factors=_factors(model, factor_names or {}) if factors.spaces(model) else None,
        examples=examples(model, users),
    )


def _verdict(run: Run) -> dict[str, Any]:
    ours = run.model.metrics
    columns = {str(run.model.settings.model): ours}
    columns |= {rule[0]: rule[1].figures for metric in verdict.TOPICS if (rule := verdict.best_rule(run, metric))}
    rows = [
        (
            label_of(metric),
            meaning_of(metric, run.model.data),
            [f"{figures[metric]:.3f}" if metric in figures else "" for figures in columns.values()],
        )
        for metric in METRIC_NAMES
        if metric in ours and (metric != "own_ndcg" or run.model.settings.second_model)
    ]
    return {
        "sentences": verdict.on_run(run),
        "stopped": on_stop(run) if run.stopped else "",
        "timeline": [("What it learned from, and was tested on", on_periods(found), periods_chart(found))]
        if (found := periods(run))
        else [],
        "columns": list(columns),
        "rows": rows,
        "covered": f"{ours['interval']:.1%}" if "interval" in ours else "",
        "method": on_method(run) if run.rows else "",
    }


@public
def _data(data: Dataset) -> dict[str, Any]:
    users, items = data.active_users, data.active_items
    counts = {"Ratings" if data.kind == "ratings" else "Pairs": len(data), "Users": users, "Items": items}
    figures = {label: f"{count:,}" for label, count in counts.items()}
    figures["Pairs that met"] = f"{100 * len(data) / users / items:.3g}%"
    if data.dates:
        figures["Dates"] = " to ".join(f"{date:%b %Y}" for date in data.dates)
    views = {"Values": data_figures.values} if data.has_rows else {}
    charts = [(title, *view(data)) for title, view in (views | {"The long tail": data_figures.long_tail}).items()]
    return {"figures": figures, "warnings": concerns(data) if data.has_rows else [ON_CLUSTER], "charts": charts}


def _training(run: Run) -> dict[str, Any]:
    settings = run.model.settings
    figures = {label: value for label, value, _ in chosen_numbers(run)} | {"Seed": str(settings.seed)}
    if run.seconds:
        figures["Time to tune and fit"] = f"{run.seconds:,.1f} s"
    terms = ", ".join(terms_of(run))
    charts = [(title, "", chart) for title, key, chart in curves.panels(run.log) if key != "tuning"]
    return {"figures": figures, "terms": terms, "charts": charts}


def _signals(recommender: Recommender) -> dict[str, Any] | None:
    if not signals.has_signals(recommender):
        return None
    worth, bars = signals.worth(recommender), {}
    longest = max(worth.table[list(LISTS)].max(axis=None), 0.01)
    for column, (title, _) in LISTS.items():
        if len(shares := worth.table.set_index("signal")[column].dropna().sort_values(ascending=False)) > 1:
            bars[title] = [
                {"label": name.capitalize(), "figure": f"{share:z.1%}", "direction": "up", "left": "0"}
                | {"width": f"{max(share, 0) / longest:.1%}"}
                for name, share in shares.items()
            ]
    return {"sentences": worth.sentences, "bars": bars, "method": signals.METHOD}


def _factors(model: Model, renamed: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    space = factors.spaces(model)[0]
    table = factors.summary(model, space)
    table = table.assign(name=list(renamed.get(space, table["name"]))).head(MOST_FACTORS)
    differ = "tastes" if space == "rating" else "choices"
    return {"differ": differ, "share": f"{table['variance'].sum():.0%}", "rows": table.to_dict("records")}
