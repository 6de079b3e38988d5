"""A few lists for the report, each with its first pick taken apart."""

import numpy as np
import pandas as pd

from mfdash.analysis import factors
from mfdash.analysis.explain import explain
from mfdash.analysis.person import Person
from mfdash.analysis.steps import Steps
from mfdash.api import given
from mfdash.api.recommender import NEWCOMER, Recommender
from mfdash.handover.markup import Html, tag
from mfdash.model.fitted import Model

ACTIVITY = (0.4, 0.6, 0.8)  # the example users stand at these quantiles by their number of rows
PICKS = 3
LISTED = 5
TOTALS = {"interest": "Score, which orders the list", "rating": "Predicted rating"}


def examples(model: Model, users: bool) -> list[Html]:
    people = _users(model) if users and model.data.has_rows else _newcomers(model)
    return [_example(model, heading, person) for heading, person in people.items()]


def _users(model: Model) -> dict[str, Person]:
    data = model.data
    active = np.flatnonzero(data.user_counts)
    ranked = active[np.argsort(data.user_counts[active], kind="stable")]
    return {
        f"User {data.users[user]}, who has {data.user_counts[user]:,} items": Person.trained(model, user)
        for user in ranked[(np.array(ACTIVITY) * len(ranked)).astype(int)]
    }


def _newcomers(model: Model) -> dict[str, Person]:
    """Made-up people, who like the two ends of the first factor."""
    data, people = model.data, {}
    loadings = factors.readable(model, factors.spaces(model)[-1]).loadings[:, 0]
    best, verb = (None, "chose") if model.rating is None else (model.rating.highest, "loved")
    for end in factors.ends(data.item_counts, loadings, PICKS):
        history, _ = given.history(model, dict.fromkeys(data.items[end], best))
        heading = f"A newcomer who {verb} {'; '.join(data.labels[end])}"
        people[heading] = Person.new(model, history, np.empty(0, np.int32))
    return people


def _example(model: Model, heading: str, person: Person) -> Html:
    table = Recommender(model).list_for(NEWCOMER, person, LISTED, predictions=True, reasons=True)
    if table.empty:
        return tag("article.card", tag("h3", heading), *(tag("p", why) for why in table.attrs["empty"].values()))
    rows = explain(model, person, model.data.items.get_loc(table["item"].iloc[0]))
    sums = [_waterfall(Steps.of(model, parts), TOTALS[str(of)]) for of, parts in rows.groupby("of", sort=True)]
    return tag(
        "article.card",
        tag("h3", heading),
        tag("ol.list", *(_entry(entry) for _, entry in table.iterrows())),
        tag("h4", f"Why {table['title'].iloc[0]} comes first"),
        tag("div.pair", *sums),
    )


def _entry(entry: pd.Series) -> Html:
    figure = f"{entry['prediction']:.1f} ({entry['low']:.1f} to {entry['high']:.1f})" if "prediction" in entry else ""
    return tag("li", tag("div", tag("b", entry["title"]), tag("small", entry["reason"])), tag("span.figure", figure))


def _waterfall(steps: Steps, total: str) -> Html:
    (low, width), last = steps.scale, steps.ends[-1]

    def row(label: str, start: float, end: float, figure: str) -> Html:
        span = f"left:{(min(start, end) - low) / width:.1%};width:{abs(end - start) / width:.1%}"
        bar = tag("i.up" if end > start else "i.down" if end < start else "i", style=span)
        return tag("tr", tag("th", label, scope="row"), tag("td.track", bar), tag("td", figure))

    figures = [steps.spelled(amount, "+" * (place >= steps.from_mean)) for place, amount in enumerate(steps.amounts)]
    body = map(row, steps.labels, steps.starts, steps.ends, figures)
    return tag("table.steps", tag("tbody", *body), tag("tfoot", row(total, last, last, steps.spelled(last))))
