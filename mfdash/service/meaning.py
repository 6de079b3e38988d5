"""What feedback says of taste, in the terms of one model's data. The service and the nightly job both go by it."""

import math
import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.data.events import Events, EventWord
from mfdash.data.ids import plainly_spelled
from mfdash.data.reading.vocabulary.events import PURCHASE_WEIGHT, event_word
from mfdash.errors import InputError
from mfdash.service.overlap import unlogged

NO_WORD = -1
_SHOWN = "read"  # what Gorse's users call an item that was merely displayed
_RATING = re.compile(r"(?i)rat(e[ds]?|ing)")
_ROLES = EventWord("interest", 1.0, "interest"), EventWord("rejection", 0.0, "rejection")


class Meaning:
    """Data with event words goes by those alone. Any other goes by the words that the reader knows."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._has_sales = data, data.log.order is not None or data.log.price is not None
        self.has_own_words = data.kind == "events" and bool(data.schema.words if data.schema else data.words)
        self.words = data.words
        if data.kind == "events" and not self.has_own_words:
            self.words += tuple(role for role in _ROLES if role not in data.words)
        self._is_rated = data.kind == "ratings" and len(data.rated() if data.has_rows else ()) > 0
        self.scale = (float(np.nanmin(data.value)), float(np.nanmax(data.value))) if self._is_rated else (1.0, 5.0)
        self.word = lru_cache(1024)(self._word)

    def _word(self, name: str) -> EventWord | None:
        """None for a type that is unknown."""
        if self.has_own_words:
            return next((word for word in self.words if word.name == name.lower()), None)
        return EventWord(name, 0.0, "none") if name.lower() == _SHOWN else event_word(name)

    def check(self, name: str, value: float) -> None:
        if self.of(name, 0) is None or not value:
            return
        low, high = self.scale
        if self._data.kind == "events" and value < 0 and (word := self.word(name)) and word.effect != "return":
            raise InputError(f"Value is a quantity, and can't be {value:g}. Send a return under a type of its own.")
        if self._data.kind == "ratings" and not self._is_on_scale(value):
            raise InputError(f"A rating of {value:g} is off this model's scale, which runs from {low:g} to {high:g}.")

    def of(self, name: str, value: float) -> tuple[float, int] | None:
        """The value and the word that the log would hold. None where it is no evidence of taste."""
        word = self.word(name)
        if word is None or word.effect == "none":
            return None
        if self._data.kind == "ratings":
            return None if word.effect == "return" else (self._rating(word, value), NO_WORD)
        quantity = abs(value) or 1.0
        if self.has_own_words:
            return quantity * word.weight, self.words.index(word)
        if word.effect == "rejection":
            return 0.0, self.words.index(_ROLES[1])
        if word.effect == "interest" and self._has_sales:  # beside purchases, whose values are plain quantities
            return quantity * word.weight / PURCHASE_WEIGHT, self.words.index(_ROLES[0])
        return math.copysign(quantity, word.weight), NO_WORD

    def is_liking(self, name: str | None, value: float) -> bool:
        """Whether it puts an item in a session's basket, as an entry without a type does."""
        if not name:
            return True
        if (meant := self.of(name, value)) is None:
            return False
        return meant[0] > 0 if self._data.kind == "events" else not meant[0] < sum(self.scale) / 2

    def _rating(self, word: EventWord, value: float) -> float:
        """Clients send 0 for no value, so it is a rating only under a type that says so. NaN is "seen"."""
        lowest = self.scale[0]
        if self._is_on_scale(value) and (value or (lowest <= 0 and _RATING.fullmatch(word.name))):
            return value
        return lowest if word.effect == "rejection" and self._is_rated else math.nan

    def _is_on_scale(self, value: float) -> bool:
        """The model's rows may not reach the ends of their scale, so only what lies far beyond them is not."""
        low, high = self.scale
        return not self._is_rated or abs(value - (low + high) / 2) <= max(high - low, 1)

    def following(self, log: Events, stored: Events) -> Events:
        """Stored events, timed in microseconds, as they would continue this log, less those that it has already."""
        assert stored.time is not None
        if log.time is None:
            return replace(stored, time=None)
        if not self._data.has_dates:
            return replace(stored, time=log.time.max(initial=0) + 1 + np.unique(stored.time, return_inverse=True)[1])
        events = replace(stored, time=stored.time // 1_000_000)
        return events if self._data.kind == "ratings" else unlogged(log, events)


def plain_users(data: Dataset) -> pd.Index:
    """Its users as the service spells them, so that Ann@Example.com is ann@example.com. No two become one."""
    plain = plainly_spelled(data.users)
    return data.users if plain is None else plain.where(~plain.duplicated(keep=False), data.users)
