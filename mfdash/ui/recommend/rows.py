"""Entries of a list as HTML. All text is escaped here."""

from html import escape
from pathlib import Path

import numpy as np
import streamlit as st

from mfdash.data.dataset import Dataset

STYLE = Path(__file__).with_name("rows.css")


def style() -> None:
    st.html(STYLE)


def row(rank: int, title: str, tags: str, note: str, figure: str, badge: str = "") -> str:
    """`figure` and `badge` are HTML from the functions below."""
    return (
        f'<div class="mf-row"><div class="mf-rank">{rank}</div><div class="mf-what">'
        f'<span class="mf-title">{escape(title)}</span> {badge}<div class="mf-tags">{escape(tags)}</div></div>'
        f'{figure}<div class="mf-small">{escape(note)}</div></div>'
    )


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


def meter(value: float, most: float, name: str) -> str:
    width = 100 * np.clip(value / most, 0, 1) if most > 0 else 0
    return (
        f'<div class="mf-figure"><div><b>{value:#.2g}</b><span class="mf-small">{escape(name)}</span></div>'
        f'<div class="mf-scale"><div class="mf-span" style="width:{width:.0f}%"></div></div></div>'
    )


def movement(rank: int, before: int | None) -> str:
    if before is None:
        return '<span class="mf-move">new</span>'
    if before == rank:
        return ""
    arrow, kind = ("▲", "") if rank < before else ("▼", " mf-down")
    return f'<span class="mf-move{kind}">{arrow} {abs(before - rank)}</span>'


def details(data: Dataset, item: str, most: int = 3) -> str:
    """An item's genres or, without any, the id that tells it from others of its title."""
    tags = data.item_tags
    genres = tags.names[tags.tag[tags.owner == data.items.get_loc(item)][:most]]
    return " · ".join(genres) or ("" if data.titles is None else f"id {item}")
