"""What the Recommend page keeps with the run: its rules, and whatever was typed. A read-only visit keeps its own."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from mfdash.api.recommender import Recommender, Rules
from mfdash.ui import state
from mfdash.workspace.entered import Drafts, SavedRules, SavedSent

Record = TypeVar("Record")
MOST_DRAFTS = 300


def record(label: str, kind: type[Record], inherited: bool = False) -> Record | None:
    """A read-only visit starts from the owner's record only if it is `inherited`."""
    if not state.read_only():
        return state.workspace().attached(run_id(), label, kind)
    own = st.session_state.get(f"_{label}-{run_id()}")
    return state.workspace().attached(run_id(), label, kind) if own is None and inherited else own


def keep(label: str, kept: object) -> None:
    if state.read_only():
        st.session_state[f"_{label}-{run_id()}"] = kept
    else:
        state.workspace().attach(run_id(), label, kept)


def run_id() -> str:
    card = state.visit().run
    assert card
    return card.id


def rules() -> Rules:
    """Those in force: at first the model's own. It is one object for as long as they stay the same."""
    own, sent = record("rules", SavedRules, True), record("sent", SavedSent, True)
    first = state.require_model().rules
    if own is None:
        return first
    return state.memo(("rules", own, sent), lambda: replace(own.rules, sent=first.sent if sent is None else sent.sent))


def keep_rules(changed: Rules) -> None:
    if changed.sent is not rules().sent:
        keep("sent", SavedSent(changed.sent))
    keep("rules", SavedRules(replace(changed, sent=None)))


def with_rules() -> Recommender:
    """The current model as it is handed over, with the rules in it."""
    run = state.require_run()
    return Recommender(run.model, run).obeying(rules())


def draft(name: str, default: Any = None) -> Any:
    return json.loads((record("drafts", Drafts) or Drafts()).values).get(name, default)


def keep_draft(name: str, value: Any) -> None:
    """The longest untouched make room."""
    values = json.loads((record("drafts", Drafts) or Drafts()).values)
    if name not in values or values.pop(name) != value:
        keep("drafts", Drafts(json.dumps(dict([*values.items(), (name, value)][-MOST_DRAFTS:]))))


def synced(name: str, stored: Any, draw: Callable[[int], Any], save: Callable[[Any], Any]) -> Any:
    """Draws a widget that starts at a stored value, and saves what it is changed to.

    `draw` gets an edition for its key. A change from elsewhere, such as another tab of the browser, makes a new one.
    """
    mark = f"_synced-{name}-{run_id()}"
    edition, *known = st.session_state.get(mark, (0, stored))
    edition += stored not in known
    value = draw(edition)
    st.session_state[mark] = edition, stored, value
    if value != stored:
        save(value)
    return value


def bound(
    widget: Callable[..., Any],
    label: str,
    name: str,
    stored: Any,
    save: Callable[[Any], Any],
    *arguments: Any,
    **options: Any,
) -> Any:
    """Any widget, likewise. The value is its default: one that is put in the session never reaches a closed menu."""
    if widget.__name__ == "multiselect":  # what was chosen for an earlier run may be on offer no more
        stored = [one for one in stored if one in (arguments[0] if arguments else options["options"])]
    if widget.__name__ == "selectbox":
        options["index"] = arguments[0].index(stored)
    else:
        options["default" if widget.__name__ in ("multiselect", "segmented_control") else "value"] = stored
    return synced(
        name, stored, lambda edition: widget(label, *arguments, key=f"{name}-{run_id()}-{edition}", **options), save
    )


def drafted(widget: Callable[..., Any], label: str, name: str, default: Any, *arguments: Any, **options: Any) -> Any:
    """Any widget, whose value is kept as a draft."""
    return bound(widget, label, name, draft(name, default), partial(keep_draft, name), *arguments, **options)
