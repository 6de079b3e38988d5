"""A map of the items, on two factors or as an embedding."""

from collections.abc import Callable

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from mfdash.data.dataset import Dataset
from mfdash.data.ids import shortened
from mfdash.inspect import item_map
from mfdash.inspect.factors import readable
from mfdash.models.model import Model
from mfdash.ui import charts, pickers, state, text
from mfdash.ui.inspect import factors, names, plots

SIZES = (500, 2000, 5000, 20_000, 100_000)
MARK = "#FFC400"  # no genre has this colour
NAMED = 14
COLOURS = (*charts.PALETTE, "#E0457B", "#2AB7B0", "#7CC242")
MOST_FOUND = 12
LAYOUTS = ("Two factors", "Embedding")


def show(model: Model) -> None:
    data, answer = model.data, st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        layout = st.segmented_control("Layout", LAYOUTS, default=LAYOUTS[0], required=True, key="map-layout")
        space = factors.choose_space(model) if layout == LAYOUTS[0] else None
        axes, titles = _choose_axes(model, space) if space else ([0, 1], ["", ""])
    canvas = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        query = st.text_input(
            "Find items", type="search", live="400ms", max_chars=200, key="map-find", placeholder="Type a title"
        )
        drawn = _choose_items(data)
    user = pickers.user(data, "map-user", "Place a user among them", optional=True) if state.shows_users() else None

    with canvas, st.spinner("Laying out the map"):
        points = readable(model, space).loadings[:, axes] if space else item_map.embedding(model)
    chart = _cloud(data, points, drawn, titles)
    found = (
        np.array(pickers.matches(query, data.items, data.labels, data.item_counts)[:MOST_FOUND], int)
        if query.strip()
        else None
    )
    _name(chart, data, points, drawn[: 40 * NAMED] if found is None else found)
    if found is not None:
        _ring(chart, data, points, found, "Found", MARK, 20)
    if user is not None and len((person := model.histories([data.users.get_loc(user)])).pairs):
        spot = (
            item_map.place_on_factors(model, space, person)[axes]
            if space
            else item_map.place_in_embedding(model, person)
        )
        _ring(chart, data, points, item_map.favourites(model, person)[-300:], "Their favourites", charts.GREY, 11)
        star = {"symbol": "star", "size": 24, "color": MARK, "line": {"width": 1.5, "color": "#1B2333"}}
        _adder(chart)(
            x=spot[:1], y=spot[1:], mode="markers", marker=star, name=f"User {text.hover(user)}", hoverinfo="name"
        )
    answer.markdown(
        f"Items that lie close together appeal to the same people. The **{len(drawn):,}** best known are drawn, "
        "larger where more people have them. Drag to zoom in, and double-click to zoom out."
    )
    with canvas:
        st.html(factors.STYLE)
        charts.show(chart, "map", "A map of the items")
        if found is not None and not len(found):
            st.caption(f"Nothing matches “{text.literal(query)}”.")


def _choose_axes(model: Model, space: str) -> tuple[list[int], list[str]]:
    called = names.in_space(model, space)
    labels = [f"{place + 1}. {name}" for place, name in enumerate(called)]
    axes = [
        st.selectbox(
            side,
            range(len(labels)),
            min(at, len(labels) - 1),
            labels.__getitem__,
            key=f"map-{side}-{space}-{len(labels)}",
        )
        for at, side in enumerate(("Across", "Up"))
    ]
    return axes, [_axis_title(called[axis]) for axis in axes]


def _axis_title(name: str) -> str:
    high, _, low = text.hover(name).partition(" vs ")
    return f"← {low}\u2003·\u2003{high} →" if low else f"{high} →"


def _choose_items(data: Dataset) -> np.ndarray:
    """The most popular first."""
    order = np.argsort(-data.item_counts, kind="stable")[: data.active_items]
    if len(sizes := sorted({min(size, len(order)) for size in SIZES})) == 1:
        return order
    return order[: st.select_slider("Items drawn", sizes, sizes[1], "{:,}".format, key=f"map-size-{data.digest}")]


def _cloud(data: Dataset, points: np.ndarray, drawn: np.ndarray, titles: list[str]) -> go.Figure:
    chart = charts.figure(
        titles[0], titles[1], height=620, legend={"itemsizing": "constant"}, hovermode="closest", uirevision=str(titles)
    )
    if not titles[0]:
        chart.update_xaxes(visible=False).update_yaxes(visible=False)
    genre = item_map.telling_genres(data, points, drawn, len(COLOURS))
    sizes, hovers = plots.diameters(data.item_counts[drawn], 3 if len(drawn) <= 5000 else 2), _hovers(data, drawn)
    colours = dict(zip(np.unique(genre[genre >= 0]), COLOURS, strict=False))
    add = chart.add_scatter if len(drawn) <= SIZES[1] else chart.add_scattergl  # WebGL is slow to start
    for tag, colour in ({-1: charts.GREY if colours else charts.BLUE} | colours).items():
        if len(own := np.flatnonzero(genre == tag)[::-1]):
            add(
                x=points[drawn[own], 0],
                y=points[drawn[own], 1],
                mode="markers",
                marker={
                    "size": sizes[own].astype(np.float32),
                    "color": colour,
                    "opacity": 0.3 if colour == charts.GREY else 0.75,
                    "line": {"width": 0},
                },
                name="Other" if tag < 0 else text.hover(data.item_tags.names[tag]),
                showlegend=bool(colours),
                legendrank=2000 if tag < 0 else 1000,
                hovertext=hovers[own],
                hoverinfo="text+name" if colours else "text",
            )
    return chart


def _adder(chart: go.Figure) -> Callable[..., go.Figure]:
    """Marks must be of the cloud's own kind, or WebGL would paint over them."""
    return chart.add_scattergl if chart.data[0].type == "scattergl" else chart.add_scatter


def _hovers(data: Dataset, items: np.ndarray) -> np.ndarray:
    noun, counts = "ratings" if data.kind == "ratings" else "users", data.item_counts[items].tolist()
    pairs = zip(data.labels[items].to_list(), counts, strict=True)
    return np.array([f"{text.hover(title)}<br>{count:,} {noun}" for title, count in pairs], object)


def _ring(
    chart: go.Figure, data: Dataset, points: np.ndarray, items: np.ndarray, name: str, colour: str, size: int
) -> None:
    marker = {"size": size, "color": "rgba(0,0,0,0)", "line": {"width": size / 8, "color": colour}}
    x, y = points[items].T
    _adder(chart)(x=x, y=y, mode="markers", marker=marker, name=name, hovertext=_hovers(data, items), hoverinfo="text")


def _name(chart: go.Figure, data: Dataset, points: np.ndarray, candidates: np.ndarray) -> None:
    """Write the titles of the first candidates that don't crowd each other."""
    room = np.ptp(points[np.argsort(-data.item_counts)[: SIZES[0]]], axis=0) * [0.24, 0.09]
    named: list[int] = []
    for item in candidates:
        if len(named) < NAMED and (np.abs(points[named] - points[item]) >= room).any(axis=1).all():
            named.append(item)
    style = {
        "showarrow": False,
        "yshift": 17,
        "bgcolor": "rgba(27, 35, 51, 0.72)",
        "font": {"size": 11, "color": "white"},
    }
    chart.layout.annotations = [
        {"x": points[item, 0], "y": points[item, 1], "text": text.hover(shortened(data.labels[item], 28))} | style
        for item in named
    ]
