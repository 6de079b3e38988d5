"""What every solver yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings

Weights = TypeVar("Weights")


@dataclass(frozen=True)
class Epoch(Generic[Weights]):
    # Builds a copy of the weights, only if asked. Valid until the solver is resumed.
    weights: Callable[[], Weights]
    # RMSE on the training rows (for interest, any measure of the loss). Not finite on divergence.
    error: float
    # Predictions for the validation rows, from a solver that has them more cheaply than through `weights`.
    probe: np.ndarray | None = None
    # A sampler's error wanders, on a few rows widely, but cannot run away.
    sampled: bool = False


# Takes training rows, settings with nothing left to choose, and rated validation rows or None. Yields `epochs` times.
RatingSolver = Callable[[Dataset, Settings, Dataset | None], Iterator[Epoch[RatingWeights]]]
