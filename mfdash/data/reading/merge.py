"""From usable rows to those of a data set: filtered, and in order."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data import times
from mfdash.data.events import DAY, stored_order
from mfdash.data.reading.options import Options
from mfdash.data.reading.rows import Rows
from mfdash.data.report import Report
from mfdash.errors import InputError


def joined(rows: Rows, more: Rows) -> Rows:
    """The rows of a second file after those of the first, with the first's columns."""
    users, items = rows.users.append(more.users).unique(), rows.items.append(more.items).unique()

    def both(first: np.ndarray | None, second: np.ndarray | None, otherwise: Any = 0) -> Any:
        if first is None:
            return None
        return np.concatenate([first, np.full(len(more), otherwise) if second is None else second], dtype=first.dtype)

    return Rows(
        users,
        items,
        both(rows.user, np.append(users.get_indexer(more.users), -1)[more.user]),
        both(rows.item, items.get_indexer(more.items)[more.item]),
        both(rows.value, more.value),
        both(rows.time, more.time, times.MISSING),
        both(rows.weight, None, 1),
        both(rows.origin, more.origin + len(rows.tables[0])),
        rows.tables + more.tables,
        rows.orders,
        both(rows.order, None, -1),
        both(rows.price, None, np.nan),
        both(rows.word, None, -1),
        rows.words,
    )


def dated(rows: Rows, options: Options, report: Report) -> Rows:
    """Rows without a time take their user's first, so they never pass for the latest. Then the range applies."""
    if rows.time is None:
        if options.since is not None or options.until is not None:
            raise InputError("since and until need a time column, and this data has none.")
        return rows
    time, missing = rows.time, rows.time == times.MISSING
    if missing.any() and not missing.all():
        rows.tell(report, "kept", "no readable time, so given the user's first", missing)
        first = np.full(len(rows.users) + 1, np.iinfo(np.int64).max)
        np.minimum.at(first, rows.user[~missing], time[~missing])
        first[first == np.iinfo(np.int64).max] = time[~missing].min()
        time = np.where(missing, first[rows.user], time)
    elif missing.any():
        return dated(replace(rows, time=None), options, report)
    reasons = {}
    if options.since is not None:
        reasons["before the date range"] = time < times.as_seconds(options.since)[0]
    if options.until is not None:
        end = times.as_seconds(options.until)[0]
        reasons["after the date range"] = time >= end + (1 if end % DAY else DAY)
    return replace(rows, time=time).without(report, reasons)


def renumbered(rows: Rows, more_users: pd.Index | None = None, more_items: pd.Index | None = None) -> Rows:
    """Keep only the ids that have rows or are given here, in an order that does not depend on the file's."""
    changes: dict[str, Any] = {}
    for side, more in (("user", more_users), ("item", more_items), ("order", None)):
        if getattr(rows, side) is None:
            continue
        ids, places = getattr(rows, f"{side}s"), getattr(rows, side)
        used = np.zeros(len(ids) + 1, bool)
        used[places] = True
        used = used[:-1]
        kept = ids[used] if more is None else ids[used].append(more).unique()
        kept = kept.sort_values()
        digits = np.where(kept.str.isdigit(), kept.str.len(), np.iinfo(np.int32).max)
        kept = kept[np.argsort(digits, kind="stable")]  # 2 before 10, and numbers before words
        changes |= {f"{side}s": kept, side: np.append(kept.get_indexer(ids), -1).astype(np.int32)[places]}
    return replace(rows, **changes)


def ordered(rows: Rows) -> Rows:
    return rows.take(stored_order(rows.user, rows.item, rows.time))


def dense_core(rows: Rows, options: Options, report: Report) -> Rows:
    """Drop thin users and items until none is left: dropping one can thin another."""
    if options.min_user_rows <= 1 and options.min_item_rows <= 1:
        return rows
    _, left, pair = np.unique(rows.user.astype(np.int64) * len(rows.items) + rows.item, True, True)
    thin_user, thin_item, first = *np.zeros((2, len(rows)), bool), left[pair]
    left = left[rows.user[left] >= 0]
    while True:
        user, item = rows.user[left], rows.item[left]
        by_user, by_item = (
            (np.bincount(user) < options.min_user_rows)[user],
            (np.bincount(item) < options.min_item_rows)[item],
        )
        if not (by_user | by_item).any():
            break
        thin_user[left[by_user]], thin_item[left[by_item]] = True, True
        left = left[~(by_user | by_item)]
    reasons = {
        f"the user has under {options.min_user_rows} items": thin_user[first],
        f"the item has under {options.min_item_rows} users": thin_item[first],
    }
    return rows.without(report, reasons)
