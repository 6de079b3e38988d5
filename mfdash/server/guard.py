"""Stands before every request: refuses those from elsewhere, and gives each browser the key to its workspace."""

import logging
from functools import lru_cache
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from mfdash.workspace.hosting import is_local
from mfdash.workspace.keys import COOKIE, KEY, new_key

LOOPBACK = ("localhost", "127.0.0.1", "::1")
COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow; every visit renews it
OTHER_SITE = (
    "Other sites may not use this server. Behind a proxy, pass the Host header on, or name the public address in "
    "STREAMLIT_SERVER_CORS_ALLOWED_ORIGINS."
)


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if not is_local():
            _restore_port(scope)
        request = HTTPConnection(scope)
        if refusal := _refusal(request):
            _log_once(request.headers.get("host"), request.headers.get("origin"), refusal)
            answer = WebSocketClose(1008) if scope["type"] == "websocket" else PlainTextResponse(refusal, 403)
            return await answer(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Referrer-Policy"] = "same-origin"  # a shared link's address is its secret
                is_page = "text/html" in request.headers.get("accept", "") + headers.get("content-type", "")
                if is_page and not is_local():
                    headers.append("Set-Cookie", _cookie(request))
                    headers["Cache-Control"] = "private, no-cache"
            await send(message)

        return await self._app(scope, receive, send_guarded)


def _restore_port(scope: Scope) -> None:
    """A proxy that passes the host's name without its port would make our own pages look like another site's."""
    headers = MutableHeaders(scope=scope)
    address = headers.get("origin", "").partition("://")[2]
    name, _, port = address.rpartition(":")
    if port.isdecimal() and name == headers.get("host"):
        headers["host"] = address


def _refusal(request: HTTPConnection) -> str | None:
    name, origin = request.headers.get("host", ""), request.headers.get("origin")
    if is_local() and not (_hostname(name) in LOOPBACK and request.scope["server"][0] in LOOPBACK):
        return "This mfdash answers on localhost only. To serve others, start it with --host."
    if origin is None or origin.partition("://")[2] == name or not st.get_option("server.enableCORS"):
        return None
    # Like Streamlit, go by the names that were configured. Unlike it, don't let in every page on localhost, or look up
    # the machine's public address to judge the rest.
    named = {_hostname(one) for one in st.get_option("server.corsAllowedOrigins")}
    named |= {_hostname(st.get_option("browser.serverAddress"))} - set(LOOPBACK)
    return None if _hostname(origin) in named - {None} else OTHER_SITE


@lru_cache(100)  # a browser tries again every few seconds
def _log_once(host: str | None, origin: str | None, refusal: str) -> None:
    logging.getLogger("mfdash").warning("Refused a request for %.200r from the page %.200r. %s", host, origin, refusal)


def _hostname(address: str) -> str | None:
    try:
        return urlsplit(address if "//" in address else f"//{address}").hostname
    except ValueError:
        return None


def _cookie(request: HTTPConnection) -> str:
    key = request.cookies.get(COOKIE, "")
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    value = key if KEY.fullmatch(key) else new_key()
    return f"{COOKIE}={value}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax" + "; Secure" * secure
