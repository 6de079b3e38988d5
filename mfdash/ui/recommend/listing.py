"""A list with a reason for each entry, and a way into its explanation."""

from typing import Any

import pandas as pd
import streamlit as st

from mfdash.api.rules import filters_for
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.recommend.lists import standing
from mfdash.ui import fragments, pickers, text
from mfdash.ui.recommend import explanation, rows


@fragments.fragment  # so that Why? does not wait for the rest of the page
def show(model: Model, person: Histories | None, table: pd.DataFrame, before: pd.DataFrame | None = None) -> None:
    """With `before`, each entry says how it has moved since that list. Without a person, none is explained."""
    rows.style()
    for why in table.attrs["empty"].values():
        st.info(f"The list is empty. {why} Loosen the filters to get one.", icon=":material/filter_list_off:")
    ranks = None if before is None else dict(zip(before["item"], before["rank"], strict=True))
    with st.container(gap=None):
        for entry in table.to_dict("records"):
            if model.rating is None:
                figure = rows.meter(entry["score"], table["score"].max(), "interest")
            else:
                ends = model.rating.lowest, model.rating.highest
                figure = rows.interval(entry["prediction"], entry["low"], entry["high"], *ends)
            badge = "" if ranks is None else rows.movement(entry["rank"], ranks.get(entry["item"]))
            details = rows.details(model.data, entry["item"])
            line = st.container(
                horizontal=True, wrap=False, vertical_alignment="center", key=f"mf-entry-{entry['rank']}"
            )
            line.html(rows.row(entry["rank"], entry["title"], details, entry.get("reason", ""), figure, badge))
            if person and line.button("Why?", key=f"why-{entry['rank']}", size="small"):
                opened = fragments.dialog(text.literal(entry["title"]), width="large")(explanation.show)
                opened(model, person, model.data.items.get_loc(entry["item"]), "entry")


@fragments.fragment
def why_not(model: Model, person: Histories, table: pd.DataFrame, options: dict[str, Any]) -> None:
    with st.card("Why not this one?", icon=":material/help:", caption="Any item's place, and what put it there"):
        if (item := pickers.item(model.data, "why-not", optional=True)) is None:
            return
        place = model.data.items.get_loc(item)
        filters = filters_for(model, {name: value for name, value in options.items() if name != "n"})
        found, title = standing(model, person, place, filters), text.literal(model.data.labels[place])
        if len(listed := table["rank"][table["item"] == item]):
            st.markdown(f"**{title}** is in the list, at number **{listed.iloc[0]}**.")
        elif found.barred:
            st.markdown(f"**{title}** would rank **{found.rank:,}** of {found.among:,}. {' '.join(found.barred)}")
        else:
            st.markdown(f"**{title}** ranks **{found.rank:,}** of {found.among:,}.")
        explanation.show(model, person, place, "why-not")
