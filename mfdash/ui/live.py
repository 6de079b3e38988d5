"""How to put the current run live: its file, the command, and calls to copy."""

from pathlib import Path

import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.api.rules import described
from mfdash.service.examples import examples
from mfdash.ui import downloads, fragments, state, text
from mfdash.ui.recommend import saved

FILE = "live.mfdash"
LANGUAGES = {"curl": "bash", "Python": "python", "JavaScript": "javascript"}


def offer() -> None:
    """Not on a shared link, whose visitor gets no model file."""
    if state.visit().run and not state.read_only():
        label = "Go live: serve this model to your site"
        fragments.expander(label, lambda: _steps(saved.with_rules()), ":material/rocket_launch:")


def show(_: Recommender) -> None:
    """As a tab of the Recommend page."""
    ruled = saved.with_rules()
    rules = ", ".join(described(ruled.model.rules).values())
    st.markdown("Serve these lists **to your site**." + f" They obey your rules: {text.literal(rules)}." * bool(rules))
    _steps(ruled)


def _steps(ruled: Recommender) -> None:
    report = state.report()
    found = examples(ruled.model, FILE, report.name if report and Path(report.name).suffix else None)
    st.markdown("**1. Start the service** in the folder that you save the model to.")
    downloads.record(f"Download {FILE}", FILE, ruled.model, appendix=ruled.run)
    st.code(found.serve, "bash", wrap_lines=True)
    st.caption("It prints a key for your calls. To choose your own, set `MFDASH_API_KEY` first.")
    st.markdown("**2. Call it** from your site's server, with that key in `MFDASH_API_KEY`. Gorse's clients work.")
    for tab, (name, calls) in zip(st.tabs(list(found.calls)), found.calls.items(), strict=True):
        tab.code(calls, LANGUAGES[name], wrap_lines=True)
    if found.counting:
        st.caption(f"The types of feedback that count: {text.literal(', '.join(found.counting))}.")
    if ruled.model.data.has_rows:
        st.markdown("**3. Refresh it every night** from your whole export, old rows and new.")
        st.code(found.refresh, "bash", wrap_lines=True)
        st.caption("It backtests before it replaces the file, and the service takes up the new model by itself.")
