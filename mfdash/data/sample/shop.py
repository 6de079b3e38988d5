"""A year of an invented shop's orders, drawn from what is planted in its catalogue."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.data.dataset import Dataset
from mfdash.data.events import ANONYMOUS, DAY, Events
from mfdash.data.sample.catalogue import DAYS, FIRST_DAY, PARTS, Planted, ShopCatalogue
from mfdash.data.tagging import describe
from mfdash.errors import InputError

FEWEST_ITEMS = 80  # one whole collection
LEAD_IN = 140  # days that are drawn and thrown away, so that habits are already formed when the log begins
GUEST_SHARE = 0.4  # of the visitors. Each places one order
PICKS = 5  # in an order, at the usual demand
LOYALTY = 0.7  # the share of a customer's picks that follow their tastes
COMPANION_CHANCE, SEQUEL_CHANCE, REGULAR_CHANCE, RETURN_CHANCE = 0.5, 0.6, 0.4, 0.02
_BLOCK_LINES = 200_000
_SPAN = LEAD_IN + DAYS


@dataclass(frozen=True, eq=False)
class Shop:
    data: Dataset
    # Indexed by item: title, genres and price; then, where it has one, its season's `peak`, its `launch`, its `cycle`
    # in days, the `sequel` that its buyers take in their next order, and the `companion` that they add to the same one.
    truth: pd.DataFrame

    def frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The order lines and the items, as a shop's own files would hold them."""
        lines = self.data.events.rename(columns={"value": "quantity"}).astype({"quantity": int})
        return lines.sort_values("time", kind="stable", ignore_index=True), self.truth[
            ["title", "genres"]
        ].reset_index()


class _Lines(NamedTuple):
    """A visitor's lines of one day are one order. Days count from the start of the lead-in."""

    visitor: np.ndarray
    day: np.ndarray
    item: np.ndarray

    def take(self, rows: np.ndarray) -> "_Lines":
        return _Lines(*(column[rows] for column in self))

    def plus(self, *others: "_Lines") -> "_Lines":
        return _Lines(*map(np.concatenate, zip(self, *others, strict=True)))


def generate_shop(seed: int = 0, events: int = 100_000, items: int = 800, visits: float = 8, **planted: bool) -> Shop:
    """Exactly `events` order lines, from as many customers as that takes, who come about `visits` times a year.

    `tastes`, `seasons`, `launches`, `cycles`, `sequences` and `baskets` are each planted unless set to False.
    """
    if events < 1 or items < FEWEST_ITEMS or not 1 <= visits <= DAYS:
        raise InputError(f"A shop needs an event or more, {FEWEST_ITEMS} items or more, and 1 to {DAYS} visits.")
    if unknown := planted.keys() - vars(Planted()):
        raise InputError(f"The shop has no {min(unknown)}. It has {', '.join(vars(Planted()))}.")
    rng, chosen = np.random.default_rng(seed), Planted(**planted)
    catalogue = ShopCatalogue.invent(rng, items, chosen)
    aisles, blocks, users, lacking = _Aisles(catalogue), [], 0, events
    while lacking:
        visitors = 20 + int(min(lacking, _BLOCK_LINES) / visits / 3)
        block = _block(rng, catalogue, aisles, visitors, visits, chosen.tastes).take(slice(lacking))
        known = block.user != ANONYMOUS
        is_first = np.diff(block.user[known], prepend=-1) != 0
        block.user[known] = users - 1 + is_first.cumsum()
        users, lacking = users + int(is_first.sum()), lacking - len(block)
        blocks.append((block.take(~known), block.take(known)))
    guests, customers = zip(*blocks, strict=True)
    log = _joined([_joined(list(guests)).sorted(), *customers])
    del blocks, guests, customers
    truth, (order, orders) = catalogue.table(_ids(1, items)), _numbered_orders(log)
    data = Dataset(
        "events",
        _ids(1, users),
        truth.index.rename(None),
        Events(log.user, log.item, log.value, log.time, order=order, price=catalogue.price[log.item]),
        titles=pd.Index(truth["title"].array),
        item_tags=describe(truth[["genres"]], np.arange(items))[0],
        name="Generated shop",
        orders=_ids(100_001, orders),
        listed_items=np.ones(items, bool),
    )
    return Shop(data, truth)


class _Aisles:
    """The whole shop, each department and each collection, as ranges of one shelf from which items are drawn."""

    def __init__(self, catalogue: ShopCatalogue) -> None:
        self.departments = int(catalogue.department.max()) + 1
        aisle = np.concatenate([0 * catalogue.department, 1 + catalogue.department, catalogue.collection])
        aisle[-len(catalogue) :] += 1 + self.departments
        order = np.argsort(aisle, kind="stable")
        self.item = order % len(catalogue)
        appeal = (catalogue.popularity * catalogue.highest_demand)[self.item]
        self.ends, self.mass = appeal.cumsum(), np.bincount(aisle[order], appeal)
        self.draws = self.mass[0] / catalogue.popularity.sum()  # for each pick, since what is out of demand is put back

    def favourites(self, rng: np.random.Generator, visitors: int) -> np.ndarray:
        collections = rng.integers(1 + self.departments, len(self.mass), (visitors, 2))
        return np.column_stack([rng.integers(1, 1 + self.departments, visitors), collections])

    def draw(self, rng: np.random.Generator, aisle: np.ndarray) -> np.ndarray:
        spot = self.mass.cumsum()[aisle] - rng.random(len(aisle)) * self.mass[aisle]
        return self.item[np.searchsorted(self.ends, spot).clip(max=len(self.item) - 1)]


def _block(
    rng: np.random.Generator, catalogue: ShopCatalogue, aisles: _Aisles, visitors: int, visits: float, tastes: bool
) -> Events:
    """The log of some visitors, one after another, each in order of time. Visitors without lines keep their numbers."""
    is_guest = rng.random(visitors) < GUEST_SHARE
    counts = np.where(is_guest, 1, rng.poisson(visits * _SPAN / DAYS * rng.lognormal(-0.3, 0.77, visitors)))
    trips = np.unique(np.arange(visitors).repeat(counts) * _SPAN + rng.integers(_SPAN, size=counts.sum()))
    visitor, day = np.divmod(trips.repeat(rng.poisson(PICKS * aisles.draws, len(trips))), _SPAN)
    aisle = aisles.favourites(rng, visitors)[visitor, rng.integers(3, size=len(visitor))]
    item = aisles.draw(rng, aisle * (rng.random(len(aisle)) < LOYALTY * tastes))
    in_demand = rng.random(len(item)) * catalogue.highest_demand[item] < catalogue.demand(item, day - LEAD_IN)
    picks = _Lines(visitor, day, item).take(in_demand)
    regulars = picks.take(~is_guest[picks.visitor])
    lines = picks.plus(
        _companions(rng, catalogue, picks), *_sequels(rng, catalogue, picks, trips), _refills(rng, catalogue, regulars)
    )
    lines = lines.take((lines.day >= LEAD_IN) & (lines.day < _SPAN))
    return _as_events(rng, lines, len(catalogue), is_guest)


def _companions(rng: np.random.Generator, catalogue: ShopCatalogue, lines: _Lines) -> _Lines:
    added = lines._replace(item=catalogue.companion[lines.item])
    return added.take((added.item >= 0) & (rng.random(len(added.item)) < COMPANION_CHANCE))


def _sequels(rng: np.random.Generator, catalogue: ShopCatalogue, lines: _Lines, trips: np.ndarray) -> list[_Lines]:
    """Each in the visitor's next order, from where it may lead on to its own sequel."""
    found, trips = [], np.append(trips, -1)
    for _ in range(PARTS - 1):
        lines = lines.take((catalogue.sequel[lines.item] >= 0) & (rng.random(len(lines.item)) < SEQUEL_CHANCE))
        visitor, day = np.divmod(trips[np.searchsorted(trips[:-1], lines.visitor * _SPAN + lines.day, "right")], _SPAN)
        lines = _Lines(visitor, day, catalogue.sequel[lines.item]).take(visitor == lines.visitor)
        found.append(lines)
    return found


def _refills(rng: np.random.Generator, catalogue: ShopCatalogue, lines: _Lines) -> _Lines:
    """A few more of the same, a cycle apart, each moved to the nearest day of the week on which its buyer restocks."""
    lines = lines.take((catalogue.cycle[lines.item] > 0) & (rng.random(len(lines.item)) < REGULAR_CHANCE))
    counts = rng.geometric(0.25, len(lines.item))
    refills = lines.take(np.arange(len(counts)).repeat(counts))
    number = 1 + np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    due = refills.day + number * catalogue.cycle[refills.item]
    return refills._replace(day=due + (refills.visitor - due + 3) % 7 - 3)


def _as_events(rng: np.random.Generator, lines: _Lines, items: int, is_guest: np.ndarray) -> Events:
    """With quantities, times of day, and returns, which come in the evening as orders of their own."""
    keys = np.sort((lines.visitor * _SPAN + lines.day) * 2 * items + lines.item)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    quantity = rng.geometric(0.7, len(keys))
    back = np.flatnonzero(rng.random(len(keys)) < RETURN_CHANCE)
    delay = rng.integers(1, 15, len(back))
    is_in_time = keys[back] // (2 * items) % _SPAN + delay < _SPAN
    back, delay = back[is_in_time], delay[is_in_time]
    keys, quantity = np.append(keys, keys[back] + (2 * delay + 1) * items), np.append(quantity, -quantity[back])
    order = np.argsort(keys, kind="stable")
    moment, item = np.divmod(keys[order], items)
    visitor, day = np.divmod(moment // 2, _SPAN)
    number = (np.diff(moment, prepend=-1) != 0).cumsum(dtype=np.int32)
    second = rng.integers(8 * 3600, 20 * 3600, len(keys) + 1)[number]
    second = np.where(moment % 2, 20 * 3600 + second // 6, second)
    time = (FIRST_DAY.astype(int) + day - LEAD_IN) * DAY + second
    user = np.where(is_guest[visitor], ANONYMOUS, visitor).astype(np.int32)
    return Events(user, item.astype(np.int32), quantity[order].astype(np.float32), time)


def _joined(parts: list[Events]) -> Events:
    return Events(**{name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns})


def _numbered_orders(log: Events) -> tuple[np.ndarray, int]:
    """Each line's order, numbered by time, and how many there are. An order is one user at one moment."""
    assert log.time is not None
    starts = np.flatnonzero(np.append(True, (log.time[1:] != log.time[:-1]) | (log.user[1:] != log.user[:-1])))
    number = np.empty(len(starts), np.int32)
    number[np.argsort(log.time[starts] * len(starts) + np.arange(len(starts)))] = np.arange(len(starts))
    return number.repeat(np.diff(starts, append=len(log))), len(starts)


def _ids(first: int, count: int) -> pd.Index:
    return pd.Index(pa.array(np.arange(first, first + count)).cast(pa.large_string()), dtype="str")
