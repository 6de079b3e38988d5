"""A list with a reason for each entry, and a way into its explanation."""

import pandas as pd
import streamlit as st

from mfdash.api import browsing
from mfdash.api.recommender import Histories, Model, Recommender, Rules
from mfdash.ui import fragments, pickers, text
from mfdash.ui.recommend import explanation, rows, saved


@fragments.fragment  # so that Why? does not wait for the rest of the page
def show(
    model: Model, person: Histories | None, table: pd.DataFrame, rules: Rules, before: pd.DataFrame | None = None
) -> None:
    """With `before`, each entry says how it has moved since that list. Without a person, none is explained."""
    rows.style()
    for why in table.attrs["empty"].values():
        st.info(f"The list is empty. {why} Loosen the rules to get one.", icon=":material/filter_list_off:")
    ranks = None if before is None else dict(zip(before["item"], before["rank"], strict=True))
    with st.container(gap=None):
        for entry in table.to_dict("records"):
            if model.rating is None:
                figure = rows.meter(entry["score"], table["score"].max(), "interest")
            else:
                ends = model.rating.lowest, model.rating.highest
                figure = rows.interval(entry["prediction"], entry["low"], entry["high"], *ends)
            badges = "" if entry.get("slot", "pick") == "pick" else rows.badge(entry["slot"])
            badges += "" if ranks is None else rows.movement(entry["rank"], ranks.get(entry["item"]))
            place, details = model.data.items.get_loc(entry["item"]), rows.details(model.data, entry["item"])
            line = rows.line(entry["rank"])
            line.html(rows.row(entry["rank"], entry["title"], details, entry.get("reason", ""), figure, badges))
            if person and line.button("Why?", key=f"why-{entry['rank']}", size="small"):
                opened = fragments.dialog(text.literal(entry["title"]), width="large")(explanation.show)
                opened(model, person, place, "entry", bool(rules.seen))


@fragments.fragment
def why_not(recommender: Recommender, person: Histories, table: pd.DataFrame, rules: Rules) -> None:
    data = recommender.model.data
    with st.card("Why not this one?", icon=":material/help:", caption="Any item's place, and what put it there"):
        item = pickers.item(data, "why-not", optional=True, chosen=saved.draft("why-not"))
        saved.keep_draft("why-not", item)
        if item is None:
            return
        found, title = recommender.standing(person, item, rules=rules), text.literal(browsing.title(data, item))
        if len(listed := table["rank"][table["item"] == item]):
            st.markdown(f"**{title}** is in the list, at number **{listed.iloc[0]}**.")
        elif found.barred:
            st.markdown(f"**{title}** would rank **{found.rank:,}** of {found.among:,}. {' '.join(found.barred)}")
        else:
            st.markdown(f"**{title}** ranks **{found.rank:,}** of {found.among:,}.")
        explanation.show(recommender.model, person, data.items.get_loc(item), "why-not", bool(rules.seen))
