"""A map of the items, on two factors or as an embedding."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.api.tables import shortened
from mfdash.figures import plots
from mfdash.ui import charts, pickers, state, text
from mfdash.ui.inspect import factors, names, tables

SIZES = (500, 2000, 5000, 20_000, 100_000)
MARK = "#FFC400"  # no genre has this colour
NAMED = 14
COLOURS = (*charts.PALETTE, "#E0457B", "#2AB7B0", "#7CC242")
MOST_FOUND = 12
LAYOUTS = ("Two factors", "Embedding")


def show(model: Recommender) -> None:
    inside, data, answer = model.inspect, model.model.data, st.container()
    space = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not inside.spaces:
            st.caption("This model has no factors, so the map comes from an SVD of who chose what.")
        elif (
            st.segmented_control(
                "Layout", LAYOUTS, default=LAYOUTS[0], required=True, key="map-layout", persist_state="session"
            )
            == LAYOUTS[0]
        ):
            space = factors.choose_space(model)
        axes, titles = _choose_axes(model, space) if space else (None, ["", ""])
    canvas = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        query = st.text_input(
            "Find items",
            type="search",
            live="400ms",
            max_chars=200,
            key="map-find",
            persist_state="session",
            placeholder="Type a title",
        ).strip()
        size = _choose_size(data.active_items, key=f"map-size-{data.digest}")
    can_place = state.shows_users() and data.has_rows
    user = pickers.user(data, "map-user", "Place a user among them", optional=True) if can_place else None

    with canvas, st.spinner("Laying out the map"):
        drawn = inside.item_map(axes, space, size)
    noun = "ratings" if data.kind == "ratings" else "users"
    chart = _cloud(drawn, titles, noun)
    matches = pickers.matches(query, data.items, data.labels, data.item_counts)[:MOST_FOUND] if query else []
    found = inside.item_map(axes, space, items=data.items[matches])
    _name(chart, drawn, found if query else drawn.head(40 * NAMED))
    if query:
        _ring(chart, found, noun, "Found", MARK, 20)
    if user is not None:
        with text.errors():
            spot, favourites = inside.user_on_map(user, axes, space)
            _ring(
                chart, inside.item_map(axes, space, items=favourites[-300:]), noun, "Their favourites", charts.GREY, 11
            )
            star = {"symbol": "star", "size": 24, "color": MARK, "line": {"width": 1.5, "color": "#1B2333"}}
            name = f"User {text.hover(user)}"
            _adder(chart)(x=spot[:1], y=spot[1:], mode="markers", marker=star, name=name, hoverinfo="name")
    answer.markdown(
        f"Items that lie close together appeal to the same people. The **{len(drawn):,}** best known are drawn, "
        "larger where more people have them. Drag to zoom in, and double-click to zoom out."
    )
    with canvas:
        st.html(tables.STYLE)
        charts.show(chart, "map", "A map of the items")
        if query and found.empty:
            st.caption(f"Nothing matches “{text.literal(query)}”.")


def _choose_axes(model: Recommender, space: str) -> tuple[list[int], list[str]]:
    called = names.in_space(model.model, space)
    labels = [f"{place + 1}. {name}" for place, name in enumerate(called)]
    axes = [
        st.selectbox(
            side,
            range(len(labels)),
            min(at, len(labels) - 1),
            labels.__getitem__,
            key=f"map-{side}-{space}-{len(labels)}",
            persist_state="session",
        )
        for at, side in enumerate(("Across", "Up"))
    ]
    return [axis + 1 for axis in axes], [_axis_title(called[axis]) for axis in axes]


def _axis_title(name: str) -> str:
    high, _, low = text.hover(name).partition(" vs ")
    return f"← {low}\u2003·\u2003{high} →" if low else f"{high} →"


def _choose_size(items: int, key: str) -> int:
    if len(sizes := sorted({min(size, items) for size in SIZES})) == 1:
        return items
    return st.select_slider("Items drawn", sizes, sizes[1], "{:,}".format, key=key, persist_state="session")


def _cloud(drawn: pd.DataFrame, titles: list[str], noun: str) -> go.Figure:
    chart = charts.figure(
        titles[0], titles[1], height=620, legend={"itemsizing": "constant"}, hovermode="closest", uirevision=str(titles)
    )
    if not titles[0]:
        chart.update_xaxes(visible=False).update_yaxes(visible=False)
    drawn = drawn.assign(size=plots.diameters(drawn["users"].to_numpy(), 3 if len(drawn) <= 5000 else 2))
    genres = drawn["genre"].fillna("")
    colours = dict(zip(sorted(set(genres) - {""}), COLOURS, strict=False))
    add = chart.add_scatter if len(drawn) <= SIZES[1] else chart.add_scattergl  # WebGL is slow to start
    for genre, colour in ({"": charts.GREY if colours else charts.BLUE} | colours).items():
        if len(own := drawn[genres == genre][::-1]):
            add(
                x=own["x"],
                y=own["y"],
                mode="markers",
                marker={
                    "size": own["size"].to_numpy(np.float32),
                    "color": colour,
                    "opacity": 0.3 if colour == charts.GREY else 0.75,
                    "line": {"width": 0},
                },
                name=text.hover(genre or "Other"),
                showlegend=bool(colours),
                legendrank=1000 if genre else 2000,
                hovertext=_hovers(own, noun),
                hoverinfo="text+name" if colours else "text",
            )
    return chart


def _adder(chart: go.Figure) -> Callable[..., go.Figure]:
    """Marks must be of the cloud's own kind, or WebGL would paint over them."""
    return chart.add_scattergl if chart.data[0].type == "scattergl" else chart.add_scatter


def _hovers(rows: pd.DataFrame, noun: str) -> np.ndarray:
    pairs = zip(rows["title"].to_list(), rows["users"].to_list(), strict=True)
    return np.array([f"{text.hover(title)}<br>{count:,} {noun}" for title, count in pairs], object)


def _ring(chart: go.Figure, rows: pd.DataFrame, noun: str, name: str, colour: str, size: int) -> None:
    marker = {"size": size, "color": "rgba(0,0,0,0)", "line": {"width": size / 8, "color": colour}}
    hovers = _hovers(rows, noun)
    _adder(chart)(
        x=rows["x"], y=rows["y"], mode="markers", marker=marker, name=name, hovertext=hovers, hoverinfo="text"
    )


def _name(chart: go.Figure, drawn: pd.DataFrame, candidates: pd.DataFrame) -> None:
    """Write the titles of the first candidates that don't crowd each other."""
    room = np.ptp(drawn[["x", "y"]].head(SIZES[0]).to_numpy(), axis=0) * [0.24, 0.09]
    points, named = candidates[["x", "y"]].to_numpy(), list[int]()
    for place, point in enumerate(points):
        if len(named) < NAMED and (np.abs(points[named] - point) >= room).any(axis=1).all():
            named.append(place)
    style = {
        "showarrow": False,
        "yshift": 17,
        "bgcolor": "rgba(27, 35, 51, 0.72)",
        "font": {"size": 11, "color": "white"},
    }
    chart.layout.annotations = [
        {"x": row.x, "y": row.y, "text": text.hover(shortened(row.title, 28))} | style
        for row in candidates.iloc[named].itertuples()
    ]
