"""The ASGI application: the key, the routes, errors as plain text as Gorse gives them, and timing."""

import hmac
import time
from functools import cache

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from mfdash.errors import InputError
from mfdash.service.calls import Call, Calls
from mfdash.service.keeper import Keeper
from mfdash.service.openapi import OPEN_PATHS, description
from mfdash.service.store import StoreError

DESCRIPTION_PATHS = ("/openapi.json", "/apidocs.json")
NO_SUCH_CALL = (
    "mfdash does not offer {call}. Of Gorse's calls it offers lists for a user or a session, an item's neighbours, "
    "inserting feedback, inserting, changing and hiding items, and deleting a user. See /openapi.json."
)


class Service:
    def __init__(self, keeper: Keeper, key: str) -> None:
        self._key, self._timer = key.encode(), cache(keeper.metrics.requests.labels)
        calls = Calls(keeper).table()
        self._description = description(calls)
        calls += [Call("GET", path, self._describe) for path in DESCRIPTION_PATHS]
        routes = [Route(call.path, _Endpoint(self, call), methods=[call.method]) for call in calls]
        rest = Route("/{rest:path}", _Endpoint(self, Call("", "other", self._refuse)))
        self._router = Router([*routes, rest], redirect_slashes=False, lifespan=lambda _: keeper.running())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":  # clients end a path in a slash for no category, and ids may hold an escaped one
            scope["path"] = scope["raw_path"].decode(errors="replace").rstrip("/") or "/"
        await self._router(scope, receive, send)

    async def answer(self, call: Call, request: Request) -> Response:
        started = time.perf_counter()
        try:
            if call.path not in OPEN_PATHS and not self._has_key(request):
                raise HTTPException(401, "unauthorized: send the service's key in the header X-API-Key.")
            response = await call.answer(request)
        except HTTPException as error:
            response = _error(error.status_code, error.detail)
        except StoreError as error:
            response = _error(503, f"{error} It is safe to try again.", {"Retry-After": "1"})
        except (InputError, ClientDisconnect) as error:
            response = _error(400, str(error))
        except Exception:
            self._timer(f"{call.method} {call.path}", 500).observe(time.perf_counter() - started)
            raise
        self._timer(f"{call.method} {call.path}", response.status_code).observe(time.perf_counter() - started)
        return response

    def _has_key(self, request: Request) -> bool:
        """Prometheus sends it as a bearer token."""
        for name, value in request.scope["headers"]:
            if name in (b"x-api-key", b"authorization") and hmac.compare_digest(
                value.removeprefix(b"Bearer "), self._key
            ):
                return True
        return False

    async def _describe(self, request: Request) -> Response:
        return JSONResponse(self._description)

    async def _refuse(self, request: Request) -> Response:
        path = request.scope["path"]
        raise HTTPException(
            501 if path.startswith("/api/") else 404, NO_SUCH_CALL.format(call=f"{request.method} {path[:200]}")
        )


class _Endpoint:
    def __init__(self, service: Service, call: Call) -> None:
        self._service, self._call = service, call

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._service.answer(self._call, Request(scope, receive))
        await response(scope, receive, send)


def _error(status: int, text: str, headers: dict[str, str] | None = None) -> Response:
    return PlainTextResponse(text, status, {"X-Content-Type-Options": "nosniff", **(headers or {})})
