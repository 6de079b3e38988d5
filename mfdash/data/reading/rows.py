"""Rows on their way from a table to a data set, each able to say where it came from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.data.events import EventWord
from mfdash.data.ids import as_text
from mfdash.data.reading.table import Table, distinct
from mfdash.data.report import Report

_ARRAYS = ("user", "item", "value", "time", "weight", "origin", "order", "price", "word")
_NOBODY = ["na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?", "-", "guest", "anonymous", "unknown"]


@dataclass(frozen=True, eq=False)
class Rows:
    users: pd.Index
    items: pd.Index
    user: np.ndarray
    item: np.ndarray
    value: np.ndarray
    time: np.ndarray | None
    weight: np.ndarray | None
    origin: np.ndarray  # a row of `tables`, counting through one after another
    tables: tuple[Table, ...]
    orders: pd.Index | None = None
    order: np.ndarray | None = None
    price: np.ndarray | None = None
    word: np.ndarray | None = None
    words: tuple[EventWord, ...] = ()

    def __len__(self) -> int:
        return len(self.user)

    @property
    def columns(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _ARRAYS if getattr(self, name) is not None}

    def take(self, picked: np.ndarray) -> "Rows":
        return replace(self, **{name: column[picked] for name, column in self.columns.items()})

    def tell(self, report: Report, action: str, reason: str, picked: np.ndarray) -> None:
        origin = np.sort(self.origin[picked])
        for table in self.tables:
            own = origin[(origin >= 0) & (origin < len(table))]
            if len(own):
                report.findings.append(table.finding(action, reason, own))
            origin = origin - len(table)

    def without(self, report: Report, reasons: dict[str, np.ndarray]) -> "Rows":
        """Skip the rows of each mask, and report each under the first reason that it has."""
        skipped = np.zeros(len(self), bool)
        for reason, mask in reasons.items():
            if mask.any():
                self.tell(report, "skipped", reason, mask & ~skipped)
                skipped |= mask
        return self.take(~skipped) if skipped.any() else self


def read_ids(column: pa.ChunkedArray) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among the distinct ids, or -1 where it has none."""
    places, spellings = distinct(column)
    ids = as_text(spellings)
    blank = np.asarray(ids == "")
    marked = np.asarray(ids.str.lower().isin(_NOBODY))
    if marked.any() and len(ids) > 20:  # "NA" can be somebody's name, but not that of by far the busiest somebody
        counts = np.bincount(places, minlength=len(ids))
        others = counts[~marked & ~blank]
        blank = blank | (marked & (counts > max(others.max(), 5 * np.median(others))))
    merged, ids = pd.factorize(ids.where(~blank))
    return merged.astype(np.int32)[places], ids
