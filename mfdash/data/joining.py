"""Newer rows join a data set. Ids are only appended, and a line that both sources hold counts once."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mfdash.data.consent import are_answers
from mfdash.data.dataset import DISTRUSTED_WEIGHT, Dataset
from mfdash.data.events import Events
from mfdash.data.schema import LINE, POSITION
from mfdash.data.tags import Tags
from mfdash.errors import InputError


class Joined(NamedTuple):
    data: Dataset
    added: int
    repeated: int  # lines of the newer source that were dropped, since the older one has them


def joined(old: Dataset, new: Dataset) -> Joined:
    """Identical lines within one source are real, so each old line cancels just one new one."""
    old.require_rows()
    if old.kind != new.kind:
        raise InputError(f'{new.name} holds {new.kind}, and {old.name} {old.kind}. Read it with kind="{old.kind}".')
    new = _continuing(old, new)
    users, user = _appended(old.users, new.users)
    items, item = _appended(old.items, new.items)
    names, word = _appended(*(pd.Index([one.name for one in data.words], dtype="str") for data in (old, new)))
    nothing = pd.Index([], dtype="str")
    orders, order = _appended(*(nothing if data.orders is None else data.orders for data in (old, new)))
    columns = new.log.columns
    for name, places in (("user", user), ("item", item), ("order", order), ("word", word)):
        if name in columns:
            columns[name] = places[columns[name]].astype(columns[name].dtype)
    if old.log.time is None:
        columns.pop("time", None)
    else:
        columns.setdefault("time", np.full(len(new.log), (old.now or 0) + 1))
    if old.distrusted is not None:
        is_distrusted = np.append(users.isin(old.distrusted), False)[columns["user"]]
        columns["weight"] = np.where(is_distrusted, DISTRUSTED_WEIGHT, 1).astype(np.float32) * columns.get("weight", 1)
    more = Events(**columns)
    fresh = more.take(~_held_already(old, more)) if old.log.time is None or new.log.time is not None else more
    words = {one.name: one for one in (*new.words, *old.words)}
    data = replace(
        old,
        users=users,
        items=items,
        log=old.log.followed_by(fresh).sorted(),
        titles=_titles(old, new, items, item[:-1]),
        user_tags=_attributes(old.user_tags, new.user_tags, user),
        item_tags=_tags(old.item_tags, new.item_tags, item),
        orders=orders if len(orders) else None,
        words=tuple(words[name] for name in names),
        listed_users=_listed(old.listed_users, new.listed_users, user, len(users)),
        listed_items=_listed(old.listed_items, new.listed_items, item, len(items)),
        clock=None if old.now is None else max(old.now, new.now or old.now + bool(len(fresh))),
    )
    return Joined(data, len(fresh), len(more) - len(fresh))


def _continuing(old: Dataset, new: Dataset) -> Dataset:
    """Each file numbers its lines and positions from 1, and the newer ones must not pass for the older."""
    roles = new.schema.roles if new.schema else {}
    for role, name in (("user", "users"), ("order", "orders")):
        if roles.get(role) == LINE and (before := getattr(old, name)) is not None:
            last = before[before.str.fullmatch(r"\d{1,15}")].astype("int64").to_numpy().max(initial=0)
            new = replace(new, **{name: (getattr(new, name).astype("int64") + last).astype("str")})
    if roles.get("time") == POSITION and new.log.time is not None:
        return new.with_log(time=new.log.time + (old.now or 0))
    return new


def _appended(old: pd.Index, new: pd.Index) -> tuple[pd.Index, np.ndarray]:
    """The old ids and then the new ones; and where each of `new` is among them, with one more place for -1."""
    places = old.get_indexer(new).astype(np.int32)
    unknown = places < 0
    places[unknown] = len(old) + np.arange(unknown.sum())
    return old.append(new[unknown]) if unknown.any() else old, np.append(places, np.int32(-1))


def _held_already(old: Dataset, more: Events) -> np.ndarray:
    log = old.log
    if log.time is not None and more.time is not None and len(more):
        log = log.take(log.time >= more.time.min())
    if old.merged and more.time is not None and log.time is not None:  # each line there sums all that came up to it
        last = pd.Series(log.time).groupby([log.user, log.item]).max()
        return more.time <= last.reindex(pd.MultiIndex.from_arrays([more.user, more.item])).to_numpy(float)
    keys = [name for name in ("user", "item", "value", "time", "order") if name in log.columns and name in more.columns]
    both = pd.DataFrame({name: np.concatenate([log.columns[name], more.columns[name]]) for name in keys})
    line = both.groupby(keys, dropna=False, sort=False).ngroup().to_numpy()
    held, asked = np.bincount(line[: len(log)], minlength=len(line)), pd.Series(line[len(log) :])
    return asked.groupby(asked).cumcount().to_numpy() < held[asked]


def _titles(old: Dataset, new: Dataset, items: pd.Index, places: np.ndarray) -> pd.Index | None:
    """An item keeps the title that it has."""
    if old.titles is None and new.titles is None:
        return None
    titles = old.labels.append(items[len(old.items) :]).to_numpy(copy=True)
    untitled = np.asarray(titles[places] == new.items)
    titles[places[untitled]] = new.labels[untitled]
    return pd.Index(titles, dtype="str")


def _tags(old: Tags, new: Tags, owners: np.ndarray) -> Tags:
    """An owner keeps the tags that it has."""
    names, tag = _appended(old.names, new.names)
    fresh = ~np.isin(owners[new.owner], old.owner)
    return Tags(names, np.append(old.owner, owners[new.owner[fresh]]), np.append(old.tag, tag[new.tag[fresh]]))


def _attributes(old: Tags, new: Tags, owners: np.ndarray) -> Tags:
    """Likewise, but a user's newer answer on being mailed replaces the older."""
    both, answers = _tags(old, new, owners), are_answers(new)[new.tag]
    owner, tag = owners[new.owner[answers]], both.names.get_indexer(new.names)[new.tag[answers]].astype(np.int32)
    stays = ~(are_answers(both)[both.tag] & np.isin(both.owner, owner))
    return Tags(both.names, np.append(both.owner[stays], owner), np.append(both.tag[stays], tag))


def _listed(old: np.ndarray | None, new: np.ndarray | None, places: np.ndarray, count: int) -> np.ndarray | None:
    if old is None and new is None:
        return None
    listed = np.zeros(count, bool) if old is None else np.pad(old, (0, count - len(old)))
    if new is not None:
        listed[places[:-1][new]] = True
    return listed
