"""The small records that let a workspace be listed without opening its data."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count


@dataclass(frozen=True)
class Card:
    """One data set or run."""

    id: str  # a data set's digest; for a run, its data set's id, a dash and a random part
    name: str
    summary: str = ""
    model: str | None = None  # the preset, for a run
    size: int = 0  # bytes on disk
    created: float = field(default_factory=time.time)

    @property
    def data_id(self) -> str:
        return self.id.partition("-")[0]

    @property
    def is_run(self) -> bool:
        return self.id != self.data_id


@dataclass(frozen=True)
class Choice:
    """The data set and run that the pages show."""

    data: str | None = None
    run: str | None = None


def distinct_names(cards: Iterable[Card]) -> dict[str, str]:
    """By id. Where several share a name, the oldest keeps it and the rest are numbered."""
    cards = list(cards)
    names, taken = {card.id: card.name for card in cards}, set[str]()
    for card in sorted({card.id: card for card in cards}.values(), key=lambda card: card.created):
        if card.name in taken:
            numbered = (f"{card.name} ({number})" for number in count(2))
            names[card.id] = next(name for name in numbered if name not in names.values())
        taken.add(card.name)
    return names
