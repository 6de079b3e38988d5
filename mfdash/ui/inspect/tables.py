"""Short tables as HTML, which takes the theme's colours and is drawn at once, where a data grid is slow to start."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

import numpy as np
import streamlit as st

STYLE = Path(__file__).with_name("inspect.css")


def cell(content: object, kind: str = "") -> str:
    """Of the kind "mf-text" it is set left, and of the kind "mf-wide" a phone leaves it out."""
    return f'<td class="{kind}">{escape(str(content))}</td>'


def share(part: float) -> str:
    return f'<td class="mf-bar" style="--fill:{part:.0%}">{part:.0%}</td>'


def spark(counts: np.ndarray, end: str) -> str:
    """Small bars, the last in the colour of the "high" or the "low" end."""
    bars = "".join(f'<i style="height:{count / max(counts.max(), 1):.0%}"></i>' for count in counts)
    return f'<td><div class="mf-spark mf-{end}" role="img" aria-label="{", ".join(map(str, counts))}">{bars}</div></td>'


def row(*cells: str, is_sure: bool = True) -> str:
    return f'<tr class="{"" if is_sure else "mf-unsure"}">{"".join(cells)}</tr>'


def show(columns: Sequence[str], rows: Iterable[str], kinds: Mapping[str, str] | None = None) -> None:
    head = "".join(f'<th class="{(kinds or {}).get(name, "")}">{escape(name)}</th>' for name in columns)
    st.html(f'<table class="mf-ranking"><tr>{head}</tr>{"".join(rows)}</table>')
