"""The rules for lists that are saved with a model. They name ids and not positions, so they outlive a refit."""

from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np
import pandas as pd

from mfdash import checks

MOST_BOOST = 20


@dataclass(frozen=True, eq=False)
class Sent:
    """Which users were sent which items before. `user` and `item` are positions among its own ids."""

    tag = "sent"

    users: pd.Index
    items: pd.Index
    user: np.ndarray  # int32
    item: np.ndarray

    def __len__(self) -> int:
        return len(self.user)

    def __repr__(self) -> str:
        return f"<{len(self):,} items sent to {len(self.users):,} users>"

    @classmethod
    def of(cls, pairs: pd.DataFrame) -> "Sent":
        pairs = pairs[["user", "item"]].dropna().drop_duplicates()
        (user, users), (item, items) = pd.factorize(pairs["user"]), pd.factorize(pairs["item"])
        return cls(users, items, user.astype(np.int32), item.astype(np.int32))

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame({"user": self.users[self.user], "item": self.items[self.item]})


@dataclass(frozen=True, eq=False)
class Rules:
    """None is no rule. Items are named by id or by whole title."""

    tag = "rules"

    n: int | None = None  # the length of a list
    genres: pd.Index | None = None  # keep items that have any of these
    allow: pd.Index | None = None  # keep only these; any of them that has no rows is ranked by its title and genres
    in_stock: pd.Index | None = None  # keep only these
    block: pd.Index | None = None
    min_ratings: int | None = None  # or users, for events
    since: int | None = None  # keep items that someone has touched from this time on
    sold_within: int | None = None  # leave out what nobody has taken in so many days before the log's end
    seen: bool | Literal["only"] | None = None  # let a list hold what its user already has, or nothing else
    repeats: int | None = None  # places kept for what the user already has
    new_items: int | None = None  # places kept for items without rows
    pin: pd.Index | None = None  # these come first
    boost: dict[str, float] | None = None  # an item's rank is divided by its factor
    per_genre: int | None = None  # the most items of one genre
    variety: float | None = None  # from 0, the plain order, to 1
    sent: Sent | None = None

    def __bool__(self) -> bool:
        return bool(self.given)

    def __repr__(self) -> str:
        shown = {name: _brief(value) for name, value in self.given.items()}
        return f"Rules({', '.join(f'{name}={value}' for name, value in shown.items())})"

    @property
    def given(self) -> dict[str, Any]:
        """Those that are set."""
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) is not None}

    def check(self) -> None:
        """Raises a ValueError unless what was loaded can be applied."""
        checks.require(all(value is None or value >= 1 for value in (self.n, self.per_genre, self.sold_within)))
        checks.require(min(self.repeats or 0, self.new_items or 0) >= 0 and 0 <= (self.variety or 0) <= 1)
        checks.require(all(1 / MOST_BOOST <= factor <= MOST_BOOST for factor in (self.boost or {}).values()))
        if (sent := self.sent) is not None:
            checks.positions(sent.user, len(sent), len(sent.users))
            checks.positions(sent.item, len(sent), len(sent.items))


NO_RULES = Rules()


def _brief(value: Any) -> str:
    if isinstance(value, pd.Index):
        return repr(value.to_list()) if len(value) <= 5 else f"<{len(value):,} names>"
    return repr(value)
