"""The filters: a range of dates, items to leave out, and users and items that are too thin."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mfdash.data import times
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.data.ids import among, named_items
from mfdash.data.reading.options import Options
from mfdash.errors import InputError


def filtered(data: Dataset, options: Options, tell: Callable[[str, np.ndarray], None]) -> Dataset:
    """`tell` hears each reason, with a mask of the events that go for it. No event may be left."""
    kept = np.ones(len(data.log), bool)
    dropped = among(data.items, data.schema.drop_items if data.schema else [])
    if options.drop_items is not None:
        dropped = named_items(data.items, data.labels, options.drop_items, "drop")
        data = replace(data, schema=data.schema and replace(data.schema, drop_items=data.items[dropped].to_list()))

    if data.listed_items is not None:  # or a file of items would bring them back, as new
        data = replace(data, listed_items=data.listed_items & ~dropped)

    def drop(reasons: dict[str, np.ndarray]) -> None:
        for reason, mask in reasons.items():
            tell(reason, mask & kept)
            kept[mask] = False

    drop(_outside_range(data, options))
    drop({"an item that you left out": dropped[data.log.item]} if dropped.any() else {})
    if max(options.min_user_rows, options.min_item_rows) > 1:
        drop(_too_thin(data, kept, options))
    data = replace(data, schema=data.schema and replace(data.schema, filters=_lasting(data, options)))
    if kept.all() and not dropped.any():
        return data
    return _without_unused_orders(data.take_events(kept).without_unused_ids())


def filters_of(data: Dataset) -> dict[str, Any]:
    """The options that filter a later, longer feed as this data's was. An end date would stop it growing."""
    filters: dict[str, Any] = dict(data.schema.filters if data.schema else {})
    if "since" in filters and data.has_dates:
        filters["since"] = np.datetime64(filters["since"], "s")
    return filters


def _lasting(data: Dataset, options: Options) -> dict[str, int]:
    filters = {name: int(least) for name in ("min_user_rows", "min_item_rows") if (least := getattr(options, name)) > 1}
    return filters if options.since is None else filters | {"since": int(times.as_seconds(options.since, data)[0])}


def _outside_range(data: Dataset, options: Options) -> dict[str, np.ndarray]:
    time, reasons = data.log.time, {}
    if options.since is None and options.until is None:
        return {}
    if time is None:
        raise InputError("since and until need a time column, and this data has none.")
    if options.since is not None:
        reasons["before the date range"] = time < times.as_seconds(options.since, data)[0]
    if options.until is not None:
        end = times.as_seconds(options.until, data)[0]
        reasons["after the date range"] = time >= end + (1 if end % DAY or not data.has_dates else DAY)
    return reasons


def _too_thin(data: Dataset, kept: np.ndarray, options: Options) -> dict[str, np.ndarray]:
    """Drop thin users and items until none is left: dropping one can thin another."""
    pairs = data.take_events(kept).pairs
    user, item = pairs.owner, pairs.item
    thin_user, thin_item = np.zeros(len(data.users) + 1, bool), np.zeros(len(data.items), bool)
    while True:
        if options.min_user_rows > 1:
            thin_user[:-1] = np.bincount(user, minlength=len(data.users)) < options.min_user_rows
        if options.min_item_rows > 1:
            thin_item = np.bincount(item, minlength=len(data.items)) < options.min_item_rows
        if not (thin := thin_user[user] | thin_item[item]).any():
            return {
                f"the user has under {options.min_user_rows} items": thin_user[data.log.user],
                f"the item has under {options.min_item_rows} users": thin_item[data.log.item],
            }
        user, item = user[~thin], item[~thin]


def _without_unused_orders(data: Dataset) -> Dataset:
    if data.orders is None or data.log.order is None:
        return data
    used = np.bincount(data.log.order + 1, minlength=len(data.orders) + 1)[1:] > 0
    places = np.append(used.cumsum() - 1, -1).astype(np.int32)
    return replace(data.with_log(order=places[data.log.order]), orders=data.orders[used])
