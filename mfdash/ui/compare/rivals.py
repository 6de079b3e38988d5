"""Bring a rival: the training rows go out, and another tool's lists or predictions come back."""

from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from mfdash.api.comparing import Entry, EntryList
from mfdash.api.evaluation import read_answers
from mfdash.api.reading import Upload
from mfdash.errors import InputError
from mfdash.ui import downloads, state, text
from mfdash.ui.compare.leaderboard import Leaderboard

KIND = "rivals"
LONGEST_NAME = 60


def entries(board: Leaderboard) -> list[Entry]:
    return kept.entries if (kept := board.kept(KIND)) else []


def bring(board: Leaderboard, taken: set[str]) -> None:
    """`taken` holds the names that the table already has."""
    experiment, is_ratings = board.experiment, board.data.kind == "ratings"
    st.write("Judge any other tool on these same test rows. It joins the table and the verdict, with intervals.")
    st.markdown("**1. Train it on these rows**")
    with st.container(horizontal=True):
        downloads.table("Download the training rows", "train.csv", experiment.training_rows)
        label, file = ("pairs to predict", "pairs.csv") if is_ratings else ("users who need a list", "users.csv")
        downloads.table(f"Download the {label}", file, experiment.questions)
    st.markdown("**2. Upload what it gives**")
    forms = f"Lists have the columns `user, item, rank`, with {experiment.k} items that are new to each user."
    st.caption(forms + " Predictions have `user, item, prediction`. One rival can have a file of each." * is_ratings)
    turn = st.session_state.get("rival-uploads", 0)
    files = st.file_uploader(
        "Its lists or predictions", accept_multiple_files=True, key=f"rival-{board.label(KIND)}-{turn}"
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        usual = PurePath(files[0].name).name.partition(".")[0] if files else ""
        name = st.text_input("Its name", placeholder=usual, max_chars=LONGEST_NAME, key=f"rival-name-{turn}", width=280)
        clicked = st.button("Judge it", type="primary", icon=":material/gavel:", disabled=not files)
    if clicked:
        with text.errors(), st.spinner("Judging"):
            if (name := " ".join(name.split()) or usual[:LONGEST_NAME] or "rival") in taken:
                raise InputError(f"The table already has a row called {name}. Give this one another name.")
            tables = [read_answers(Upload(file.name, file.getvalue()), state.file_limits()) for file in files]
            board.keep(KIND, EntryList([*entries(board), experiment.rival(name, tables)], []))
            st.session_state["rival-uploads"] = turn + 1  # empties the box
            state.discard(*files)
            st.rerun()
    for number, entry in enumerate(entries(board)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/check: **{text.literal(entry.name)}** is in the table above.")
            if st.button("Remove", f"rival-remove-{number}", type="tertiary", icon=":material/delete:"):
                board.keep(KIND, EntryList([one for one in entries(board) if one.name != entry.name], []))
                st.rerun()
        for note in entry.notes:
            st.warning(text.literal(note), icon=":material/warning:")


def named_apart(others: list[Entry], taken: set[str]) -> list[Entry]:
    """A run may have been given the name of a baseline or a rival."""
    return [
        replace(one, name=f"{one.name} ({'rival' if one.is_rival else 'baseline'})") if one.name in taken else one
        for one in others
    ]
