"""From usable rows to those of a data set: filtered, one for each pair, and in order."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data import times
from mfdash.data.dataset import DAY, Kind
from mfdash.data.reading.options import Options
from mfdash.data.reading.rows import Rows
from mfdash.data.report import Report
from mfdash.errors import InputError

_BLOCK_ROWS = 1 << 15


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
        both(rows.user, users.get_indexer(more.users)[more.user]),
        both(rows.item, items.get_indexer(more.items)[more.item]),
        both(rows.value, more.value),
        both(rows.time, more.time, times.MISSING),
        both(rows.weight, None, 1),
        both(rows.origin, more.origin + len(rows.tables[0])),
        rows.tables + more.tables,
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
        first = np.full(len(rows.users), np.iinfo(np.int64).max)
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
    for side, more in (("user", more_users), ("item", more_items)):
        ids, places = getattr(rows, f"{side}s"), getattr(rows, side)
        used = np.zeros(len(ids), bool)
        used[places] = True
        kept = ids[used] if more is None else ids[used].append(more).unique()
        kept = kept.sort_values()
        digits = np.where(kept.str.isdigit(), kept.str.len(), np.iinfo(np.int32).max)
        kept = kept[np.argsort(digits, kind="stable")]  # 2 before 10, and numbers before words
        changes |= {f"{side}s": kept, side: kept.get_indexer(ids).astype(np.int32)[places]}
    return replace(rows, **changes)


def merged(rows: Rows, kind: Kind, report: Report) -> Rows:
    """One row a pair, by user, time and item. The latest rating stands, and beats a touch; events add up."""
    order = _stable_order(rows.user.astype(np.int64) * len(rows.items) + rows.item)
    ends = np.bincount(rows.user).cumsum()
    cuts = np.unique([0, *ends[np.searchsorted(ends, np.arange(1, len(rows), _BLOCK_ROWS))], len(rows)])
    result, repeats, filled = rows.blank(), [], 0
    for start, stop in pairwise(cuts):  # whole users, few enough to stay in the processor's cache
        block = rows.take(order[start:stop])
        last, value, repeated = _merged_block(block, kind)
        for name, column in replace(block.take(last), value=value).columns.items():
            getattr(result, name)[filled : filled + len(last)] = column
        filled += len(last)
        repeats.append(order[start:stop][repeated])
    reason = "the same user and item again, so " + ("added up" if kind == "events" else "the latest rating stands")
    rows.tell(report, "merged", reason, np.concatenate(repeats))
    return result if filled == len(rows) else result.take(np.arange(filled))


def _merged_block(rows: Rows, kind: Kind) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that stand, in their final order; their values; and the other rows."""
    begins = np.concatenate([[True], (rows.user[1:] != rows.user[:-1]) | (rows.item[1:] != rows.item[:-1])])
    last, value, repeated = np.arange(len(rows)), rows.value, np.empty(0, np.int64)
    if not begins.all():
        age = 0 if rows.time is None else rows.time - rows.time.min()
        merit = age + ~np.isnan(rows.value) * (np.max(age) + 1)
        order, ends = _stable_order(begins.cumsum() * (merit.max() + 1) + merit), np.roll(begins, -1)
        last, repeated = order[ends], order[~ends]
        totals = np.add.reduceat(rows.value, np.flatnonzero(begins), dtype=np.float64)
        value = totals.astype(np.float32) if kind == "events" else rows.value[last]
    if rows.time is None:
        return last, value, repeated
    age = rows.time[last] - rows.time.min()
    order = _stable_order((rows.user[last] - rows.user[0]) * (age.max() + 1) + age)
    return last[order], value[order], repeated


def _stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of int64 keys from 0 up, which it overwrites. Sorting key and position as one is far faster."""
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    keys <<= bits
    keys |= np.arange(len(keys), dtype=np.int32)
    keys.sort()
    keys &= (1 << bits) - 1
    return keys.astype(np.int32)


def dense_core(rows: Rows, options: Options, report: Report) -> Rows:
    """Drop thin users and items until none is left: dropping one can thin another."""
    if options.min_user_rows <= 1 and options.min_item_rows <= 1:
        return rows
    thin_user, thin_item = np.zeros((2, len(rows)), bool)
    left = np.arange(len(rows), dtype=np.int32)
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
        f"the user has under {options.min_user_rows} items": thin_user,
        f"the item has under {options.min_item_rows} users": thin_item,
    }
    return rows.without(report, reasons)
