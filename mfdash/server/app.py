"""The server around the pages. It imports nothing heavy, so the browser can load while the engine does."""

import asyncio
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib import import_module
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from mfdash.server import downloads, memory
from mfdash.server.guard import Guard
from mfdash.workspace.hosting import check_environment

CLOSING_SECONDS = 5  # for trainings to stop and save their best model so far

CHART_LIBRARY = f"plotly-{version('plotly')}.min.js"

running = threading.Event()  # never set where app.py runs as a plain script, which has none of these routes
first_page = threading.Event()


def options(pages: str) -> dict[str, Any]:
    """For `st.App`. `pages` names the module that draws them, which is imported once the server listens."""
    return {
        "lifespan": partial(_lifespan, pages),
        "middleware": [Middleware(Guard)],
        "routes": [
            Route(f"/{{base:path}}{CHART_LIBRARY}", _chart_library),
            Route(f"/{{base:path}}{downloads.PATH}/{{token}}", downloads.respond),
        ],
    }


@asynccontextmanager
async def _lifespan(pages: str, _: st.App) -> AsyncIterator[None]:
    memory.use_one_heap()
    check_environment()
    running.set()
    # A job needs the GIL after every kernel. At the usual 5 ms a turn, busy pages would slow it many times over.
    sys.setswitchinterval(0.0005)
    threading.Thread(target=_prepare, args=[pages, asyncio.get_running_loop()], daemon=True).start()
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


def _prepare(pages: str, loop: asyncio.AbstractEventLoop) -> None:
    import_module(pages)
    from mfdash.server import upkeep
    from mfdash.workspace import kernels
    from mfdash.workspace.host import host

    threading.Thread(target=upkeep.run, args=[loop], daemon=True).start()
    first_page.wait(3)  # even loading kernels from the cache would slow it
    kernels.prepare()
    host().train_demo()


async def _chart_library(_: Request) -> FileResponse:
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return FileResponse(
        str(files("plotly") / "package_data" / "plotly.min.js"), media_type="text/javascript", headers=headers
    )
