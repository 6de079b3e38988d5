"""The current run as a report, a serving bundle and code."""

import io
import re
from collections.abc import Callable
from typing import Any

import streamlit as st

from mfdash import storage
from mfdash.analysis.factors import spaces
from mfdash.handover.code import SAVED, code_for
from mfdash.ui import state
from mfdash.ui.inspect import names
from mfdash.workspace.cards import Card


def offer() -> None:
    """For the Train page."""
    if card := state.visit().run:
        with st.expander("Hand over: report, serving bundle and code", icon=":material/ios_share:"):
            files(card)
            if not state.read_only():
                st.markdown("**Do this in code**")
                code(card)


def files(card: Card) -> None:
    """Each is made only on a click. A shared link gets the report alone."""
    run, stem = state.require_run(), re.sub(r"[^\w+]+", "-", card.name).strip("-") or "model"
    grid = st.grid(1 if state.read_only() else 3, min_column_width=230)
    with grid.card("Report"):
        st.caption("One HTML file that opens offline, with the data, the verdict, curves, factors and explanations.")
        place = st.container()
        users = state.shows_users() and run.model.data.has_rows
        hint = "Otherwise it explains lists for made-up newcomers, and holds no user's id or history."
        users = users and st.checkbox("Use real users as examples", key=f"report-users-{card.id}", help=hint)
        renamed = names.saved()

        def report() -> str:
            from mfdash.handover.report import report_html

            space = spaces(run.model)[0]
            return report_html(run, card.name, users, {space: names.in_space(run.model, space, renamed)})

        with place:
            _download("Download the report", report, f"{stem}.html", "text/html")
    if state.read_only():
        return

    def bundle() -> io.BytesIO:
        from mfdash.handover.bundle import write_zip

        write_zip(run.model, file := io.BytesIO())
        return file

    holds = "It holds users' ids" + " and histories" * run.model.data.has_rows
    with grid.card("Serving bundle"):
        st.caption(f"Vectors, id maps, everyone's lists and a NumPy-only script. {holds}.")
        _download("Download the bundle", bundle, f"{stem}.zip")
    with grid.card("Model"):
        st.caption(f"For `mfdash.load`, the command line or another dashboard. {holds}.")
        _model_download("Download the model", f"{stem}.mfdash")


def code(card: Card) -> None:
    run = state.require_run()
    if not run.model.data.has_rows:
        st.write("This model was trained with `mfdash train PATH --spark MASTER`, and its rows stayed on the cluster.")
        return
    # A run on an edited copy of the data set, such as one with lowered weights, can't be had from the files.
    is_as_read = state.memo("as read", lambda: run.model.data.digest == card.data_id)
    found = code_for(run, state.report() if is_as_read else None)
    outcome = found.caveat or "It gives this same model."
    if found.from_saved:
        st.write(f"These rows have no file of their own, so run either of these beside `{SAVED}`. {outcome}")
        _model_download(f"Download {SAVED}", SAVED)
    else:
        st.write(f"Run either of these in the folder that holds your files. {outcome}")
    st.code(found.python, "python", wrap_lines=True)
    st.code(found.command, "bash", wrap_lines=True)


def _model_download(label: str, name: str) -> None:
    model = state.require_model()

    def content() -> io.BytesIO:
        storage.write(model, file := io.BytesIO())
        return file

    _download(label, content, name)


def _download(label: str, content: Callable[[], Any], name: str, mime: str = "application/zip") -> None:
    st.download_button(label, content, name, mime, icon=":material/download:", on_click="ignore")
