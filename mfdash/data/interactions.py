"""What a log says of each signed-in user, once returns are taken off and repeats are summed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mfdash.compiled import kernel
from mfdash.data.events import Events, EventWord

# What becomes of each event. One event stands for its whole pair: the last, or the rating that counts.
_NOTHING, _REJECTED_PAIR, _REPEAT, _PAIR = range(4)
# How its word makes it count, where its sign does not say.
_BY_SIGN, _INTEREST, _REJECTION = range(3)
_ROLES = {"interest": _INTEREST, "rejection": _REJECTION}


@dataclass(frozen=True, eq=False)
class Interactions:
    """Sparse rows, one a person, each in order of time. Person p's entries run from indptr[p] to indptr[p + 1]."""

    indptr: np.ndarray  # int64
    item: np.ndarray
    value: np.ndarray
    time: np.ndarray | None = None
    weight: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def counts(self) -> np.ndarray:
        return self.indptr[1:] - self.indptr[:-1]

    @cached_property
    def owner(self) -> np.ndarray:
        """The person of each entry."""
        return np.arange(len(self.counts), dtype=np.int32).repeat(self.counts)

    def item_counts(self, items: int) -> np.ndarray:
        """How many entries each of so many items has. `np.bincount` would first copy them all to int64."""
        counts = np.zeros(items, np.int64)
        _count(self.item, counts)
        return counts

    def entries_of(self, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The entries of these people, one person after another, and where each one's begin. UNKNOWN has none."""
        counts = np.where(people < 0, 0, self.counts[people])
        indptr = np.zeros(len(people) + 1, np.int64)
        counts.cumsum(out=indptr[1:])
        return (self.indptr[people] - indptr[:-1]).repeat(counts) + np.arange(indptr[-1]), indptr

    def of(self, people: np.ndarray) -> "Interactions":
        """Nothing is copied for people whose entries follow one another, as everyone's do."""
        starts, stops = self.indptr[people], self.indptr[people + 1]
        if len(people) > 1 and people.min() >= 0 and np.array_equal(starts[1:], stops[:-1]):
            return self._picked(slice(starts[0], stops[-1]), np.append(starts, stops[-1]) - starts[0])
        return self._picked(*self.entries_of(people))

    def row(self, person: int) -> "Interactions":
        """One person's, with nothing copied."""
        start, stop = (0, 0) if person < 0 else self.indptr[person : person + 2]
        return self._picked(slice(start, stop), np.array([0, stop - start]))

    def where(self, kept: np.ndarray) -> "Interactions":
        """The entries of a mask, for the same people."""
        if kept.all():
            return self
        entries = np.flatnonzero(kept)
        return self._picked(entries, np.searchsorted(entries, self.indptr))

    def matrix(self, items: int, values: np.ndarray | None = None) -> sparse.csr_array:
        """People by items, holding one value an entry, or ones. It shares our arrays: never change it in place."""
        values = np.ones(len(self), np.float32) if values is None else values
        return sparse.csr_array((values, self.item, self.indptr.astype(np.int32)), (len(self.counts), items))

    def find(self, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        """The last entry of each pair of a person and an item, or -1."""
        found = np.full(len(owner), -1)
        if len(self) and len(owner):
            order = np.argsort(owner, kind="stable")
            wanted = (np.require(column, np.int64, ["C", "W"]) for column in (owner, item))
            _find(self.indptr, self.item, order, *wanted, max(int(self.item.max()), int(item.max())) + 2, found)
        return found

    def _picked(self, entries: np.ndarray | slice, indptr: np.ndarray) -> "Interactions":
        time, weight = (None if column is None else column[entries] for column in (self.time, self.weight))
        return Interactions(indptr, self.item[entries], self.value[entries], time, weight)


class Tally(NamedTuple):
    evidence: Interactions  # the events that say something of taste; for ratings, the same as `pairs`
    pairs: Interactions  # their sums, each at its last time; for ratings, the latest
    rejected: Interactions  # the pairs that were returned in full, disliked or hidden


def tally(log: Events, users: int, items: int, words: Sequence[EventWord], ratings: bool) -> Tally:
    """A log without repeats or returns shares its arrays with the result."""
    indptr = np.searchsorted(log.user, np.arange(users + 1, dtype=np.int32))
    log, indptr = log.take(slice(indptr[0], None)), indptr - indptr[0]
    whole, fate = Interactions(indptr, log.item, log.value, log.time, log.weight), np.zeros(len(log), np.int8)
    if ratings:
        _latest_ratings(indptr, log.item, log.value, items, fate)
        pairs = whole.where(fate == _PAIR)
        return Tally(pairs, pairs, whole.where(fate == _REJECTED_PAIR))
    roles = np.array([*(_ROLES.get(word.effect, _BY_SIGN) for word in words), _BY_SIGN], np.int8)
    role = np.zeros(len(log), np.int8) if log.word is None else roles[log.word]
    net, sums = log.value.copy(), np.zeros(len(log), np.float32)
    time = np.zeros(len(log), np.int64) if log.time is None else log.time
    _net_events(indptr, log.item, time, role, items, net, sums, fate)
    if (fate == _PAIR).all():
        return Tally(whole, whole, whole.where(fate == _REJECTED_PAIR))
    evidence, pairs = (Interactions(indptr, log.item, value, log.time, log.weight) for value in (net, sums))
    return Tally(evidence.where(fate >= _REPEAT), pairs.where(fate == _PAIR), whole.where(fate == _REJECTED_PAIR))


@kernel
def _count(item: np.ndarray, counts: np.ndarray) -> None:
    for at in range(len(item)):
        counts[item[at]] += 1


@kernel
def _latest_ratings(indptr: np.ndarray, item: np.ndarray, value: np.ndarray, items: int, fate: np.ndarray) -> None:
    """The latest rating stands, and beats a touch."""
    standing = np.full(items, -1)
    for user in range(len(indptr) - 1):
        for at in range(indptr[user], indptr[user + 1]):
            before = standing[item[at]]
            if before >= indptr[user]:
                if np.isnan(value[at]) and not np.isnan(value[before]):
                    continue
                fate[before] = _NOTHING
            standing[item[at]], fate[at] = at, _PAIR


@kernel
def _net_events(
    indptr: np.ndarray,
    item: np.ndarray,
    time: np.ndarray,
    role: np.ndarray,
    items: int,
    net: np.ndarray,
    sums: np.ndarray,
    fate: np.ndarray,
) -> None:
    """A return comes off the latest purchases up to its own moment. What is left of it then cancels nothing."""
    open_purchase, earlier = np.full(items, -1), np.empty(len(item), np.int32)  # a stack of them for each item
    cancelled, rejected, standing = np.full(items, -1), np.full(items, -1), np.full(items, -1)
    for user in range(len(indptr) - 1):
        first, last = indptr[user], indptr[user + 1]
        start = first
        while start < last:
            one, stop, returned = item[start], start, 0.0
            while stop < last and item[stop] == one and time[stop] == time[start]:
                if role[stop] == _REJECTION:
                    rejected[one] = user
                elif net[stop] < 0:
                    returned -= net[stop]
                elif net[stop] > 0 and role[stop] == _BY_SIGN:
                    earlier[stop], open_purchase[one], cancelled[one] = open_purchase[one], stop, -1
                stop += 1
            while returned > 0 and open_purchase[one] >= first:
                at = open_purchase[one]
                if net[at] > returned * (1 + 1e-6):
                    net[at], returned = net[at] - returned, 0.0
                else:
                    net[at], returned, open_purchase[one] = 0, returned - net[at], earlier[at]
                    if earlier[at] < first:
                        cancelled[one] = user
            start = stop
        for at in range(last - 1, first - 1, -1):
            one = item[at]
            if rejected[one] == user or cancelled[one] == user:
                if standing[one] < first:
                    standing[one], fate[at] = at, _REJECTED_PAIR
            elif net[at] > 0:
                fate[at] = _REPEAT
                if standing[one] < first:
                    standing[one], fate[at] = at, _PAIR
                sums[standing[one]] += net[at]


@kernel
def _find(
    indptr: np.ndarray,
    items: np.ndarray,
    order: np.ndarray,
    owner: np.ndarray,
    item: np.ndarray,
    width: int,
    found: np.ndarray,
) -> None:
    entry, person = np.full(width, -1), -1
    for pair in order:
        if owner[pair] != person:
            person = owner[pair]
            for at in range(indptr[person], indptr[person + 1]):
                entry[items[at]] = at
        if person >= 0 and entry[item[pair]] >= indptr[person]:
            found[pair] = entry[item[pair]]
