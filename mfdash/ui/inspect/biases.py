"""The global mean, the offsets of items and users, and what each term accounts for."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.figures import plots
from mfdash.ui import charts, state, text
from mfdash.ui.inspect import lacking, tables

LISTED = 10
MOST_POINTS = 800
EXTREMES = {"items": ("The best items", "The worst items"), "users": ("The kindest users", "The harshest users")}


def show(model: Recommender) -> None:
    if lacking.offered(model, "biases"):
        return
    inside, variance = model.inspect, model.inspect.variance()
    shares, mean = variance.set_index("term")["share"], variance.attrs["mean"]
    shown = ("items", "users") if inside.data.has_rows else ("items",)
    sides = {of: inside.biases(of) for of in shown if not inside.lack(f"biases of {of}")}
    best = f", and **{text.literal(sides['items']['title'][0])}** has the highest" if "items" in sides else ""
    st.markdown(
        f"Before taste comes into it, a rating is **{mean:.2f}**, plus an offset for the item and one for "
        f"the user. Those account for **{shares.filter(like='biases').sum():.0%}** of the variance{best}."
    )
    left, right = st.columns([3, 2])
    with left, st.card("What accounts for the ratings", caption="On the training rows, which flatter the tastes"):
        charts.show(plots.variance_bars(variance), "shares", "The variance that each term accounts for")
    with right, st.card("In figures"):
        grid = st.grid(2, min_column_width=110)
        grid.metric("Global mean", f"{mean:.2f}")
        grid.metric(
            "Spread of ratings",
            f"± {variance.attrs['spread']:.2f}",
            help="Their standard deviation.",
        )
        for of, table in sides.items():
            grid.metric(
                f"Spread of {of}", f"± {table['bias'].std(ddof=0):.2f}", help="The standard deviation of their biases."
            )
    for of in shown:
        st.subheader(of.capitalize(), anchor=False)
        if not lacking.offered(model, f"biases of {of}"):
            table = sides[of].rename(columns={"title" if of == "items" else "user": "name"})
            _side(of, table, named=of == "items" or state.shows_users())


def _side(of: str, table: pd.DataFrame, named: bool) -> None:
    grid = st.grid(2, min_column_width=360)
    with grid.card("Distribution"):
        chart = plots.histogram(table["bias"].to_numpy(), "Learned bias", of.capitalize()).update_layout(height=320)
        charts.show(chart, f"spread-{of}", f"The biases of {of}")
    with grid.card("Raw average against learned bias", caption="The bias discounts thin evidence, and who gave it"):
        charts.show(_against_average(table, named), f"average-{of}", f"The average rating and the bias of {of}")
    if not named:
        return
    st.html(tables.STYLE)
    for title, rows in zip(EXTREMES[of], (table.head(LISTED), table[::-1].head(LISTED)), strict=True):
        lines = (
            tables.row(*map(tables.cell, (row.name, f"{row.bias:+.2f}", f"{row.average:.2f}", f"{row.ratings:,}")))
            for row in rows.itertuples()
        )
        with grid.card(title):
            tables.show((of[:-1].capitalize(), "Bias", "Average", "Ratings"), lines)


def _against_average(table: pd.DataFrame, named: bool) -> go.Figure:
    shown = table.sample(min(MOST_POINTS, len(table)), random_state=0).sort_values("ratings")
    powers = np.arange(1 + int(np.log10(shown["ratings"].max())))
    scale = {
        "title": {"text": "Ratings"},
        "tickvals": powers,
        "ticktext": [f"{10**power:,}" for power in powers],
        "thickness": 10,
    }
    colours = [[0, charts.ORANGE], [0.5, charts.GREEN], [1, charts.BLUE]]
    return charts.figure("Average rating", "Learned bias", height=300, margin={"t": 4}).add_scatter(
        x=shown["average"],
        y=shown["bias"],
        mode="markers",
        marker={
            "size": 5,
            "opacity": 0.7,
            "color": np.log10(shown["ratings"]),
            "colorscale": colours,
            "colorbar": scale,
        },
        hovertext=[
            (f"{text.hover(row.name)}<br>" if named else "") + f"{row.ratings:,} ratings" for row in shown.itertuples()
        ],
        hoverinfo="text",
    )
