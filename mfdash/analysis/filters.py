"""Which items a list may hold, and how varied it should be."""

import numbers
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.ids import UNKNOWN, as_text, encode
from mfdash.errors import InputError


@dataclass(frozen=True)
class Filters:
    genres: Any = None  # keep items that have any of these
    allow: Any = None  # keep only these items
    block: Any = None
    min_ratings: int = 1  # or users, for events
    seen: bool = False  # let a list hold what its user already has
    variety: float = 0.0  # from 0, the plain order, to 1

    def __post_init__(self) -> None:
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
            tags = data.item_tags
            owners = tags.owner[np.isin(tags.tag, find_tags(tags.names, self.genres, "genre"))]
            rules["It has none of the chosen genres."] = _mask(data, owners)
        if self.allow is not None:
            rules["It is not among the allowed items."] = _mask(data, encode(data.items, as_text(self.allow)))
        if self.block is not None:
            rules["It is blocked."] = ~_mask(data, encode(data.items, as_text(self.block)))
        return rules

    def allowed(self, data: Dataset) -> np.ndarray:
        return np.logical_and.reduce(list(self.rules(data).values()))


def find_tags(names: pd.Index, wanted: Any, noun: str) -> np.ndarray:
    """The positions of genres or attributes, named in any case."""
    wanted, folded = as_text(wanted), names.str.casefold()
    for name in wanted[~wanted.str.casefold().isin(folded)]:
        known = f"There are {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}"
        raise InputError(f"There is no {noun} called {name!r}. {known if len(names) else f'The data has no {noun}s.'}")
    return np.flatnonzero(folded.isin(wanted.str.casefold()))


def _mask(data: Dataset, items: np.ndarray) -> np.ndarray:
    mask = np.zeros(len(data.items), bool)
    mask[items[items != UNKNOWN]] = True
    return mask
