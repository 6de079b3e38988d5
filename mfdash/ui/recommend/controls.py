"""Picks, uploads and the choice of users, which the views of the Recommend page share. What is chosen is kept."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from mfdash.api import browsing, id_files
from mfdash.api.reading import Dataset, Limits, Upload, is_consent, willing_users
from mfdash.api.recommender import Model, Recommender
from mfdash.ui import pickers, state, text
from mfdash.ui.recommend import saved
from mfdash.workspace.entered import Recipients

FILE_MB = 50
FILE_LIMITS = Limits(bytes=FILE_MB << 20, cells=FILE_MB << 18)
USUAL_SEGMENTS = 8


def items(
    data: Dataset, key: str, label: str, stored: list[str], save: Callable[[list[str]], Any], suggest: bool = False
) -> list[str]:
    """A picker of several items, at those that are stored."""
    own, stored = f"{key}-{saved.run_id()}", [one for one in stored if one in data.items]
    return saved.synced(key, stored, lambda edition: pickers.items(data, own, label, suggest, stored, edition), save)


def drafted_items(
    data: Dataset, name: str, label: str, default: list[str] | None = None, suggest: bool = False
) -> list[str]:
    return items(data, name, label, saved.draft(name, default or []), lambda ids: saved.keep_draft(name, ids), suggest)


def picks(model: Model, name: str, label: str, suggest: bool = False) -> dict[str, float]:
    """Items that the visitor chooses, each with a rating or a count."""
    data, (low, high, step) = model.data, browsing.value_scale(model)
    values: dict[str, float] = {}
    for item in drafted_items(data, name, label, suggest=suggest):
        title, own = text.literal(browsing.title(data, item)), f"{name}-value-{item}"
        if data.kind == "events":
            values[item] = saved.drafted(st.number_input, f"{title}: how many", own, 1, 1)
        else:
            values[item] = (
                saved.drafted(st.slider, title, own, high, low, high, step=step, format="%g") if low < high else high
            )
    return values


def attributes(data: Dataset, name: str, label: str) -> list[str]:
    offered = [one for one in browsing.common_attributes(data) if not is_consent(one)]
    return saved.drafted(st.multiselect, label, name, [], offered) if offered else []


def segment_count() -> int | None:
    """None leaves it to the data's size."""
    return None if (count := saved.draft("segment-count", USUAL_SEGMENTS)) == USUAL_SEGMENTS else count


def segments(recommender: Recommender) -> pd.DataFrame:
    with st.spinner("Finding the segments"):
        return state.memo(("segments", count := segment_count()), lambda: recommender.segments(count))


def users(recommender: Recommender) -> tuple[pd.Index, tuple]:
    """Whom lists and audiences are for: one choice for all of them. Also a key that tells such choices apart."""
    data = recommender.model.data
    willing = willing_only(data)
    wanted = attributes(data, "attributes", "Only users with these attributes")
    if data.has_rows and saved.drafted(
        st.toggle, "Only a segment", "by-segment", False, help="Groups of users by taste."
    ):
        names = segments(recommender)["name"].to_list()
        if saved.draft("segment", names[0]) not in names:
            saved.keep_draft("segment", names[0])
        name = saved.drafted(st.selectbox, "Segment", "segment", names[0], names, label_visibility="collapsed")
        wanted = [*wanted, f"segment: {name}"]
    with text.errors():
        if file := upload("Only the users in a file", "users", "CSV, text or Excel, with a column of ids."):
            ids = pd.Index(id_files.read_users(file, data, FILE_LIMITS), dtype="str").unique()
            saved.keep("recipients", Recipients(file.name, ids))
            uploaded("users")
    named = saved.record("recipients", Recipients) or Recipients()
    if named.ids is not None:
        _in_force(data, named.name, named.ids)

    def chosen() -> pd.Index:
        ids = recommender.segment(wanted, segment_count())
        if named.ids is not None:
            ids = named.ids.intersection(ids, sort=False) if wanted else named.ids
        return ids if willing is None else ids.intersection(willing, sort=False)

    key = (*wanted, segment_count(), None if named.ids is None else named, willing is None)
    return state.memo(("users", key), chosen), key


def willing_only(data: Dataset) -> pd.Index | None:
    """Those who accept marketing, where the data says and the visitor has not asked for everyone."""
    if (willing := state.data_memo("willing", lambda: willing_users(data))) is None:
        return None
    hint = f"By what each last said in your export, {len(willing):,} users do."
    return willing if saved.drafted(st.toggle, "Only those who accept marketing", "willing", True, help=hint) else None


def _in_force(data: Dataset, file: str, ids: pd.Index) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        unknown = id_files.strangers("user", ids.difference(data.users), len(ids))
        st.caption(text.literal(f"In force: the {len(ids):,} users of {file}. {unknown}"))
        if st.button("Remove", "remove-recipients", type="tertiary", icon=":material/close:"):
            saved.keep("recipients", Recipients())
            st.rerun()


def upload(label: str, name: str, hint: str) -> Upload | None:
    edition = st.session_state.get(f"upload-{name}", 0)
    file = st.file_uploader(label, key=f"upload-{name}-{edition}", help=hint, max_upload_size=FILE_MB)
    return None if file is None else Upload(file.name, file.getvalue())


def uploaded(name: str) -> None:
    """Empty the uploader, now that what it held is kept."""
    st.session_state[f"upload-{name}"] = st.session_state.get(f"upload-{name}", 0) + 1
    state.discard()
    st.rerun()
