"""How it works: one tree splitting a cloud of points, a query in many trees, and a few lines on the other indexes."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from mfdash.api.forest_lesson import LEAF_SIZE, TREES, K, Lesson
from mfdash.api.search import INDEXES
from mfdash.ui import charts, fragments

START = {"search-x": 0.1, "search-y": -0.2}
STEP = 0.05


def show() -> None:
    with st.spinner("Growing the trees"):
        lesson = Lesson.draw()
    _tree(lesson)
    _query(lesson)
    st.subheader("3. The other indexes", anchor=False)
    for name, summary in INDEXES.items():
        if name != "annoy":
            st.markdown(f"**{name}**: {summary}")


@fragments.fragment
def _tree(lesson: Lesson) -> None:
    st.subheader("1. A tree splits the points", anchor=False)
    words, picture = st.columns([2, 3], gap="large")
    words.write(
        "Pick two points at random, and cut halfway between them. Do the same on each side, until no cell holds more "
        f"than {LEAF_SIZE} points. Near points mostly end in one cell, called a leaf. This is `annoy`, our own forest."
    )
    count = words.slider("Splits", 0, len(lesson.splits), 1, key="search-splits")
    chart = _cloud(lesson)
    if done := lesson.splits[:count]:
        last = done[-1]
        words.caption(f"Split {count} of {len(lesson.splits)} cuts the {len(last.members)} points of the shaded cell.")
        _shade(chart, last.cell, charts.BLUE)
        gap = np.full((1, 2), np.nan)
        x, y = np.vstack([part for split in done for part in (split.line, gap)]).T
        chart.add_scatter(x=x, y=y, mode="lines", line={"color": charts.GREY, "width": 1.5}, showlegend=False)
        x, y = last.line.T
        chart.add_scatter(x=x, y=y, mode="lines", line={"color": charts.BLUE, "width": 3}, name="the cut")
        _dots(chart, lesson.points[last.pair], "the two points", color=charts.ORANGE, size=12)
    with picture:
        charts.show(chart.update_traces(hoverinfo="skip"), "search-tree", f"A cloud of points after {count} splits")


@fragments.fragment
def _query(lesson: Lesson) -> None:
    st.subheader("2. More trees, fewer misses", anchor=False)
    words, picture = st.columns([2, 3], gap="large")
    words.write(
        "A query falls into one leaf, and a cut may part it from a true neighbour. Another tree cuts elsewhere, so "
        "each one adds candidates. Click the picture to move the query."
    )
    trees = words.slider("Trees", 1, TREES, 1, key="search-trees")
    for key, start in START.items():
        st.session_state.setdefault(key, start)
    places = zip(words.columns(2), ("Query: across", "Query: up"), START, strict=True)
    query = np.array([column.slider(label, -0.95, 0.95, step=STEP, key=key) for column, label, key in places])
    neighbours = lesson.neighbours(query)
    candidates = [lesson.candidates(query, count) for count in range(1, TREES + 1)]
    missed = [np.setdiff1d(neighbours, some) for some in candidates]
    words.write(
        f"**{len(candidates[trees - 1])} candidates** out of {len(lesson.points)} points, and "
        f"**{len(missed[trees - 1])} missed** of the {len(neighbours)} true neighbours. The share that is found, here "
        f"{1 - len(missed[trees - 1]) / len(neighbours):.0%}, is called the recall."
    )
    chart = _cloud(lesson)
    for tree in range(trees):
        _shade(chart, lesson.leaf(tree, query)[0], charts.BLUE)
    _dots(chart, lesson.points[candidates[trees - 1]], "candidate", color=charts.BLUE, size=7)
    _dots(chart, lesson.points[np.setdiff1d(neighbours, missed[trees - 1])], "found", color=charts.GREEN, size=10)
    _dots(chart, lesson.points[missed[trees - 1]], "missed", color=charts.RED, size=11, symbol="x")
    _dots(chart, query[None], "query", color=charts.ORANGE, size=17, symbol="star")
    with picture:
        charts.show(_clickable(chart), "search-query", "A query and its candidates", on_click=_move)
    with words:
        charts.show(_growth(candidates, missed, trees), "search-growth", "More trees: more candidates, fewer misses")


def _clickable(chart: go.Figure) -> go.Figure:
    """Plotly reports clicks on points only, so an unseen grid of them covers the picture."""
    x, y = (axis.ravel().round(2) for axis in np.meshgrid(*2 * [np.arange(-0.95, 0.96, STEP)]))
    chart.update_traces(hoverinfo="skip")
    chart.add_scatter(x=x, y=y, mode="markers", marker={"size": 14}, opacity=0, hoverinfo="none", showlegend=False)
    return chart.update_traces(unselected={"marker": {"opacity": 1}})


def _move(x: float, y: float) -> None:
    st.session_state["search-x"], st.session_state["search-y"] = float(x), float(y)


def _growth(candidates: list[np.ndarray], missed: list[np.ndarray], trees: int) -> go.Figure:
    right = {"title": {"text": "Missed"}, "overlaying": "y", "side": "right", "range": [-0.5, K], "showgrid": False}
    chart = charts.figure(
        "Trees", "Candidates", height=220, yaxis_rangemode="tozero", yaxis2=right | {"tickvals": [0, 5, K]}
    )
    for name, sets, colour, axis in (
        ("candidates", candidates, charts.BLUE, "y"),
        ("missed", missed, charts.RED, "y2"),
    ):
        chart.add_scatter(x=np.arange(1, TREES + 1), y=list(map(len, sets)), name=name, line_color=colour, yaxis=axis)
    return chart.add_vline(trees, line={"dash": "dot", "color": charts.GREY, "width": 1})


def _cloud(lesson: Lesson) -> go.Figure:
    axis = {"range": [-1, 1], "visible": False, "fixedrange": True, "constrain": "domain"}
    chart = charts.figure(height=460, xaxis=axis, yaxis=axis | {"scaleanchor": "x"}, showlegend=True)
    _dots(chart, lesson.points, None, color=charts.faint(charts.GREY, 0.7), size=5)
    return chart


def _dots(chart: go.Figure, points: np.ndarray, name: str | None, **marker: object) -> None:
    chart.add_scatter(x=points[:, 0], y=points[:, 1], mode="markers", marker=marker, name=name, showlegend=bool(name))


def _shade(chart: go.Figure, cell: np.ndarray, colour: str) -> None:
    x, y = np.vstack([cell, cell[:1]]).T
    line = {"color": charts.faint(colour, 0.4), "width": 1}
    chart.add_scatter(
        x=x, y=y, mode="lines", fill="toself", fillcolor=charts.faint(colour, 0.07), line=line, showlegend=False
    )
