"""What surrounds every page: navigation, the choice of data set and model, jobs under way, and errors."""

from collections.abc import Collection
from pathlib import Path

import streamlit as st

from mfdash.errors import InputError
from mfdash.server import app as server
from mfdash.server import downloads
from mfdash.ui import ahead, arrival, jobs, state, text
from mfdash.workspace.cards import Card, distinct_names
from mfdash.workspace.host import host
from mfdash.workspace.queue import Job

ASSETS = Path(__file__).parent / "assets"
PAGES = {
    "home": "home",
    "data": "table",
    "train": "model_training",
    "compare": "leaderboard",
    "recommend": "recommend",
    "inspect": "scatter_plot",
    "search": "radar",
    "workspace": "folder_open",
}


def pages() -> Collection[str]:
    return state.SHARED_PAGES if state.shared() else PAGES


def draw() -> None:
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), icon_image=str(ASSETS / "icon.svg"), size="large")
    st.html(ASSETS / "frame.css")
    try:
        state.refresh()
        under_way = state.opened().active_jobs()
    except InputError as problem:
        st.navigation([st.Page("pages/home.py")], position="hidden")
        text.error(problem)
        st.button("Go to my own workspace", on_click=state.leave_share)
        return
    page = st.navigation(
        [st.Page(f"pages/{name}.py", title=name.title(), icon=f":material/{PAGES[name]}:") for name in pages()]
    )
    st.set_page_config(page_title=f"{page.title} · mfdash")
    if st.session_state.setdefault(state.PAGE, name := page.url_path or "home") != name:
        st.session_state[state.PAGE] = name
        state.discard()
        downloads.withdraw(state.session())
    visit = state.refresh()  # again, so that each job is either watched or has its result on this page
    arrival.watch(page.title)
    with st.sidebar:
        _sidebar(visit, page, under_way)
    try:
        with text.errors():
            page.run()
        ahead.start()
    finally:
        server.first_page.set()


def surround() -> None:
    """The first call of every page.

    Where app.py runs as a plain script, Streamlit runs a file in pages/ by itself until some visitor has met `draw`.
    """
    if state.PAGE not in st.session_state:
        draw()
        st.stop()


def _sidebar(visit: state.Visit, page: st.Page, under_way: list[Job]) -> None:
    if visit.share:
        st.info("You are looking at a shared run. It is read-only.", icon=":material/link:")
        st.button("Go to my own workspace", on_click=state.leave_share, width="stretch")
        return
    workspace = state.workspace()
    if data := visit.data or workspace.chosen()[0]:
        _chooser("Data set", [card for card in workspace.cards() if not card.is_run], data)
    if visit.run:
        _chooser("Model", state.runs()[::-1], visit.run)
    if data and not workspace.shows_users(data.id):
        st.caption(":material/lock: This demo's users are private. To train, compare or search, bring your own data.")
    jobs.overview(under_way)
    if page.url_path not in ("", "workspace"):  # these two say it themselves, as a phone hides the sidebar
        lifetime()


def lifetime() -> None:
    """Say so where work is not kept for good."""
    if not state.visit().lasting:
        st.caption(":material/timer: This browser keeps no cookie for us, so your work lasts for this visit only.")
    elif hours := host().hosting.expire_hours:
        span = f"{hours / 24:g} days" if hours >= 48 and not hours % 24 else text.count(hours, "hour")
        st.caption(f":material/timer: This server deletes your work once you have been away for {span}.")


def _chooser(label: str, cards: list[Card], current: Card) -> None:
    names = distinct_names([*cards, current])
    turn = st.session_state.get("_choices", 0)
    key = f"_choose-{current.id}-{turn}-{hash(tuple(names.items()))}"  # a new widget whenever the choice changes
    # Not by on_change: Streamlit can call that of a widget which has left the page, and so undo a job's choice.
    picked = st.selectbox(label, names, list(names).index(current.id), names.__getitem__, key)
    if picked != current.id:
        st.session_state["_choices"] = turn + 1
        state.choose(picked)
        st.rerun()
