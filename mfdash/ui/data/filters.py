"""The filters, and the lines that look like postage or fees. Each change makes a data set beside the one on screen."""

from typing import Any

import streamlit as st

from mfdash.api.reading import FILTERS, Dataset, charges
from mfdash.ui import pickers, state, text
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
    said, key = draft.options, f"filters-{draft.key}-{st.session_state.get('filters-applied', 0)}"
    dropped = pickers.items(data, key, "Items to leave out")
    with st.form(key, border=False):
        if before := said.get("drop_items"):
            label = "Left out now. Click one to bring it back."
            dropped += st.pills(label, before, selection_mode="multi", default=before, format_func=text.literal)
        cells = st.columns(4)
        picked: dict[str, Any] = {"drop_items": dropped or None}
        for cell, name, label in (
            (cells[0], "min_user_rows", "Minimum items per user"),
            (cells[1], "min_item_rows", "Minimum users per item"),
        ):
            least = cell.number_input(label, 1, value=said.get(name, 1), key=f"{key}-{name}", persist_state="session")
            picked[name] = least if least > 1 else None
        if data.has_dates:
            bounds: Any = {"min_value": "1800-01-01", "max_value": "2199-12-31", "format": "YYYY-MM-DD"}
            for cell, name, label in ((cells[2], "since", "From"), (cells[3], "until", "To")):
                date = cell.date_input(label, said.get(name), key=f"{key}-{name}", persist_state="session", **bounds)
                picked[name] = date and str(date)
        st.caption(
            "Thin users and items are dropped in turn until none is left. Test figures then cover only the rest."
        )
        if st.form_submit_button("Apply filters", icon=":material/filter_alt:", disabled=bool(reading.running())):
            if (changed := draft.changed(**picked)) != draft:
                reading.read(changed, "filters")
                # Or the original, once the filters are undone, would show them again.
                st.session_state["filters-applied"] = st.session_state.get("filters-applied", 0) + 1
            st.rerun()
    outcome.show("filters")
