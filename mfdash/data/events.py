"""The log: every event as it happened. All else that is known of users and items is derived from it."""

from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd

from mfdash import checks

DAY = 86_400
DATES_FROM = 1e8  # 1973. Smaller times count steps, such as 1, 2, 3
ANONYMOUS = -1
BLOCK_ROWS = 1 << 15
_BLANKS = {"weight": 1, "order": -1, "price": np.nan, "word": -1}

Effect = Literal["purchase", "interest", "return", "rejection", "none"]


@dataclass(frozen=True)
class EventWord:
    """A kind of event. A return is taken off purchases, but not off mere interest; a rejection cancels both."""

    name: str
    weight: float
    effect: Effect


@dataclass(frozen=True, eq=False)
class Events:
    """In a data set they are ordered by user, the anonymous first; then by time, by item, and as they came."""

    user: np.ndarray  # int32 positions among the users, or ANONYMOUS
    item: np.ndarray  # int32
    # float32. A rating, or NaN for "seen but not rated"; or else the quantity times the word's weight, which is
    # negative for a return and 0 for what is no evidence of taste.
    value: np.ndarray
    time: np.ndarray | None = None  # int64 seconds since 1970, UTC
    weight: np.ndarray | None = None  # float32 confidence in each row
    order: np.ndarray | None = None  # int32 positions among the orders, or -1
    price: np.ndarray | None = None  # float32, of one unit, or NaN
    word: np.ndarray | None = None  # int16 positions among the event words, or -1

    def __len__(self) -> int:
        return len(self.user)

    @property
    def columns(self) -> dict[str, Any]:
        """Those that it has."""
        return {one.name: column for one in fields(self) if (column := getattr(self, one.name)) is not None}

    def take(self, rows: np.ndarray | slice) -> "Events":
        return Events(**{name: column[rows] for name, column in self.columns.items()})

    def followed_by(self, more: "Events") -> "Events":
        """A column that only one of the two has is blank for the other."""
        types = {name: column.dtype for log in (self, more) for name, column in log.columns.items()}

        def column(log: Events, name: str) -> np.ndarray:
            return np.full(len(log), _BLANKS[name], types[name]) if (own := getattr(log, name)) is None else own

        return Events(**{name: np.concatenate([column(self, name), column(more, name)]) for name in types})

    def sorted(self) -> "Events":
        return self.take(stored_order(self.user, self.item, self.time))

    def frame(
        self, users: pd.Index, items: pd.Index, orders: pd.Index | None = None, words: tuple[EventWord, ...] = ()
    ) -> pd.DataFrame:
        """With ids in place of positions, and dates in place of seconds."""
        names = pd.Index([word.name for word in words], dtype="str")
        vocabularies, columns = {"user": users, "item": items, "order": orders, "word": names}, {}
        for name, column in self.columns.items():
            if (vocabulary := vocabularies.get(name)) is not None:
                columns["event" if name == "word" else name] = vocabulary.array.take(column, allow_fill=True)
            else:
                columns[name] = column.astype("datetime64[s]") if name == "time" else exact(column)
        return pd.DataFrame(columns)

    def check(self, users: int, items: int, orders: int, words: int) -> None:
        """Raises a ValueError unless what was loaded suits vocabularies of these lengths."""
        rows = len(self)
        checks.positions(self.user, rows, users, least=ANONYMOUS)
        checks.positions(self.item, rows, items)
        checks.positions(self.order, rows, orders, least=-1)
        checks.positions(self.word, rows, words, least=-1, dtype=np.int16)
        checks.require((self.user[1:] >= self.user[:-1]).all())
        for column in (self.value, self.value if self.price is None else self.price):  # either may hold NaN
            checks.require(column.shape == (rows,) and column.dtype == np.float32 and not np.isinf(column).any())
        checks.table(self.time, rows, types=(np.int64,))
        checks.table(self.weight, rows)


def exact(values: np.ndarray) -> np.ndarray:
    """float32 values as the decimals that they were read from: 4.6, not 4.599999904."""
    places, distinct = pd.factorize(values, use_na_sentinel=False)
    return distinct.astype(str).astype(np.float64)[places]


def stored_order(user: np.ndarray, item: np.ndarray, time: np.ndarray | None) -> np.ndarray:
    """The positions that put events in the order of a data set."""
    if not len(user):
        return np.empty(0, np.int32)
    order = _stable_order((user.astype(np.int64) + 1) * (int(item.max()) + 1) + item)
    if time is None:
        return order
    ends = np.bincount(user + 1).cumsum()
    cuts = np.unique([0, *ends[np.searchsorted(ends, np.arange(1, len(user), BLOCK_ROWS))], len(user)])
    for start, stop in pairwise(cuts):  # whole users, few enough to stay in the processor's cache
        rows = order[start:stop]
        owner, age = user[rows], time[rows]
        age -= age.min()
        order[start:stop] = rows[_stable_order((owner - owner[0]) * (age.max() + 1) + age)]
    return order


def last_time(time: np.ndarray) -> int:
    """The latest time, but for a few dates that lie far beyond all the rest, as slips of the keyboard do."""
    few = min(max(5, len(time) // 1000), len(time) // 20)
    if not few or time.max() < DATES_FROM:
        return int(time.max())
    latest = np.sort(np.partition(time, -few - 1)[-few - 1 :])
    far = max(30 * DAY, (latest[0] - first_time(time)) // 10)
    return int(latest[np.argmax(np.append(np.diff(latest) > far, True))])


def first_time(time: np.ndarray) -> int:
    """About when the log begins, whatever a few very early dates say."""
    return int(np.quantile(time[:: 1 + len(time) // 100_000], 0.005, method="lower"))


def _stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of int64 keys from 0 up, which it overwrites. Sorting key and position as one is far faster."""
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable").astype(np.int32)
    keys <<= bits
    keys |= np.arange(len(keys), dtype=np.int32)
    keys.sort()
    keys &= (1 << bits) - 1
    return keys.astype(np.int32)
