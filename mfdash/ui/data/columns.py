"""The file's first rows with each column's role above them, and all else about how it is read, to change in place."""

import html
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.api.reading import EFFECTS, Dataset, Report, Schema
from mfdash.ui import text
from mfdash.ui.data import reading
from mfdash.workspace.uploads import Draft

ROLES = {
    "user": "User",
    "item": "Item",
    "value": "Rating or count",
    "time": "Time",
    "title": "Title",
    "event": "Event word",
    "order": "Order",
    "price": "Unit price",
    "total": "Line total",
    "status": "Order status",
    "cancelled": "Cancelled",
    "clock": "Time of day",
    "weight": "Confidence",
}
_UNUSED = "left out"
_CHOICES: dict[str, tuple[str, dict[Any, str]]] = {
    "kind": ("Values are", {"ratings": "Ratings", "events": "Events"}),
    "layout": (
        "A line holds",
        {
            "long": "A user and an item",
            "baskets": "A basket",
            "histories": "A user's history",
            "wide": "A user's row of a matrix",
            "wide-transposed": "An item's row of a matrix",
        },
    ),
    "separator": (
        "Separator",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", "::": "Two colons", " ": "Space"},
    ),
    "encoding": (
        "Encoding",
        {
            "utf-8": "UTF-8",
            "cp1252": "Western European",
            "cp1250": "Central European",
            "cp1251": "Cyrillic",
            "cp1253": "Greek",
            "cp1254": "Turkish",
            "cp1255": "Hebrew",
            "cp1256": "Arabic",
            "cp1257": "Baltic",
            "cp932": "Japanese",
            "cp949": "Korean",
            "gb18030": "Simplified Chinese",
            "big5": "Traditional Chinese",
        },
    ),
    "day_first": ("01/02 is", {True: "1 February", False: "January 2"}),
    "decimal": ("Decimal mark", {".": "Point", ",": "Comma"}),
}
_EFFECT_NAMES = {
    "purchase": "A purchase",
    "interest": "Interest",
    "return": "A return",
    "rejection": "A dislike",
    "none": "Nothing",
}
_WIDTH, _FITTING = 164, 5
_CELL = "overflow:hidden;text-overflow:ellipsis;white-space:nowrap;font-size:0.85rem;padding:0.2rem 0.5rem"
_FACTS = {"item": "Describes the item", "user": "Describes the user", "returned": "Taken off the quantity"}


def preview(report: Report) -> None:
    rows = pd.DataFrame(report.preview, columns=report.columns[: len(report.preview[0])])
    st.dataframe(rows, hide_index=True, alt="The first rows of the file")


def form(draft: Draft, report: Report, data: Dataset | None, place: str) -> None:
    """Only what the user changes is passed on, so that the rest is still worked out to suit it."""
    schema, key = report.schema, f"{place}-{draft.key}"
    changes: dict[str, Any] = {}
    with st.form(f"columns-{key}", border=False):
        if report.preview and schema.layout.startswith("wide"):
            preview(report)
        elif report.preview:
            changes |= _roles(report, key)
        changes |= _words(schema, draft, key)
        with st.expander("More about the file", expanded=not report.preview):
            changes |= _form_of_file(schema, draft, key) | _marks(schema, data, key)
        if st.form_submit_button("Read again", icon=":material/refresh:", disabled=bool(reading.running())):
            reading.read(draft.changed(**_consequences(changes, schema, draft) | changes), place)
            st.rerun()


def _roles(report: Report, key: str) -> dict[str, Any]:
    schema = report.schema
    shown = {name: role for role, name in reversed(schema.roles.items())}
    cells = dict(zip(report.columns, zip(*report.preview, strict=True), strict=False))
    picked = {}
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        for name in sorted(cells, key=lambda name: [*ROLES, None].index(shown.get(name)) * (len(cells) > _FITTING)):
            unused = _FACTS[schema.facts[name]] if name in schema.facts else "Left out" if shown else "Choose"
            options = [_UNUSED, *ROLES]
            with st.container(width=_WIDTH, gap="xxsmall"):
                picked[name] = st.selectbox(
                    text.literal(name),
                    options,
                    options.index(shown.get(name, _UNUSED)),
                    format_func=(ROLES | {_UNUSED: unused}).__getitem__,
                    key=f"role-{name}-{key}",
                    label_visibility="collapsed",
                )
                st.html(
                    _column(name, cells[name], name in shown or name in schema.facts, shown.get(name) in schema.guessed)
                )
    if len(cells) > _FITTING:
        st.caption(f"Scroll sideways for all {len(report.columns)} columns. Those in use come first.")
    moved = {name: role for name, role in picked.items() if role != shown.get(name, _UNUSED)}
    freed = {role: None if role in ("user", "item") else False for role, name in schema.roles.items() if name in moved}
    return freed | {role: name for name, role in moved.items() if role != _UNUSED}


def _column(name: str, cells: tuple[str, ...], is_used: bool, is_guess: bool) -> str:
    line = "border-top:1px solid rgba(128,128,128,0.25)"
    rows = "".join(f'<div style="{_CELL};{line}">{html.escape(cell) or "&nbsp;"}</div>' for cell in cells)
    label = html.escape(name) + " (a guess)" * is_guess
    title = f'<div style="{_CELL};font-weight:600" title="{label}">{label}</div>'
    return f'<div style="opacity:{1 if is_used else 0.55};padding-bottom:0.5rem">{title}{rows}</div>'


def _words(schema: Schema, draft: Draft, key: str) -> dict[str, Any]:
    if not schema.words:
        return {}
    st.caption("What each event means, and what it counts for. A return is taken off earlier purchases.")
    said: dict[str, float | str] = {}
    with st.container(horizontal=True):
        for word in schema.words:
            with st.container(width=_WIDTH, gap="xxsmall"):
                label, effects = text.literal(word.name), list(EFFECTS)
                effect = st.selectbox(
                    label,
                    effects,
                    effects.index(word.effect),
                    _EFFECT_NAMES.__getitem__,
                    key=f"effect-{word.name}-{key}",
                )
                weight = st.number_input(
                    f"Weight of {label}",
                    -1e6,
                    1e6,
                    float(word.weight),
                    1.0,
                    "%g",
                    f"weight-{word.name}-{key}",
                    label_visibility="collapsed",
                )
            if effect != word.effect or weight != word.weight:
                said[word.name] = effect if effect != word.effect else weight
    return {"event_weights": draft.options.get("event_weights", {}) | said} if said else {}


def _form_of_file(schema: Schema, draft: Draft, key: str) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    with st.container(horizontal=True):
        for name, (label, names) in _CHOICES.items():
            now = draft.options.get(name, getattr(schema, name) if schema.roles else None)
            now = now.lower().replace("windows-", "cp") if isinstance(now, str) else now
            now = now if now in names else None
            place = None if now is None else list(names).index(now)
            picked = st.selectbox(
                label, list(names), place, names.__getitem__, f"{name}-{key}", placeholder="Worked out", width=205
            )
            changes |= {} if picked == now else {name: picked}
    return changes


def _marks(schema: Schema, data: Dataset | None, key: str) -> dict[str, Any]:
    """The values that mean "not rated", or the users that stand for nobody."""
    if data is None:
        return {}
    if data.kind == "events":
        now = ", ".join(schema.placeholders.get("user", []))
        help = "Such as 0 or guest, with commas between them. Their lines are kept as anonymous."
        typed = st.text_input("User ids that stand for nobody", now, key=f"anonymous-{key}", help=help, width=426)
        return {} if typed == now else {"anonymous": [id.strip() for id in typed.split(",") if id.strip()]}
    marks = [mark for mark in schema.unrated if not np.isnan(mark)]
    offered = sorted({*marks, *(mark for mark in (-1.0, 0.0) if mark == np.nanmin(data.log.value))})
    if not offered:
        return {}
    label = "Values that mean “seen but not rated”"
    picked = st.pills(
        label, offered, selection_mode="multi", default=marks, format_func="{:g}".format, key=f"unrated-{key}"
    )
    return {} if picked == marks else {"unrated": picked}


def _consequences(changes: dict[str, Any], schema: Schema, draft: Draft) -> dict[str, Any]:
    """What was said before and no longer applies is worked out afresh."""
    if changes.keys() & {"layout", "separator"}:
        return dict.fromkeys([*ROLES, "event_weights", "unrated"])
    stale = ["event_weights"] * ("event" in changes) + ["unrated", "kind"] * ("value" in changes)
    stale += [role for role in ROLES if draft.options.get(role) and draft.options[role] in changes.values()]
    stays = (
        {"layout": schema.layout} if schema.layout in ("baskets", "histories") and changes.keys() & ROLES.keys() else {}
    )
    return dict.fromkeys(stale) | stays
