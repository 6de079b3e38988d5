"""Whom to offer an item, several, or a genre."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.data.consent import recipients
from mfdash.data.dataset import Dataset
from mfdash.data.ids import as_text, encode, listed
from mfdash.errors import InputError
from mfdash.models.blend.scorer import Blend
from mfdash.models.model import Model
from mfdash.models.new_items import new_item_scorer
from mfdash.recommend.filters import positions_of, tagged
from mfdash.recommend.lists import scores_for
from mfdash.recommend.new_items import interest_in_new, is_described
from mfdash.recommend.reasons import reasons_for
from mfdash.recommend.similar import best
from mfdash.training.chances import Chances, chances_for

MOST_ITEMS = 100  # of many items, the best sellers stand for all


@dataclass(frozen=True)
class Audience:
    """Where no chance can be had, `users` has a score in its place, and `forecast` and `period` are None."""

    users: pd.DataFrame  # rank, user, chance[, item, title][, prediction][, reason]
    eligible: int  # how many users there were to choose from
    items: int  # how many items it is for
    forecast: pd.DataFrame | None = None  # size, expected, low, high: the buyers among the best so many users
    period: str | None = None  # that the chances are for, such as "in the next 14 days"
    note: str = ""

    def verdict(self, size: int) -> str:
        """On the best so many users."""
        if self.forecast is None or not self.eligible:
            return f"These are the best {min(size, self.eligible):,} of {self.eligible:,} users."
        row = self.forecast.iloc[min(size, self.eligible) - 1]
        return (
            f"Of the best {row['size']:,.0f} of {self.eligible:,} users, about {row['expected']:,.0f} should take "
            f"{'it' if self.items == 1 else 'one of these'} {self.period}, with a mail or without. To judge by past "
            f"forecasts, it could be from {np.floor(row['low']):,.0f} to {np.ceil(row['high']):,.0f}."
        )


def audience(
    model: Model,
    items: Any = None,
    n: int | None = None,
    genres: Any = None,
    seen: bool = False,
    users: Any = None,
    reasons: bool = False,
) -> Audience:
    data = model.data
    data.require_rows()
    places = _places(data, items, genres)
    eligible = _eligible(data, places, seen, users)
    count, sold = int(eligible.sum()), places[data.item_counts[places] > 0]
    if not len(sold):
        note = "Nobody has it yet, so users are ranked by its title and genres, and no chance can be given."
        return Audience(
            audience_of_new(model, data, places[:MOST_ITEMS], n, users, reasons), count, len(places), note=note
        )
    notes = []
    if len(sold) < len(places):
        notes.append(f"{len(places) - len(sold):,} of the items have no rows, and are passed over.")
    if len(sold) > MOST_ITEMS:
        notes.append(f"The chances are for the {MOST_ITEMS} best sellers of its {len(sold):,} items.")
    if (chances := chances_for(data)) is None:
        notes.append("There are too few rows to learn chances from, so users are ranked by the model's score.")
        table = _by_score(model, sold[np.argsort(-data.item_counts[sold])[:MOST_ITEMS]], eligible, n, seen, reasons)
        return Audience(table, count, len(places), note=" ".join(notes))
    sold = sold[np.argsort(-chances.evidence.selling[sold], kind="stable")[:MOST_ITEMS]]
    people = np.flatnonzero(eligible)
    chance, likeliest = chances.of_any(people, sold)
    order, chosen = best(chance, np.ones(len(people), bool), _length(n, count))
    table = _table(model, people[order], likeliest[order], {"chance": chosen}, len(sold) > 1, seen, reasons)
    return Audience(table, count, len(places), _forecast(chance, chances), period_of(chances), " ".join(notes))


def best_users(model: Model, item: Any, n: int, seen: bool, users: Any, reasons: bool) -> pd.DataFrame:
    """A named preset ranks users by its own score. The blend's scores don't compare users, so it ranks by chance."""
    data, place = model.data, given.known_item(model.data, item)
    data.require_rows()
    if isinstance(model.scorer, Blend) or not data.item_counts[place]:
        table = audience(model, [data.items[place]], given.length(n, len(data.users)), None, seen, users, reasons).users
        if "chance" in table:
            table.insert(2, "score", table["chance"])
        return table
    places = np.array([place])
    return _by_score(model, places, _eligible(data, places, seen, users), n, seen, reasons)


def audience_of_new(
    model: Model, data: Dataset, items: np.ndarray, n: int | None, users: Any, reasons: bool
) -> pd.DataFrame:
    """`data` is the model's own, or that with more items."""
    if not len(items := np.array([item for item in items if is_described(data, item)])):
        raise InputError("It has no rows, and shares no word or genre with another item, so there is nothing to go on.")
    people = np.flatnonzero(_eligible(model.data, items[items < len(model.data.items)], True, users))
    interest = interest_in_new(data, model.histories(people), items)
    order, scores = best(np.logaddexp.reduce(interest, axis=1), np.ones(len(people), bool), _length(n, len(people)))
    table = given.ranked(user=data.users[people[order]], score=scores)
    if reasons:
        pairs = model.histories(people[order]), np.arange(len(order)), items[interest[order].argmax(axis=1)]
        table["reason"] = reasons_for(model, new_item_scorer(data), *pairs, np.zeros(len(data.items), bool))
    return table


def period_of(chances: Chances) -> str:
    if chances.days:
        return "in the next day" if chances.days == 1 else f"in the next {chances.days} days"
    return "at their next visit" if chances.holdout == "next" else "as their histories grow by a quarter"


def _places(data: Dataset, items: Any, genres: Any) -> np.ndarray:
    names = given.names(items)
    places = positions_of(data, names)
    if (places < 0).any():
        raise InputError(f"There is no item with the id or title {listed(names[places < 0])}.")
    if genres is not None:
        places = np.append(places, np.flatnonzero(tagged(data.item_tags, len(data.items), genres, "genre")))
    if not len(places):
        raise InputError("Name an item or a genre to find an audience for.")
    return pd.unique(places)


def _eligible(data: Dataset, items: np.ndarray, seen: bool, users: Any) -> np.ndarray:
    """Without `seen`, whoever has any of the items is left out. So is whoever rejected all of them."""
    if seen not in (False, True):
        raise InputError(f"seen must be False or True, not {seen!r}.")
    eligible = recipients(data) if users is None else data.user_counts > 0
    asked = np.bincount(items, minlength=len(data.items)) > 0
    if not seen:
        eligible[data.user[asked[data.item]]] = False
    rejections = np.bincount(data.rejected.owner[asked[data.rejected.item]], minlength=len(eligible))
    eligible &= rejections < max(len(items), 1)
    if users is not None:
        places = encode(data.users, as_text(users))
        eligible &= np.bincount(places[places >= 0], minlength=len(eligible)) > 0
    return eligible


def _length(n: int | None, most: int) -> int:
    return most if n is None else given.length(n, most)


def _by_score(
    model: Model, items: np.ndarray, eligible: np.ndarray, n: int | None, seen: bool, reasons: bool
) -> pd.DataFrame:
    everyone = np.arange(len(eligible))
    table = np.stack([scores_for(model, everyone, np.full(len(everyone), item), seen) for item in items])
    users, scores = best(table.max(axis=0), eligible, _length(n, len(eligible)))
    return _table(model, users, items[table.argmax(axis=0)[users]], {"score": scores}, len(items) > 1, seen, reasons)


def _table(
    model: Model, users: np.ndarray, items: np.ndarray, figure: dict, several: bool, seen: bool, reasons: bool
) -> pd.DataFrame:
    data = model.data
    named = {"item": data.items[items], "title": data.labels[items]} if several else {}
    table = given.ranked(user=data.users[users], **figure, **named)
    pairs = model.histories(users), np.arange(len(users)), items
    if model.predictor is not None:
        table["prediction"] = model.predictor.interval(*pairs)[0]
    if reasons:
        scorer = model.ranker.with_repeats if seen else model.ranker
        table["reason"] = reasons_for(model, scorer, *pairs, np.zeros(len(data.items), bool))
    return table


def _forecast(chance: np.ndarray, chances: Chances) -> pd.DataFrame:
    size, expected = np.arange(1, len(chance) + 1), np.sort(chance)[::-1].cumsum(dtype=np.float64)
    low, high = (np.minimum(expected * error, size) for error in chances.errors)
    return pd.DataFrame({"size": size, "expected": expected, "low": low, "high": high})
