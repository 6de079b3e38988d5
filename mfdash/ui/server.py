"""The server around the pages: its guards, its one extra file, and its background threads."""

import ctypes
import gc
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import pyarrow as pa
import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from mfdash.ui import live_chart, text
from mfdash.ui.guard import Guard
from mfdash.workspace import kernels
from mfdash.workspace.host import host
from mfdash.workspace.queue import explain

TIDY_SECONDS = 5

first_page = threading.Event()


def options() -> dict[str, Any]:
    """For `st.App`."""
    return {
        "lifespan": _lifespan,
        "middleware": [Middleware(Guard)],
        "routes": [Route(f"/{{base:path}}{live_chart.LIBRARY}", _chart_library)],
        "on_script_error": _show_error,
    }


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    host()  # a wrong setting or a damaged demo should stop the start, not greet a visitor
    live_chart.served = True
    ended = threading.Event()
    threading.Thread(target=_prepare, daemon=True).start()
    threading.Thread(target=_tidy, args=[ended], daemon=True).start()
    if not st.get_option("server.headless"):
        address = f"http://localhost:{st.get_option('server.port')}/{st.get_option('server.baseUrlPath')}"
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield
    ended.set()


async def _chart_library(_: Request) -> FileResponse:
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(live_chart.LIBRARY_FILE, media_type="text/javascript", headers=headers)


def _show_error(error: Exception) -> bool:
    text.error(explain(error))
    return True


def _prepare() -> None:
    first_page.wait(3)  # even loading kernels from the cache would slow it
    kernels.prepare()
    host().train_demo()


def _tidy(ended: threading.Event) -> None:
    while not ended.wait(TIDY_SECONDS):
        with suppress(OSError):
            if host().tidy(st.runtime.get_instance().is_active_session):
                _return_memory()


def _return_memory() -> None:
    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
