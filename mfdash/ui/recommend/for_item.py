"""One item: those like it, and the users to offer it to."""

from functools import partial

import streamlit as st

from mfdash.api import browsing
from mfdash.api.neighbours import FOR_USERS_LISTS
from mfdash.api.recommender import Recommender
from mfdash.api.search import SIMILAR_ITEMS
from mfdash.ui import downloads, pickers, text
from mfdash.ui.recommend import controls, rows, saved
from mfdash.ui.recommend.rules import Toolbar
from mfdash.ui.search import switch

AUDIENCE = 1000


def show(recommender: Recommender) -> None:
    data = recommender.model.data
    if (item := pickers.item(data, chosen=saved.draft("item"))) is None:
        return
    saved.keep_draft("item", item)
    answer = st.container()
    bar = Toolbar(data, indexed=True, ignored=FOR_USERS_LISTS)
    with st.container():
        listed = partial(recommender.similar, item, **bar.options)
        index = switch.built(recommender.model, bar.index, SIMILAR_ITEMS, lambda index: listed(index=index))
    similar, is_new = listed(index=index), not data.item_counts[data.items.get_loc(item)]
    nearest = f"**{text.literal(similar['title'].iloc[0])}**" if len(similar) else "hidden by the rules"
    title = text.literal(browsing.title(data, item))
    if "note" in similar:
        answer.markdown(f"Nobody has {title} beside another item, so these are the best sellers.")
    else:
        answer.markdown(f"The item most like {title} is {nearest}.")
    has_users = data.has_rows
    with bar.buttons:
        downloads.table("Similar items", "similar.csv", lambda: similar)

    rows.style()
    columns = st.columns(2 if has_users else 1)
    basis = "By title and genres" if is_new else f"By whom they appeal to{' and by genre' * bool(len(data.item_tags))}"
    with columns[0], st.card("Similar items", icon=":material/join_inner:", caption=basis):
        rows.stack(rows.neighbours(data, similar))
    if has_users:
        with (
            columns[1],
            st.card("The best users for it", icon=":material/group:", caption="Of those who don't have it yet"),
        ):
            best = partial(recommender.best_users, item, users=controls.willing_only(data))
            with bar.buttons:
                downloads.table(f"The best {AUDIENCE:,} users", "users.csv", lambda: best(AUDIENCE, reasons=True))
            with st.spinner("Ranking the users"):
                users = best(bar.n)
            if users.empty:
                st.write("Everyone has it already.")
            rows.stack(rows.users(data, users))
