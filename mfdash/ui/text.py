"""Users' text shown as text, and errors shown as messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from mfdash.errors import InputError, NoHistoriesError
from mfdash.figures.labels import hover as hover

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Links, emoji codes and arrows are found after escapes are undone, so an invisible joiner has to break them up.
_PATTERNS = re.compile(
    r"(?<=:)(?=//|[\w+/-]{1,80}:)|(?<=@)(?=[\w-]*\.\w)|(?<=www)(?=\.)|(?<=[-<>~])(?=[-=>])", re.IGNORECASE
)


def literal(text: object) -> str:
    """For anything that renders Markdown: messages, captions, headings, metrics and labels."""
    return _PUNCTUATION.sub(r"\\\g<0>", _PATTERNS.sub("\u2060", " ".join(str(text).split())))


def error(message: object) -> None:
    st.error(literal(message), icon=":material/error:")


@contextmanager
def errors() -> Iterator[None]:
    """Show an InputError here as a message, and go on with the page."""
    try:
        yield
    except NoHistoriesError as lack:
        st.info(literal(lack), icon=":material/cloud:")
    except InputError as problem:
        error(problem)


def count(number: float, noun: str) -> str:
    return f"{number:,.10g} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{round(seconds, 1):g} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def size(count: float) -> str:
    """A number of bytes."""
    if count < 1e6:
        return f"{count / 1e3:.0f} kB"
    return f"{count / 1e6:.1f} MB" if count < 1e9 else f"{count / 1e9:.1f} GB"
