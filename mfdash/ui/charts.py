"""Draws a Plotly chart on a page. Pages get the shared colours and `figure` from here too."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mfdash.figures.style import *  # noqa: F403

CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
    "toImageButtonOptions": {"filename": "mfdash", "scale": 2},
}


def show(chart: go.Figure, key: str | None = None, alt: str | None = None, **options: Any) -> Any:
    """Draw a chart. `alt` describes it to screen readers; other options go to `st.plotly_chart`."""
    return st.plotly_chart(chart, key=key, alt=alt, config=CONFIG, **options)
