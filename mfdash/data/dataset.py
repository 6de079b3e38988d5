"""Who touched what, as arrays."""

import hashlib
from dataclasses import astuple, dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash.errors import NoHistoriesError

Kind = Literal["ratings", "events"]
DAY = 86_400
DATES_FROM = 1e8  # 1973. Smaller times count steps, such as 1, 2, 3
NO_HISTORIES = (
    "This needs users' histories, and they stayed on the Spark cluster. A model trained there gives predictions, "
    "lists, similar items and users, factors, and a newcomer's list with its reasons. For the rest, train on one "
    "machine, on a sample of the users if need be."
)


@dataclass(frozen=True, eq=False)
class Tags:
    """The genres of items or the attributes of users: which owner has which tag. Empty where there are none."""

    names: pd.Index = field(default_factory=lambda: pd.Index([], dtype="str"))  # "Comedy", or "age: 25 to 34"
    owner: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    tag: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))

    def __len__(self) -> int:
        return len(self.names)

    def matrix(self, owners: int) -> sparse.csr_array:
        """0 or 1, for each owner and tag."""
        ones = np.ones(len(self.owner), np.float32)
        return sparse.csr_array((ones, (self.owner, self.tag)), shape=(owners, len(self)))


@dataclass(frozen=True, eq=False)
class Totals:
    """All that is known of rows that stayed on a cluster."""

    user_counts: np.ndarray  # int64
    item_counts: np.ndarray
    item_likes: np.ndarray  # the rows that count as liked; every event does


@dataclass(frozen=True, eq=False)
class Dataset:
    """One row for each user and item that met, ordered by user and then by time.

    The vocabularies may hold ids without rows: those known only from a side file, or whose rows are held out.
    With `totals`, the columns are empty: counts still work, and every way to the rows raises NoHistoriesError.
    """

    kind: Kind
    users: pd.Index
    items: pd.Index
    user: np.ndarray  # int32 positions in `users`
    item: np.ndarray  # int32 positions in `items`
    value: np.ndarray  # float32: a rating, NaN for "seen but not rated", or the positive count of events
    time: np.ndarray | None = None  # int64 seconds since 1970, UTC
    weight: np.ndarray | None = None  # float32 confidence in each row
    titles: pd.Index | None = None  # one for each item; its id where it has no title
    user_tags: Tags = field(default_factory=Tags)
    item_tags: Tags = field(default_factory=Tags)
    name: str = "data"
    day_first: bool | None = None  # how the file wrote dates such as 01/02/2024, so that later ones are read alike
    totals: Totals | None = None

    def __len__(self) -> int:
        return len(self.user) if self.totals is None else int(self.totals.item_counts.sum())

    @property
    def has_rows(self) -> bool:
        return self.totals is None

    def require_rows(self) -> None:
        if not self.has_rows:
            raise NoHistoriesError(NO_HISTORIES)

    def __repr__(self) -> str:
        sides = f"{self.active_users:,} users, {self.active_items:,} items"
        return f"<Dataset {self.name!r}: {len(self):,} {self.kind}, {sides}>"

    def take(self, rows: np.ndarray) -> "Dataset":
        """The rows picked by a mask or by rising positions, under the same vocabularies."""
        self.require_rows()
        columns: dict[str, Any] = {name: getattr(self, name) for name in ("user", "item", "value", "time", "weight")}
        return replace(self, **{name: column[rows] for name, column in columns.items() if column is not None})

    def rated(self) -> "Dataset":
        """The rows that have a value."""
        self.require_rows()
        unrated = np.isnan(self.value)
        return self.take(~unrated) if unrated.any() else self

    def counts_of(self, users: np.ndarray) -> np.ndarray:
        """How many rows each of these users has. UNKNOWN has none."""
        return np.where(users < 0, 0, self.user_counts[users])

    def rows_of(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row numbers of these users, one user after another, and where each user's begin."""
        counts = self.counts_of(users)
        indptr = np.concatenate([[0], np.cumsum(counts)])
        return np.repeat(self.indptr[users] - indptr[:-1], counts) + np.arange(indptr[-1]), indptr

    def matrix(self, values: np.ndarray | None = None) -> sparse.csr_array:
        """Users by items, holding one value a row, or ones. It shares our arrays: never sort or change it in place."""
        values = np.ones(len(self), np.float32) if values is None else values
        return sparse.csr_array((values, self.item, self.indptr.astype(np.int32)), (len(self.users), len(self.items)))

    @property
    def labels(self) -> pd.Index:
        """What to call each item: its title, or else its id."""
        return self.items if self.titles is None else self.titles

    @cached_property
    def indptr(self) -> np.ndarray:
        """User u's rows run from indptr[u] to indptr[u + 1]."""
        self.require_rows()
        return np.searchsorted(self.user, np.arange(len(self.users) + 1, dtype=np.int32))

    @cached_property
    def user_counts(self) -> np.ndarray:
        return np.diff(self.indptr) if self.totals is None else self.totals.user_counts

    @cached_property
    def item_counts(self) -> np.ndarray:
        return np.bincount(self.item, minlength=len(self.items)) if self.totals is None else self.totals.item_counts

    @cached_property
    def active_users(self) -> int:
        """How many have rows."""
        return int(np.count_nonzero(self.user_counts))

    @cached_property
    def active_items(self) -> int:
        return int(np.count_nonzero(self.item_counts))

    @cached_property
    def dates(self) -> tuple[datetime, datetime] | None:
        """The first and the last, unless there are no times or they only count steps."""
        if self.time is None or (last := self.time.max()) < DATES_FROM:
            return None
        return tuple(np.array([self.time.min(), last], "datetime64[s]").tolist())

    @cached_property
    def last_times(self) -> np.ndarray | None:
        """Each user's last time, then one more for UNKNOWN. Users without rows get the last time of all."""
        if self.time is None:
            return None
        latest = self.time.max()
        return np.append(np.where(self.user_counts > 0, self.time[self.indptr[1:] - 1], latest), latest)

    @cached_property
    def item_last_times(self) -> np.ndarray | None:
        if self.time is None:
            return None
        last = np.full(len(self.items), np.iinfo(np.int64).min)
        np.maximum.at(last, self.item, self.time)
        return last

    @cached_property
    def digest(self) -> str:
        """A fingerprint of all that a model could learn from or show."""
        digest = hashlib.sha256(self.kind.encode())
        tags = (self.user_tags, self.item_tags)
        for text in (self.users, self.items, self.labels, *(one.names for one in tags)):
            digest.update("\0".join(text.to_list()).encode() + b"\1")
        rows = (self.user, self.item, self.value, self.time, self.weight)
        rows += () if self.totals is None else astuple(self.totals)
        for array in (*rows, *(one.owner for one in tags), *(one.tag for one in tags)):
            digest.update(b"\1" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()[:24]

    @property
    def frame(self) -> pd.DataFrame:
        """user, item, value[, time][, weight], with ids as text."""
        self.require_rows()
        columns = {"user": self.users[self.user], "item": self.items[self.item], "value": exact(self.value)}
        if self.time is not None:
            columns["time"] = self.time.astype("datetime64[s]")
        if self.weight is not None:
            columns["weight"] = exact(self.weight)
        return pd.DataFrame(columns)


def exact(values: np.ndarray) -> np.ndarray:
    """float32 values as the decimals that they were read from: 4.6, not 4.599999904."""
    places, distinct = pd.factorize(values, use_na_sentinel=False)
    return distinct.astype(str).astype(np.float64)[places]
