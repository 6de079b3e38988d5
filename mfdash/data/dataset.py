"""A log of events, with the ids, titles and tags that it refers to."""

import hashlib
from dataclasses import astuple, dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash import checks
from mfdash.data.events import DATES_FROM, Events, EventWord, last_time
from mfdash.data.ids import renumbering
from mfdash.data.schema import Kind, Schema
from mfdash.data.tags import Tags
from mfdash.displayed import Displayed
from mfdash.errors import NoHistoriesError

if TYPE_CHECKING:
    from mfdash.data.interactions import Interactions, Tally

HEAVIEST = 10  # times the median weight
DISTRUSTED_WEIGHT = 0.02
ANONYMOUS_FROM = 10  # what is learned of fewer users could give their histories away
NO_HISTORIES = (
    "This needs users' histories, and they stayed on the Spark cluster. A model trained there gives predictions, "
    "lists, similar items and users, factors, and a newcomer's list with its reasons. For the rest, train on one "
    "machine, on a sample of the users if need be."
)


@dataclass(frozen=True, eq=False)
class Totals:
    """All that is known of rows that stayed on a cluster."""

    user_counts: np.ndarray  # int64
    item_counts: np.ndarray
    item_likes: np.ndarray  # the rows that count as liked; every event does

    def check(self, users: int, items: int) -> None:
        for counts, length in ((self.user_counts, users), (self.item_counts, items), (self.item_likes, items)):
            checks.positions(counts, length, 2**62, dtype=np.int64)


@dataclass(frozen=True)
class Feed:
    """What the nightly job last took, so that it can tell a feed that has stopped, and count no event twice."""

    tag = "Feed"

    rows: int  # of the source alone
    end: int | None  # its last date
    grows: bool = False  # whether it has ever had newer rows. If not, it is a fixed history that the store continues
    store: str | None = None  # the id of the service's store
    last_change: int = 0  # the number of the last change taken from it


@dataclass(frozen=True, eq=False)
class Dataset(Displayed):
    """The log is what is stored. Solvers learn from `pairs`, whose columns are `user`, `item`, `value` and so on.

    The vocabularies may hold ids without events: those known only from a side file, or whose events are held out.
    With `totals`, the log is empty: counts still work, and every way to the rows raises NoHistoriesError.
    """

    tag = "Dataset"

    kind: Kind
    users: pd.Index
    items: pd.Index
    log: Events
    titles: pd.Index | None = None  # one for each item; its id where it has no title
    user_tags: Tags = field(default_factory=Tags)
    item_tags: Tags = field(default_factory=Tags)
    name: str = "data"
    day_first: bool | None = None  # how the file wrote dates such as 01/02/2024, so that later ones are read alike
    totals: Totals | None = None
    orders: pd.Index | None = None
    words: tuple[EventWord, ...] = ()
    listed_users: np.ndarray | None = None  # masks of the ids that a side file names, and so need no event
    listed_items: np.ndarray | None = None
    schema: Schema | None = None  # how it was read
    feed: Feed | None = None
    clock: int | None = None  # "now", where newer rows have set it
    merged: bool = False  # saved in format 1, which summed each pair's repeats and kept only their last time
    distrusted: pd.Index | None = None  # the users whose rows' weights have been multiplied by DISTRUSTED_WEIGHT

    def __len__(self) -> int:
        """The number of pairs."""
        return len(self.pairs) if self.totals is None else int(self.totals.item_counts.sum())

    def __repr__(self) -> str:
        sides = f"{self.active_users:,} users, {self.active_items:,} items"
        return f"<Dataset {self.name!r}: {len(self.log) or len(self):,} {self.kind}, {sides}>"

    @property
    def has_rows(self) -> bool:
        return self.totals is None

    def require_rows(self) -> None:
        if not self.has_rows:
            raise NoHistoriesError(NO_HISTORIES)

    @cached_property
    def _tally(self) -> "Tally":
        from mfdash.data.interactions import tally  # numba is slow to import, and the first page does not need it

        return tally(self.log, len(self.users), len(self.items), self.words, self.kind == "ratings")

    @property
    def evidence(self) -> "Interactions":
        """Each user's events that say something of their taste, with returns taken off."""
        return self._tally.evidence

    @property
    def pairs(self) -> "Interactions":
        """One entry for each user and item of the evidence: the sum of their events, or the latest rating."""
        return self._tally.pairs

    @property
    def rejected(self) -> "Interactions":
        """What each user returned in full, disliked or hid. It is never offered, and is not among `pairs`."""
        return self._tally.rejected

    @property
    def user(self) -> np.ndarray:
        return self.log.user if len(self.pairs) == len(self.log) else self.pairs.owner

    @property
    def item(self) -> np.ndarray:
        return self.pairs.item

    @property
    def value(self) -> np.ndarray:
        return self.pairs.value

    @property
    def time(self) -> np.ndarray | None:
        return self.pairs.time

    @property
    def weight(self) -> np.ndarray | None:
        return self.pairs.weight

    @property
    def indptr(self) -> np.ndarray:
        """User u's pairs run from indptr[u] to indptr[u + 1]."""
        self.require_rows()
        return self.pairs.indptr

    @property
    def _summed(self) -> Events:
        return Events(self.user, self.item, self.value, self.time, self.weight)

    def check(self) -> None:
        """Raises a ValueError unless what was loaded fits together."""
        users, items = len(self.users), len(self.items)
        checks.require(self.users.is_unique and self.items.is_unique and len(self.labels) == items)
        self.log.check(users, items, 0 if self.orders is None else len(self.orders), len(self.words))
        self.user_tags.check(users)
        self.item_tags.check(items)
        checks.table(self.listed_users, users, types=(bool,))
        checks.table(self.listed_items, items, types=(bool,))
        if self.totals is not None:
            checks.require(not len(self.log) and self.log.time is None)
            self.totals.check(users, items)

    @property
    def is_shop(self) -> bool:
        """Whether its events are purchases, as far as it tells: they have orders or prices, and no views among them."""
        has_sales = self.log.order is not None or self.log.price is not None
        return self.kind == "events" and has_sales and all(word.effect != "interest" for word in self.words)

    def with_log(self, **columns: Any) -> "Dataset":
        """The same events, with these columns in place of their own."""
        return replace(self, log=replace(self.log, **columns))

    def take_events(self, rows: np.ndarray) -> "Dataset":
        """The events picked by a mask or by rising positions, under the same vocabularies."""
        self.require_rows()
        return replace(self, log=self.log.take(rows), clock=None)

    def take(self, rows: np.ndarray) -> "Dataset":
        """Likewise for pairs, each of which becomes one event."""
        self.require_rows()
        return replace(self, log=self._summed.take(rows), clock=None)

    def rated(self) -> "Dataset":
        """The pairs that have a value."""
        self.require_rows()
        unrated = np.isnan(self.value)
        return self.take(~unrated) if unrated.any() else self

    def without_unused_ids(self) -> "Dataset":
        """With just the ids that it would have, had these events been read by themselves."""
        log = self.log
        users = np.bincount(log.user + 1, minlength=len(self.users) + 1)[1:] > 0
        items = np.bincount(log.item, minlength=len(self.items)) > 0
        users |= False if self.listed_users is None else self.listed_users
        items |= False if self.listed_items is None else self.listed_items
        if users.all() and items.all():
            return self
        return replace(
            self,
            users=self.users[users],
            items=self.items[items],
            log=replace(log, user=renumbering(users)[log.user], item=renumbering(items)[log.item]),
            titles=None if self.titles is None else self.titles[items],
            user_tags=self.user_tags.of(users),
            item_tags=self.item_tags.of(items),
            listed_users=None if self.listed_users is None else self.listed_users[users],
            listed_items=None if self.listed_items is None else self.listed_items[items],
            distrusted=None if self.distrusted is None else self.distrusted[self.distrusted.isin(self.users[users])],
        )

    def counts_of(self, users: np.ndarray) -> np.ndarray:
        """How many pairs each of these users has. UNKNOWN has none."""
        return np.where(users < 0, 0, self.user_counts[users])

    def rows_of(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of these users' pairs, one user after another, and where each user's begin."""
        self.require_rows()
        return self.pairs.entries_of(users)

    def matrix(self, values: np.ndarray | None = None) -> sparse.csr_array:
        """Users by items, holding one value a pair, or ones. It shares our arrays: never sort or change it in place."""
        self.require_rows()
        return self.pairs.matrix(len(self.items), values)

    @property
    def labels(self) -> pd.Index:
        """What to call each item: its title, or else its id."""
        return self.items if self.titles is None else self.titles

    @cached_property
    def weight_ceiling(self) -> float:
        """The most that one row's weight counts for, so that no single row can ruin a model."""
        weights = self.weight
        if weights is None or not (weights > 0).any():
            return np.inf
        usual, high = np.quantile(weights[weights > 0], [0.5, 0.99], method="lower")
        return float(max(HEAVIEST * usual, high))

    @cached_property
    def user_counts(self) -> np.ndarray:
        return self.pairs.counts if self.totals is None else self.totals.user_counts

    @cached_property
    def item_counts(self) -> np.ndarray:
        return self.pairs.item_counts(len(self.items)) if self.totals is None else self.totals.item_counts

    @cached_property
    def active_users(self) -> int:
        """How many have pairs."""
        return int(np.count_nonzero(self.user_counts))

    @cached_property
    def active_items(self) -> int:
        return int(np.count_nonzero(self.item_counts))

    @cached_property
    def now(self) -> int | None:
        """The log's last time, never the wall clock's. A few dates far beyond all the rest don't move it."""
        if self.log.time is None or not len(self.log):
            return None
        return last_time(self.log.time) if self.clock is None else self.clock

    @property
    def has_dates(self) -> bool:
        """Whether there are times, and they are more than a count of steps."""
        return self.now is not None and self.now >= DATES_FROM

    @cached_property
    def dates(self) -> tuple[datetime, datetime] | None:
        """The first, and now."""
        if self.log.time is None or not self.has_dates:
            return None
        return tuple(np.array([self.log.time.min(), self.now], "datetime64[s]").tolist())

    @cached_property
    def last_times(self) -> np.ndarray | None:
        """Each user's last time, then one more for UNKNOWN. Users without pairs get now."""
        if self.time is None:
            return None
        last = np.full(len(self.users) + 1, self.now or 0)
        active = np.flatnonzero(self.user_counts)
        last[active] = self.time[self.indptr[active + 1] - 1]
        return last

    @cached_property
    def item_last_times(self) -> np.ndarray | None:
        """When anyone last took each item, signed in or not."""
        if self.log.time is None:
            return None
        last, taken = np.full(len(self.items), np.iinfo(np.int64).min), self.taken
        np.maximum.at(last, self.log.item[taken], self.log.time[taken])
        return last

    @property
    def taken(self) -> np.ndarray:
        """A mask of the events in which someone took or rated an item, whatever became of it later."""
        return np.ones(len(self.log), bool) if self.kind == "ratings" else self.log.value > 0

    @cached_property
    def digest(self) -> str:
        """A fingerprint of all that a model could learn from or show. Saved workspaces name their files by it."""
        digest, log = hashlib.sha256(self.kind.encode()), self.log
        tags = (self.user_tags, self.item_tags)
        for text in (self.users, self.items, self.labels, *(one.names for one in tags)):
            digest.update("\0".join(text.to_list()).encode() + b"\1")
        rows: tuple[np.ndarray | None, ...] = (log.user, log.item, log.value, log.time, log.weight)
        rows += () if self.totals is None else astuple(self.totals)
        rows += tuple(column for column in (log.order, log.price, log.word) if column is not None)
        for array in (*rows, *(one.owner for one in tags), *(one.tag for one in tags)):
            digest.update(b"\1" if array is None else np.ascontiguousarray(array).data)
        digest.update("".join(f"{word.name}\0{word.effect}" for word in self.words).encode())
        return digest.hexdigest()[:24]

    @property
    def frame(self) -> pd.DataFrame:
        """user, item, value[, time][, weight]: one row for each known user and item, with ids as text."""
        self.require_rows()
        return self._summed.frame(self.users, self.items)

    @property
    def events(self) -> pd.DataFrame:
        """user, item, value[, time][, weight][, order][, price][, event]. user is missing where nobody signed in."""
        self.require_rows()
        return self.log.frame(self.users, self.items, self.orders, self.words)
