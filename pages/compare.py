"""Which model to use: every run and the baselines, on one split."""

import streamlit as st

from mfdash.evaluation import verdict
from mfdash.evaluation.method import describe
from mfdash.ui import state, text
from mfdash.ui.compare import experiments, standings
from mfdash.ui.compare.bench import Bench
from mfdash.ui.train.result import say

st.title("Compare")
state.require_data().require_rows()
bench = Bench.pick(state.require_data())
with st.container():
    baselines = bench.baselines()
entries = bench.entries + baselines.entries

with st.container():
    if not bench.runs:
        st.write("No model has been tested on this data yet. Train some below, to see them beside the baselines.")
    if entries:
        lineup = tuple((entry.name, entry.seconds) for entry in entries)
        say(state.data_memo(lineup, lambda: verdict.on_comparison(entries)))
        standings.accuracy_against_time(entries)
        standings.table(entries)
        method = f"All are tested on the same rows: {describe(bench.split)}. Ranges are 95% intervals over users."
        rivals = "Item neighbours and EASE are strong baselines that have no factors."
        second = verdict.on_scope(bench.data, bench.split)
        st.caption(text.literal(" ".join([method, rivals, *second, *baselines.notes])))
with st.container():
    bench.add_models()

views = {
    "The ladder": lambda: experiments.ladder(bench),
    "Curves": lambda: standings.overlaid_curves(bench.runs),
    "Where the errors are": lambda: standings.breakdowns(entries),
    "Tuning": lambda: experiments.tuning(bench),
    "Does a random split flatter?": lambda: experiments.flattery(bench),
}
for tab, draw in zip(st.tabs(list(views), key="compare-view", on_change="rerun"), views.values(), strict=True):
    if tab.open:
        with tab:
            draw()
