"""Filters and picks, which the views of the Recommend page share."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mfdash.api.inspection import ANONYMOUS_FROM
from mfdash.data.dataset import Dataset
from mfdash.models.model import Model
from mfdash.ui import pickers, state, text
from mfdash.ui.search import switch

LONGEST = 50
MOST_TAGS = 500


def toolbar(data: Dataset, for_person: bool = True, indexed: bool = False) -> tuple[DeltaGenerator, dict[str, Any]]:
    """Room for buttons, and the menus, which open on the right so that the list stays in view as they change."""
    bar = st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center")
    buttons = bar.container(horizontal=True, width="content")
    with bar.container(horizontal=True, vertical_alignment="center", width="content"):
        return buttons, ({"index": switch.choose()} if indexed else {}) | _filters(data, for_person)


def _filters(data: Dataset, for_person: bool) -> dict[str, Any]:
    """A button that opens the filters. Returns keywords for any list of a Recommender, `n` among them."""

    def kept(name: str) -> dict[str, Any]:
        return {"key": f"filter-{name}-{data.digest}", "persist_state": "session"}

    chosen: dict[str, Any] = {}
    with st.popover("Filters", icon=":material/filter_list:"), st.container(width=400):
        left, right = st.columns(2)
        chosen["n"] = left.number_input("Length of the list", 1, LONGEST, 10, **kept("n"))
        least = f"Least number of {'ratings' if data.kind == 'ratings' else 'users'}"
        chosen["min_ratings"] = right.number_input(least, 1, value=1, step=5, **kept("least"))
        if data.dates:
            hint = "Leave out items that nobody has rated, bought or played since this date."
            first, last = (date.date() for date in data.dates)
            chosen["since"] = st.date_input(
                "In use since", None, first, last, help=hint, format="YYYY-MM-DD", **kept("since")
            )
        if len(tags := data.item_tags):
            common = pd.Series(tags.tag).value_counts().index[:MOST_TAGS]
            chosen["genres"] = st.multiselect("Genres", sorted(tags.names[common]), placeholder="Any", **kept("genres"))
        if for_person:
            hint = "Higher values push down items that are like those above them."
            chosen["variety"] = st.slider("Variety", 0.0, 1.0, 0.0, 0.1, format="%.1f", help=hint, **kept("variety"))
        if for_person and data.has_rows:
            chosen["seen"] = st.toggle(
                "Include items that they already have", help="For repeat purchases.", **kept("seen")
            )
        chosen["block"] = pickers.items(data, "filter-block", "Never show") or None
        chosen["allow"] = pickers.items(data, "filter-allow", "Show only") or None
    active = {
        text.literal(", ".join(chosen.get("genres", []))): chosen.get("genres"),
        f"at least {chosen['min_ratings']:,}": chosen["min_ratings"] > 1,
        f"{len(chosen['block'] or [])} blocked": chosen["block"],
        f"{len(chosen['allow'] or [])} allowed": chosen["allow"],
        f"since {chosen.get('since')}": chosen.get("since"),
        "repeats": chosen.get("seen"),
        "varied": chosen.get("variety"),
    }
    for label, is_on in active.items():
        if is_on:
            st.badge(label)
    return chosen


def picks(model: Model, key: str, label: str, suggest: bool = False) -> dict[str, float]:
    """Items that the visitor chooses, each with a rating or a count."""
    data, (low, high, step) = model.data, scale(model)
    values: dict[str, float] = {}
    for item in pickers.items(data, key, label, suggest):
        title, own = text.literal(data.labels[data.items.get_loc(item)]), f"{key}-{data.digest}-{item}"
        if data.kind == "events":
            values[item] = st.number_input(f"{title}: how many", 1, value=1, key=own, persist_state="session")
        elif low < high:
            values[item] = st.slider(title, low, high, high, step, format="%g", key=own, persist_state="session")
        else:
            values[item] = high
    return values


def attributes(data: Dataset, key: str, label: str) -> list[str]:
    owners = np.bincount(data.user_tags.tag, minlength=len(data.user_tags))
    common = np.argsort(-owners, kind="stable")[:MOST_TAGS]
    offered = data.user_tags.names[np.sort(common[owners[common] >= (1 if state.shows_users() else ANONYMOUS_FROM)])]
    if not len(offered):
        return []
    return st.multiselect(label, offered, key=f"{key}-{data.digest}", persist_state="session")


def scale(model: Model) -> tuple[float, float, float]:
    """The lowest and highest values, and the step between levels."""
    if not model.data.has_rows and model.rating is None:  # such a model takes every item alike
        return 1.0, 1.0, 1.0
    levels = pd.Series(model.data.value[:: 1 + len(model.data) // 20_000]).dropna().drop_duplicates().sort_values()
    low, high = (levels.min(), levels.max()) if model.rating is None else (model.rating.lowest, model.rating.highest)
    step = levels.diff().min() if 1 < len(levels) <= 101 else (high - low) / 100
    return round(float(low), 4), round(float(high), 4), round(float(step), 4) or 1.0
