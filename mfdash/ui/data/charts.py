"""The values, the long tails, the activity over time, and what a log of events reveals."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from mfdash.api.reading import Dataset
from mfdash.figures import data as figures
from mfdash.ui import charts, state

_OF_EVENTS = {"Repeats": figures.repeats, "Baskets": figures.baskets, "Best sellers": figures.best_sellers}


def views(data: Dataset) -> list[dict[str, Callable[[], Any]]]:
    """Row by row: each title, with what makes its sentence and its chart."""
    rows = [_OF_EVENTS] * (data.kind == "events") + [{"Values": figures.values, "The long tail": figures.long_tail}]
    rows += [{"Activity over time": figures.activity}] * (data.log.time is not None)
    return [{title: partial(make, data) for title, make in row.items()} for row in rows]


def draw(data: Dataset) -> None:
    for row in views(data):
        made = {title: view for title, make in row.items() if (view := state.data_memo(title, make))}
        for place, (title, (sentence, chart)) in zip(st.columns(len(made)) if made else (), made.items(), strict=True):
            with place.container(border=True, height="stretch", gap="xsmall"):
                st.markdown(f"**{title}**")
                st.caption(sentence)
                charts.show(chart, key=f"chart-{title}", alt=sentence)
