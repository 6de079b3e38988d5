"""The people whom a scorer is asked about. A newcomer, a what-if and a basket are histories too."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from mfdash.data.dataset import Dataset
from mfdash.data.events import Events
from mfdash.data.ids import UNKNOWN
from mfdash.data.interactions import Interactions
from mfdash.data.tags import Tags
from mfdash.memo import remembered
from mfdash.models.topn import Skip

_SOMEONE = pd.Index(["someone"], dtype="str")


@dataclass(frozen=True, eq=False)
class Histories:
    """A batch of people. Everything here has a row for each, and is worked out only when a scorer asks for it."""

    trained: Dataset  # what the model learned from
    users: np.ndarray  # who each person is there, or UNKNOWN
    source: Dataset  # where their events are: `trained` itself, unless they are new or edited
    rows: np.ndarray  # who each is there

    @classmethod
    def of(cls, trained: Dataset, users: np.ndarray | list[int]) -> "Histories":
        return cls(trained, np.asarray(users, np.int64), trained, np.asarray(users, np.int64))

    @classmethod
    def given(
        cls, trained: Dataset, events: Events, tags: np.ndarray | None = None, user: int = UNKNOWN
    ) -> "Histories":
        """One person with these events, in any order, and these attributes. `events.user` is not looked at."""
        tags = np.empty(0, np.int32) if tags is None else tags.astype(np.int32)
        source = Dataset(
            trained.kind,
            _SOMEONE,
            trained.items,
            replace(events, user=np.zeros(len(events.item), np.int32)).sorted(),
            user_tags=Tags(trained.user_tags.names, np.zeros(len(tags), np.int32), tags),
            words=trained.words,
        )
        return cls(trained, np.array([user]), source, np.array([0]))

    def __len__(self) -> int:
        return len(self.users)

    def take(self, people: np.ndarray | slice) -> "Histories":
        return Histories(self.trained, self.users[people], self.source, self.rows[people])

    @property
    def are_trained(self) -> bool:
        """Whether these are the very histories that the model learned from."""
        return self.source is self.trained

    @cached_property
    def have_trained_rows(self) -> np.ndarray:
        """A mask of the people of whom the model learned something, whatever their histories are now."""
        return self.trained.counts_of(self.users) > 0

    @cached_property
    def counts(self) -> np.ndarray:
        """How many items each has, even where the histories themselves stayed on a cluster."""
        return self.source.counts_of(self.rows)

    @cached_property
    def pairs(self) -> Interactions:
        """One entry for each item."""
        return self.source.pairs.of(self.rows)

    @cached_property
    def evidence(self) -> Interactions:
        """One entry for each event, with returns taken off."""
        return self.pairs if self.source.evidence is self.source.pairs else self.source.evidence.of(self.rows)

    @cached_property
    def rejected(self) -> Interactions:
        return self.source.rejected.of(self.rows)

    @cached_property
    def seen(self) -> Skip:
        """What is not new to each: what they have, and what they rejected."""
        pairs = self.pairs
        if not len(self.source.rejected) or not len(rejected := self.rejected):
            return Skip(pairs.indptr, pairs.item)
        return Skip(pairs.indptr + rejected.indptr, np.insert(pairs.item, pairs.indptr[rejected.owner], rejected.item))

    @cached_property
    def times(self) -> np.ndarray | None:
        """The time to predict a rating for: each one's last in training, or else now."""
        last = self.trained.last_times
        return None if last is None else last[self.users]

    def is_new(self, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        """A mask of the pairs that are not among `seen`."""
        return (self.pairs.find(owner, item) < 0) & (self.rejected.find(owner, item) < 0)

    def tags_of(self, person: int) -> np.ndarray:
        """One person's attributes."""
        if not len(self.source.user_tags) or (row := self.rows[person]) == UNKNOWN:
            return np.empty(0, np.int32)
        tags = _tag_rows(self.source)
        return tags.indices[tags.indptr[row] : tags.indptr[row + 1]]

    def each(self, owner: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each owner of some pairs: who, which pairs, and the places of their shares, as pairs by history."""
        order, counts = np.argsort(owner, kind="stable"), self.pairs.counts[owner]
        people, firsts = np.unique(owner[order], return_index=True)
        starts = counts.cumsum() - counts
        for person, pairs in zip(people, np.split(order, firsts[1:]), strict=False):
            yield person, pairs, starts[pairs, None] + np.arange(self.pairs.counts[person])

    def events_of(self, person: int) -> Events:
        """One person's part of the log."""
        log, row = self.source.log, self.rows[person]
        start, stop = np.searchsorted(log.user, np.array([row, row + 1], np.int32))
        return log.take(slice(0) if row == UNKNOWN else slice(start, stop))

    def edited(self, changes: Mapping[int, float | None]) -> "Histories":
        """The first person, had they given these items these values. None removes an item, and new items come last."""
        events, pairs = self.events_of(0), self.pairs.row(0)
        had = dict(zip(pairs.item.tolist(), pairs.value.tolist(), strict=True))
        added = {item: value for item, value in changes.items() if value is not None and item not in had}
        kept = events.take(~np.isin(events.item, [item for item in changes if changes[item] is None or item in added]))
        is_ratings = self.trained.kind == "ratings"
        for item, value in changes.items():
            if value is not None and item in had:  # an item's events keep their times, and share the new count
                own = kept.item == item
                kept.value[own] = value if is_ratings else kept.value[own] * (value / had[item])
        after = self.trained.now or 0
        if events.time is not None and len(events):
            after = max(events.time[-1] + 1, after * (self.trained.has_dates and not is_ratings))
        columns = {"user": 0, "item": [*added], "value": [*added.values()], "time": after, "weight": 1, "word": -1}
        edited = Events(
            **{
                name: np.append(column, np.full(len(added), columns[name], column.dtype))
                for name, column in kept.columns.items()
                if name in columns
            }
        )
        return Histories.given(self.trained, edited, self.tags_of(0), self.users[0])


@remembered
def _tag_rows(data: Dataset) -> sparse.csr_array:
    return data.user_tags.matrix(len(data.users))
