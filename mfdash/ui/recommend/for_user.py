"""A trained-in user: their list beside their history, which can be edited to ask "what if"."""

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.api import browsing, neighbours
from mfdash.api.recommender import Model, Recommender
from mfdash.api.search import FOR_USER
from mfdash.ui import downloads, pickers, text
from mfdash.ui.recommend import address, controls, listing, rows, saved
from mfdash.ui.recommend.rules import Toolbar
from mfdash.ui.search import switch

LONGEST_HISTORY = 5000
DETAILS = {"predictions": True, "reasons": True}


def show(recommender: Recommender) -> None:
    model = recommender.model
    if (user := pickers.user(model.data, chosen=address.asked("user"))) is None:
        return
    address.show("user", user)
    if not model.data.has_rows:
        _without_history(recommender, user)
        return
    answer = st.container()
    bar = Toolbar(model.data, indexed=True)
    options = bar.options
    with st.container():
        index = switch.built(
            model, bar.index, FOR_USER, lambda index: recommender.recommend(user, index=index, **options)
        )
    left, right = st.columns([3, 2])
    person = trained = recommender.person(user)
    with right:
        changes = _history_card(model, user)
    before = None
    if changes:
        person, before = recommender.edited(user, changes), recommender.list_for(user, trained, index=index, **options)
    table = recommender.list_for(user, person, index=index, **DETAILS, **options)

    answer.markdown(_answer(user, table, before, len(changes)))
    with bar.buttons:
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
        listing.show(model, person, table, bar.rules, before)
    listing.why_not(recommender, person, table, bar.rules)
    if neighbours.has_neighbours(model, user):
        _similar_users(recommender, user)
    if model.predictor is not None:
        model.predictor.fold_in(model.data)  # now that the page is drawn, so that the first click need not wait for it


def _without_history(recommender: Recommender, user: str) -> None:
    seen = "leaves out" if recommender.model.skips_seen else "**may hold**"
    st.markdown(
        f"This list {seen} items that user {text.literal(user)} already has. It has no reasons, since the histories "
        "stayed on the Spark cluster. A newcomer's list has them."
    )
    bar = Toolbar(recommender.model.data)
    options = bar.options
    table = recommender.recommend(user, predictions=True, **options)
    with bar.buttons:
        downloads.table("This list", "list.csv", lambda: table)
        downloads.table("Everyone's lists", "lists.csv", lambda: recommender.recommend(predictions=True, **options))
    with st.card(f"Top {len(table) or options['n']}", icon=":material/recommend:"):
        listing.show(recommender.model, None, table, bar.rules)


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


def _history_card(model: Model, user: str) -> dict[str, float | None]:
    """Draws the history, and returns what the visitor has changed in it."""
    data, history, name = model.data, browsing.history(model.data, user), f"what-if-{user}"
    noun, caption = "Rating" if data.kind == "ratings" else "Count", f"{len(history):,} items. Try changing them."
    card = st.card("History, and what if", icon=":material/history:", caption=caption)
    table = history[:LONGEST_HISTORY].set_axis(["Item", noun], axis=1).assign(Drop=False)
    key = f"{name}-{saved.run_id()}-{st.session_state.setdefault('what-if-edition', 0)}"
    if key not in st.session_state:  # an editor holds only the edits that were made since it was last drawn afresh
        st.session_state[f"{key}-start"] = saved.draft(name, {})
    start = table.copy()
    for item, value in st.session_state.get(f"{key}-start", {}).items():
        start.loc[item, "Drop" if value is None else noun] = True if value is None else value
    low, high, _ = browsing.value_scale(model)
    least, most = (low, high) if data.kind == "ratings" else (min(low, 1), None)
    with card:
        edited: pd.DataFrame = st.data_editor(
            start,
            key=key,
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
        added = controls.picks(model, f"{name}-add", "Add items")
    changed = edited[noun][edited[noun].ne(table[noun]) & edited[noun].notna()]
    dropped = edited.index[edited["Drop"] | (edited[noun].isna() & table[noun].notna())]
    edits = changed.to_dict() | dict.fromkeys(dropped.to_list())
    if edits != saved.draft(name, {}):
        saved.keep_draft(name, edits)
    if edits or added:
        card.header_extras.button("Undo", icon=":material/undo:", on_click=_undo, args=[name])
    return edits | added


def _undo(name: str) -> None:
    saved.keep_draft(name, {})
    saved.keep_draft(f"{name}-add", [])
    st.session_state["what-if-edition"] += 1


def _similar_users(recommender: Recommender, user: str) -> None:
    data = recommender.model.data
    history = data.pairs.row(data.users.get_loc(user))
    with st.card("Similar users", icon=":material/group:", caption="Those whose choices and tastes point the same way"):
        lines = []
        for entry in recommender.similar_users(user, 5).itertuples():
            theirs = data.pairs.row(data.users.get_loc(entry.user))
            both, mine, their = np.intersect1d(history.item, theirs.item, return_indices=True)
            note = f"{len(both):,} of their {len(theirs):,} items in common"
            if len(both):
                favourites = both[np.argsort(-np.fmin(history.value[mine], theirs.value[their]), kind="stable")[:2]]
                note += f", such as {' and '.join(data.labels[favourites])}"
            figure = rows.meter(entry.similarity, 1, "similarity")
            lines.append(rows.row(entry.rank, rows.user_name(str(entry.user)), "", note, figure))
        rows.stack(lines)
