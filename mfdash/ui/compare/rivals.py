"""Bring a rival: the training rows go out, and another tool's lists or predictions come back."""

from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import streamlit as st

from mfdash.api.comparing import Entry
from mfdash.api.evaluation import read_answers
from mfdash.api.reading import Upload
from mfdash.errors import InputError
from mfdash.ui import downloads, state, text, typed
from mfdash.ui.compare.leaderboard import Leaderboard

KIND = "rivals"
LONGEST_NAME = 60


@dataclass(frozen=True, eq=False)
class Rival:
    """Its files are kept, so that lists of another length can be judged."""

    name: str
    files: list[tuple[str, np.ndarray]]  # each one's name and bytes
    entries: list[Entry]  # one for each length that was asked for

    def at(self, k: int) -> Entry | None:
        return next((entry for entry in self.entries if entry.scores.k == k), None)

    def judged(self, board: Leaderboard) -> "Rival":
        if self.at(board.k):
            return self
        tables = [read_answers(Upload(name, content.tobytes()), state.file_limits()) for name, content in self.files]
        return replace(self, entries=[*self.entries, board.experiment.rival(self.name, tables)])


@dataclass(frozen=True, eq=False)
class Rivals:
    all: list[Rival]
    uploads: int = 0  # each one empties the boxes


def entries(board: Leaderboard) -> list[Entry]:
    if not all(rival.at(board.k) for rival in _kept(board)):
        with text.errors(), st.spinner("Judging the rivals"):
            _keep(board, [rival.judged(board) for rival in _kept(board)])
    return [entry for rival in _kept(board) if (entry := rival.at(board.k))]


def _record(board: Leaderboard) -> Rivals:
    return state.workspace().attached(board.data.digest, board.usual.label(KIND), Rivals) or Rivals([])


def _kept(board: Leaderboard) -> list[Rival]:
    return _record(board).all


def _keep(board: Leaderboard, rivals: list[Rival], uploads: int = 0) -> None:
    record = Rivals(rivals, _record(board).uploads + uploads)
    state.workspace().attach(board.data.digest, board.usual.label(KIND), record)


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
    forms = f"Lists have the columns `user, item, rank`, with at least {board.k} items that are new to each user."
    both = " Predictions have `user, item, prediction`. A rival can have a file of each, under one name."
    st.caption(forms + both * is_ratings)
    key = f"{board.usual.label(KIND)}-{board.data.digest}-{_record(board).uploads}"
    name = st.text_input(
        "Its name", placeholder="The file's name", max_chars=LONGEST_NAME, width=280, **typed.kept(f"{key}-name")
    )
    if files := st.file_uploader("Its lists or predictions", accept_multiple_files=True, key=key):
        with text.errors(), st.spinner("Judging"):
            name = " ".join(name.split()) or PurePath(files[0].name).name.partition(".")[0][:LONGEST_NAME] or "rival"
            _add(board, name, [(file.name, np.frombuffer(file.getvalue(), np.uint8)) for file in files], taken)
            state.discard(*files)
            st.rerun()
    for number, rival in enumerate(_kept(board)):
        with st.container(horizontal=True, vertical_alignment="center"):
            sources = text.literal(" and ".join(name for name, _ in rival.files))
            st.markdown(f":material/check: **{text.literal(rival.name)}** is in the table above, from {sources}.")
            if st.button("Remove", f"rival-remove-{number}", type="tertiary", icon=":material/delete:"):
                _keep(board, [one for one in _kept(board) if one.name != rival.name])
                st.rerun()
        for note in entry.notes if (entry := rival.at(board.k)) else ():
            st.warning(text.literal(note), icon=":material/warning:")


def _add(board: Leaderboard, name: str, files: list[tuple[str, np.ndarray]], taken: set[str]) -> None:
    """Under the name of an earlier rival, the files join its own."""
    rivals = {rival.name: rival for rival in _kept(board)}
    if name in taken - rivals.keys():
        raise InputError(f"The table already has a row called {name}. Give this one another name.")
    rival = Rival(name, files, []).judged(board)
    if earlier := rivals.get(name):
        if rival.entries[0].scores.tallies.keys() & earlier.entries[0].scores.tallies.keys():
            raise InputError(f"{name} already has such a file. Give this one another name, or remove {name} below.")
        rival = Rival(name, earlier.files + files, []).judged(board)
    _keep(board, list((rivals | {name: rival}).values()), uploads=1)


def named_apart(others: list[Entry], taken: set[str]) -> list[Entry]:
    """A run may have been given the name of a baseline or a rival."""
    return [
        replace(one, name=f"{one.name} ({'rival' if one.is_rival else 'baseline'})") if one.name in taken else one
        for one in others
    ]
