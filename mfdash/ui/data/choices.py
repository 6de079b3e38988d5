"""What the user can answer or change about the way a file is read."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.data.dataset import Dataset
from mfdash.data.report import Report
from mfdash.ui import pickers, state, text
from mfdash.ui.data import reading
from mfdash.ui.data.reading import Draft, Outcome

ROLES = {
    "user": ("User", "Who rated, bought or played."),
    "item": ("Item", "What they rated, bought or played."),
    "value": ("Value", "The rating, or how many. Without one, each row is one event."),
    "time": ("Time", "When it happened. With times, a model is tested on what people did next."),
    "title": ("Title", "What to call the item."),
    "event": ("Event", "A word such as view, cart or purchase."),
    "weight": ("Weight", "How far to trust each rating."),
}
_LAYOUTS = {"long": "A row a pair", "wide": "Matrix by user", "wide-transposed": "Matrix by item"}
_FILTERS = {
    "min_user_rows": "users with at least {} items",
    "min_item_rows": "items with at least {} users",
    "since": "from {}",
    "until": "to {}",
    "drop_items": "without {}",
}
_NONE, _WIDTH = "(none)", 175


def pending(outcome: Outcome) -> None:
    """The question or the error that stopped the last reading, with the means to go on."""
    draft = outcome.pending
    if draft and "source" not in draft.files:
        st.info("Now add the file of ratings, purchases or plays that this belongs to.", icon=":material/upload:")
        return
    if outcome.error:
        text.error(outcome.error)
    if draft and (question := outcome.question):
        with st.container(border=True):
            st.markdown(f":material/help: **{text.literal(question.question)}**")
            with st.container(horizontal=True):
                for place, (label, answer) in enumerate(question.choices.items()):
                    label = label if label == answer else label[0].upper() + label[1:]
                    answered = draft.changed(**{question.argument: answer})
                    st.button(text.literal(label), f"answer-{place}", on_click=reading.read, args=[answered])
            preview(outcome.report)
    elif draft and outcome.report.columns and not reading.amends(draft):
        with st.container(border=True):
            preview(outcome.report)
            columns(draft, outcome.report, None)
    if outcome.error or outcome.question:
        label = "Keep the data below" if state.visit().data else "Dismiss"
        st.button(label, type="tertiary", icon=":material/undo:", on_click=reading.dismiss)


def preview(report: Report) -> None:
    if report.preview:
        roles = {name: role for role, name in reversed(report.roles.items())}
        names = [f"{name}  →  {roles[name]}" if name in roles else name for name in report.columns]
        rows = pd.DataFrame(report.preview, columns=names[: len(report.preview[0])])
        st.dataframe(rows, hide_index=True, alt="The first rows of the file")


def columns(draft: Draft, report: Report, data: Dataset | None) -> None:
    """Only what the user changes is passed on, so that the rest is still worked out to suit it."""
    shown: dict[str, Any] = {}
    picked: dict[str, Any] = {}
    with st.form(f"columns-{draft.key}", border=False):
        row = st.container(horizontal=True)
        for role, (label, help) in ROLES.items() if report.schema.layout == "long" else ():
            is_id = role in ("user", "item")
            names = report.columns + [_NONE] * (not is_id)
            shown[role] = report.roles.get(role, None if is_id else _NONE)
            place = names.index(shown[role]) if shown[role] in names else None
            label += " :orange-badge[a guess]" * (role in report.schema.guessed)
            picked[role] = row.selectbox(label, names, place, help=help, key=f"{role}-{draft.key}", width=_WIDTH)
        shown |= {"kind": data and data.kind, "layout": report.schema.layout}
        kinds = ["ratings", "events"]
        picked["kind"] = row.selectbox(
            "Values are",
            kinds,
            kinds.index(data.kind) if data else None,
            format_func=str.capitalize,
            help="Ratings say how much someone liked an item. Events only say that they bought, played or saw it.",
            width=_WIDTH,
        )
        layouts = list(_LAYOUTS)
        picked["layout"] = row.selectbox(
            "Layout", layouts, layouts.index(report.schema.layout), format_func=_LAYOUTS.__getitem__, width=_WIDTH
        )
        _meanings(report, data, shown, picked)
        if st.form_submit_button("Read again", icon=":material/refresh:", disabled=bool(reading.running())):
            reading.read(_with_changes(draft, shown, picked))
            st.rerun()


def _meanings(report: Report, data: Dataset | None, shown: dict[str, Any], picked: dict[str, Any]) -> None:
    if data and data.kind == "ratings":
        marks = sorted({*report.schema.unrated, *(mark for mark in (-1.0, 0.0) if mark == np.nanmin(data.value))})
        if marks:
            shown["unrated"] = report.schema.unrated
            label = "Values that mean “seen but not rated”"
            picked["unrated"] = st.pills(
                label, marks, selection_mode="multi", default=report.schema.unrated, format_func="{:g}".format
            )
    if {w.name: w.weight for w in report.schema.words}:
        st.caption("What each event counts for. A weight of 0 leaves it out.")
        shown["event_weights"] = {w.name: w.weight for w in report.schema.words}
        with st.container(horizontal=True):
            picked["event_weights"] = {
                word: st.number_input(text.literal(word or "(blank)"), 0.0, 1e6, weight, 1.0, "%g", width=150)
                for word, weight in {w.name: w.weight for w in report.schema.words}.items()
            }


def _with_changes(draft: Draft, shown: dict[str, Any], picked: dict[str, Any]) -> Draft:
    changes: dict[str, Any] = {
        name: False if value == _NONE else value for name, value in picked.items() if value != shown[name]
    }
    if "event" in changes:
        changes["event_weights"] = None
    if "value" in changes:
        changes = {"unrated": None, "kind": None} | changes
    taken = [value for role, value in changes.items() if role in ROLES]
    released: dict[str, Any] = {
        role: None for role in ROLES if draft.options.get(role) in taken and draft.options.get(role)
    }
    return draft.changed(**released | changes)


def filter_notice() -> None:
    if filtered := reading.filtered():
        said = (
            _FILTERS[name].format(", ".join(value) if isinstance(value, list) else value)
            for name, value in filtered.options.items()
        )
        st.info(f"Filtered: {text.literal('; '.join(said))}. The original is kept.", icon=":material/filter_alt:")
        st.button("Undo the filters", icon=":material/undo:", on_click=reading.apply_filters, args=[{}])


def filters(data: Dataset) -> None:
    draft, filtered = reading.current(), reading.filtered()
    said = draft.options if draft else filtered.options if filtered else {}
    key = f"filters-{draft.key if draft else data.digest}"
    dropped = pickers.items(data, key, "Items to leave out, such as postage and fees")
    with st.form(key, border=False):
        if before := said.get("drop_items"):
            label = "Left out now. Click one to bring it back."
            dropped += st.pills(label, before, selection_mode="multi", default=before, format_func=text.literal)
        cells = st.columns(4)
        picked: dict[str, Any] = {
            name: cell.number_input(label, 1, value=said.get(name, 1))
            for cell, name, label in (
                (cells[0], "min_user_rows", "Minimum items per user"),
                (cells[1], "min_item_rows", "Minimum users per item"),
            )
        }
        if data.time is not None:
            bounds: Any = {"min_value": "1800-01-01", "max_value": "2199-12-31", "format": "YYYY-MM-DD"}
            picked["since"] = cells[2].date_input("From", said.get("since"), **bounds)
            picked["until"] = cells[3].date_input("To", said.get("until"), **bounds)
        st.caption(
            "Thin users and items are dropped in turn until none is left. Test figures then cover only the rest."
        )
        if st.form_submit_button("Apply filters", icon=":material/filter_alt:", disabled=bool(reading.running())):
            reading.apply_filters(picked | {"drop_items": dropped or None})
            st.rerun()
