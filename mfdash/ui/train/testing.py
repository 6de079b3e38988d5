"""The part of the Train form that says which rows to test on."""

from datetime import date
from typing import Any

import streamlit as st

from mfdash.api import planning
from mfdash.api.evaluation import read_test
from mfdash.api.planning import Dataset, Split
from mfdash.api.reading import Upload
from mfdash.ui import state, text, typed
from mfdash.ui.train.fields import number

OWN = "own"


def choose(data: Dataset, key: str) -> dict[str, Any]:
    """The arguments of `train` that differ from its defaults. `test` is there, but None, while its file is awaited."""
    holdouts = {one.name: one for one in planning.holdouts(data) if not one.obstacle}
    default = next(name for name, one in holdouts.items() if one.is_default)
    labels = {name: one.label + " (default)" * one.is_default for name, one in holdouts.items()}
    left, right = st.columns([3, 2])
    holdout = left.radio(
        "Test on",
        [*labels, OWN],
        list(labels).index(default),
        lambda name: labels.get(name, "A test file of my own"),
        captions=[
            *(one.help for one in holdouts.values()),
            "Nothing is held out, and your file is never learned from.",
        ],
        **typed.kept(f"{key}-holdout"),
    )
    if lacking := [one for one in planning.holdouts(data) if one.obstacle]:
        left.caption(f"{lacking[0].obstacle} That rules out {' and '.join(one.label.lower() for one in lacking)}.")
    with right:
        if holdout == OWN:
            return {"test": _own_rows(data)}
        return {"holdout": None if holdout == default else holdout} | (_days(data, key) if holdout == "date" else {})


def test_rows(data: Dataset, split: Split) -> Dataset | None:
    """Those that a run was given, if the workspace has them."""
    return None if split.source is None else state.workspace().attached(data.digest, f"test-{split.source}", Dataset)


def _days(data: Dataset, key: str) -> dict[str, Any]:
    first, last = state.data_memo("cut range", lambda: planning.cut_range(data))
    cut: Any = st.date_input(
        "Test from",
        None,
        date(first.year, 1, 1),
        date(last.year, 12, 31),
        help=f"Learn from everything before this day, from {first} to {last}. By default, the last days are tested.",
        format="YYYY-MM-DD",
        **typed.kept(f"{key}-cut", date.fromisoformat),
    )
    horizon = number(st, "horizon", key, blank="all that follow" if cut else str(planning.usual_horizon(data)))
    return {"horizon": horizon, "cut": cut and cut.isoformat()}


def _own_rows(data: Dataset) -> Dataset | None:
    """Each file stays beside the data set, since runs refer to it. The last one is offered again."""
    workspace, turn = state.workspace(), st.session_state.get("test-uploads", 0)
    if file := st.file_uploader("Test rows, with the same columns as the data", key=f"test-rows-{turn}"):
        with text.errors(), st.spinner("Reading the test rows"):
            test = read_test(Upload(file.name, file.getvalue()), data, limits=state.file_limits())
            split = planning.plan(data, test=test).split
            workspace.attach(data.digest, f"test-{split.source}", test)
            workspace.attach(data.digest, "last-test", split)
            st.session_state["test-uploads"] = turn + 1  # empties the box
            state.discard(file)
            st.rerun()
    last = workspace.attached(data.digest, "last-test", Split)
    if (kept := test_rows(data, last) if last else None) is not None:
        st.caption(text.literal(f"{kept.name}: {text.count(len(kept.log), 'test row')}."))
    return kept
