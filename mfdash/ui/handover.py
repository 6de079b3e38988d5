"""The current run as a report, a serving bundle and code."""

import re
from typing import IO

import streamlit as st

from mfdash.handover.code import SAVED, code_for
from mfdash.ui import downloads, fragments, state
from mfdash.ui.inspect import names
from mfdash.ui.recommend import saved
from mfdash.workspace.cards import Card


def offer() -> None:
    """For the Train page."""
    if card := state.visit().run:
        fragments.expander("Hand over: report, serving bundle and code", lambda: _all(card), ":material/ios_share:")


def _all(card: Card) -> None:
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
        hint = "Otherwise it explains lists for made-up newcomers, and holds no user's id or history."
        users = run.model.data.has_rows and st.checkbox(
            "Use real users as examples", key=f"report-users-{card.id}", help=hint
        )
        renamed = names.saved()

        def report() -> str:
            from mfdash.handover.report import report_html

            return report_html(run, card.name, users, names.of(run.model, renamed))

        with place:
            downloads.button("Download the report", f"{stem}.html", report)
    if state.read_only():
        return

    ruled = saved.with_rules()

    def bundle(file: IO[bytes]) -> None:
        from mfdash.handover.bundle import write_zip

        write_zip(ruled.model, file)

    holds = "It holds users' ids" + " and histories" * run.model.data.has_rows
    with grid.card("Serving bundle"):
        st.caption("Everyone's lists, the items' vectors and a NumPy-only script. It holds users' ids.")
        downloads.written("Download the bundle", f"{stem}.zip", bundle)
    with grid.card("Model"):
        st.caption(f"For `mfdash.load`, the command line or another dashboard. {holds}.")
        downloads.record("Download the model", f"{stem}.mfdash", ruled.model, appendix=ruled.run)


def code(card: Card) -> None:
    run = state.require_run()
    if state.read_only():
        st.write("The rows behind this model are private. Train a model of your own to get its code.")
        return
    if not run.model.data.has_rows:
        st.write("This model was trained with `mfdash train PATH --spark MASTER`, and its rows stayed on the cluster.")
        return
    # A run on an edited copy of the data set, such as one with lowered weights, can't be had from the files.
    is_as_read = state.memo("as read", lambda: run.model.data.digest == card.data_id)
    found = code_for(run, state.report() if is_as_read else None)
    outcome = found.caveat or "It gives this same model."
    if found.from_saved:
        st.write(f"These rows have no file of their own, so run either of these beside `{SAVED}`. {outcome}")
        downloads.record(f"Download {SAVED}", SAVED, run.model)
    else:
        st.write(f"Run either of these in the folder that holds your files. {outcome}")
    st.caption("Both need the package: `pip install .` in your clone of mfdash.")
    st.code(found.python, "python", wrap_lines=True)
    st.code(found.command, "bash", wrap_lines=True)
