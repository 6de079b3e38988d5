"""Which items a list may hold, and how varied it should be."""

import numbers
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset, Tags
from mfdash.data.ids import as_text, named_items
from mfdash.errors import InputError


@dataclass(frozen=True)
class Filters:
    genres: Any = None  # keep items that have any of these
    allow: Any = None  # keep only these items
    block: Any = None
    min_ratings: int = 1  # or users, for events
    since: Any = None  # keep items that someone has touched from this date on
    seen: bool | Literal["only"] = False  # let a list hold what its user already has, or nothing else
    variety: float = 0.0  # from 0, the plain order, to 1

    def __post_init__(self) -> None:
        if self.seen not in (False, True, "only"):
            raise InputError(f'seen must be False, True or "only", not {self.seen!r}.')
        if not isinstance(self.variety, numbers.Real) or not 0 <= self.variety <= 1:
            raise InputError(f"variety must be a number from 0 to 1, not {self.variety!r}.")
        if not isinstance(self.min_ratings, numbers.Integral) or self.min_ratings < 0:
            raise InputError(f"min_ratings must be a whole number from 0 up, not {self.min_ratings!r}.")

    @classmethod
    def of(cls, **given: Any) -> "Filters":
        names = [one.name for one in fields(cls)]
        for name in given.keys() - names:
            raise InputError(f"There is no filter called {name}. The filters are {', '.join(names)}.")
        return cls(**given)

    def rules(self, data: Dataset) -> dict[str, np.ndarray]:
        """For each rule, what it says of the items that it bars, and the mask of those that pass."""
        rules = {"Nobody has touched it yet.": data.item_counts > 0}
        if self.min_ratings > 1:
            rules[f"Fewer than {self.min_ratings:,} users have it."] = data.item_counts >= self.min_ratings
        if self.genres is not None and len(as_text(self.genres)):
            rules["It has none of the chosen genres."] = tagged(data.item_tags, len(data.items), self.genres, "genre")
        if self.since is not None:
            rules["Nobody has touched it lately."] = _touched_since(data, self.since)
        if self.allow is not None:
            rules["It is not among the allowed items."] = named_items(data.items, data.labels, self.allow, "allow")
        if self.block is not None:
            rules["It is blocked."] = ~self.blocked(data)
        return rules

    def blocked(self, data: Dataset) -> np.ndarray:
        """The items that are neither listed nor given as a reason."""
        if self.block is None:
            return np.zeros(len(data.items), bool)
        return named_items(data.items, data.labels, self.block, "block")

    def allowed(self, data: Dataset) -> np.ndarray:
        return np.logical_and.reduce(list(self.rules(data).values()))


def tagged(tags: Tags, owners: int, wanted: Any, noun: str) -> np.ndarray:
    """A mask of the owners that have any of these genres or attributes."""
    return np.bincount(tags.owner[np.isin(tags.tag, find_tags(tags.names, wanted, noun))], minlength=owners) > 0


def find_tags(names: pd.Index, wanted: Any, noun: str) -> np.ndarray:
    """The positions of genres or attributes, named in any case."""
    wanted, folded = as_text(wanted), names.str.casefold()
    for name in wanted[~wanted.str.casefold().isin(folded)]:
        known = f"There are {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}"
        raise InputError(f"There is no {noun} called {name!r}. {known if len(names) else f'The data has no {noun}s.'}")
    return np.flatnonzero(folded.isin(wanted.str.casefold()))


def _touched_since(data: Dataset, date: Any) -> np.ndarray:
    from mfdash.data.times import as_seconds

    if data.item_last_times is None:
        raise InputError("since needs a time column, and this model's data has none.")
    return data.item_last_times >= as_seconds(date, like=data)[0]
