"""Find a user or an item by typing. The search runs on the server, and the browser gets only the best matches."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.data.dataset import Dataset
from mfdash.ui import state, text

SHOWN = 50


def matches(query: str, ids: pd.Index, labels: pd.Index, counts: np.ndarray, most: int = SHOWN) -> np.ndarray:
    """Positions whose label has every word: the exact id first, then labels that start so, each by count."""
    query = query.strip()
    found = np.arange(len(ids))
    for word in query.split()[:8]:
        found = found[labels[found].str.contains(word, case=False, regex=False)]
    merit = counts[found].astype(np.float64)
    if query:
        merit += labels[found].str.lower().str.startswith(query.lower().removeprefix("the ")) * 1e12
    best = np.argpartition(-merit, most)[:most] if len(found) > most else np.arange(len(found))
    found = found[best[np.lexsort((best, -merit[best]))]]
    exact = np.flatnonzero(ids == query)
    return np.concatenate([exact, found[~np.isin(found, exact)]])[:most]


def user(data: Dataset, key: str = "user", label: str = "User", optional: bool = False) -> str | None:
    """A user's id, kept across pages. None if nobody matches, or if this visit may not see users."""
    if not state.shows_users():
        st.info("This link does not reveal users or their histories.", icon=":material/visibility_off:")
        return None
    names = _namer(data.users, data.user_counts, data.kind)
    return _one(f"{key}-{data.digest}", label, "Type an id", data.users, data.users, data.user_counts, names, optional)


def item(data: Dataset, key: str = "item", label: str = "Item", optional: bool = False) -> str | None:
    """An item's id. An optional picker gives None until something is typed or chosen."""
    names = _namer(data.labels, data.item_counts, data.kind)
    return _one(f"{key}-{data.digest}", label, _hint(data), data.items, data.labels, data.item_counts, names, optional)


def items(data: Dataset, key: str, label: str = "Items") -> list[str]:
    """The ids of any number of items."""
    key = f"{key}-{data.digest}"
    left, right = st.columns([2, 3], vertical_alignment="top")
    query = _query(left, key, _hint(data))
    chosen = st.session_state.get(key, [])
    found = matches(query, data.items, data.labels, data.item_counts).tolist()
    picked = right.multiselect(
        label,
        list(dict.fromkeys([*found, *chosen])),
        format_func=_namer(data.labels, data.item_counts, data.kind),
        key=key,
        placeholder=f"Choose from the {len(found)} best matches" if found else "Nothing matches",
        persist_state="session",
    )
    return data.items[picked].to_list()


def _hint(data: Dataset) -> str:
    return "Type an id" if data.titles is None else "Type a title or an id"


def _namer(labels: pd.Index, counts: np.ndarray, kind: str) -> Callable[[int], str]:
    """Options are told apart by their text, so a title that two items share needs more than the title."""
    names: dict[int, str] = {}

    def name(at: int) -> str:
        if at not in names:
            plain = f"{labels[at]} · {counts[at]:,} {kind if counts[at] != 1 else kind[:-1]}"
            names[at] = f"{plain} (no. {at + 1})" if plain in names.values() else plain
        return names[at]

    return name


def _query(place: st.delta_generator.DeltaGenerator, key: str, hint: str) -> str:
    return place.text_input(
        "Search",
        key=f"{key}-query",
        type="search",
        live="250ms",
        max_chars=200,
        placeholder=hint,
        persist_state="session",
    )


def _one(
    key: str,
    label: str,
    hint: str,
    ids: pd.Index,
    labels: pd.Index,
    counts: np.ndarray,
    names: Callable[[int], str],
    optional: bool,
) -> str | None:
    left, right = st.columns([2, 3])
    query = _query(left, key, hint)
    found = matches(query, ids, labels, counts).tolist()
    if st.session_state.get(f"{key}-answered") != query:  # new words choose their best match
        st.session_state[f"{key}-answered"] = query
        st.session_state[key] = found[0] if found and (query.strip() or not optional) else None
    at = right.selectbox(
        label,
        found,
        index=None if optional or not found else 0,
        format_func=names,
        key=key,
        placeholder="Choose one" if found else "Nothing matches",
        persist_state="session",
    )
    if not found:
        st.caption(f"Nothing matches “{text.literal(query)}”.")
    return None if at is None else ids[at]
