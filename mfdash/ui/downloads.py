"""Download buttons. Each file is made only on a click, and only if the visitor may still have it."""

import base64
import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Literal

import pandas as pd
import streamlit as st

from mfdash import storage
from mfdash.api.tables import as_file
from mfdash.server import app as server
from mfdash.server.downloads import Download, offer
from mfdash.ui import state
from mfdash.ui.fragments import fragment
from mfdash.workspace.queue import explain

Width = Literal["content", "stretch"]
_ASSETS = Path(__file__).parent / "assets"
_PARTS: Any = {part: (_ASSETS / f"download.{part}").read_text(encoding="utf-8") for part in ("html", "css", "js")}


def _component() -> Any:
    return st.components.v2.component("download", **_PARTS)


def button(
    label: str,
    name: str,
    content: Callable[[], bytes | str],
    key: str | None = None,
    type: Literal["primary", "secondary", "tertiary"] = "secondary",
    help: str | None = None,
    disabled: bool = False,
    width: Width = "content",
) -> None:
    """`content` runs outside the page, so it must make no `st` or `state` call. The label is plain text."""
    download = Download(name, content, state.access())
    looks = {"label": label, "name": name, "type": type, "help": help, "disabled": disabled}
    if server.running.is_set():
        url = "" if disabled else offer(state.session(), (label, name, key), download)
        _component()(key=key, data=looks | {"url": url}, width=width)
    else:
        key = key or f"download-{hashlib.sha256(repr((label, name)).encode()).hexdigest()}"
        with st.container(width=width):  # a fragment by itself takes a whole line
            fragment(_without_a_route)(download, key, looks, width)


def _without_a_route(download: Download, key: str, looks: dict[str, Any], width: Width) -> None:
    """The file goes with the button itself, from the click until the browser has it.

    Streamlit's own button would offer an address that two script runs of any visitor put an end to.
    """
    asked = st.session_state.get(key, {}).get("asked")
    reply = {"to": asked, **_reply(download)} if asked and not looks["disabled"] else None
    _component()(key=key, data=looks | {"reply": reply}, width=width, on_asked_change=lambda: None)


def _reply(download: Download) -> dict[str, str]:
    try:
        content = download.content()
    except Exception as error:
        return {"problem": explain(error)}
    encoded = base64.b64encode(content.encode() if isinstance(content, str) else content)
    if len(encoded) > 0.99e6 * st.get_option("server.maxMessageSize"):
        return {"problem": "This file is too large for this server to send. Its host can raise server.maxMessageSize."}
    return {"file": encoded.decode()}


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
