"""The calls of Gorse's REST API that the service answers."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import TypeAdapter
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from mfdash.data.ids import plain_spelling
from mfdash.errors import InputError
from mfdash.service import lists, messages
from mfdash.service.keeper import Keeper
from mfdash.service.lists import Ranked, UserLists
from mfdash.service.live import Live
from mfdash.service.messages import ID, MICROSECONDS, MOST_BYTES, ItemPatch, parsed
from mfdash.service.parameters import DESCRIBED, Parameters
from mfdash.service.store import StoredEvent, StoredItem, StoreError, Write

PAGING = ("n", "offset", "category", "rules")
RETRIED_WITHIN = 60  # seconds, for an event that has no time to tell a retry by

_parameters = lru_cache(1024)(Parameters.of)


class Call(NamedTuple):
    method: str
    path: str
    answer: Callable[[Request], Awaitable[Response]]  # its docstring describes the call
    reply: tuple[TypeAdapter, ...] = ()  # the forms that it may take
    body: TypeAdapter | None = None
    parameters: tuple[str, ...] = ()


class Calls:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper, self._lists = keeper, UserLists()

    def table(self) -> list[Call]:
        """The most used come first, since they are tried in order."""
        ids, scores, success = messages.IDS, messages.SCORES, (messages.SUCCESS,)
        listing = [
            Call("GET", "/api/recommend/{user}", self.recommend, (ids, scores), None, tuple(DESCRIBED)),
            Call("POST", "/api/session/recommend", self.session, (scores,), messages.SESSION, (*PAGING, "reasons")),
            Call("GET", "/api/item/{item}/neighbors", self.neighbours, (scores,), None, (*PAGING, "new")),
        ]
        return [
            *(call._replace(path=call.path + more) for call in listing for more in ("", "/{category:path}")),
            Call("POST", "/api/feedback", self.feedback, success, messages.FEEDBACKS),
            Call("PUT", "/api/feedback", self.feedback, success, messages.FEEDBACKS),
            Call("POST", "/api/item", self.insert_item, success, messages.ITEM),
            Call("POST", "/api/items", self.insert_items, success, messages.ITEMS),
            Call("PATCH", "/api/item/{item}", self.change_item, success, messages.ITEM_PATCH),
            Call("PUT", "/api/item/{item}/category/{category:path}", self.change_category, success),
            Call("DELETE", "/api/item/{item}/category/{category:path}", self.change_category, success),
            Call("DELETE", "/api/user/{user}", self.delete_user, success),
            Call("GET", "/api/health/live", self.health, (messages.HEALTH,)),
            Call("GET", "/api/health/ready", self.health, (messages.HEALTH,)),
            Call("GET", "/metrics", self.metrics),
        ]

    async def recommend(self, request: Request) -> Response:
        """A user's list: ids, or with the header X-API-Version: 2, ids and scores."""
        user, said = plain_spelling(_id(request, "user")), _said(request)
        live = await self._keeper.current()
        shown = live.shown(user)
        picks = await self._lists.of(live, user, said.ask._replace(n=said.ask.n + len(shown)) if shown else said.ask)
        if shown:
            picks = picks.take(~np.isin(picks.items, list(shown)))
        picks = picks.take(slice(said.offset, said.ask.n))
        ids = _ids(live, picks)
        if said.write_back and ids:
            when = int((time.time() + said.delay) * MICROSECONDS)
            with suppress(StoreError):  # the list is still wanted
                await self._keeper.write(
                    Write([StoredEvent(said.write_back, user, one, when, shown=True) for one in ids])
                )
        has_scores = said.ask.reasons or (b"x-api-version", b"2") in request.scope["headers"]
        return _scored(ids, picks) if has_scores else _json(ids)

    async def session(self, request: Request) -> Response:
        """What goes with these items: a visit so far, or a basket. Nothing is stored."""
        said, basket = _said(request), parsed(messages.SESSION, await _body(request))
        if len(users := {plain_spelling(one.user_id) for one in basket if one.user_id}) > 1:
            raise InputError("A session is one user's, and these entries name several.")
        live = await self._keeper.current()
        picks = await lists.for_session(live, basket, users.pop() if users else None, said.ask)
        picks = picks.take(slice(said.offset, None))
        return _scored(_ids(live, picks), picks)

    async def neighbours(self, request: Request) -> Response:
        """The items most like this one. An item that is unknown has none."""
        item, said = _id(request, "item"), _said(request)
        live = await self._keeper.current()
        picks = (await lists.neighbours(live, item, said.ask)).take(slice(said.offset, None))
        return _scored(_ids(live, picks), picks)

    async def feedback(self, request: Request) -> Response:
        """Store events. One with the type, user, item and time of another is dropped, or under PUT replaces it."""
        events, meaning = [], self._keeper.live.meaning
        for one in parsed(messages.FEEDBACKS, await _body(request)):
            meaning.check(one.feedback_type, value := one.value or 0.0)
            ids = one.feedback_type, plain_spelling(one.user_id), one.item_id
            slack = RETRIED_WITHIN * MICROSECONDS * (one.timestamp is None)
            events.append(StoredEvent(*ids, one.microseconds(), value, comment=one.comment or None, slack=slack))
        await self._keeper.write(Write(events, overwrites=request.method == "PUT"))
        for event in events:
            self._keeper.metrics.feedback.labels("no" if meaning.of(event.type, 0) is None else "yes").inc()
        return _success(len(events))

    async def insert_item(self, request: Request) -> Response:
        """Insert an item, or replace what was said of it."""
        item = parsed(messages.ITEM, await _body(request))
        await self._keeper.write(Write(items=[_stored(item.item_id, item)], overwrites=True))
        return _success(1)

    async def insert_items(self, request: Request) -> Response:
        """Insert items, or replace what was said of them."""
        items = parsed(messages.ITEMS, await _body(request))
        await self._keeper.write(Write(items=[_stored(item.item_id, item) for item in items], overwrites=True))
        return _success(len(items))

    async def change_item(self, request: Request) -> Response:
        """Change an item. A hidden one is in no list."""
        item, patch = _id(request, "item"), parsed(messages.ITEM_PATCH, await _body(request))
        _known(await self._keeper.current(), item)
        await self._keeper.write(Write(items=[_stored(item, patch)]))
        return _success(1)

    async def change_category(self, request: Request) -> Response:
        """Put an item in a category, or under DELETE take it out."""
        item, category, live = _id(request, "item"), _id(request, "category"), await self._keeper.current()
        others = [name for name in live.items.categories(_known(live, item)) if name.casefold() != category.casefold()]
        categories = others + [category] * (request.method == "PUT")
        patch = parsed(messages.ITEM_PATCH, to_json({"Categories": categories}))
        await self._keeper.write(Write(items=[_stored(item, patch)]))
        return _success(1)

    async def delete_user(self, request: Request) -> Response:
        """Delete a user's events. They are a stranger from now on, and are left out of every later model."""
        await self._keeper.write(Write(deleted_user=plain_spelling(_id(request, "user"))))
        return _success(1)

    async def health(self, request: Request) -> Response:
        """It needs no key. Lists go on without the store, so the service is ready even then."""
        return _json({"Ready": True, "DataStoreConnected": self._keeper.trouble is None})

    async def metrics(self, request: Request) -> Response:
        """For Prometheus."""
        return Response(generate_latest(self._keeper.metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body is over {MOST_BYTES // 2**20} MB, which is the limit.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise too_large
    return bytes(body)


def _id(request: Request, name: str) -> str:
    return parsed(ID, unquote(request.path_params[name]), f"The {name}")


def _said(request: Request) -> Parameters:
    query = request.scope["query_string"].decode(errors="replace")
    return _parameters(query, unquote(request.path_params.get("category", "")))


def _known(live: Live, item: str) -> int:
    if item not in live.items.places:
        raise HTTPException(404, f"There is no item with the id {item!r}. Insert it with POST /api/item.")
    return live.items.places[item]


def _stored(item: str, said: ItemPatch) -> StoredItem:
    """The labels go through JSON once here, so that what a database would refuse fails this request alone."""
    if len(labels := to_json(said.labels)) > messages.MOST_TEXT:
        raise InputError(f"The Labels of {item!r} take over {messages.MOST_TEXT:,} bytes, which is the limit.")
    if b"\\u0000" in labels or to_json(said.labels, inf_nan_mode="null") != labels:
        raise InputError(f"The Labels of {item!r} hold a NUL character, or a number that is not finite.")
    return StoredItem(item, said.is_hidden, said.categories, said.labels, said.comment or None)


def _ids(live: Live, picks: Ranked) -> list[str]:
    ids = live.items.ids
    return [ids[place] for place in picks.items.tolist()]


def _scored(ids: list[str], picks: Ranked) -> Response:
    entries = [{"Id": item, "Score": score} for item, score in zip(ids, picks.scores.tolist(), strict=True)]
    if picks.reasons is not None:
        entries = [entry | {"Reason": reason} for entry, reason in zip(entries, picks.reasons, strict=True)]
    return _json(entries)


def _success(rows: int) -> Response:
    return _json({"RowAffected": rows})


def _json(content: Any) -> Response:
    return Response(to_json(content), media_type="application/json")
