"""The server around the pages. It imports nothing heavy, so the browser can load while the engine does."""

import asyncio
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from mfdash.ui import live_chart, memory, text
from mfdash.ui.guard import Guard
from mfdash.workspace.hosting import check_environment
from mfdash.workspace.queue import explain

CLOSING_SECONDS = 5  # for trainings to stop and save their best model so far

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
    memory.use_one_heap()
    check_environment()
    live_chart.served = True
    # A job needs the GIL after every kernel. At the usual 5 ms a turn, busy pages would slow it many times over.
    sys.setswitchinterval(0.0005)
    threading.Thread(target=_prepare, args=[asyncio.get_running_loop()], daemon=True).start()
    print(f"mfdash is running at {_url()}  (Ctrl-C stops it)", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[_url()], daemon=True).start()
    yield
    from mfdash.workspace.host import host

    await asyncio.to_thread(host().queue.close, CLOSING_SECONDS)


def _url() -> str:
    address, port, path = (st.get_option(f"server.{name}") for name in ("address", "port", "baseUrlPath"))
    name = "localhost" if address in (None, "0.0.0.0", "::", "127.0.0.1") else address
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return f"{scheme}://{f'[{name}]' if ':' in name else name}:{port}/{path}"


def _prepare(loop: asyncio.AbstractEventLoop) -> None:
    import_module("mfdash.ui.frame")
    from mfdash.ui import upkeep
    from mfdash.workspace import kernels
    from mfdash.workspace.host import host

    threading.Thread(target=upkeep.run, args=[loop], daemon=True).start()
    first_page.wait(3)  # even loading kernels from the cache would slow it
    kernels.prepare()
    host().train_demo()


async def _chart_library(_: Request) -> FileResponse:
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(live_chart.LIBRARY_FILE, media_type="text/javascript", headers=headers)


def _show_error(error: Exception) -> bool:
    text.error(explain(error))
    return True
