"""Download buttons. Each file is made only on a click, and only if the visitor may still have it."""

import io
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import IO, Any, Literal

import pandas as pd
import streamlit as st

from mfdash import storage
from mfdash.api.tables import as_file
from mfdash.server import app as server
from mfdash.server.downloads import Download, offer
from mfdash.ui import state


@cache
def _component() -> Any:
    assets = Path(__file__).parent / "assets"
    parts: Any = {part: (assets / f"download.{part}").read_text(encoding="utf-8") for part in ("html", "css", "js")}
    return st.components.v2.component("download", **parts)


def button(
    label: str,
    name: str,
    content: Callable[[], bytes | str],
    key: str | None = None,
    type: Literal["primary", "secondary", "tertiary"] = "secondary",
    help: str | None = None,
    disabled: bool = False,
    width: Literal["content", "stretch"] = "content",
) -> None:
    """`content` runs outside the page, so it must make no `st` or `state` call. The label is plain text."""
    download = Download(name, content, state.access())
    looks: dict[str, Any] = {"type": type, "help": help, "disabled": disabled}
    if server.running.is_set():
        url = "" if disabled else offer(state.session(), (label, name, key), download)
        _component()(key=key, data={"label": label, "name": name, "url": url, **looks}, width=width)
    else:
        looks |= {"icon": ":material/download:", "width": width}
        st.download_button(label, download.content, name, key=key, on_click="ignore", **looks)  # noqa: TID251


def table(label: str, name: str, make: Callable[[], pd.DataFrame], **options: Any) -> None:
    button(label, name, lambda: as_file(make(), name), **options)


def record(label: str, name: str, saved: object, appendix: object = None, **options: Any) -> None:
    """A model, or anything else that `storage` keeps."""
    button(label, name, lambda: storage.as_bytes(saved, appendix), **options)


def written(label: str, name: str, write: Callable[[IO[bytes]], None], **options: Any) -> None:
    def content() -> bytes:
        write(file := io.BytesIO())
        return file.getvalue()

    button(label, name, content, **options)
