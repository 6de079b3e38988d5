"""Many users' lists at once, as a file for a mailing."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from mfdash.api.mailing import Mailing, RulesCost, cost
from mfdash.api.reading import charges
from mfdash.api.recommender import Recommender
from mfdash.api.search import FOR_USER
from mfdash.api.tables import fits_excel
from mfdash.figures import plots
from mfdash.ui import charts, downloads, state, text
from mfdash.ui.recommend import controls, made_lists, saved
from mfdash.ui.recommend.rules import Toolbar
from mfdash.ui.search import switch

SAMPLE, PREVIEWED, MOST_LISTED = 300, 10, 8
SHAPES = WIDE, _ = "A row for each user", "A row for each pick"


def show(recommender: Recommender) -> None:
    data, answer = recommender.model.data, st.container()
    bar = Toolbar(data, indexed=True)
    with st.container():
        index = switch.serving(recommender.model, FOR_USER)
    left, right = st.columns(2)
    with left:
        with st.card("Who", icon=":material/group:", caption="Everyone who passes these"):
            users, who = controls.users(recommender)
            control = _control() if data.has_rows else 0.0
        with st.card("What", icon=":material/tune:", caption="These join the rules, and so apply in every tab"):
            bar.places()
            bar.files()
    if users.empty:
        answer.markdown("There is nothing to list. No user is chosen.")
        return
    make: Callable[..., Mailing] = partial(recommender.mailing, control=control, index=index, **bar.options)
    choices = control, index and (index.name, index.effort)
    with answer:
        whole = made_lists.whole(make, users, bar.rules, who, choices)
        st.markdown(_answer(whole) if whole else f"Lists of up to **{bar.n}** for **{len(users):,} users**.")
    key = "sample", bar.rules, who, choices
    some = whole or state.memo(key, lambda: make(users.to_series().sample(SAMPLE, random_state=0)))
    with right, st.container():
        _charges(some.lists, bar)
        if whole and len(whole.short):
            _short(whole)
        if len(some.lists):
            _most_listed(some.lists)
        costs = st.container()
    if some.lists.empty:
        return
    with st.card("The file", icon=":material/table:", caption="Its first users"):
        is_wide, reasons = _shape(data.has_rows)
        details = {"reasons": reasons, "predictions": not is_wide and recommender.model.predictor is not None}

        def file(people: pd.Index) -> pd.DataFrame:
            made = whole if whole and people is users and not any(details.values()) else make(people, **details)
            return made.wide if is_wide else made.lists

        first = pd.Index(some.lists["user"][: PREVIEWED * bar.n].unique()[:PREVIEWED]) if whole else users[:PREVIEWED]
        st.dataframe(file(first), hide_index=True, placeholder="", alt="The first rows of the file")
    with bar.buttons:
        if fits_excel(len(users) * (1 if is_wide else bar.n), 3 + 3 * bar.n):
            downloads.table("For Excel", "lists.xlsx", lambda: file(users), type="primary")
        downloads.table("As CSV", "lists.csv", lambda: file(users))
    if data.has_rows and bar.rules.given.keys() - {"n"}:
        with costs, st.spinner("Working out what the rules cost"):
            if found := state.memo(("cost", bar.rules, who), lambda: cost(recommender.model, users, bar.n, bar.rules)):
                _cost(found)


def _control() -> float:
    hint = "A random share gets the simple rule's lists, so that the Worth tab can measure what the model's added."
    return saved.drafted(st.slider, "Control group", "control", 0, 0, 50, step=5, format="%d%%", help=hint) / 100


def _answer(mailing: Mailing) -> str:
    empty = mailing.asked - mailing.listed
    short = len(mailing.short) - empty
    said = f"**{text.count(mailing.listed, 'user')}** {'gets' if mailing.listed == 1 else 'get'} a list of "
    said += f"up to **{mailing.n}**, and for {short:,} it is shorter." if short else f"**{mailing.n}**."
    if "group" in mailing.lists:
        control = ((mailing.lists["group"] == "control") & (mailing.lists["rank"] == 1)).sum()
        said += f" {control:,} of them are the control group."
    return said + f" **{empty:,}** {'gets' if empty == 1 else 'get'} none, and the file leaves them out." * bool(empty)


def _short(mailing: Mailing) -> None:
    with st.card("Who gets a short list", icon=":material/playlist_remove:", caption="And why"):
        for row in mailing.shortfalls.to_dict("records"):
            length = "none" if row["empty"] == row["users"] else f"fewer than {mailing.n}"
            st.markdown(f"**{text.count(row['users'], 'user')}** with {length}. {text.literal(row['why'])}")
        downloads.table("Who they are", "short-lists.csv", lambda: mailing.short)


def _charges(lists: pd.DataFrame, bar: Toolbar) -> None:
    found = state.data_memo("charges", lambda: charges(bar.data))
    if (listed := found["title"][found["item"].isin(lists["item"].unique())]).empty:
        return
    with st.container(border=True):
        titles = text.literal(", ".join(listed[:MOST_LISTED]))
        st.markdown(f":material/local_shipping: **Some lists hold what may be postage or fees:** {titles}.")
        if st.button("Never show them"):
            with text.errors():
                bar.change(block=[*([] if bar.rules.block is None else bar.rules.block), *found["item"]])
                st.rerun()


def _most_listed(lists: pd.DataFrame) -> None:
    counts = lists["item"].value_counts()[:MOST_LISTED]
    titles, users = lists.drop_duplicates("item").set_index("item")["title"], (lists["rank"] == 1).sum()
    with st.card(
        "The most listed", icon=":material/leaderboard:", caption=f"In the lists of {text.count(users, 'user')}"
    ):
        chart = plots.bars(titles[counts.index], counts / users, "Share of the lists", style=".0%")
        charts.show(chart.update_xaxes(tickformat=".0%"), "most-listed", "The items that are in the most lists")


def _cost(found: RulesCost) -> None:
    with st.card(
        "What the rules cost", icon=":material/balance:", caption=f"Estimated on {text.count(found.users, 'user')}"
    ):
        st.markdown(found.verdict)
        chart = plots.bars(
            found.by_rule["words"],
            found.by_rule["change"].round(1) + 0,
            "Hits gained or lost, for 100 users",
            style="+.1f",
        )
        charts.show(chart, "rules-cost", "What each rule does to the expected hits")
        st.caption("These are picks that they would take anyway. A new item has no record, and counts for no hit.")


def _shape(has_reasons: bool) -> tuple[bool, bool]:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        shape = saved.drafted(
            st.segmented_control, "Shape", "shape", WIDE, SHAPES, required=True, label_visibility="collapsed"
        )
        return shape == WIDE, has_reasons and saved.drafted(st.toggle, "With reasons", "reasons", False)
