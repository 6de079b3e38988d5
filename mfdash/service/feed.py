"""What the nightly job learns from: a source that is still in good order, and then the service's store."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mfdash.api.launch import described
from mfdash.data.dataset import Dataset, Feed
from mfdash.data.events import DAY, Events, first_time
from mfdash.data.ids import spelled_like
from mfdash.data.joining import joined
from mfdash.errors import InputError
from mfdash.service.catalogue import item_table
from mfdash.service.meaning import Meaning, plain_users
from mfdash.service.store import Store, StoredItem, digest

SHRUNK = 0.9  # a window that rolls forward may lose a little
TRICKLE, TRICKLE_DAYS = 0.05, 7  # less than this share of the usual rows, over at least so many days
ZONE_SLACK = DAY  # a source's times may be in any zone
_COLUMNS = ["user", "item", "time", "value", "word"]


class FeedError(InputError):
    """The source is not fit to learn from."""


def feed_of(data: Dataset) -> Feed:
    return data.feed or Feed(len(data.log), data.now if data.has_dates else None)


def check_feed(before: Feed, source: Dataset, store_has_news: bool) -> None:
    now, name = feed_of(source), source.name
    if before.end is not None and now.end is not None and now.end < before.end:
        raise FeedError(
            f"The feed has stopped: {name} ends on {_day(now.end)}, and it reached {_day(before.end)} before."
        )
    if now.rows < SHRUNK * before.rows:
        raise FeedError(f"The feed has shrunk: {name} has {now.rows:,} rows, and it had {before.rows:,}.")
    if not has_grown(before, now) and (before.grows or not store_has_news):
        since = "" if before.end is None else f" after {_day(before.end)}"
        raise FeedError(f"The feed has stopped: {name} has no rows{since} that the model has not learned from.")
    if before.end is not None and now.end is not None and now.end - before.end >= TRICKLE_DAYS * DAY:
        assert source.log.time is not None
        newer = int(np.count_nonzero(source.log.time > before.end))
        usual = (now.rows - newer) * (now.end - before.end) / max(before.end - first_time(source.log.time), DAY)
        if newer < TRICKLE * usual:
            raise FeedError(
                f"The feed has all but stopped: {name} has {newer:,} rows after {_day(before.end)}, where its "
                f"earlier pace would give {usual:,.0f}."
            )


def has_grown(before: Feed, now: Feed) -> bool:
    return now.rows > before.rows if before.end is None or now.end is None else now.end > before.end


def with_descriptions(source: Dataset, old: Dataset) -> Dataset:
    """Titles, genres and attributes that the source lacks stay as the model had them, from its side files."""
    described = replace(old, log=source.log.take(slice(0)), orders=None, words=(), schema=None, clock=None)
    return replace(joined(source, replace(described, listed_users=None)).data, clock=source.clock).without_unused_ids()


class Stored(NamedTuple):
    data: Dataset
    last: int  # the number of the last change that was taken
    deleted: dict[bytes, int]  # when each user was, by their digest
    notes: list[str]


def with_store(data: Dataset, store: Store) -> Stored:
    deleted: dict[bytes, int] = {}
    items: dict[str, StoredItem] = {}
    meaning, rows, last = Meaning(data), [], 0
    for changes in store.replay():
        deleted |= dict(changes.deleted)
        items |= {item.item_id: item for item in changes.items}
        meant = ((one, None if one.shown else meaning.of(one.type, one.value)) for one in changes.events)
        rows.append(pd.DataFrame([(*one[1:4], *said) for one, said in meant if said], columns=_COLUMNS))
        last = changes.last
    size, data = len(data.log), without_users(data, deleted)
    notes = [f"Left out {size - len(data.log):,} rows of users who were deleted."] * (size > len(data.log))
    events = pd.concat(rows).astype({"user": "str", "item": "str"})
    events["user"] = spelled_like(data.users, pd.Index(events["user"]))
    data = _described(data, list(items.values()), events)
    stored = Events(
        data.users.get_indexer(events["user"]).astype(np.int32),
        data.items.get_indexer(events["item"]).astype(np.int32),
        events["value"].to_numpy(np.float32),
        events["time"].to_numpy(np.int64),
        word=events["word"].to_numpy(np.int16) if (events["word"] >= 0).any() else None,
    )
    stored = meaning.following(data.log, stored)
    words = data.words if stored.word is None else meaning.words
    data = replace(data, log=data.log.followed_by(stored).sorted(), words=words, clock=None)
    twice = f", leaving out {len(events) - len(stored):,} that the source has too" * (len(events) > len(stored))
    return Stored(data, last, deleted, [*notes, f"Added {len(stored):,} events from the store{twice}."])


def without_users(data: Dataset, deleted: dict[bytes, int]) -> Dataset:
    """What they did after their deletion counts, where the source has the dates to tell."""
    if not deleted:
        return data
    when = np.array([*(deleted.get(digest(user), -1) for user in plain_users(data)), -1])
    gone, log = when[data.log.user] >= 0, data.log
    if data.has_dates:
        gone &= log.time <= when[log.user] + ZONE_SLACK
    listed = None if data.listed_users is None else data.listed_users & (when[:-1] < 0)
    data = replace(data.take_events(~gone), listed_users=listed)
    if data.orders is not None and data.log.order is not None:
        used, order = np.unique(np.append(-1, data.log.order), return_inverse=True)
        data = replace(data.with_log(order=order[1:].astype(np.int32) - 1), orders=data.orders[used[1:]])
    return data.without_unused_ids()


def _described(data: Dataset, items: list[StoredItem], events: pd.DataFrame) -> Dataset:
    """With the store's users and items among its ids. What the source says of an item comes first."""
    nothing = Dataset(data.kind, data.users[:0], data.items[:0], data.log.take(slice(0)))
    nothing = nothing.with_log(order=None, word=None)
    if items:
        told = described(nothing, item_table(items))
        data = joined(data, told if any(item.title for item in items) else replace(told, titles=None)).data
    ids = {f"{side}s": pd.Index(events[side].unique(), dtype="str") for side in ("user", "item")}
    return joined(data, replace(nothing, **ids)).data


def _day(seconds: int) -> str:
    return str(np.datetime64(seconds, "s").astype("datetime64[m]")).replace("T", " ")
