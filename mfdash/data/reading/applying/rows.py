"""Events on their way from a table to a data set, each able to say where it came from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data import times
from mfdash.data.events import Events, EventWord, stored_order
from mfdash.data.reading.table import Table, stripped
from mfdash.data.report import Report

_VOCABULARIES = {"user": "users", "item": "items", "order": "orders"}
_BLANKS = {"time": times.MISSING, "weight": 1, "order": -1, "price": np.nan, "word": -1}


@dataclass(frozen=True, eq=False)
class Rows:
    log: Events
    users: pd.Index
    items: pd.Index
    orders: pd.Index | None
    words: tuple[EventWord, ...]
    origin: np.ndarray  # a row of `tables`, counting through one after another
    tables: tuple[Table, ...]

    def __len__(self) -> int:
        return len(self.log)

    def take(self, picked: np.ndarray) -> "Rows":
        return replace(self, log=self.log.take(picked), origin=self.origin[picked])

    def with_log(self, **columns: Any) -> "Rows":
        return replace(self, log=replace(self.log, **columns))

    def tell(self, report: Report, action: str, reason: str, picked: np.ndarray) -> None:
        origin = np.sort(self.origin[picked])
        for table in self.tables:
            report.findings += table.quoted(action, reason, origin[(origin >= 0) & (origin < len(table))])
            origin = origin - len(table)

    def without(self, report: Report, reasons: dict[str, np.ndarray]) -> "Rows":
        """Skip the rows of each mask, and report each under the first reason that it has."""
        skipped = np.zeros(len(self), bool)
        for reason, mask in reasons.items():
            if mask.any():
                self.tell(report, "skipped", reason, mask & ~skipped)
                skipped |= mask
        return self.take(~skipped) if skipped.any() else self

    def followed_by(self, more: "Rows") -> "Rows":
        """The rows of a second file after these. They keep their words, and take these rows' other columns."""
        words = {word.name: word for word in (*more.words, *self.words)}
        names = pd.Index(sorted(words), dtype="str")
        users, items = self.users.append(more.users).unique(), self.items.append(more.items).unique()

        def columns(rows: "Rows") -> dict[str, np.ndarray]:
            own = rows.log.columns | {
                "user": _moved(rows.log.user, rows.users, users),
                "item": _moved(rows.log.item, rows.items, items),
            }
            if rows.log.word is not None:
                own["word"] = _moved(rows.log.word, pd.Index([one.name for one in rows.words], dtype="str"), names)
            return own

        first, second = columns(self), columns(more.with_log(order=None, weight=None))
        types = {name: column.dtype for name, column in first.items()} | ({"word": np.int16} if words else {})
        log = {
            name: np.concatenate(
                [own[name] if name in own else np.full(len(own["user"]), _BLANKS[name]) for own in (first, second)]
            ).astype(kind)
            for name, kind in types.items()
        }
        origin = np.append(self.origin, more.origin + len(self.tables[0]))
        ordered = tuple(words[name] for name in names)
        return Rows(Events(**log), users, items, self.orders, ordered, origin, self.tables + more.tables)

    def renumbered(self, **listed: pd.Index) -> "Rows":
        """With the ids that have rows or are `listed` for their role, in an order that is not the file's."""
        rows = self
        for role, vocabulary in _VOCABULARIES.items():
            if (places := getattr(self.log, role)) is None:
                continue
            ids, used = getattr(self, vocabulary), np.zeros(len(getattr(self, vocabulary)) + 1, bool)
            used[places] = True
            kept = ids[used[:-1]]
            kept = (kept.append(listed[role]).unique() if role in listed else kept).sort_values()
            digits = np.where(kept.str.isdigit(), kept.str.len(), np.iinfo(np.int32).max)
            kept = kept[np.argsort(digits, kind="stable")]  # 2 before 10, and numbers before words
            rows = replace(rows.with_log(**{role: _moved(places, ids, kept)}), **{vocabulary: kept})
        return rows

    def in_stored_order(self, time_column: str | None) -> "Rows":
        """With a column of times, a user's ratings of an item within one second follow its fractions."""
        rows = self.take(stored_order(self.log.user, self.log.item, self.log.time))
        log, table = rows.log, self.tables[0]
        if time_column is None or log.time is None:
            return rows
        again = np.append(False, (log.item[1:] == log.item[:-1]) & (log.time[1:] == log.time[:-1]))
        again[1:] &= log.user[1:] == log.user[:-1]
        tied = np.flatnonzero(again | np.roll(again, -1))
        if not len(tied):
            return rows
        text = stripped(table[time_column].take(np.minimum(rows.origin[tied], len(table) - 1)))
        order = np.arange(len(rows))
        order[tied] = tied[np.lexsort([times.within_second(text), (~again[tied]).cumsum()])]
        return rows.take(order)


def _moved(places: np.ndarray, old: pd.Index, new: pd.Index) -> np.ndarray:
    """Positions in one vocabulary as positions in another. -1 stays -1."""
    return np.append(new.get_indexer(old), -1).astype(places.dtype)[places]
