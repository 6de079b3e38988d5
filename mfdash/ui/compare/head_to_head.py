"""Two rows of the table: by how much one is ahead, how the two differ, and on which users and items."""

import zlib

import streamlit as st

from mfdash.api import planning
from mfdash.api.comparing import Entry
from mfdash.api.training import Result, Run
from mfdash.figures import standings as figures
from mfdash.ui import text, typed
from mfdash.ui.compare import standings
from mfdash.ui.compare.leaderboard import Leaderboard
from mfdash.ui.train import formula
from mfdash.ui.train.result import say, settings_of


def show(board: Leaderboard, entries: list[Entry]) -> None:
    if len(entries) < 2:
        st.info("This sets two rows of the table against each other. Train a model, or bring a rival.")
        return
    by_name = {entry.name: entry for entry in entries}
    names = [*(name for name in reversed(board.runs) if name in by_name), *(n for n in by_name if n not in board.runs)]
    key = f"pair-{zlib.crc32(repr(names).encode())}"  # a new run is the one to look at
    with st.container(horizontal=True):
        one, other = (
            by_name[st.selectbox(label, names, place, width=300, **typed.kept(f"{key}-{place}"))]
            for place, label in enumerate(("This one", "Against"))
        )
    if one is other or not (sentences := board.experiment.head_to_head(one, other)):
        st.info("Choose two different rows that both have lists, or both predict ratings.")
        return
    say(sentences)
    if one.name in board.runs and other.name in board.runs:
        _differences(board, {entry.name: board.runs[entry.name] for entry in (one, other)})
    st.markdown(f"**Where {text.literal(one.name)} gains on {text.literal(other.name)}**")
    st.caption("By how much training saw of each user and item. A bar that rests on few rows may be chance.")
    drawn = figures.gains(one, other)
    standings.side_by_side(drawn[:2], "gains")
    standings.side_by_side(drawn[2:], "more-gains")


def _differences(board: Leaderboard, runs: dict[str, Run]) -> None:
    with st.card("How they differ", icon=":material/function:"):
        for name, run in runs.items():
            settings = run.model.settings
            st.markdown(f"**{text.literal(name)}**: {settings_of(Result(run))}")
            for line in formula.lines(settings, planning.options(board.data, str(settings.model)))[:1]:
                st.markdown(f"${line}$", text_alignment="center")
        if meanings := formula.differences(*(run.model.settings for run in runs.values())):
            st.markdown(meanings)
