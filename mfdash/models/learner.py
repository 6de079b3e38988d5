"""How a scorer is fitted: its solver, and the settings worth searching, declared as data."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.memo import remembered
from mfdash.models.presets import PRESETS, preset_on
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor

Weights = TypeVar("Weights")
TUNING_ROWS = (300_000, 1_500_000)  # the bounds on a sample
TUNING_ROWS_AN_ITEM = 500
FEW_ROWS, VERY_FEW_ROWS = 12, 4  # of one user or item


@dataclass(frozen=True)
class Epoch(Generic[Weights]):
    """What every solver yields."""

    # Builds a copy of the weights, only if asked. Valid until the solver is resumed.
    weights: Callable[[], Weights]
    # RMSE on the training rows (for lists, any measure of the loss). Not finite on divergence; None if it has none.
    error: float | None = None
    # Predictions for the validation rows, from a solver that has them more cheaply than through `weights`.
    probe: np.ndarray | None = None
    # A sampler's error wanders, on a few rows widely, but cannot run away.
    sampled: bool = False
    of_next: bool = False  # it belongs to the next factors of a blend, which have a curve of their own


@dataclass(frozen=True)
class Dimension:
    """One setting to search: along its `levels`, or by a `ratio` between two bounds."""

    name: str
    levels: tuple[float, ...] = ()
    ratio: float = 1.0
    bounds: tuple[float, float] = (0, np.inf)
    sweep: bool = False  # try every level, where stepping from one to the next would get stuck
    go_on: float | None = None  # the least gain, as a share, after which to take a further step; by default, any
    then: tuple["Dimension", ...] = ()  # settings to search afresh after each step
    along: Callable[[Settings, Settings], Settings] | None = None  # from before and after a step, what else moves


@dataclass(frozen=True)
class Stage:
    dimensions: tuple[Dimension, ...]
    trials: int = 100
    repeats: bool = True  # go round again for as long as anything helps


@dataclass(frozen=True)
class Space:
    stages: tuple[Stage, ...] = ()
    price: Callable[[Settings], float] = lambda settings: 0.0  # the share added to a loss, so that size must pay
    margin: float = 0.0  # a gain of less than this share is noise
    rescue: Dimension | None = None  # what to lower if the first trial diverges


class Learner(ABC, Generic[Weights]):
    """Fits one kind of weights to one data set, as often as a search asks. It may keep work between those fits."""

    def __init__(self, data: Dataset) -> None:
        self.data = data

    def defaults(self, settings: Settings) -> dict[str, Any]:
        """What serves when nothing is tuned, beyond or in place of the preset's own numbers."""
        return {}

    def first_trial(self, settings: Settings) -> dict[str, Any]:
        """Where a search starts, if not at the defaults."""
        return {}

    def space(self, settings: Settings) -> Space:
        """Whatever the user has set is left out of it by the search."""
        return Space()

    @abstractmethod
    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Weights]]:
        """For settings with nothing left to choose. It yields `epochs` times or, with no such setting, once."""

    def epochs(self, settings: Settings) -> int:
        return settings.epochs or 1

    def shown(self, settings: Settings) -> dict[str, float]:
        """The numbers by which a trial is drawn."""
        return settings.numbers()


def learner_for(preset: str, data: Dataset) -> Learner:
    return _learner_at(PRESETS[preset].learner, data)


def base_learner_for(model: str, data: Dataset) -> Learner:
    """Of the ratings, where the model predicts them; otherwise of its base's lists."""
    return _learner_at(preset_on(model, data.kind).learner, data)


def _learner_at(place: str, data: Dataset) -> Learner:
    module, _, name = place.partition(":")
    return getattr(import_module(f"mfdash.models.{module}"), name)(data)


def tuning_rows(rows: int, items: int) -> int:
    """Large data is tuned on a sample of its users. Once every item is well known, more users change no choice."""
    least, most = TUNING_ROWS
    return min(rows, most, max(least, TUNING_ROWS_AN_ITEM * items))


@remembered
def is_thin(data: Dataset, few: int = FEW_ROWS) -> bool:
    """Whether most rows have a user or an item with few rows. Then there is too little for many factors to learn."""
    is_few = (data.user_counts < few)[data.user] | (data.item_counts < few)[data.item]
    return 2 * int(np.count_nonzero(is_few)) > len(data)


def affordable_rank(data: Dataset, with_users: bool = False) -> int:
    """The highest rank to choose unasked: the vectors stay within 96 MB, or 6 bytes a row on large data."""
    numbers, vectors = max(24_000_000, 1.5 * len(data)), len(data.items) + with_users * len(data.users)
    return min(max(2 ** int(np.log2(numbers / vectors)), 16), 1024)


def price_of_doubling(share: float, *names: str) -> Callable[[Settings], float]:
    """Twice as much of any of these settings must gain this share of the score."""
    return lambda settings: share * sum(float(np.log2(settings[name] or 1)) for name in names)
