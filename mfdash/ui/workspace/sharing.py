"""Making and revoking the read-only link to a run."""

from urllib.parse import urljoin

import streamlit as st

from mfdash.ui import state, text
from mfdash.workspace.cards import Card
from mfdash.workspace.host import host

REVEALED = (
    "the names of this model and its data set, its settings, curves and test results; the items, with their titles, "
    "genres, counts and factors; totals over users and their attributes; and lists for made-up newcomers"
)


def panel(run: Card) -> None:
    name, shares = state.visit().name, host().shares
    if not state.workspace().owns(run.id):
        st.write("Every visitor already sees the demo. Train a model of your own to share it.")
        return
    share = next((one for one in shares.of(name) if one.run == run.id), None)
    st.write(f"Anyone with the link sees **{text.literal(run.name)}**, and can change nothing. It reveals {REVEALED}.")
    if share:
        st.write(_users(share.shows_users))
        st.code(urljoin(st.context.url or "", f"./?share={share.token}"), language=None, wrap_lines=True)
        st.button("Revoke the link", icon=":material/link_off:", on_click=shares.revoke, args=[name, run.id])
    else:
        shows_users = st.checkbox("Also reveal users' ids and histories", key=f"reveal-{run.id}")
        st.write(_users(shows_users))
        if st.button("Make a link", type="primary", icon=":material/link:"):
            shares.make(name, run.id, shows_users)
            st.rerun()
    if state.local():
        st.caption(
            "This server listens to this computer only, so the link works here alone. To show others, download the "
            "model and run `mfdash --host 0.0.0.0 --demo MODEL`."
        )


def _users(shown: bool) -> str:
    if shown:
        return ":orange[**It also reveals every user's id, history and recommendations.**]"
    return "It reveals no user's id or history."
