"""The filters, and the lines that look like postage or fees. Each change makes a data set beside the one on screen."""

from datetime import date
from typing import Any

import streamlit as st

from mfdash.api.reading import FILTERS, Dataset, charges
from mfdash.ui import pickers, state, text, typed
from mfdash.ui.data import outcome, reading
from mfdash.workspace.uploads import Draft

_PHRASES = {
    "min_user_rows": "users with at least {} items",
    "min_item_rows": "items with at least {} users",
    "since": "from {}",
    "until": "to {}",
    "drop_items": "without {}",
}
_MOST_NAMED = 8
_APPLIED = "filters-applied"


def notice(draft: Draft) -> None:
    if said := reading.filters_of(draft):
        phrases = (_PHRASES[name].format(_listed(one) if isinstance(one, list) else one) for name, one in said.items())
        st.info(f"Filtered: {text.literal('; '.join(phrases))}.", icon=":material/filter_alt:")
        whole = draft.changed(**dict.fromkeys(FILTERS))
        st.button("Undo the filters", icon=":material/undo:", on_click=reading.read, args=[whole])


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)


def fees(data: Dataset, draft: Draft) -> None:
    found = state.data_memo("charges", lambda: charges(data))
    if found.empty:
        return
    titles = text.literal(_listed(found["title"].to_list()))
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(
            f":material/local_shipping: **{text.count(found['lines'].sum(), 'line')} may be postage, fees or "
            f"adjustments**, which would be recommended like products: {titles}."
        )
        without = draft.changed(drop_items=[*draft.options.get("drop_items", []), *found["item"]])
        st.button("Leave them out", on_click=reading.read, args=[without], disabled=bool(reading.running()))


def form(data: Dataset, draft: Draft) -> None:
    """What is typed here is kept until it is applied."""
    said, turn = draft.options, typed.value(_APPLIED) or 0
    key = f"filters-{draft.key}-{turn}"
    dropped = pickers.items(data, key, "Items to leave out", chosen=typed.value(f"{key}-items"))
    typed.keep(f"{key}-items", dropped or None)
    if before := said.get("drop_items"):
        label, options = "Left out now. Click one to bring it back.", typed.kept(f"{key}-before")
        dropped += st.pills(label, before, selection_mode="multi", default=before, format_func=text.literal, **options)
    cells = st.columns(4)
    picked: dict[str, Any] = {"drop_items": dropped or None}
    for cell, name, label in (
        (cells[0], "min_user_rows", "Minimum items per user"),
        (cells[1], "min_item_rows", "Minimum users per item"),
    ):
        least = cell.number_input(label, 1, value=said.get(name, 1), **typed.kept(f"{key}-{name}"))
        picked[name] = least if least > 1 else None
    if data.has_dates:
        bounds: Any = {"min_value": "1800-01-01", "max_value": "2199-12-31", "format": "YYYY-MM-DD"}
        for cell, name, label in ((cells[2], "since", "From"), (cells[3], "until", "To")):
            day = cell.date_input(label, said.get(name), **typed.kept(f"{key}-{name}", date.fromisoformat), **bounds)
            picked[name] = day and str(day)
    st.caption("Thin users and items are dropped in turn until none is left. Test figures then cover only the rest.")
    is_applied = st.button("Apply filters", icon=":material/filter_alt:", disabled=bool(reading.running()))
    if is_applied and (changed := draft.changed(**picked)) != draft:
        typed.keep(_APPLIED, turn + 1)  # or the original, once the filters are undone, would show them again
        reading.read(changed, "filters")
        st.rerun()
    outcome.show("filters")
