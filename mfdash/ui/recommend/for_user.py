"""A trained-in user: their list beside their history, which can be edited to ask "what if"."""

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.api import given
from mfdash.api.recommender import Recommender
from mfdash.data.dataset import exact
from mfdash.data.interactions import Interactions
from mfdash.models.model import Model
from mfdash.recommend.similar import directions
from mfdash.search.names import FOR_USER
from mfdash.ui import downloads, pickers, text
from mfdash.ui.recommend import controls, listing, rows
from mfdash.ui.search import switch

LONGEST_HISTORY = 5000
DETAILS = {"predictions": True, "reasons": True}


def show(recommender: Recommender) -> None:
    model = recommender.model
    if (user := pickers.user(model.data)) is None:
        return
    if not model.data.has_rows:
        _without_history(recommender, user)
        return
    answer = st.container()
    tools, options = controls.toolbar(model.data, indexed=True)
    name = options.pop("index")
    with st.container():
        index = switch.built(model, name, FOR_USER, lambda index: recommender.recommend(user, index=index, **options))
    left, right = st.columns([3, 2])
    person = trained = recommender.person(user)
    with right:
        changes = _history_card(model, user, trained.pairs)
    before = None
    if changes:
        person, before = trained.edited(changes), recommender.list_for(user, trained, index=index, **options)
    table = recommender.list_for(user, person, index=index, **DETAILS, **options)

    answer.markdown(_answer(user, table, before, len(changes)))
    with tools:
        downloads.table("This list", "list.csv", lambda: table)
        downloads.table(
            "Everyone's lists", "lists.csv", lambda: recommender.recommend(index=index, **DETAILS, **options)
        )
    order = "predicted rating" if model.scorer is model.predictor else "interest"
    if model.interest is not None and model.rating is not None:
        order += " and the chance of liking, with the predicted rating"
    with (
        left,
        st.card(f"Top {len(table) or options['n']}", icon=":material/recommend:", caption=f"In order of {order}"),
    ):
        listing.show(model, person, table, before)
    listing.why_not(model, person, table, options)
    if directions(model, "users")[trained.users[0]].any():
        _similar_users(recommender, user, trained.pairs)
    if model.predictor is not None:
        model.predictor.fold_in(model.data)  # now that the page is drawn, so that the first click need not wait for it


def _without_history(recommender: Recommender, user: str) -> None:
    seen = "leaves out" if recommender.model.skips_seen else "**may hold**"
    st.markdown(
        f"This list {seen} items that user {text.literal(user)} already has. It has no reasons, since the histories "
        "stayed on the Spark cluster. A newcomer's list has them."
    )
    tools, options = controls.toolbar(recommender.model.data)
    table = recommender.recommend(user, predictions=True, **options)
    with tools:
        downloads.table("This list", "list.csv", lambda: table)
        downloads.table("Everyone's lists", "lists.csv", lambda: recommender.recommend(predictions=True, **options))
    with st.card(f"Top {len(table) or options['n']}", icon=":material/recommend:"):
        listing.show(recommender.model, None, table)


def _answer(user: str, table: pd.DataFrame, before: pd.DataFrame | None, changes: int) -> str:
    if before is not None:
        new = len(table) - table["item"].isin(before["item"]).sum()
        return (
            f"With **{text.count(changes, 'change')}** to this history, **{new} of {len(table)}** "
            "items are new to the list. Nothing was retrained or saved."
        )
    if table.empty:
        return f"There is nothing to recommend to user {text.literal(user)}."
    title = text.literal(table["title"].iloc[0])
    return f"The best pick for user {text.literal(user)} is **{title}**. Press **Why?** to take any pick apart."


def _history_card(model: Model, user: str, history: Interactions) -> dict[int, float | None]:
    """Draws the history, and returns what the visitor has changed in it."""
    data, edition = model.data, st.session_state.setdefault("what-if-edition", 0)
    key, noun = f"what-if-{user}-{edition}", "Rating" if data.kind == "ratings" else "Count"
    caption = f"{len(history):,} items. Try changing them."
    card = st.card("History, and what if", icon=":material/history:", caption=caption)
    shown = np.arange(len(history))[::-1] if data.time is not None else np.argsort(-history.value, kind="stable")
    items, values = history.item[shown[:LONGEST_HISTORY]], history.value[shown[:LONGEST_HISTORY]]
    table = pd.DataFrame({"Item": data.labels[items], noun: exact(values), "Drop": False}, items)
    low, high, _ = controls.scale(model)
    least, most = (low, high) if data.kind == "ratings" else (min(low, 1), None)
    with card:
        edited: pd.DataFrame = st.data_editor(
            table,
            key=f"{key}-{data.digest}",
            hide_index=True,
            disabled=["Item"],
            height=min(563, 38 + 35 * max(1, len(table))),
            placeholder="",
            column_config={
                "Item": st.column_config.TextColumn("Item" if data.time is None else "Item, latest first", width=170),
                noun: st.column_config.NumberColumn(width=76, format="%g", min_value=least, max_value=most),
                "Drop": st.column_config.CheckboxColumn(width=66),
            },
            alt="This user's history, which can be edited",
        )
        if len(history) > LONGEST_HISTORY:
            st.caption(f"The last {LONGEST_HISTORY:,} are shown.")
        added = controls.picks(model, f"{key}-add", "Add items")
    changed = edited[noun][edited[noun].ne(table[noun]) & edited[noun].notna()]
    dropped = edited.index[edited["Drop"] | (edited[noun].isna() & table[noun].notna())]
    changes = changed.to_dict() | dict.fromkeys(dropped.to_list()) | given.changes(model, added)
    if changes:
        undo = {"what-if-edition": edition + 1}
        card.header_extras.button("Undo", icon=":material/undo:", on_click=st.session_state.update, args=[undo])
    return changes


def _similar_users(recommender: Recommender, user: str, history: Interactions) -> None:
    data = recommender.model.data
    with st.card("Similar users", icon=":material/group:", caption="Those whose choices and tastes point the same way"):
        lines = []
        for entry in recommender.similar_users(user, 5).itertuples():
            theirs = data.pairs.row(data.users.get_loc(entry.user))
            both, mine, their = np.intersect1d(history.item, theirs.item, return_indices=True)
            note = f"{len(both):,} of their {len(theirs):,} items in common"
            if len(both):
                favourites = both[np.argsort(-np.fmin(history.value[mine], theirs.value[their]), kind="stable")[:2]]
                note += f", such as {' and '.join(data.labels[favourites])}"
            lines.append(
                rows.row(entry.rank, f"User {entry.user}", "", note, rows.meter(entry.similarity, 1, "similarity"))
            )
        rows.stack(lines)
