"""Someone whom the model has never met."""

import numpy as np
import streamlit as st

from mfdash.analysis.attributes import ANONYMOUS_FROM
from mfdash.analysis.person import Person
from mfdash.analysis.popular import crowd_items
from mfdash.api import given
from mfdash.api.recommender import NEWCOMER, Recommender
from mfdash.data.dataset import Dataset
from mfdash.ui import downloads, state, text
from mfdash.ui.recommend import controls, listing

MOST_ATTRIBUTES = 500


def show(recommender: Recommender) -> None:
    model, data = recommender.model, recommender.model.data
    answer = st.container()
    tools, options = controls.toolbar(data)
    left, right = st.columns([2, 3])
    with left, st.card("About you", icon=":material/person_add:", caption="Pick a few items. Nothing is retrained."):
        history, _ = given.history(model, controls.picks(model, "newcomer", "Your items"))
        attributes = _attributes(data)
    person = Person.new(model, history, given.attributes(data, attributes))
    table = recommender.list_for(NEWCOMER, person, predictions=True, reasons=True, **options)

    crowd = crowd_items(data)
    if len(history) and len(table):
        title, reason = (text.literal(table[name].iloc[0]) for name in ("title", "reason"))
        answer.markdown(f"Your best pick is **{title}**: {reason}.")
    elif attributes:
        answer.markdown(f"These are **{crowd}** among people like you. Pick an item or two to make the list your own.")
    else:
        answer.markdown(f"With nothing to go on, these are **{crowd}**. Pick an item or two to make the list your own.")
    with tools:
        downloads.table("This list", "list.csv", lambda: table)
    with right, st.card("For you" if len(history) else crowd.capitalize(), icon=":material/recommend:"):
        listing.show(model, person, table)
    listing.why_not(model, person, table, options)


def _attributes(data: Dataset) -> list[str]:
    owners = np.bincount(data.user_tags.tag, minlength=len(data.user_tags))
    common = np.argsort(-owners, kind="stable")[:MOST_ATTRIBUTES]
    offered = data.user_tags.names[np.sort(common[owners[common] >= (1 if state.shows_users() else ANONYMOUS_FROM)])]
    if not len(offered):
        return []
    return st.multiselect("Your attributes", offered, key=f"newcomer-tags-{data.digest}", persist_state="session")
