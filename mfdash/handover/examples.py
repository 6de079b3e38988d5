"""A few lists for the report, each with its first pick taken apart."""

from typing import Any

import numpy as np

from mfdash.api import given
from mfdash.api.explaining import Explanation
from mfdash.api.recommender import NEWCOMER, Recommender
from mfdash.inspect import factors
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.recommend.steps import Steps

ACTIVITY = (0.4, 0.6, 0.8)  # the example users stand at these quantiles by their number of rows
PICKS = 3
LISTED = 5
TOTALS = {"interest": "Score, which orders the list", "rating": "Predicted rating"}


def examples(model: Model, users: bool) -> list[dict[str, Any]]:
    people = _users(model) if users and model.data.has_rows else _newcomers(model)
    return [_example(model, heading, person) for heading, person in people.items()]


def _users(model: Model) -> dict[str, Histories]:
    data = model.data
    active = np.flatnonzero(data.user_counts)
    ranked = active[np.argsort(data.user_counts[active], kind="stable")]
    return {
        f"User {data.users[user]}, who has {data.user_counts[user]:,} items": model.histories([user])
        for user in ranked[(np.array(ACTIVITY) * len(ranked)).astype(int)]
    }


def _newcomers(model: Model) -> dict[str, Histories]:
    """Made-up people, who like the two ends of the first factor."""
    data, people = model.data, {}
    spaces = factors.spaces(model)
    loadings = factors.readable(model, spaces[-1]).loadings[:, 0] if spaces else data.item_counts
    best, verb = (None, "chose") if model.rating is None else (model.rating.highest, "loved")
    for end in factors.ends(data.item_counts, loadings, PICKS):
        heading = f"A newcomer who {verb} {'; '.join(data.labels[end])}"
        people[heading] = given.newcomer(model, dict.fromkeys(data.items[end], best))[0]
    return people


def _example(model: Model, heading: str, person: Histories) -> dict[str, Any]:
    table = Recommender(model).list_for(NEWCOMER, person, LISTED, predictions=True, reasons=True)
    if table.empty:
        return {"heading": heading, "picks": [], "why_empty": " ".join(table.attrs["empty"].values())}
    explanation = Explanation(model, person, model.data.items.get_loc(table["item"].iloc[0]))
    sums, by = [], explanation.ways[0]
    for of, rows in explanation.figures(by).items():
        steps = Steps.of_signals(rows) if (of, by) == ("interest", "signal") else Steps.of(model, rows)
        sums.append(_waterfall(steps, TOTALS[of]))
    return {"heading": heading, "picks": table.to_dict("records"), "sums": sums}


def _waterfall(steps: Steps, total: str) -> list[dict[str, str]]:
    """A row for each step, then one for the total."""
    (low, width), last = steps.scale, steps.ends[-1]

    def row(label: str, start: float, end: float, figure: str) -> dict[str, str]:
        span = {"left": f"{(min(start, end) - low) / width:.1%}", "width": f"{abs(end - start) / width:.1%}"}
        direction = "up" if end > start else "down" if end < start else "level"
        return {"label": label, "figure": figure, "direction": direction, **span}

    figures = [steps.spelled(amount, "+" * (place >= steps.from_mean)) for place, amount in enumerate(steps.amounts)]
    return [*map(row, steps.labels, steps.starts, steps.ends, figures), row(total, last, last, steps.spelled(last))]
