"""Draws a Plotly chart on a page. Pages get the shared colours and `figure` from here too."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from mfdash.figures.style import *  # noqa: F403

CONFIG = {
    "displaylogo": False,
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["lasso2d", "select2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
}


def show(chart: go.Figure, key: str | None = None, alt: str | None = None, **options: Any) -> Any:
    """Draw a chart. `alt` describes it to screen readers; other options go to `st.plotly_chart`."""
    return st.plotly_chart(chart, key=key, alt=alt, config=CONFIG, **options)
