"""w_uj: how much each item of a history counts, for the models that learn from who touched what."""

from dataclasses import dataclass

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.interactions import Interactions
from mfdash.memo import remembered
from mfdash.models.learner import Dimension
from mfdash.models.settings import Settings


@dataclass(frozen=True)
class Weighting:
    tag = "weighting"

    count_power: float = 0.0  # of log2(1 + count / the user's median count)
    memory: float = 0.0  # an item counts half after this many later touches; 0 never forgets
    disliked: float = 1.0  # the weight of an item that was rated below `cut`
    cut: float = 0.0
    weighted: bool = True  # whether the data's own weight column counts

    @classmethod
    def of(cls, data: Dataset, settings: Settings) -> "Weighting":
        cut = liking_cut(data, settings.liked) if data.kind == "ratings" else 0.0
        return cls(settings["count_power"], settings["memory"], settings["disliked"], cut, bool(settings.confidence))

    @staticmethod
    def plain(data: Dataset) -> dict[str, float]:
        """The settings under which every touch counts alike, but for dislikes."""
        return {"count_power": 0.0, "memory": 0.0, "disliked": 0.6 if data.kind == "ratings" else 1.0}

    @staticmethod
    def dimensions(data: Dataset, settings: Settings) -> tuple[Dimension, ...]:
        """Those worth searching, for a model that can try them without a new fit."""
        every = (
            Dimension("memory", (1.0, 3.0, 10.0, 30.0, 100.0, 0.0), sweep=True),
            Dimension("count_power", (0.0, 0.25, 0.5, 1.0)),
            Dimension("disliked", (0.3, 0.6, 1.0)),
        )
        return tuple(one for one in every if one.name in Weighting.useful(data, settings))

    @staticmethod
    def useful(data: Dataset, settings: Settings) -> set[str]:
        """Those of its settings that are worth searching."""
        helps = {
            "count_power": data.kind == "events" and settings.confidence and np.ptp(data.value) > 0,
            "disliked": data.kind == "ratings",
            "memory": settings.holdout != "random",  # for gaps in the past, no touch is staler than another
        }
        return {name for name, helping in helps.items() if helping}

    def weights(self, pairs: Interactions) -> np.ndarray:
        """One for each entry."""
        indptr, value, time = pairs.indptr, pairs.value, pairs.time
        weights = np.ones(len(value), np.float32)
        if not len(value):
            return weights
        if self.count_power:
            weights *= np.log2(1 + value / _medians(pairs)) ** self.count_power
        if self.disliked != 1:
            weights[value < self.cut] *= self.disliked
        if self.memory and time is not None:
            owner = pairs.owner
            ends = np.flatnonzero(np.append((time[1:] != time[:-1]) | (owner[1:] != owner[:-1]), True)) + 1
            later = indptr[1:][owner] - np.repeat(ends, np.diff(ends, prepend=0))  # touches of one moment tie
            weights /= 1 + later / self.memory
        if self.weighted and pairs.weight is not None:
            weights *= pairs.weight
        return weights


def _medians(pairs: Interactions) -> np.ndarray:
    """For each entry, its owner's median count. Counts are positive, so they sort as their bits do."""
    keys = np.left_shift(np.arange(len(pairs.counts)), 32).repeat(pairs.counts)
    keys |= pairs.value.astype(np.float32, copy=False).view(np.uint32)
    keys.sort()
    middles = keys.take(pairs.indptr[:-1] + pairs.counts // 2, mode="clip")
    return middles.astype(np.uint32).view(np.float32).repeat(pairs.counts)


@remembered
def liking_cut(data: Dataset, liked: float | None) -> float:
    """Values above this are liked: it lies midway between the lowest liked level and the one below.

    Liked is from `liked`, or above the mean. Every event is.
    """
    if data.kind == "events":
        return -np.inf
    values = data.rated().value
    levels = np.unique(values)
    good = levels > values.mean(dtype=np.float64) if liked is None else levels >= np.float32(liked)
    if good.all() or not good.any():
        return float(levels[0]) - 1 if liked is None or good.all() else liked
    return (float(levels[good][0]) + float(levels[~good][-1])) / 2
