"""The items that can be offered: the model's own, as the store has changed them, and then the store's new ones."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.models.model import Model
from mfdash.models.rules import NO_RULES, Rules
from mfdash.recommend.filters import Filters
from mfdash.recommend.lists import Seen
from mfdash.service.store import StoredItem

FILTERS_KEPT = 256


class Selection(NamedTuple):
    """Which items a request may get."""

    categories: tuple[str, ...] = ()  # in folded case; an item must be in all of them
    seen: Seen | None = None  # None leaves this and `new` to the saved rules
    new: int | None = None
    rules: bool = True


class LiveItems:
    """Positions below the model's number of items are the model's. Those beyond are in the order of their arrival."""

    def __init__(self, model: Model) -> None:
        self._model, self._data = model, model.data
        self.ids: list[str] = model.data.items.to_list()
        self.places = {item: place for place, item in enumerate(self.ids)}
        self.edition = 0  # it rises whenever the description of a new item changes
        self._stored: dict[int, StoredItem] = {}
        self.filters = lru_cache(FILTERS_KEPT)(self._filters)
        self.inserted = lru_cache(FILTERS_KEPT)(self._inserted)

    def place(self, item: str) -> int:
        """An id that is new gets the next."""
        if (place := self.places.get(item)) is None:
            place = self.places[item] = len(self.ids)
            self.ids.append(item)
        return place

    def change(self, items: Iterable[StoredItem]) -> None:
        for item in items:
            place = self.place(item.item_id)
            before, self._stored[place] = self._stored.get(place), item
            self.edition += place >= len(self._data.items) and (before is None or before[2:] != item[2:])
        self.filters.cache_clear()
        self.inserted.cache_clear()

    def is_inserted(self, place: int) -> bool:
        """Whether the store describes it, and the model has no rows of it."""
        return place in self._stored and (place >= len(self._data.items) or not self._data.item_counts[place])

    def categories(self, place: int) -> list[str]:
        if (item := self._stored.get(place)) and item.categories is not None:
            return item.categories
        tags = self._data.item_tags
        return tags.names[tags.tag[tags.owner == place]].to_list()

    def beyond_the_model(self) -> list[StoredItem]:
        """In order, with those that only an event has named."""
        places = range(len(self._data.items), len(self.ids))
        return [self._stored.get(place) or StoredItem(self.ids[place]) for place in places]

    def _passing(self, categories: tuple[str, ...]) -> np.ndarray:
        """A mask of those that are in every one of these categories, and are not hidden."""
        passing, tags = np.ones(len(self.ids), bool), self._data.item_tags
        for category in categories:
            member = np.zeros(len(self.ids), bool)
            member[tags.owner[np.isin(tags.tag, np.flatnonzero(tags.names.str.casefold() == category))]] = True
            for place, item in self._stored.items():
                if item.categories is not None:
                    member[place] = category in map(str.casefold, item.categories)
            passing &= member
        passing[[place for place, item in self._stored.items() if item.hidden]] = False
        return passing

    def _inserted(self, categories: tuple[str, ...]) -> list[int]:
        passing = self._passing(categories)
        return [place for place in self._stored if passing[place] and self.is_inserted(place)]

    def _filters(self, selection: Selection, wider: Dataset | None = None) -> Filters:
        """For the model's own items or, with the data of a model that has the new ones too, for those as well."""
        data, saved = self._data if wider is None else wider, self._model.rules if selection.rules else NO_RULES
        passing = self._passing(selection.categories)[: len(data.items)]
        filters = Filters.of(data, saved, Rules(seen=selection.seen, new_items=selection.new))
        filters = filters.within(passing, "It is hidden, or in another category.")
        if wider is None or filters.seen == "only":
            return filters
        # As if they were asked for by `allow`: they fill the end of a list that would be short.
        new = np.isin(np.arange(len(passing)), self.inserted(selection.categories))
        new &= np.logical_and.reduce(list(filters.demands.values()))
        return replace(filters, rules=replace(filters.rules, allow=data.items), new=filters.new | new)


def item_table(items: list[StoredItem]) -> pd.DataFrame:
    """item, title and genres. Labels that are plain words count as genres."""

    def genres(item: StoredItem) -> list[str]:
        labels = item.labels if isinstance(item.labels, list) else []
        return [*(item.categories or ()), *(label for label in labels if isinstance(label, str))]

    rows = [(item.item_id, item.title, genres(item)) for item in items]
    return pd.DataFrame(rows, columns=["item", "title", "genres"])
