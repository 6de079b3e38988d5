"""A user's list as it was before the test, with what they then took marked on it."""

import random
from html import escape
from pathlib import Path

import pandas as pd
import streamlit as st

from mfdash.api import hindsight, planning
from mfdash.api.recommender import Recommender
from mfdash.errors import InputError
from mfdash.ui import downloads, jobs, state, text

LISTS = {"new": "The list of new items", "repeats": "The list of repeats"}
MOST_MISSED = 200
KEY = "tested-user"


def show(_: Recommender) -> None:
    run = state.require_run()
    model = Recommender(run.model, run)
    if why := hindsight.obstacle(model):
        _offer_training(model, why)
        return
    users, story = state.memo("tested users", lambda: hindsight.tested_users(model)), hindsight.story(model)
    answer, judged = st.container(), users[users["wanted"] > 0]
    user = _choose(judged if len(judged) else users, set(users["user"]))
    try:
        rows = model.what_happened(user)
    except InputError as problem:
        st.info(text.literal(problem), icon=":material/person_off:")
        return
    answer.markdown(_answer(rows, story, user))
    st.html(Path(__file__).with_suffix(".css"))
    for name, own in rows.groupby("list"):
        picks, missed = own[own["rank"].notna()], own[own["rank"].isna()]
        grid = st.grid(2, min_column_width=380)
        if len(picks):
            with grid.card(LISTS[str(name)], caption=f"{picks['hit'].sum()} of {len(picks)} {story.taken}"):
                st.html(_entries(picks, story))
        if len(missed):
            caption = text.count(len(missed), "item") + f", the first {MOST_MISSED}" * (len(missed) > MOST_MISSED)
            with grid.card(f"What else they {story.did}" + " again" * (name == "repeats"), caption=caption):
                st.html(_entries(missed.head(MOST_MISSED), story))
    if len(judged):
        st.caption(
            f"One {story.who} proves little. Of the {len(judged):,} who {story.took} something new, "
            f"{(judged['hits'] > 0).mean():.0%} had at least one of those items in their list, which held "
            f"{judged['hits'].mean():.2f} of them on average."
        )
    downloads.table("Download these rows", "what-happened.csv", rows.copy)


def _choose(offered: pd.DataFrame, tested: set[str]) -> str:
    """It opens on someone of middling activity, whatever their list did."""
    card = state.visit().run
    assert card is not None
    if st.session_state.setdefault(f"{KEY}-run", card.id) != card.id or not st.session_state.get(KEY):
        asked = st.session_state.get(KEY) or st.query_params.get(KEY)
        middling = offered.sort_values("wanted", kind="stable")["user"].iloc[len(offered) // 2]
        st.session_state.update({KEY: asked if asked in tested else middling, f"{KEY}-run": card.id})

    def another() -> None:
        st.session_state[KEY] = offered["user"].iloc[random.randrange(len(offered))]

    with st.container(horizontal=True, vertical_alignment="bottom"):
        user = st.text_input("User", key=KEY, max_chars=200, width=220, persist_state="session", bind="query-params")
        st.button("Another at random", icon=":material/casino:", on_click=another, help="Of those who came back")
    return user.strip()


def _answer(rows: pd.DataFrame, story: hindsight.Story, user: str) -> str:
    new = rows[rows["list"] == "new"]
    opening = f"{story.lists_from} made this list for {story.who} **{text.literal(user)}**. {story.then}"
    if not (taken := int(new["taken"].sum())):
        return f"{opening} they {story.did} nothing new."
    hits = int(new["hit"].sum())
    if story.of_ratings:
        listed = int((new["taken"] & new["rank"].notna()).sum())
        liked = f" They liked {hits or 'none'} of those." * (listed > 0)
        return f"{opening} they rated {text.count(taken, 'item')}, and the list held **{listed or 'none'}**.{liked}"
    return f"{opening} they {story.took} {text.count(taken, 'new item')}, and the list held **{hits or 'none'}**."


def _entries(rows: pd.DataFrame, story: hindsight.Story) -> str:
    lines = []
    for row in rows.to_dict("records"):
        facts = []
        if row["taken"] and pd.notna(row["value"]):
            facts.append(f"{story.did} {row['value']:,g}")
        if row["taken"] and "time" in row:
            facts.append(f"{row['time'].day} {row['time']:%b %Y}")
        mark = '<span class="mf-tick" role="img" aria-label="A hit">✓</span>' * row["hit"]
        note = f"<small>{row['note'].capitalize()}</small>" * bool(row["note"])
        lines.append(
            f'<li class="{"mf-hit" * row["hit"]}"><span class="mf-place">{row["rank"] or ""}</span>'
            f'<span>{escape(row["title"])}{note}</span><span class="mf-facts">{mark}{" · ".join(facts)}</span></li>'
        )
    return f'<ol class="mf-happened" tabindex="0">{"".join(lines)}</ol>'


def _offer_training(model: Recommender, why: str) -> None:
    assert model.run is not None
    with st.container(border=True):
        st.subheader("There are no tested lists", anchor=False)
        st.write(text.literal(why))
        if state.read_only() or (model.run.seconds and not model.run.scores):
            return
        job = jobs.latest(jobs.TRAIN, about=state.require_data().digest)
        if job and (job.active or job.error):
            jobs.progress(job, key=KEY)
        if not (job and job.active) and jobs.button("Train and test it", KEY + "-train", type="primary"):
            # An opened model's settings were chosen with the test rows in sight.
            jobs.train(model.run.asked if model.run.seconds else planning.Settings(model.model.settings.model))
            st.rerun()
