"""Draws a Plotly chart on a page. Pages get the shared colours and `figure` from here too.

`st.plotly_chart` remounts on every update, which flickers, and loads its library only when a chart is waiting for it.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mfdash.figures.style import *  # noqa: F403
from mfdash.server import app as server

CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
    "toImageButtonOptions": {"filename": "mfdash", "scale": 2},
}


@cache
def _component() -> Any:
    return st.components.v2.component(
        "live_chart",
        html='<div class="live-chart"></div>',
        js=(Path(__file__).parent / "assets" / "chart.js").read_text(encoding="utf-8"),
        isolate_styles=False,  # Plotly puts its styles in the document's head
    )


def show(chart: go.Figure, key: str, alt: str = "", on_click: Callable[[float, float], None] | None = None) -> None:
    """It changes in place while it keeps its key and its place. `alt` describes it to screen readers.

    `on_click` gets the x and y of the point that was clicked.
    """
    if not server.running.is_set():  # app.py as a plain script has no route for the library
        _show_plainly(chart, key, alt, on_click)
        return
    data = {"library": server.CHART_LIBRARY, "figure": chart.to_json(), "config": CONFIG, "alt": alt}
    clicks = {"on_point_change": lambda: on_click(*st.session_state[key].point)} if on_click else {}
    _component()(key=key, data=data | {"clickable": bool(on_click)}, **clicks)


def _show_plainly(chart: go.Figure, key: str, alt: str, on_click: Callable[[float, float], None] | None) -> None:
    def selected() -> None:
        for point in st.session_state[key].selection.points if on_click else ():
            on_click(point["x"], point["y"])  # type: ignore[misc]

    clicks: dict[str, Any] = {"on_select": selected, "selection_mode": "points"} if on_click else {}
    st.plotly_chart(chart, key=key, alt=alt or None, config=CONFIG, **clicks)


def preload() -> None:
    """Have the browser fetch the library now, so that the first chart is drawn without a wait."""
    if server.running.is_set():
        _component()(key="preload", data={"library": server.CHART_LIBRARY})
