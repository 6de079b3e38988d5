"""The route for downloads. A file is made when it is asked for, and only while the visitor may still have it.

Streamlit's own route checks nothing, and forgets a file after two script runs of any visitor.
"""

import asyncio
import mimetypes
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from mfdash.errors import InputError
from mfdash.workspace.access import Access, AccessError
from mfdash.workspace.keys import COOKIE, new_key
from mfdash.workspace.queue import explain

PATH = "download"
STALE = "This page is out of date. Reload it, and try again."
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


@dataclass(frozen=True)
class Download:
    name: str
    make: Callable[[], bytes | str]
    access: Access

    def content(self) -> bytes | str:
        self.access.check()
        content = self.make()
        self.access.check()  # a large file takes long enough for its link to be revoked meanwhile
        return content


@dataclass
class _Tab:
    """What one browser tab offers. It makes one file at a time."""

    tokens: dict[Hashable, str] = field(default_factory=dict)
    downloads: dict[str, Download] = field(default_factory=dict)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


_tabs: dict[str, _Tab] = {}
_lock = threading.Lock()


def offer(session: str, button: Hashable, download: Download) -> str:
    """The address, relative to the page. A button keeps its address, so a click during a rerun still works."""
    with _lock:
        tab = _tabs.setdefault(session, _Tab())
        token = tab.tokens.setdefault(button, new_key())
        tab.downloads[token] = download
    return f"{PATH}/{token}"


def withdraw(session: str) -> None:
    """Let go of all that a tab offered, and of the models and tables behind it."""
    with _lock:
        _tabs.pop(session, None)


async def respond(request: Request) -> Response:
    token = request.path_params["token"]
    with _lock:
        tab = next((one for one in _tabs.values() if token in one.downloads), None)
    if tab is None or not (download := tab.downloads[token]).access.admits(request.cookies.get(COOKIE, "")):
        return PlainTextResponse(STALE, 404, _HEADERS)
    try:
        async with tab.turn:
            content = await run_in_threadpool(download.content)
    except Exception as error:
        status = 403 if isinstance(error, AccessError) else 422 if isinstance(error, InputError) else 500
        return PlainTextResponse(explain(error), status, _HEADERS)
    headers = _HEADERS | {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.name, safe='')}"}
    return Response(content, 200, headers, mimetypes.guess_type(download.name)[0] or "application/octet-stream")
