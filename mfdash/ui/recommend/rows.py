"""Entries of a list as HTML. All text is escaped here."""

from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mfdash.api import browsing
from mfdash.api.reading import Dataset

STYLE = Path(__file__).with_name("rows.css")


def style() -> None:
    st.html(STYLE)


def row(rank: int, title: str, tags: str, note: str, figure: str, badge: str = "") -> str:
    """`figure` and `badge` are HTML from the functions below."""
    heading = escape(title).replace("@", "<wbr>@")  # where a long email breaks
    return (
        f'<div class="mf-row"><div class="mf-rank">{rank}</div><div class="mf-what">'
        f'<span class="mf-title">{heading}</span> {badge}<div class="mf-tags">{escape(tags)}</div></div>'
        f'{figure}<div class="mf-small">{escape(note)}</div></div>'
    )


def line(rank: int) -> DeltaGenerator:
    """Room for a row with a button beside it."""
    return st.container(horizontal=True, wrap=False, vertical_alignment="center", key=f"mf-entry-{rank}")


def stack(rows: list[str]) -> None:
    st.html(f'<div class="mf-stack">{"".join(rows)}</div>')


def interval(prediction: float, low: float, high: float, lowest: float, highest: float) -> str:
    start, middle, stop = 100 * (np.array([low, prediction, high]) - lowest) / (highest - lowest or 1)
    return (
        '<div class="mf-figure" title="Predicted rating, and its 90% interval">'
        f'<div><b>{prediction:.1f}</b><span class="mf-small">{low:.1f} to {high:.1f}</span></div><div class="mf-scale">'
        f'<div class="mf-span" style="left:{start:.0f}%;width:{stop - start:.0f}%"></div>'
        f'<div class="mf-dot" style="left:{middle:.0f}%"></div></div></div>'
    )


def meter(value: float, most: float, name: str, style: str = "#.2g") -> str:
    shown = format(value, ",.0f" if abs(value) >= 9.95 else style)
    width = 100 * np.clip(value / most, 0, 1) if most > 0 else 0
    return (
        f'<div class="mf-figure"><div><b>{shown}</b><span class="mf-small">{escape(name)}</span></div>'
        f'<div class="mf-scale"><div class="mf-span" style="width:{width:.0f}%"></div></div></div>'
    )


def movement(rank: int, before: int | None) -> str:
    if before is None:
        return badge("new")
    if before == rank:
        return ""
    arrow, kind = ("▲", "") if rank < before else ("▼", " mf-down")
    return f'<span class="mf-move{kind}">{arrow} {abs(before - rank)}</span>'


def details(data: Dataset, item: str, most: int = 3) -> str:
    """An item's genres or, without any, the id that tells it from others of its title."""
    genres = browsing.genres_of(data, item)[:most]
    return " · ".join(genres) or ("" if browsing.title(data, item) == item else f"id {item}")


def user_name(user: str) -> str:
    return user if "@" in user else f"User {user}"


def badge(words: str) -> str:
    return f'<span class="mf-move">{escape(words)}</span>'


def neighbours(data: Dataset, similar: pd.DataFrame) -> list[str]:
    noun, lines = "ratings" if data.kind == "ratings" else "users", []
    for entry in similar.itertuples():
        note = f"{data.item_counts[data.items.get_loc(entry.item)]:,} {noun}"
        lines.append(
            row(entry.rank, entry.title, details(data, entry.item), note, meter(entry.similarity, 1, "similarity"))
        )
    return lines


def users(data: Dataset, best: pd.DataFrame) -> list[str]:
    """Of an audience."""
    measure, style, lines = *(("chance", ".1%") if "chance" in best else ("score", "#.2g")), []
    for entry in best.to_dict("records"):
        about = f"{data.user_counts[data.users.get_loc(entry['user'])]:,} items"
        about += f" · would rate it {entry['prediction']:.1f}" if "prediction" in entry else ""
        about += f" · likeliest: {entry['title']}" if "title" in entry else ""
        figure = meter(entry[measure], best[measure].max(), measure, style)
        lines.append(row(entry["rank"], user_name(entry["user"]), about, entry.get("reason", ""), figure))
    return lines
