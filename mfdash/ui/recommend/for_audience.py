"""The best users for some items or a genre, and how many of them should buy."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mfdash.api import browsing
from mfdash.api.recommender import Recommender
from mfdash.ui import charts, downloads, state, text
from mfdash.ui.recommend import controls, rows, saved

SHOWN, POINTS = 10, 200


def show(recommender: Recommender) -> None:
    data, answer, tools = recommender.model.data, st.container(), st.container(horizontal=True)
    left, right = st.columns([2, 3])
    with left, st.card("For what", icon=":material/campaign:", caption="One item, several, or a genre"):
        items = controls.drafted_items(data, "audience-items", "Items", [data.items[data.item_counts.argmax()]])
        offered = browsing.common_genres(data)
        genres = (
            saved.drafted(st.multiselect, "Or any item of these genres", "audience-genres", [], offered)
            if offered
            else []
        )
        seen = saved.drafted(st.toggle, "Include those who already have one", "audience-seen", False)
        size = saved.drafted(st.number_input, "Size of the audience", "audience-size", 100, 1, step=50)
        users, who = controls.users(recommender)
    if not (items or genres):
        answer.markdown("Pick an item or a genre, and see **whom to offer it**.")
        return
    asked = {"genres": genres or None, "seen": seen, "users": users, "reasons": True}
    with answer, st.spinner("Learning each user's chances. This takes a few seconds, once"):
        key = "audience", tuple(items), tuple(genres), seen, who
        found = state.memo(key, lambda: recommender.audience(items, SHOWN, **asked))
    if not found.eligible:
        answer.markdown("Nobody is left: no user is chosen, or every one of them has it already.")
        return
    size = min(size, found.eligible)
    answer.markdown(f"{found.verdict(size)} {found.note}")
    with tools:
        label = f"The best {text.count(size, 'user')}"
        downloads.table(label, "audience.csv", lambda: recommender.audience(items, size, **asked).users, type="primary")
    with right:
        if found.forecast is not None:
            hint = "The band held 9 in 10 past audiences of best sellers. A change of season can pass it."
            with st.card("Expected buyers", icon=":material/show_chart:", caption=hint):
                charts.show(
                    _forecast(found.forecast, size), "audience-forecast", "Expected buyers by the audience's size"
                )
        with st.card("The first of them", icon=":material/group:"):
            rows.style()
            rows.stack(rows.users(data, found.users))


def _forecast(forecast: pd.DataFrame, size: int) -> go.Figure:
    places = np.unique(np.geomspace(1, len(forecast), POINTS).round().astype(int)) - 1
    line, chosen, last = forecast.iloc[places], forecast.iloc[size - 1], forecast.iloc[-1]
    chart = charts.figure("Size of the audience", "Buyers", height=320)
    edge = {"mode": "lines", "line_width": 0, "hoverinfo": "skip", "showlegend": False}
    chart.add_scatter(x=line["size"], y=line["high"], **edge)
    chart.add_scatter(x=line["size"], y=line["low"], fill="tonexty", fillcolor=charts.faint(charts.BLUE), **edge)
    hover = "%{y:,.1f} of %{x:,}<extra></extra>"
    chart.add_scatter(
        x=line["size"],
        y=line["expected"],
        name="The best first",
        line_color=charts.BLUE,
        mode="lines",
        hovertemplate=hover,
    )
    dotted = {"color": charts.GREY, "dash": "dot"}
    chart.add_scatter(
        x=[0, last["size"]], y=[0, last["expected"]], name="At random", mode="lines", line=dotted, hoverinfo="skip"
    )
    marker = {"size": 11, "color": charts.ORANGE}
    return chart.add_scatter(
        x=[size], y=[chosen["expected"]], name="Yours", mode="markers", marker=marker, hovertemplate=hover
    )
