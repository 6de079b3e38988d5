"""Histories as weights. Every personal signal is a sum over a history's items, each weighted in one of these ways.

A basket is one person at one moment, and its rows weigh 1 / sqrt(its size). Below, b counts baskets back from the last.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mfdash.compiled import kernel
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.data.interactions import Interactions
from mfdash.memo import remembered
from mfdash.models.histories import Histories
from mfdash.models.settings import Settings
from mfdash.models.weighting import liking_cut

# Views, of unit length: every item alike; by how much it was liked or taken; by 1 / (1 + b / 2); and by 0.4^b.
VIEWS = ("whole", "keen", "recent", "latest")
LATEST_DECAY = 0.4
# Habits: the share of the baskets that held the item, at these decays a basket, and then at a half-life in days.
HABIT_DECAYS = (1.0, 0.8, 0.3)
HABIT_DAYS = 30.0
# Memories, which the next factors read: decays a basket.
MEMORY_DECAYS = (0.0, 0.6, 0.9, 0.99)
DISLIKED_SHARE = 0.25  # of a rating scale, at its bottom
DISTRUSTED = 0.1  # a row with less than this share of the usual weight is not counted


@dataclass(frozen=True)
class EvidenceRules:
    """Which rows of a history say something of taste, and how much."""

    tag = "evidence-rules"

    disliked: float | None  # ratings up to this are no evidence
    liked: float | None  # ratings above this are keen. Events are keen by their count
    weighted: bool  # whether the data's own weights and counts matter
    ordered: bool  # whether lists are for what comes next, not for gaps in the past

    @classmethod
    def of(cls, data: Dataset, settings: Settings) -> "EvidenceRules":
        return cls(*_cuts(data, settings.liked), bool(settings.confidence), settings.holdout != "random")

    @property
    def mix(self) -> np.ndarray:
        """The share of each view in the one query by which a signal proposes items."""
        return np.array([0.5, 0.5, 1, 1] if self.ordered else [1, 1, 0, 0], np.float32)

    def counts(self, rows: Interactions) -> np.ndarray:
        return np.ones(len(rows), bool) if self.disliked is None else ~(rows.value <= self.disliked)


@remembered
def _cuts(data: Dataset, liked: float | None) -> tuple[float | None, float | None]:
    if data.kind == "events" or not len(values := data.rated().value):
        return None, None
    lowest, highest, cut = float(values.min()), float(values.max()), liking_cut(data, liked)
    return min(cut, lowest + DISLIKED_SHARE * (highest - lowest)) if highest > lowest else None, cut


@remembered
def trusted(data: Dataset, rules: EvidenceRules) -> Interactions:
    """The events that the signals learn from: each user, item and moment once. Without times, all are at moment 0."""
    rows = data.evidence
    time = np.zeros(len(rows), np.int64) if rows.time is None else rows.time
    kept = rules.counts(rows)
    kept[1:] &= (rows.item[1:] != rows.item[:-1]) | (time[1:] != time[:-1]) | (rows.owner[1:] != rows.owner[:-1])
    if rules.weighted and rows.weight is not None and len(rows):
        kept &= rows.weight >= DISTRUSTED * np.median(rows.weight)
    return Interactions(rows.indptr, rows.item, rows.value, time).where(kept)


class Profiles(NamedTuple):
    """A row for each entry of `histories.pairs`."""

    indptr: np.ndarray
    item: np.ndarray
    views: np.ndarray
    habits: np.ndarray
    memories: np.ndarray
    baskets: np.ndarray  # how many held the item


@remembered
def profiles(histories: Histories, rules: EvidenceRules) -> Profiles:
    pairs, events = histories.pairs, histories.evidence
    keenness = pairs.value if rules.liked is None else (pairs.value > rules.liked).astype(np.float32)
    if rules.liked is None and not rules.weighted:
        keenness = np.ones_like(keenness)
    trust = rules.counts(pairs).astype(np.float32)
    if rules.weighted and pairs.weight is not None:
        trust *= np.minimum(pairs.weight, np.float32(histories.trained.weight_ceiling))
    time = np.zeros(len(events), np.int64) if events.time is None else events.time
    tables = (np.zeros((len(pairs), width), np.float32) for width in (len(VIEWS), 4, len(MEMORY_DECAYS)))
    found = Profiles(pairs.indptr, pairs.item, *tables, np.zeros(len(pairs), np.float32))  # type: ignore[call-arg]
    _weigh((events.indptr, events.item, time), keenness, trust, len(histories.trained.items), tuple(found))
    return found


@kernel
def _weigh(events: tuple, keenness: np.ndarray, trust: np.ndarray, items: int, found: tuple) -> None:
    indptr, item, time = events
    starts, distinct, views, habits, memories, baskets = found
    places, counted = np.empty(items, np.int64), np.empty(items, np.int64)  # its row, and the basket it was last met in
    habit, habit_total = np.empty(habits.shape[1]), np.empty(habits.shape[1])
    memory, memory_total = np.empty(memories.shape[1]), np.empty(memories.shape[1])
    for person in range(len(indptr) - 1):
        first, end, own = indptr[person], indptr[person + 1], range(starts[person], starts[person + 1])
        if first == end:
            continue
        for at in own:
            places[distinct[at]], counted[distinct[at]] = at, -1
        back, latest = 0, 1.0
        habit[:], habit_total[:], memory[:], memory_total[:] = 1, 1e-20, 1, 1e-20
        while end > first:
            begin, size = end, 0
            while begin > first and time[begin - 1] == time[end - 1]:
                begin -= 1
                size += trust[places[item[begin]]] > 0 and (begin == end - 1 or item[begin] != item[begin + 1])
            habit[-1] = 0.5 ** min((time[indptr[person + 1] - 1] - time[begin]) / (HABIT_DAYS * DAY), 30)
            for one in item[begin:end]:
                at = places[one]
                if counted[one] != back and trust[at] > 0:
                    counted[one], weight = back, size**-0.5
                    baskets[at] += 1
                    views[at, 2] += weight / (1 + back / 2)
                    views[at, 3] += weight * latest
                    for column in range(len(habit)):
                        habits[at, column] += habit[column]
                    for column in range(len(memory)):
                        memories[at, column] += weight * memory[column]
            end = begin
            if size:
                back, latest = back + 1, _faded(latest, LATEST_DECAY)
                habit_total += habit
                for column in range(len(HABIT_DECAYS)):
                    habit[column] = _faded(habit[column], HABIT_DECAYS[column])
                for column in range(len(memory)):
                    memory_total[column] += memory[column] ** 2
                    memory[column] = _faded(memory[column], MEMORY_DECAYS[column])
        usual = np.median(keenness[starts[person] : starts[person + 1]]) or 1.0
        for at in own:
            views[at, 0], views[at, 1] = 1, np.log2(1 + keenness[at] / usual)
            for column in range(len(habit)):
                habits[at, column] /= habit_total[column]
            for column in range(len(memory)):
                memories[at, column] /= np.sqrt(memory_total[column])
        for column in range(views.shape[1]):
            total = 1e-30
            for at in own:
                views[at, column] *= trust[at]
                total += np.float64(views[at, column]) ** 2
            for at in own:
                views[at, column] /= np.sqrt(total)


@kernel
def _faded(weight: float, decay: float) -> float:
    """Cut off long before the subnormal numbers, with which every product is slow."""
    return weight * decay if weight > 1e-6 else 0.0
