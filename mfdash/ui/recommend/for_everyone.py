"""Many users' lists at once, as a file for a mailing."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from mfdash.api.recommender import Recommender
from mfdash.data.dataset import Dataset
from mfdash.data.export import EXCEL_ROWS
from mfdash.data.read import read_ids
from mfdash.data.source import Limits, Upload
from mfdash.search.names import FOR_USER
from mfdash.ui import charts, downloads, state
from mfdash.ui.inspect import plots
from mfdash.ui.recommend import controls
from mfdash.ui.search import switch

SAMPLE, PREVIEWED, MOST_LISTED = 300, 10, 8
FILE_MB = 20
SHAPES = {True: "A row for each user", False: "A row for each pick"}


def show(recommender: Recommender) -> None:
    data, answer = recommender.model.data, st.container()
    tools, options = controls.toolbar(data, indexed=True)
    with st.container():
        options["index"] = switch.serving(recommender.model, FOR_USER)
    left, right = st.columns(2)
    with left, st.card("Who and what", icon=":material/group:", caption="Everyone and everything, unless you say"):
        users = _audience(recommender)
        if (campaign := _ids_in_file("Only the items in a file", "items", data.items.append(data.labels))) is not None:
            options["allow"] = [*campaign, *(options["allow"] or ())]
    sample = np.random.default_rng(0).choice(len(users), min(len(users), SAMPLE), replace=False)
    lists = recommender.recommend(users[sample], **options)
    if lists.empty:
        answer.markdown("There is nothing to list. " + next(iter(lists.attrs["empty"].values()), "No user is chosen."))
        return
    answer.markdown(f"**{len(users):,} users** get a list of up to **{options['n']}**. Filters set its length.")
    with right:
        _most_listed(data, lists)
    with st.card("The file", icon=":material/table:", caption="Its first users"):
        options |= _shape(data)
        preview = recommender.recommend(users[:PREVIEWED], **options)
        st.dataframe(preview, hide_index=True, placeholder="", alt="The first rows of the file")
    with tools:
        if len(users) * (1 if options["wide"] else options["n"]) <= EXCEL_ROWS:
            downloads.table("For Excel", "lists.xlsx", lambda: recommender.recommend(users, **options), type="primary")
        downloads.table("As CSV", "lists.csv", lambda: recommender.recommend(users, **options))


def _audience(recommender: Recommender) -> pd.Index:
    data = recommender.model.data
    users = recommender.segment(controls.attributes(data, "segment", "Only users with these attributes"))
    named = _ids_in_file("Only the users in a file", "users", data.users)
    if named is None:
        return users
    return named if len(users) == data.active_users else named.intersection(users, sort=False)


def _ids_in_file(label: str, noun: str, known: pd.Index) -> pd.Index | None:
    hint = "CSV, text or Excel, with a column of ids."
    if (file := st.file_uploader(label, key=f"mailing-{noun}", help=hint, max_upload_size=FILE_MB)) is None:
        return None
    upload, limits = Upload(file.name, file.getvalue()), Limits(bytes=FILE_MB << 20, cells=FILE_MB << 18)
    ids = state.data_memo(file.file_id, lambda: pd.Index(read_ids(upload, known, limits)).unique())
    if unknown := len(ids.difference(known)):
        fate = "get popular items" if noun == "users" else "can't be listed"
        st.caption(f"{unknown:,} of these {len(ids):,} {noun} are not in the data, and {fate}.")
    return ids if noun == "users" else ids.intersection(known)


def _most_listed(data: Dataset, lists: pd.DataFrame) -> None:
    shares = lists["item"].value_counts()[:MOST_LISTED] / (users := lists["user"].nunique())
    with st.card("The most listed", icon=":material/leaderboard:", caption=f"In the lists of {users:,} of them"):
        chart = plots.bars(data.labels[data.items.get_indexer(shares.index)], shares, "Share of the lists", style=".0%")
        charts.show(chart.update_xaxes(tickformat=".0%"), "most-listed", "The items that are in the most lists")
        st.caption("Postage or fees among your items? Leave them out under Filters on the Data page, and train again.")


def _shape(data: Dataset) -> dict[str, Any]:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        wide = st.segmented_control(
            "Shape",
            SHAPES,
            default=True,
            format_func=SHAPES.__getitem__,
            required=True,
            key="mailing-wide",
            label_visibility="collapsed",
            persist_state="session",
        )
        reasons = data.has_rows and st.toggle("With reasons", key="mailing-reasons", persist_state="session")
    return {"wide": wide, "reasons": reasons, "predictions": not wide}
