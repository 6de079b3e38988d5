"""Which model to use: every run, the baselines and any rival, on one split."""

import streamlit as st

from mfdash.api.comparing import EntryList
from mfdash.ui import fragments, frame, state, text, typed
from mfdash.ui.compare import experiments, head_to_head, rivals, standings
from mfdash.ui.compare.leaderboard import Leaderboard
from mfdash.ui.train.result import say

frame.surround()
heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title("Compare")
state.require_data().require_rows()
board = Leaderboard.pick(state.require_data(), heading)
experiment = board.experiment
with st.container():
    baselines = (board.kept("baselines") or EntryList([], [])) if board.judge_again() else board.baselines()
entries = board.entries + rivals.named_apart(rivals.entries(board) + baselines.entries, set(board.runs))

with st.container():
    if not board.runs:
        st.write("No model has been tested on this data yet. Train some below, to see them beside the baselines.")
    if entries:
        lineup = experiment.split, board.k, *((entry.name, *entry.scores.figures.values()) for entry in entries)
        say(state.data_memo(lineup, lambda: experiment.standings(entries, baselines.notes).verdict))
        standings.rankings(entries, "ranking")
        standings.table(experiment.table_of(entries), experiment, "comparison")
        method = f"All are tested on the same rows: {experiment.test_rows}. Ranges are 95% intervals over users."
        st.caption(text.literal(f"{method} Grey marks are baselines: what a capable person would do without mfdash."))
with st.container():
    board.add_models()

views = {
    "The ladder": lambda: experiments.ladder(board.usual),
    "Head to head": lambda: head_to_head.show(board, entries),
    "Bring a rival": lambda: rivals.bring(board, {entry.name for entry in entries}),
    "Folds and seeds": lambda: experiments.spread(board),
    "Speed": lambda: standings.against_time(entries),
    "Curves": lambda: standings.overlaid_curves(board.runs),
    "Where the errors are": lambda: standings.breakdowns(entries),
    "Tuning": lambda: experiments.tuning(board),
    "Does a random split flatter?": lambda: experiments.flattery(board),
}


@fragments.fragment  # so that a tab does not wait for the standings above it
def tabs() -> None:
    for tab, draw in zip(st.tabs(list(views), **typed.kept("compare-view")), views.values(), strict=True):
        if tab.open:
            with tab, text.errors():
                draw()


tabs()
