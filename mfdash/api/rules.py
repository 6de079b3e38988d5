"""Rules for lists, from what a caller says: checked, and refused where they contradict each other."""

import numbers
import warnings
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from mfdash.api.id_files import misfits, read_sent
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.data.ids import as_text, listed
from mfdash.errors import InputError
from mfdash.memo import remembered
from mfdash.models.model import Model
from mfdash.models.rules import MOST_BOOST, NO_RULES, Rules, Sent
from mfdash.recommend.filters import Filters, find_tags, positions_of

NAMES = [one.name for one in fields(Rules)]
SELLING_DAYS = (14, 28, 56, 91, 182, 365)
STILL_SELLING = 0.99  # of the latest sales must be of items that the rule would have kept
_LEAST = {"n": 1, "min_ratings": 0, "sold_within": 1, "repeats": 0, "new_items": 0, "per_genre": 1}
_PURPOSES = {"allow": "to allow", "block": "to block", "in_stock": "in stock", "pin": "to pin", "boost": "to boost"}


def filters_for(model: Model, given: Mapping[str, Any], n: int | None = None) -> Filters:
    """A call's own rules on top of the saved ones. `rules=` stands in for those: other `Rules`, or False for none."""
    given = dict(given)
    saved = given.pop("rules", None)
    if not isinstance(saved, Rules | bool | None):
        raise InputError("rules must be False, or the rules of a model.")
    saved = model.rules if saved is None or saved is True else saved or NO_RULES
    if not given:
        return Filters.of(model.data, saved)
    own = Rules(**_normalised(model.data, given))
    _require_agreement(model.data, replace(own, n=n or saved.n))
    return Filters.of(model.data, saved, own)


def changed(data: Dataset, rules: Rules, **changes: Any) -> Rules:
    """A set of rules to save. None removes a rule. A new set starts by leaving out what has stopped selling."""
    is_new = rules.given.keys() <= {"n"} and any(value is not None for name, value in changes.items() if name != "n")
    if is_new and data.kind == "events" and data.has_dates and data.has_rows:
        rules = replace(rules, sold_within=selling_days(data))
    rules = replace(rules, **_normalised(data, changes, strict=True))
    _require_agreement(data, rules)
    filters = Filters.of(data, own=rules)
    if not (filters.allowed | filters.new).any() and not len(filters.pin):
        barring = [
            why for why, passes in (filters.demands | filters.records).items() if not passes[filters.touched].all()
        ]
        raise InputError(f"No item passes all these rules. Of every item, one of these is true: {' '.join(barring)}")
    if changes.get("new_items") and not filters.new.any():
        raise InputError(
            "Places are kept for new items, and there is none that passes the rules. A new item is one that the "
            "file of items describes, and that has no rows yet."
        )
    return rules


@remembered
def selling_days(data: Dataset) -> int:
    """The fewest days without a sale after which, to judge by the latest sales, an item hardly ever sells again."""
    taken = data.taken
    item, time, cut = data.log.item[taken], np.asarray(data.log.time)[taken], (data.now or 0) - SELLING_DAYS[0] * DAY
    last = np.full(len(data.items), -np.inf)
    np.maximum.at(last, item[time <= cut], time[time <= cut].astype(float))
    silences = (cut - last[item[time > cut]]) / DAY
    silences = silences[np.isfinite(silences)]
    fitting = (days for days in SELLING_DAYS if len(silences) and np.mean(silences < days) >= STILL_SELLING)
    return next(fitting, SELLING_DAYS[-1])


def described(rules: Rules) -> dict[str, str]:
    """A few words for each rule that is in force, by its name."""

    def few(names: Any) -> str:
        return "1 item" if len(names) == 1 else f"{len(names):,} items"

    words = {
        "n": lambda n: f"lists of {n}",
        "genres": lambda genres: f"only {', '.join(genres[:3])}{' and more' * (len(genres) > 3)}",
        "allow": lambda names: f"only {few(names)}",
        "in_stock": lambda names: f"{few(names)} in stock",
        "block": lambda names: f"{few(names)} blocked",
        "min_ratings": lambda least: f"at least {least:,} users",
        "since": lambda time: f"in use since {np.datetime64(time, 's').astype('datetime64[D]')}",
        "sold_within": lambda days: f"taken in the last {days:,} days",
        "seen": lambda seen: "only repeats" if seen == "only" else "repeats mixed in",
        "repeats": lambda places: f"{places} for repeats",
        "new_items": lambda places: f"{places} for new items",
        "pin": lambda names: f"{few(names)} pinned",
        "boost": lambda names: f"{few(names)} boosted",
        "per_genre": lambda most: f"at most {most} of a genre",
        "variety": lambda variety: f"variety {variety:g}",
        "sent": lambda sent: f"not the {len(sent):,} sent before",
    }
    return {name: words[name](value) for name, value in rules.given.items() if isinstance(value, pd.Index) or value}


def item_ids(data: Dataset, names: Any) -> list[str]:
    """The ids of those of these ids or whole titles that fit an item."""
    places = positions_of(data, as_text(names))
    return data.items[pd.unique(places[places >= 0])].to_list()


def unknown_items(data: Dataset, names: Any) -> pd.Index:
    """The names that are no item's id or whole title."""
    names = as_text(names)
    return names[positions_of(data, names) < 0]


def _normalised(data: Dataset, given: Mapping[str, Any], strict: bool = False) -> dict[str, Any]:
    for name in given.keys() - NAMES:
        raise InputError(f"There is no filter called {name}. The filters are {', '.join(NAMES[1:])}.")
    return {name: None if value is None else _value(data, name, value, strict) for name, value in given.items()}


def _value(data: Dataset, name: str, value: Any, strict: bool) -> Any:
    if name in _LEAST:
        if not isinstance(value, numbers.Integral) or value < _LEAST[name]:
            raise InputError(f"{name} must be a whole number from {_LEAST[name]} up, not {value!r}.")
        if name == "sold_within" and not data.has_dates:
            raise InputError("sold_within needs dates, and this model's data has none.")
        if name == "per_genre" and not len(data.item_tags):
            raise InputError("per_genre needs genres, and this model's data has none.")
        return min(int(value), 10**9)
    if name == "boost":
        return _boosts(data, value)
    if name in _PURPOSES:
        return _known(
            data, name, as_text(list(value) if isinstance(value, set | frozenset) else value).unique(), strict
        )
    if name == "genres":
        return data.item_tags.names[find_tags(data.item_tags.names, value, "genre")] if len(as_text(value)) else None
    if name == "since":
        from mfdash.data.times import as_seconds

        if data.log.time is None:
            raise InputError("since needs a time column, and this model's data has none.")
        return int(as_seconds(value, like=data)[0])
    if name == "seen":
        if not np.isscalar(value) or value not in (False, True, "only"):
            raise InputError(f'seen must be False, True or "only", not {value!r}.')
        return "only" if value == "only" else bool(value)
    if name == "variety":
        if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
            raise InputError(f"variety must be a number from 0 to 1, not {value!r}.")
        return float(value)
    if isinstance(value, Sent):
        return value
    for said in misfits(sent := read_sent(value, data), data):
        warnings.warn(f"Of what was sent before, {said}", stacklevel=2)
    return sent


def _known(data: Dataset, name: str, names: pd.Index, strict: bool) -> pd.Index:
    """A name that fits nothing stays in its list, since the item may come with newer rows."""
    if len(unknown := unknown_items(data, names)):
        problem = f"Among the items {_PURPOSES[name]}, there is no id or title {listed(unknown)}."
        if name in ("pin", "boost") or (strict and len(unknown) == len(names)):
            raise InputError(problem)
        warnings.warn(problem, stacklevel=2)
    return names


def _boosts(data: Dataset, given: Any) -> dict[str, float]:
    factors = dict(given) if isinstance(given, Mapping) else dict.fromkeys(as_text(given), 3.0)
    for item, factor in factors.items():
        if not isinstance(factor, numbers.Real) or not 1 / MOST_BOOST <= float(factor) <= MOST_BOOST:
            raise InputError(f"The boost of {item!r} must be from {1 / MOST_BOOST:g} to {MOST_BOOST}, not {factor!r}.")
    return dict(zip(_known(data, "boost", as_text(list(factors)), True), map(float, factors.values()), strict=True))


def _require_agreement(data: Dataset, rules: Rules) -> None:
    if rules.repeats and rules.seen:
        raise InputError(
            "repeats keeps a number of places for repeats, and seen lets in any number. Give one of the two."
        )
    if rules.new_items and rules.seen == "only":
        raise InputError('seen="only" gives repeats alone, so new_items can keep no place for new items.')
    pinned, boosted = as_text([]) if rules.pin is None else rules.pin, as_text(list(rules.boost or ()))
    if not (len(pinned) or len(boosted) or rules.repeats or rules.new_items):
        return
    filters = Filters.of(data, own=replace(rules, sent=None, new_items=None))
    kept = {"pinned": len(pinned), "for repeats": rules.repeats or 0, "for new items": rules.new_items or 0}
    if sum(kept.values()) > filters.n:
        places = ", ".join(f"{count:,} {purpose}" for purpose, count in kept.items() if count)
        raise InputError(f"Lists are {filters.n:,} long, and the rules keep {sum(kept.values()):,} places: {places}.")
    for done, names, masks in (
        ("pinned", pinned, filters.demands),
        ("boosted", boosted, filters.demands | filters.records),
    ):
        places_of = positions_of(data, names)
        for why, passes in masks.items():
            for name in names[(places_of >= 0) & ~passes[places_of]]:
                raise InputError(f"{name!r} is {done}, but another rule keeps it out of every list. {why}")
