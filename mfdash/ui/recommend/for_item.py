"""One item: those like it, and the users to offer it to."""

from functools import partial

import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.search.names import SIMILAR_ITEMS
from mfdash.ui import downloads, pickers, state, text
from mfdash.ui.recommend import controls, rows
from mfdash.ui.search import switch

AUDIENCE = 1000


def show(recommender: Recommender) -> None:
    data = recommender.model.data
    if (item := pickers.item(data)) is None:
        return
    answer = st.container()
    tools, options = controls.toolbar(data, for_person=False, indexed=True)
    name = options.pop("index")
    with st.container():
        listed = partial(recommender.similar, item, **options)
        index = switch.built(recommender.model, name, SIMILAR_ITEMS, lambda index: listed(index=index))
    similar, title = listed(index=index), text.literal(data.labels[data.items.get_loc(item)])
    nearest = f"**{text.literal(similar['title'].iloc[0])}**" if len(similar) else "hidden by the filters"
    if "note" in similar:
        answer.markdown(f"Nobody has {title} beside another item, so these are the best sellers.")
    else:
        answer.markdown(f"The item most like {title} is {nearest}.")
    with tools:
        downloads.table("Similar items", "similar.csv", lambda: similar)
        if state.shows_users() and data.has_rows:
            downloads.table(
                f"The best {AUDIENCE:,} users",
                "users.csv",
                lambda: recommender.best_users(item, AUDIENCE, reasons=True),
            )

    rows.style()
    columns = st.columns([3, 2] if state.shows_users() else 1)
    with (
        columns[0],
        st.card(
            "Similar items",
            icon=":material/join_inner:",
            caption=f"By whom they appeal to{' and by genre' * bool(len(data.item_tags))}",
        ),
    ):
        noun, lines = "ratings" if data.kind == "ratings" else "users", []
        for entry in similar.itertuples():
            note, figure = (
                f"{data.item_counts[data.items.get_loc(entry.item)]:,} {noun}",
                rows.meter(entry.similarity, 1, "similarity"),
            )
            lines.append(rows.row(entry.rank, entry.title, rows.details(data, entry.item), note, figure))
        rows.stack(lines)
    if state.shows_users():
        with columns[1]:
            _best_users(recommender, item, options["n"])


def _best_users(recommender: Recommender, item: str, n: int) -> None:
    data, best, lines = recommender.model.data, recommender.best_users(item, n), []
    with st.card("The best users for it", icon=":material/group:", caption="Of those who don't have it yet"):
        if best.empty:
            st.write("Everyone has it already.")
        for entry in best.to_dict("records"):
            note = f"{data.user_counts[data.users.get_loc(entry['user'])]:,} items"
            note += f" · would rate it {entry['prediction']:.1f}" if "prediction" in entry else ""
            figure = rows.meter(entry["score"], best["score"].max(), "score")
            lines.append(rows.row(entry["rank"], f"User {entry['user']}", "", note, figure))
        rows.stack(lines)
