"""A basket to fill, and what goes with it."""

import streamlit as st

from mfdash.api.baskets import NOT_FOR_BASKETS, has_baskets
from mfdash.api.recommender import Recommender
from mfdash.ui import downloads, pickers, state, text
from mfdash.ui.recommend import controls, rows, saved
from mfdash.ui.recommend.rules import Toolbar


def show(recommender: Recommender) -> None:
    data, answer, user = recommender.model.data, st.container(), None
    bar = Toolbar(data, ignored=NOT_FOR_BASKETS)
    left, right = st.columns([2, 3])
    with (
        left,
        st.card("The basket", icon=":material/shopping_basket:", caption="Pick an item, or add one from the list"),
    ):
        basket = controls.drafted_items(data, "basket", "Items", suggest=True)
        is_known = state.shows_users() and saved.drafted(st.toggle, "A known user's", "basket-is-known", False)
        if is_known and (user := pickers.user(data, "basket-user", chosen=saved.draft("basket-user"))):
            saved.keep_draft("basket-user", user)
    with right, st.spinner("Learning from the orders. This takes a few seconds, once"):
        table = recommender.complete(basket, user=user, reasons=True, **bar.options)
    is_blind = table["note"].str.contains("nothing to go on").any()
    if table.empty:
        answer.markdown("No other item passes the rules.")
    elif is_blind:
        answer.markdown("With nothing to go on, these are **the items that sell most**. Put one in the basket.")
    else:
        title, reason = (text.literal(table[name].iloc[0]) for name in ("title", "reason"))
        answer.markdown(f"**{title}** goes best with this basket: {reason}.")
    with bar.buttons:
        downloads.table("This list", "basket.csv", lambda: table)
    heading = "Selling now" if is_blind else "Bought together" if len(basket) == 1 else "What goes with it"
    source = "every order" if has_baskets(recommender.model) else "users' histories, as the data has no orders"
    with (
        right,
        st.card(heading, icon=":material/add_shopping_cart:", caption=f"Learned from {source}"),
        st.container(gap=None),
    ):
        rows.style()
        for entry in table.to_dict("records"):
            figure = rows.meter(entry["score"], table["score"].max(), "score")
            line = rows.line(entry["rank"])
            line.html(
                rows.row(entry["rank"], entry["title"], rows.details(data, entry["item"]), entry["reason"], figure)
            )
            if line.button("Add", f"add-{entry['item']}", size="small"):
                saved.keep_draft("basket", [*basket, entry["item"]])
                st.rerun()
