"""The small records that let a workspace be listed without opening its data."""

import time
from dataclasses import dataclass, field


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
