"""Rules as they bear on one data set: masks of its items, and the places of a list that are spoken for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.data.ids import as_text, named_items
from mfdash.data.tags import Tags
from mfdash.errors import InputError
from mfdash.memo import remembered
from mfdash.models.rules import NO_RULES, Rules, Sent
from mfdash.models.tfidf import item_terms

USUAL_LENGTH = 10
FEW_NAMES = 50
UNTOUCHED = "Nobody has touched it yet."
_NOWHERE = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class Filters:
    """The saved rules together with a call's own. An item must pass both; otherwise the call's rule prevails."""

    rules: Rules  # the numbers that hold
    demands: dict[str, np.ndarray]  # what to say of an item that a rule bars, and the mask of those that pass it
    records: dict[str, np.ndarray]  # likewise for the rules about an item's sales, which a pin overrules
    blocked: np.ndarray  # neither listed nor given as a reason
    touched: np.ndarray  # some user has it
    new: np.ndarray  # the items without rows that may be listed
    pin: np.ndarray  # positions
    boost: np.ndarray | None  # a factor for each item
    sent: tuple[sparse.csr_array, ...]  # users by items

    @classmethod
    def of(cls, data: Dataset, saved: Rules = NO_RULES, own: Rules = NO_RULES) -> "Filters":
        return _filters(data, saved, own) if own else _saved_filters(data, saved)

    @property
    def n(self) -> int:
        return self.rules.n or USUAL_LENGTH

    @property
    def seen(self) -> bool | Literal["only"]:
        return self.rules.seen or False

    @cached_property
    def passing(self) -> np.ndarray:
        """The items that no rule bars, with rows or without."""
        return np.logical_and.reduce([~self.blocked, *self.demands.values(), *self.records.values()])

    @cached_property
    def allowed(self) -> np.ndarray:
        """The items that the model's own scorer may list."""
        return self.passing & self.touched

    @cached_property
    def is_plain(self) -> bool:
        """Whether a list is just the best of the allowed items."""
        rules = self.rules
        shaped = rules.repeats or rules.per_genre or rules.variety or self.sent or len(self.pin) or self.new.any()
        return not shaped and self.boost is None

    @cached_property
    def for_baskets(self) -> "Filters":
        """Without the rules about a user's own list. A basket may get an item that only anonymous visitors took."""
        rules = replace(self.rules, seen=None, repeats=None, new_items=None)
        new = self.new & (rules.allow is not None)
        return replace(self, rules=rules, touched=~new, new=new, pin=_NOWHERE, sent=())

    def barring(self, item: int) -> list[str]:
        """Why an item is in nobody's list."""
        if item in self.pin or self.new[item]:
            return []
        masks = {UNTOUCHED: self.touched, **self.records, **self.demands}
        return [why for why, passes in masks.items() if not passes[item]]

    def within(self, items: np.ndarray, why: str) -> "Filters":
        """With one more mask that an item must pass."""
        demands = self.demands | {why: items & self.demands.get(why, True)}
        return replace(self, demands=demands, new=self.new & items, pin=self.pin[items[self.pin]])

    def sent_to(self, users: np.ndarray) -> sparse.csr_array | None:
        """What each of these users was sent, as rows of ones. UNKNOWN was sent nothing."""
        rows = [matrix[users] for matrix in self.sent]
        return sum(rows[1:], rows[0]).sign() if rows else None


def tagged(tags: Tags, owners: int, wanted: object, noun: str) -> np.ndarray:
    """A mask of the owners that have any of these genres or attributes."""
    return _having(tags, owners, find_tags(tags.names, wanted, noun))


def find_tags(names: pd.Index, wanted: object, noun: str) -> np.ndarray:
    """The positions of genres or attributes, named in any case."""
    asked, folded = as_text(wanted), names.str.casefold()
    for name in asked[~asked.str.casefold().isin(folded)]:
        known = f"There are {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}"
        raise InputError(f"There is no {noun} called {name!r}. {known if len(names) else f'The data has no {noun}s.'}")
    return np.flatnonzero(folded.isin(asked.str.casefold()))


def positions_of(data: Dataset, names: pd.Index) -> np.ndarray:
    """Of each id or whole title, or UNKNOWN. Of the items that share a title, the one that most users have."""
    if len(names) <= FEW_NAMES:  # pandas takes far longer to look up a list than a few single names
        places = np.array([data.items.get_loc(name) if name in data.items else -1 for name in names.to_list()], int)
    else:
        places = data.items.get_indexer(names)
    if data.titles is not None and len(others := np.flatnonzero(places < 0)):
        titles, items = _titles(data)
        places[others] = items[titles.get_indexer(names[others])]
    return places


def has_no_rows(data: Dataset) -> np.ndarray:
    """A mask of the items that are known from a side file alone."""
    return (data.item_counts == 0) & (np.bincount(data.log.item, minlength=len(data.items)) == 0)


@remembered
def _titles(data: Dataset) -> tuple[pd.Index, np.ndarray]:
    order = np.argsort(-data.item_counts, kind="stable")
    order = order[~data.labels[order].duplicated()]
    return data.labels[order], np.append(order, -1)


def _having(tags: Tags, owners: int, wanted: np.ndarray) -> np.ndarray:
    return np.bincount(tags.owner[np.isin(tags.tag, wanted)], minlength=owners) > 0


@remembered
def _saved_filters(data: Dataset, saved: Rules) -> Filters:
    return _filters(data, saved, NO_RULES)


def _filters(data: Dataset, saved: Rules, own: Rules) -> Filters:
    rules = replace(saved, **own.given)
    if own.seen is not None and own.repeats is None:
        rules = replace(rules, repeats=None)
    elif own.repeats:
        rules = replace(rules, seen=None)
    demands = dict(_saved_demands(data, saved))
    for why, passes in _demands(data, own).items():
        demands[why] = passes & demands.get(why, True)
    wanted, records = np.logical_and.reduce([np.ones(len(data.items), bool), *demands.values()]), _records(data, rules)
    blocked = ~demands.get("It is blocked.", np.ones(len(data.items), bool))
    pin = _NOWHERE if rules.pin is None else pd.unique(positions_of(data, rules.pin))
    pin = pin[(pin >= 0) & wanted[pin]].astype(np.int32)
    boost = None
    if rules.boost:
        boost = np.ones(len(data.items) + 1, np.float32)
        boost[positions_of(data, as_text(list(rules.boost)))] = list(rules.boost.values())
        boost[-1] = 1
    sent = tuple(
        _sent_matrix(data, one) if one is saved.sent else _as_matrix(data, one) for one in (saved.sent, own.sent) if one
    )
    new = _new(data, rules, wanted, records)
    return Filters(rules, demands, records, blocked, data.item_counts > 0, new, pin, boost, sent)


def _demands(data: Dataset, rules: Rules) -> dict[str, np.ndarray]:
    demands, tags = {}, data.item_tags
    if rules.genres is not None:
        genres = np.flatnonzero(tags.names.str.casefold().isin(rules.genres.str.casefold()))
        demands["It has none of the chosen genres."] = _having(tags, len(data.items), genres)
    if rules.allow is not None:
        demands["It is not among the allowed items."] = named_items(data.items, data.labels, rules.allow)
    if rules.in_stock is not None:
        demands["It is not in stock."] = named_items(data.items, data.labels, rules.in_stock)
    if rules.block is not None:
        demands["It is blocked."] = ~named_items(data.items, data.labels, rules.block)
    return demands


_saved_demands = remembered(_demands)


def _records(data: Dataset, rules: Rules) -> dict[str, np.ndarray]:
    records = {}
    if (rules.min_ratings or 0) > 1:
        records[f"Fewer than {rules.min_ratings:,} users have it."] = data.item_counts >= rules.min_ratings
    if rules.since is not None and data.item_last_times is not None:
        records["Nobody has touched it lately."] = data.item_last_times >= rules.since
    if rules.sold_within and data.has_dates and (last := data.item_last_times) is not None:
        selling = (last > (data.now or 0) - rules.sold_within * DAY) | (last == np.iinfo(np.int64).min)
        records[f"Nobody has taken it in the last {rules.sold_within:,} days."] = selling
    return records


def _new(data: Dataset, rules: Rules, wanted: np.ndarray, records: dict[str, np.ndarray]) -> np.ndarray:
    """Places that are kept for new items ask for no record of sales. Nothing can rank an item that has no terms."""
    new = np.zeros(len(wanted), bool)
    if rules.allow is not None:
        new |= np.logical_and.reduce([wanted, data.item_counts == 0, *records.values()])
    if rules.new_items:
        new |= wanted & has_no_rows(data)
    if not new.any() or not data.has_rows or rules.seen == "only":
        return np.zeros(len(wanted), bool)
    return new & (np.diff(item_terms(data).matrix.indptr) > 0)


def _as_matrix(data: Dataset, sent: Sent) -> sparse.csr_array:
    """With one more row, an empty one, for UNKNOWN."""
    user, item = data.users.get_indexer(sent.users)[sent.user], positions_of(data, sent.items)[sent.item]
    known = (user >= 0) & (item >= 0)
    ones = np.ones(np.count_nonzero(known), np.float32)
    return sparse.csr_array((ones, (user[known], item[known])), (len(data.users) + 1, len(data.items)))


_sent_matrix = remembered(_as_matrix)
