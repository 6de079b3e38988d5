"""The global mean, the offsets of items and users, and what each term accounts for."""

from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mfdash.inspect.biases import bias_table, variance_shares
from mfdash.models.model import Model
from mfdash.ui import charts, state, text
from mfdash.ui.inspect import factors, lacking, plots

LISTED = 10
MOST_POINTS = 800
EXTREMES = {"items": ("The best items", "The worst items"), "users": ("The kindest users", "The harshest users")}


def show(model: Model) -> None:
    rating = model.rating
    if rating is None or not (rating.items.bias.any() or rating.users.bias.any()):
        lacking.offer(model, "biases", "biases")
        return
    shares, tables = variance_shares(model), {of: bias_table(model, of) for of in ("items", "users")}
    best = text.literal(tables["items"].loc[tables["items"]["bias"].idxmax(), "name"])
    st.markdown(
        f"Before taste comes into it, a rating is **{rating.mean:.2f}**, plus an offset for the item and one for "
        f"the user. Those account for **{shares.filter(like='biases').sum():.0%}** of the variance, and "
        f"**{best}** has the highest."
    )
    left, right = st.columns([3, 2])
    with left, st.card("What accounts for the ratings", caption="On the training rows, which flatter the tastes"):
        chart = plots.bars(shares.index.str.capitalize(), shares.to_numpy(), "Share of the variance", style=".0%")
        chart.update_traces(marker_color=np.where(shares.index == "left unexplained", charts.GREY, charts.BLUE))
        charts.show(chart.update_xaxes(tickformat=".0%"), "shares", "The variance that each term accounts for")
    with right, st.card("In figures"):
        grid = st.grid(2, min_column_width=110)
        grid.metric("Global mean", f"{rating.mean:.2f}")
        grid.metric(
            "Spread of ratings",
            f"± {np.nanstd(model.data.value[:: 1 + len(model.data) // 10**6]):.2f}",
            help="Their standard deviation.",
        )
        for of, table in tables.items():
            grid.metric(
                f"Spread of {of}", f"± {table['bias'].std(ddof=0):.2f}", help="The standard deviation of their biases."
            )
    for of, table in tables.items():
        st.subheader(of.capitalize(), anchor=False)
        if table["bias"].any():
            _side(of, table, named=of == "items" or state.shows_users())
        else:
            lacking.offer(model, "biases", f"biases for {of}")


def _side(of: str, table: pd.DataFrame, named: bool) -> None:
    grid = st.grid(2, min_column_width=360)
    with grid.card("Distribution"):
        chart = plots.histogram(table["bias"].to_numpy(), "Learned bias", of.capitalize()).update_layout(height=320)
        charts.show(chart, f"spread-{of}", f"The biases of {of}")
    with grid.card("Raw average against learned bias", caption="The bias discounts thin evidence, and who gave it"):
        charts.show(_against_average(table, named), f"average-{of}", f"The average rating and the bias of {of}")
    if not named:
        return
    st.html(factors.STYLE)
    for title, rows in zip(
        EXTREMES[of], (table.nlargest(LISTED, "bias"), table.nsmallest(LISTED, "bias")), strict=True
    ):
        grid.card(title).html(_ranking(of, rows))


def _ranking(of: str, rows: pd.DataFrame) -> str:
    """HTML, since a browser is slow to start four data grids."""
    head = "".join(f"<th>{label}</th>" for label in (of[:-1].capitalize(), "Bias", "Average", "Ratings"))
    lines = (
        f"<tr><td>{escape(row.name)}</td><td>{row.bias:+.2f}</td><td>{row.average:.2f}</td><td>{row.ratings:,}</td></tr>"
        for row in rows.itertuples()
    )
    return f'<table class="mf-ranking"><tr>{head}</tr>{"".join(lines)}</table>'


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
