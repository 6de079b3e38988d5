"""A model, with all that the store has taken since it was trained."""

import asyncio
import logging
import struct
import time
from dataclasses import replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import pandas as pd

from mfdash.api.launch import with_items
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY, Events
from mfdash.data.ids import UNKNOWN
from mfdash.data.tags import Tags
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.new_items import new_item_scorer
from mfdash.service.catalogue import LiveItems, item_table
from mfdash.service.meaning import Meaning, plain_users
from mfdash.service.messages import MICROSECONDS
from mfdash.service.store import Changes, Store, StoredEvent, StoredItem, digest

SHOWN_FOR = DAY  # so long an item that was written back stays out of that user's lists
MOST_SHOWN = 1000
SOMEONE = b""  # stands for everyone of whom nothing is known

# Packed, so that a day's events of a busy shop take a few megabytes.
_EVENT = struct.Struct("<iqhfh")
_EVENTS = np.dtype([("item", "<i4"), ("time", "<i8"), ("type", "<i2"), ("value", "<f4"), ("word", "<i2")])
_SHOWING = struct.Struct("<iq")

log = logging.getLogger("mfdash")


class Live:
    """Users go by their digests, which is all that the store keeps of a deleted one."""

    def __init__(self, model: Model, store: Store) -> None:
        self.model, self.last, self.users = model, 0, plain_users(model.data)
        self.items, self.meaning = LiveItems(model), Meaning(model.data)
        self.lists: dict[bytes, dict[Any, Any]] = {}  # each user's, until something changes them
        self._events: dict[bytes, bytes] = {}
        self._shown: dict[bytes, bytes] = {}
        self._deleted: set[bytes] = set()
        self._types: dict[str, int] = {}
        self._wider: tuple[int, Model] | None = None  # with the new items of that edition
        self._widening = asyncio.Lock()
        feed = model.data.feed
        for changes in store.replay(feed.last_change if feed and feed.store == store.id else 0):
            self.apply(changes)

    def apply(self, changes: Changes) -> None:
        for user, _ in changes.deleted:
            self._deleted.add(user)
            for known in (self._events, self._shown, self.lists):
                known.pop(user, None)
        if changes.items:
            self.items.change(changes.items)
            self.lists.clear()
        added: dict[bytes, list[bytes]] = {}
        for event in changes.events:
            user, item = digest(event.user_id), self.items.place(event.item_id)
            if event.shown:
                showings = self._shown.get(user, b"") + _SHOWING.pack(item, event.time // MICROSECONDS)
                self._shown[user] = showings[-MOST_SHOWN * _SHOWING.size :]
            elif packed := self._packed(event, item):
                added.setdefault(user, []).append(packed)
        for user, events in added.items():
            self._events[user] = b"".join([self._events.get(user, b""), *events])
            self.lists.pop(user, None)
        self.last = changes.last

    def trained_place(self, user: str) -> int:
        """Who they are to the model. It knows nothing of someone who has been deleted since."""
        return self.users.get_loc(user) if user in self.users and digest(user) not in self._deleted else UNKNOWN

    def has_events(self, user: str) -> bool:
        return digest(user) in self._events

    def is_stranger(self, user: str) -> bool:
        return not self.has_events(user) and self.trained_place(user) == UNKNOWN

    async def with_new_items(self) -> Model:
        """A model that also knows every item that had been inserted when this was called."""
        edition = self.items.edition
        async with self._widening:
            if self._wider is None or self._wider[0] < edition:
                edition, items = self.items.edition, self.items.beyond_the_model()
                self._wider = edition, await asyncio.to_thread(_widened, self.model, items)
                self.items.filters.cache_clear()  # or they would keep the last such model in memory
        return self._wider[1]

    def shown(self, user: str) -> set[int]:
        if (showings := self._shown.get(digest(user))) is None:
            return set()
        now = time.time()
        return {item for item, since in _SHOWING.iter_unpack(showings) if since <= now < since + SHOWN_FOR}

    def people(self, users: list[str], wider: Model | None = None) -> Histories:
        """Their rows in the model, and then their events in the store, of the items that it knows."""
        model = wider or self.model
        data, trained = model.data, model.histories([self.trained_place(user) for user in users])
        if not any(map(self.has_events, users)):
            return trained
        logs = [self._log(user, row, trained.events_of(row), len(data.items)) for row, user in enumerate(users)]
        tags = [trained.tags_of(row) for row in range(len(users))]
        owner = np.arange(len(users), dtype=np.int32).repeat([len(own) for own in tags])
        source = Dataset(
            data.kind,
            pd.RangeIndex(len(users)),
            data.items,
            reduce(Events.followed_by, logs).sorted(),
            user_tags=Tags(data.user_tags.names, owner, np.concatenate(tags).astype(np.int32)),
            words=self.meaning.words,
        )
        return Histories(data, trained.users, source, np.arange(len(users)))

    def _log(self, user: str, row: int, had: Events, items: int) -> Events:
        rows = np.frombuffer(self._events.get(digest(user), b""), _EVENTS)
        latest = {key: at for at, key in enumerate(rows[["item", "time", "type"]].tolist()) if key[0] < items}
        rows = rows[sorted(latest.values())]  # what PUT has overwritten is left out
        columns = {name: np.ascontiguousarray(rows[name]) for name in ("item", "value", "time", "word")}
        had = replace(had, user=np.full(len(had), row, np.int32), order=None, price=None)
        return had.followed_by(self.meaning.following(had, Events(np.full(len(rows), row, np.int32), **columns)))

    def _packed(self, event: StoredEvent, item: int) -> bytes | None:
        if (meant := self.meaning.of(event.type, event.value)) is None:
            if self.meaning.word(event.type) is None:
                _remark_once(event.type)
            return None
        kind = self._types.setdefault(event.type, len(self._types) % 2**15)
        return _EVENT.pack(item, event.time, kind, *meant)


def _widened(model: Model, items: list[StoredItem]) -> Model:
    """With all done that its first list would wait for."""
    new_item_scorer(model.data)
    wider = with_items(model, item_table(items)) if items else model
    someone, counts = wider.histories([int(np.argmax(wider.data.user_counts))]), wider.data.item_counts
    wider.ranker.candidates(someone, 1, counts > 0)
    new_item_scorer(wider.data).candidates(someone, 1, np.arange(len(counts)) == len(counts) - 1)
    return wider


@lru_cache(1024)
def _remark_once(name: str) -> None:
    log.warning("The feedback type %r is unknown to this model. It is stored, and changes no list.", name)
