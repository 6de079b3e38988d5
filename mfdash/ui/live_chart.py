"""A chart that changes in place. `st.plotly_chart` remounts on every update, and so flickers."""

from functools import cache
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mfdash.server import app as server
from mfdash.ui import charts


@cache
def _component() -> Any:
    return st.components.v2.component(
        "live_chart",
        html='<div class="live-chart"></div>',
        js=(Path(__file__).parent / "assets" / "live_chart.js").read_text(encoding="utf-8"),
        isolate_styles=False,  # Plotly puts its styles in the document's head
    )


def show(chart: go.Figure, key: str, alt: str = "") -> None:
    """Draw a chart. Keep its key and its place on the page the same from one update to the next."""
    if server.running.is_set():
        _component()(
            key=key,
            data={"library": server.CHART_LIBRARY, "figure": chart.to_json(), "config": charts.CONFIG, "alt": alt},
        )
    else:
        charts.show(chart, key, alt or None)


def preload() -> None:
    """Have the browser fetch the library now, so that the first point is drawn without a wait."""
    if server.running.is_set():
        _component()(key="preload", data={"library": server.CHART_LIBRARY})
