"""A map of the items, on two factors or as an embedding."""

import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.figures import point_cloud
from mfdash.ui import charts, pickers, state, text, typed
from mfdash.ui.inspect import factors, names

SIZES = (500, 2000, 5000, 20_000, 100_000)
MOST_FOUND = 12
LAYOUTS = ("Two factors", "Embedding")


def show(model: Recommender) -> None:
    inside, data, answer = model.inspect, model.model.data, st.container()
    space = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not inside.spaces:
            st.caption("This model has no factors, so the map comes from an SVD of who chose what.")
        elif (
            st.segmented_control("Layout", LAYOUTS, default=LAYOUTS[0], required=True, **typed.kept("map-layout"))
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
            placeholder="Type a title",
            **typed.kept("map-find"),
        ).strip()
        size = _choose_size(data.active_items, key=f"map-size-{data.digest}")
    can_place = state.shows_users() and data.has_rows
    user = pickers.user(data, "map-user", "Place a user among them", optional=True) if can_place else None

    with canvas, st.spinner("Laying out the map"):
        drawn = inside.item_map(axes, space, size)
    noun = "ratings" if data.kind == "ratings" else "users"
    matches = pickers.matches(query, data.items, data.labels, data.item_counts)[:MOST_FOUND] if query else []
    found = inside.item_map(axes, space, items=data.items[matches]) if query else drawn[:0]
    series = point_cloud.cloud(drawn, noun)
    if len(found):
        series.append(point_cloud.rings(found, noun, "Found", point_cloud.MARK, 20))
    if user is not None:
        with text.errors():
            spot, favourites = inside.user_on_map(user, axes, space)
            liked = inside.item_map(axes, space, items=favourites[-300:])
            series.append(point_cloud.rings(liked, noun, "Their favourites", charts.GREY, 11))
            series.append(point_cloud.pin(spot, f"User {user}"))
    series.append(point_cloud.titles(drawn, found if query else drawn))
    answer.markdown(
        f"Items that lie close together appeal to the same people. The **{len(drawn):,}** best known are drawn, "
        "larger where more people have them. To zoom in, click the frame at the top right, and drag."
    )
    with canvas:
        st.echarts_chart(point_cloud.chart(series, titles), height=640, key="map", alt="A map of the items")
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
            **typed.kept(f"map-{side}-{space}-{len(labels)}"),
        )
        for at, side in enumerate(("Across", "Up"))
    ]
    return [axis + 1 for axis in axes], [_axis_title(called[axis]) for axis in axes]


def _axis_title(name: str) -> str:
    high, _, low = name.partition(" vs ")
    return f"← {low}\u2003·\u2003{high} →" if low else f"{high} →"


def _choose_size(items: int, key: str) -> int:
    if len(sizes := sorted({min(size, items) for size in SIZES})) == 1:
        return items
    return st.select_slider("Items drawn", sizes, sizes[1], "{:,}".format, **typed.kept(key))
