"""Someone whom the model has never met."""

import streamlit as st

from mfdash.api.recommender import NEWCOMER, Recommender
from mfdash.ui import downloads, text
from mfdash.ui.recommend import controls, listing
from mfdash.ui.recommend.rules import Toolbar


def show(recommender: Recommender) -> None:
    model, data = recommender.model, recommender.model.data
    answer = st.container()
    bar = Toolbar(data, ignored=("sent",))
    left, right = st.columns([2, 3])
    with left, st.card("About you", icon=":material/person_add:", caption="Pick a few items. Nothing is retrained."):
        picks = controls.picks(model, "newcomer", "Your items", suggest=True)
        attributes = controls.attributes(data, "newcomer-tags", "Your attributes")
    person = recommender.newcomer(picks, attributes)
    history = person.pairs
    table = recommender.list_for(NEWCOMER, person, predictions=True, reasons=True, **bar.options)

    crowd = model.crowd_items
    if len(history) and len(table):
        title, reason = (text.literal(table[name].iloc[0]) for name in ("title", "reason"))
        answer.markdown(f"Your best pick is **{title}**: {reason}.")
    elif attributes:
        answer.markdown(f"These are **{crowd}** among people like you. Pick an item or two to make the list your own.")
    else:
        answer.markdown(f"With nothing to go on, these are **{crowd}**. Pick an item or two to make the list your own.")
    with bar.buttons:
        downloads.table("This list", "list.csv", lambda: table)
    with right, st.card("For you" if len(history) else crowd.capitalize(), icon=":material/recommend:"):
        listing.show(model, person, table, bar.rules)
    listing.why_not(recommender, person, table, bar.rules)
