"""Groups of users by taste."""

from itertools import cycle

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mfdash.api import segments
from mfdash.api.recommender import Recommender
from mfdash.figures import plots
from mfdash.ui import charts, downloads, text
from mfdash.ui.recommend import controls, saved


def show(recommender: Recommender) -> None:
    model, answer = recommender.model, st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        saved.drafted(
            st.number_input, "How many", "segment-count", controls.USUAL_SEGMENTS, 2, segments.MOST_SEGMENTS, width=140
        )
        table, count = controls.segments(recommender), controls.segment_count()
        downloads.table("The segments", "segments.csv", lambda: table)
        downloads.table("Each user's segment", "members.csv", lambda: segments.memberships(model, count))
    has_spending, largest = "spending" in table, table.iloc[0]
    said = (
        f"Users fall into **{text.count(len(table), 'segment')}**. The largest is **{text.literal(largest['name'])}**"
    )
    said += f", with {largest['share']:.0%} of them."
    if has_spending:
        top = table.loc[table["spending_each"].idxmax()]
        said += f" **{text.literal(top['name'])}** spend most: {top['spending_each']:,.0f} each."
    answer.markdown(said)
    colours = [colour for colour, _ in zip(cycle(charts.PALETTE), table["name"])]
    left, right = st.columns([3, 2])
    with (
        left,
        st.card(
            "The map",
            icon=":material/scatter_plot:",
            caption="Each dot is a user, nearer to the segments that they resemble",
        ),
    ):
        charts.show(_map(*segments.layout(model, count), colours), "segment-map", "Users, coloured by their segments")
    measure, axis = ("spending", "Spending") if has_spending else ("items_each", "Items for each user")
    with right, st.card(f"Size and {axis.lower()}", icon=":material/leaderboard:"):
        for name, title in (("users", "Users"), (measure, axis)):
            chart = plots.bars(table["name"], table[name], title, style=",.0f")
            charts.show(chart.update_traces(marker_color=colours), f"segment-{name}", f"{title}, by segment")
    grid = st.grid(4, min_column_width=230)
    for row in table.to_dict("records"):
        spent = f" · {row['spending_each']:,.0f} spent each" if has_spending else ""
        with grid.card(text.literal(row["name"]), caption=f"{text.count(row['users'], 'user')}{spent}"):
            st.caption(text.literal(row["typical_items"].replace("; ", " · ")))
            with st.container(horizontal=True, gap="xsmall"):
                for label, view in (("Their lists", "For everyone"), ("An audience", "Audience")):
                    st.button(label, f"{view}-{row['segment']}", size="small", on_click=_open, args=[row["name"], view])


def _open(segment: str, view: str) -> None:
    saved.keep_draft("by-segment", True)
    saved.keep_draft("segment", segment)
    st.session_state["recommend-view"] = view


def _map(corners: pd.DataFrame, users: pd.DataFrame, colours: list[str]) -> go.Figure:
    chart = charts.figure(height=530, showlegend=False)
    for corner, colour in zip(corners.itertuples(), colours, strict=True):
        own, name = users[users["name"] == corner.name], text.hover(corner.name)
        hover = [f"User {text.hover(user)}<br>{name}" for user in own["user"]]
        marker = {"color": colour, "size": 6, "opacity": 0.7}
        chart.add_scatter(x=own["x"], y=own["y"], mode="markers", marker=marker, hovertext=hover, hoverinfo="text")
        label = f"<b>{name.replace(' &amp; ', ' &amp;<br>')}</b>"
        chart.add_annotation(x=1.2 * corner.x, y=1.14 * corner.y, text=label, showarrow=False)
    hidden = {"visible": False, "fixedrange": True}
    return chart.update_xaxes(range=[-1.5, 1.5], **hidden).update_yaxes(range=[-1.28, 1.28], **hidden)
