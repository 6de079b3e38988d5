"""What the workspace holds, and opening, renaming and deleting it."""

import time

import streamlit as st

from mfdash.ui import fragments, state, text
from mfdash.workspace.cards import Card
from mfdash.workspace.host import host
from mfdash.workspace.store import LONGEST_NAME


def summary() -> None:
    workspace = state.workspace()
    own = [card for card in workspace.cards() if workspace.owns(card.id)]
    runs = sum(card.is_run for card in own)
    allowed = "" if state.local() else f" of the {text.size(workspace.quota)} allowed"
    held = f"{text.count(len(own) - runs, 'data set')} and {text.count(runs, 'model')}"
    st.write(
        f"You have {held}, using {text.size(workspace.used())}{allowed}." if own else "You have saved nothing yet."
    )
    if state.local():
        st.caption(f"All that you load or train is saved by itself, in {text.literal(workspace.folder)}")
    elif state.visit().lasting:
        st.caption(
            "All that you load or train is saved on this server, and no other visitor can see it. A cookie in this "
            "browser is the only key: download what you want to keep before you clear your cookies."
        )


def listing() -> None:
    cards, visit = state.workspace().cards(), state.visit()
    links = {share.run for share in host().shares.of(visit.name)}
    for data in (card for card in cards if not card.is_run):
        with st.container(border=True, gap="xsmall"):
            _row(data, current=data == visit.data, shared=False)
            for run in (card for card in cards if card.is_run and card.data_id == data.id):
                _row(run, current=run == visit.run, shared=run.id in links)


def _row(card: Card, current: bool, shared: bool) -> None:
    own = state.workspace().owns(card.id)
    badges = " :blue-badge[current]" * current + " :green-badge[shared]" * shared + " :gray-badge[demo]" * (not own)
    icon = "subdirectory_arrow_right" if card.is_run else "table"
    name = f"**{text.literal(card.name)}**" if not card.is_run else text.literal(card.name)
    details = [card.summary, *([text.size(card.size), _age(card.created)] if card.created and own else [])]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f":material/{icon}: {name}{badges}  \n:small[:gray[{text.literal(' · '.join(details))}]]", width="stretch"
        )
        st.button("Open", key=f"open-{card.id}", disabled=current, on_click=state.choose, args=[card.id])
        if st.button("Rename", key=f"rename-{card.id}", type="tertiary", icon=":material/edit:", disabled=not own):
            _rename(card)
        if st.button("Delete", key=f"delete-{card.id}", type="tertiary", icon=":material/delete:", disabled=not own):
            _delete(card)


@fragments.dialog("Rename")
def _rename(card: Card) -> None:
    with st.form("rename", border=False):
        name = st.text_input("New name", card.name, max_chars=LONGEST_NAME)
        if st.form_submit_button("Save", type="primary"):
            with text.errors():
                state.workspace().rename(card.id, name)
                st.rerun()


@fragments.dialog("Delete for good?")
def _delete(card: Card) -> None:
    workspace = state.workspace()
    runs = sum(one.is_run and one.data_id == card.id and workspace.owns(one.id) for one in workspace.cards())
    along = f", with its {text.count(runs, 'model')}" if runs else ""
    st.write(f"**{text.literal(card.name)}** will be deleted{along}. Any shared link to it stops working.")
    with st.container(horizontal=True):
        if st.button("Delete for good", type="primary", icon=":material/delete:"):
            with text.errors():
                host().delete(state.opened(), card.id)
                st.rerun()
        if st.button("Keep it"):
            st.rerun()


def _age(created: float) -> str:
    seconds = time.time() - created
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{text.count(int(seconds // length), unit)} ago"
    return "just now"
