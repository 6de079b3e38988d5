"""Find a user or an item by typing. The search runs on the server, and the browser gets only the best matches."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mfdash.api import browsing
from mfdash.api.reading import Dataset
from mfdash.ui import state, text

SHOWN, PILLS = 50, 6
LONGEST_QUERY = 20_000  # a few thousand pasted ids
TYPICAL = 0.7  # the quantile of activity at which the user picker opens; the busiest users are oddities


def matches(query: str, ids: pd.Index, labels: pd.Index, counts: np.ndarray) -> list[int]:
    return browsing.matches(query, ids, labels, counts, SHOWN)


def user(
    data: Dataset, key: str = "user", label: str = "User", optional: bool = False, chosen: str | None = None
) -> str | None:
    """A user's id, kept across pages, and at first `chosen`. None if nobody matches, or if users may not be seen."""
    if not state.shows_users():
        st.info("This link does not reveal users or their histories.", icon=":material/visibility_off:")
        return None
    counts = data.user_counts
    typical = int(np.argmax(counts == np.quantile(counts[counts > 0], TYPICAL, method="nearest")))
    return _Picker(data, key, data.users, data.users, counts).one(label, optional, [typical], chosen)


def item(
    data: Dataset, key: str = "item", label: str = "Item", optional: bool = False, chosen: str | None = None
) -> str | None:
    """An item's id. An optional picker gives None until something is typed or chosen."""
    return _Picker(data, key, data.items, data.labels, data.item_counts).one(label, optional, [], chosen)


def items(
    data: Dataset, key: str, label: str, suggest: bool = False, chosen: list[str] | None = None, edition: int = 0
) -> list[str]:
    """The ids of any number of items. With `suggest`, the most popular are offered until something is typed.

    Each `edition` starts afresh from those that are `chosen`.
    """
    picker = _Picker(data, key, data.items, data.labels, data.item_counts)
    return picker.many(label, suggest, data.items.get_indexer(chosen or []).tolist(), edition)


@dataclass
class _Picker:
    data: Dataset
    key: str
    ids: pd.Index
    labels: pd.Index
    counts: np.ndarray

    def __post_init__(self) -> None:
        self.key = f"{self.key}-{self.data.digest}"

    def one(self, label: str, optional: bool, first: list[int], chosen: str | None) -> str | None:
        if f"{self.key}-answered" not in st.session_state and chosen in self.ids:
            at = st.session_state[f"{self.key}-opening"] = self.ids.get_loc(chosen)
            st.session_state.update({self.key: at, f"{self.key}-answered": ""})
        if (opening := st.session_state.get(f"{self.key}-opening")) is not None:
            first = [opening, *first]
        left, right = st.columns([2, 3])
        query = self._query(left, "Search", "Type an id" if self.labels is self.ids else "Type a title or an id")
        found = matches(query, self.ids, self.labels, self.counts)
        found = found if query else list(dict.fromkeys(first + found))
        if st.session_state.get(f"{self.key}-answered") != query:  # new words choose their best match
            st.session_state[f"{self.key}-answered"] = query
            st.session_state[self.key] = found[0] if found and (query or not optional) else None
        at = right.selectbox(
            label,
            found,
            index=None if optional or not found else 0,
            format_func=self._name,
            key=self.key,
            placeholder="Choose one" if found else "Nothing matches",
            persist_state="session",
        )
        if not found:
            st.caption(f"Nothing matches “{text.literal(query)}”.")
        return None if at is None else self.ids[at]

    def many(self, label: str, suggest: bool, start: list[int], edition: int) -> list[str]:
        """Matches are pills under the box, and stay there once they are chosen."""
        key = f"{self.key}-{edition}" if edition else self.key
        with st.container(gap="xsmall"):
            query = self._query(st.container(), label, "Type a title, or paste ids")
            found = matches(query, self.ids, self.labels, self.counts) if query or suggest else []
            chosen: list[int] = st.session_state.get(key, start)
            words = pd.Index(re.findall(r"[^\s,;]+", query), dtype="str")
            pasted = np.flatnonzero(self.ids.isin(words)).tolist() if len(words) > 1 else []
            if len(pasted) > 1:
                added = {key: list(dict.fromkeys(chosen + pasted)), f"{self.key}-query": ""}
                st.button(
                    f"Add these {len(pasted):,} ids", f"{self.key}-add", on_click=st.session_state.update, args=[added]
                )
            elif query and not found:
                st.caption(f"Nothing matches “{text.literal(browsing.brief(query))}”.")
            options = list(dict.fromkeys(start + chosen + found[:PILLS]))
            if not options:
                return []
            picked = st.container(height=170 if len(options) > 2 * PILLS else "content", border=False).pills(
                label,
                options,
                selection_mode="multi",
                format_func=lambda at: text.literal(self._title(at)),
                default=start or None,
                key=key,
                label_visibility="collapsed",
                persist_state="session",
            )
        return self.ids[picked].to_list()

    def _query(self, place: DeltaGenerator, label: str, placeholder: str) -> str:
        query = place.text_input(
            label,
            key=f"{self.key}-query",
            type="search",
            live="250ms",
            placeholder=placeholder,
            persist_state="session",
        )
        return query[:LONGEST_QUERY].strip()

    def _name(self, at: int) -> str:
        noun = "rating" if self.data.kind == "ratings" else "item" if self.ids is self.data.users else "user"
        return f"{self._title(at)} · {text.count(self.counts[at], noun)}"

    def _title(self, at: int) -> str:
        """The browser tells options apart by their text, so a title that two items share gets its id too."""
        label = self.labels[at]
        return f"{label} (id {self.ids[at]})" if label in self._shared_titles else label

    @cached_property
    def _shared_titles(self) -> set[str]:
        if self.labels is self.ids:
            return set()
        return state.data_memo(("shared titles", self.data.digest), lambda: set(self.labels[self.labels.duplicated()]))
