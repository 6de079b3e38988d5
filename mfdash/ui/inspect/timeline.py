"""How items' and users' biases, and users' tastes, changed over time."""

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.api.tables import shortened
from mfdash.figures import plots
from mfdash.ui import charts, pickers, state, text
from mfdash.ui.inspect import lacking, names

LISTED = 8
MOST_POINTS = 1000
DRIFTING = 5


def show(model: Recommender) -> None:
    if lacking.offered(model, "timeline"):
        return
    inside, data = model.inspect, model.model.data
    if not inside.lack("movers") and len(movers := inside.movers()):
        _movers(movers)
    if not data.has_rows:
        return
    with st.card(
        "An item over time", icon=":material/show_chart:", caption="The global mean plus its bias, over its ratings"
    ):
        if (item := pickers.item(data)) is not None:
            _over_ratings(inside.timeline(item=item), "item")
    if not state.shows_users():
        return
    with st.card(
        "A user over time", icon=":material/person:", caption="The global mean plus their bias, over their ratings"
    ):
        if (user := pickers.user(data)) is None:
            return
        _over_ratings(rows := inside.timeline(user=user), "user")
    if len(rows) and not lacking.offered(model, "taste_drift"):
        _taste(model, user)


def _movers(movers: pd.DataFrame) -> None:
    rose, fell = movers[movers["change"] >= 0].head(LISTED), movers[movers["change"] < 0][::-1].head(LISTED)
    sides = [(verb, rows) for verb, rows in (("rose", rose), ("fell", fell)) if len(rows)]
    said = " and ".join(f"**{text.literal(rows['title'].iloc[0])}** {verb} most" for verb, rows in sides)
    st.markdown(f"In people's esteem, {said}, from the earlier half of their ratings to the later.")
    grid = st.grid(2, min_column_width=360)
    for verb, rows in sides:
        notes = [
            f"{count:,} ratings, whose average moved by {raw:+.2f}"
            for count, raw in zip(rows["ratings"], rows["raw change"], strict=True)
        ]
        with grid.card(f"The items that {verb} most", icon=f":material/trending_{'up' if verb == 'rose' else 'down'}:"):
            charts.show(
                plots.bars(rows["title"], rows["change"].to_numpy(), "Change in bias", notes),
                verb,
                f"The items that {verb} most",
            )


def _over_ratings(rows: pd.DataFrame, of: str) -> None:
    if rows.empty:
        st.write(f"This {of} has no ratings.")
        return
    rows = rows.iloc[:: 1 + len(rows) // MOST_POINTS]
    shake = np.random.default_rng(0).uniform(-0.02, 0.02, len(rows)) * np.ptp(
        rows["rating"]
    )  # or equal ratings hide each other
    titles = [f"{text.hover(title)}: " for title in rows["title"]] if "title" in rows else [""] * len(rows)
    chart = charts.figure("Date", "Rating")
    chart.add_scatter(
        x=rows["time"],
        y=rows["rating"] + shake,
        mode="markers",
        name="Ratings",
        marker={"size": 5, "color": charts.faint(charts.GREY, 0.55)},
        hovertext=[f"{title}{rating:g}" for title, rating in zip(titles, rows["rating"], strict=True)],
        hoverinfo="text+x",
    )
    running = rows["rating"].rolling(max(5, len(rows) // 6), center=True, min_periods=1).mean()
    chart.add_scatter(
        x=rows["time"],
        y=running,
        mode="lines",
        name="Running average",
        line={"color": charts.ORANGE, "width": 1.5, "dash": "dot"},
    )
    line = {"color": charts.BLUE, "width": 2.5, "shape": "hv" if of == "item" else "linear"}
    chart.add_scatter(x=rows["time"], y=rows["level"], mode="lines", name=f"Mean + b<sub>{of[0]}</sub>(t)", line=line)
    charts.show(chart.update_yaxes(hoverformat=".2f"), f"over-time-{of}", f"This {of}'s ratings and bias over time")


def _taste(model: Recommender, user: str) -> None:
    drift = model.inspect.taste_drift(user)
    labels, scores = names.in_space(model.model, "rating"), drift.drop(columns="time").to_numpy()
    moving = np.argsort(-np.abs(scores[-1] - scores[0]))[:DRIFTING]
    with st.card("How their taste drifted", icon=":material/moving:"):
        change = scores[-1, moving[0]] - scores[0, moving[0]]
        st.markdown(
            f"User {text.literal(user)} moved most on **{text.literal(labels[moving[0]])}**, "
            f"by {change:+.2f} standard deviations."
        )
        chart = charts.figure("Date", "Standard deviations from the average user")
        for place in moving:
            chart.add_scatter(
                x=drift["time"], y=scores[:, place], mode="lines", name=text.hover(shortened(labels[place], 40))
            )
        charts.show(chart.update_yaxes(hoverformat="+.2f"), "drift", "This user's place on the factors over time")
