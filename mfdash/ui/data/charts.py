"""The values, the long tails, the activity over time, and what a log of events reveals."""

from functools import partial

import streamlit as st

from mfdash.api.reading import Dataset
from mfdash.figures import data as figures
from mfdash.ui import charts, state

_OF_EVENTS = {"Repeats": figures.repeats, "Baskets": figures.baskets, "Best sellers": figures.best_sellers}


def draw(data: Dataset) -> None:
    rows = [_OF_EVENTS] * (data.kind == "events") + [{"Values": figures.values, "The long tail": figures.long_tail}]
    rows += [{"Activity over time": figures.activity}] * (data.log.time is not None)
    for row in rows:
        views = {title: view for title, make in row.items() if (view := state.data_memo(title, partial(make, data)))}
        for place, (title, (sentence, chart)) in zip(
            st.columns(len(views)) if views else (), views.items(), strict=True
        ):
            with place.container(border=True, height="stretch", gap="xsmall"):
                st.markdown(f"**{title}**")
                st.caption(sentence)
                charts.show(chart, key=f"chart-{title}", alt=sentence)
