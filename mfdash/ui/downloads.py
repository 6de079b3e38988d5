"""Download buttons. Each file is made only on a click."""

import io
from collections.abc import Callable
from typing import IO, Any

import pandas as pd
import streamlit as st

from mfdash import storage
from mfdash.data.export import as_file


def button(label: str, name: str, content: Callable[[], bytes | str], **options: Any) -> None:
    st.download_button(label, content, name, icon=":material/download:", on_click="ignore", **options)


def table(label: str, name: str, make: Callable[[], pd.DataFrame], **options: Any) -> None:
    button(label, name, lambda: as_file(make(), name), **options)


def record(label: str, name: str, saved: object, **options: Any) -> None:
    """A model, or anything else that `storage` keeps."""
    button(label, name, lambda: storage.as_bytes(saved), **options)


def written(label: str, name: str, write: Callable[[IO[bytes]], None]) -> None:
    def content() -> bytes:
        write(file := io.BytesIO())
        return file.getvalue()

    button(label, name, content)
