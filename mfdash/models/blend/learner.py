"""Builds the signals that a recipe gives a weight to."""

from collections.abc import Iterator, Set
from dataclasses import replace
from typing import Any

import numpy as np

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.models.blend import next_factors
from mfdash.models.blend.again import AgainSignal
from mfdash.models.blend.content import ContentSignal
from mfdash.models.blend.crowd import PopularSignal, TrendSignal
from mfdash.models.blend.follows import FollowsSignal
from mfdash.models.blend.liking import LikingSignal
from mfdash.models.blend.next_factors import NextSignal
from mfdash.models.blend.profiles import EvidenceRules, trusted
from mfdash.models.blend.scorer import Blend
from mfdash.models.blend.signal import Signal
from mfdash.models.blend.taste import TasteLearner, TasteSignal
from mfdash.models.blend.weights import NEW, REPEATS, Weights, weighted_signals, weights_in
from mfdash.models.histories import Histories
from mfdash.models.learner import Epoch, Learner
from mfdash.models.presets import SIGNALS
from mfdash.models.settings import Settings
from mfdash.models.tfidf import item_terms
from mfdash.monitor import Monitor

KINDS: dict[str, type[Signal]] = {
    kind.name: kind
    for kind in (
        TasteSignal,
        PopularSignal,
        TrendSignal,
        AgainSignal,
        FollowsSignal,
        NextSignal,
        ContentSignal,
        LikingSignal,
    )
}
FEWEST_STEPS = 2000  # from one basket to the next, for factors to be learned from
USERS_TO_SCALE_BY = 400


def obstacle(signal: str, data: Dataset, settings: Settings) -> str | None:
    """Why this data can't support a signal, or None if it can."""
    rules = EvidenceRules.of(data, settings)
    if signal in ("taste", "follows") and data.user_counts.max() < 2:
        return "No user has more than one item."
    if signal in ("follows", "next") and data.time is None:
        return "The data has no times."
    if signal == "trend" and settings.holdout != "date":
        return 'It needs a "now" that all users share, which only holdout="date" gives.'
    if signal == "again" and (data.kind == "ratings" or len(data.evidence) == len(data.pairs)):
        return "Nobody took an item twice."
    if signal == "next" and not rules.ordered:
        return "A random holdout asks for gaps in the past, not for what comes next."
    if signal == "next" and next_factors.steps(data, rules) < FEWEST_STEPS:
        return f"It needs {FEWEST_STEPS:,} steps from one moment to a later one."
    if signal == "content" and not item_terms(data).matrix.nnz:
        return "No two items share a genre or a word of their titles."
    if signal == "liking" and data.kind == "events":
        return "The data has no ratings."
    return None


def usable_signals(data: Dataset, settings: Settings) -> list[str]:
    return [name for name in SIGNALS if settings[name] is not False and not obstacle(name, data, settings)]


def starting_weights(names: list[str], settings: Settings) -> dict[str, float]:
    """For data with too few users to learn from. The next factors are costly, so they wait to be asked for."""
    weights: dict[str, float] = {}
    for lists in (NEW, REPEATS) if "again" in names else (NEW,):
        for name in names:
            if (name != "next" or settings.next) and (name, lists) != ("again", NEW):
                weights |= Weights.starting(KINDS[name]).written(lists, KINDS[name])
    return weights


class BlendLearner(Learner[Blend]):
    """Its epochs are those of the next factors. `Model.of` adds liking, which needs the rating model."""

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self.taste = TasteLearner(data)

    def defaults(self, settings: Settings) -> dict[str, Any]:
        defaults = self.taste.defaults(settings)
        if weighted_signals(settings.recipe or {}):
            return defaults
        return defaults | starting_weights(usable_signals(self.data, settings), settings)

    def epochs(self, settings: Settings) -> int:
        return self.next_epochs(settings) if "next" in self._wanted(settings) else 1

    def next_epochs(self, settings: Settings) -> int:
        asked = settings.epochs if self.data.kind == "events" else None
        return asked or next_factors.usual_epochs(self.data, EvidenceRules.of(self.data, settings))

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Blend]]:
        wanted = self._wanted(settings)
        with monitor.part(0, 0.1 if "next" in wanted else 1):
            blend = self.counted(settings, wanted, monitor)
        yield from (
            self.with_next(blend, self.next_epochs(settings), settings.seed)
            if "next" in wanted
            else [Epoch(lambda: blend)]
        )

    def counted(self, settings: Settings, names: Set[str], monitor: Monitor) -> Blend:
        """With those of these signals that need no epochs."""
        data, rules = self.data, EvidenceRules.of(self.data, settings)
        trusted(data, rules)  # once, before the threads ask for it
        active = np.flatnonzero(data.user_counts)
        sample = active[:: 1 + len(active) // USERS_TO_SCALE_BY]

        taste = TasteSignal.of(next(self.taste.solve(settings, monitor)).weights(), rules)

        def built(name: str) -> Any:
            signal = taste if name == "taste" else KINDS[name].of(data, rules)  # type: ignore[attr-defined]
            return signal.scaled(Histories.of(data, sample))

        order = [name for name in SIGNALS if name in {*names, "taste", "popular", "content"} - {"next", "liking"}]
        weights = weights_in(settings.recipe or {}, names)
        return Blend(weights, **dict(zip(order, parallel.each(built, order), strict=True)))

    def with_next(self, blend: Blend, epochs: int, seed: int) -> Iterator[Epoch[Blend]]:
        for epoch in NextSignal.solve(self.data, blend.popular.rules, epochs, seed):
            yield Epoch(lambda: replace(blend, next=epoch.weights()), epoch.error, of_next=True)  # noqa: B023

    def _wanted(self, settings: Settings) -> set[str]:
        return weighted_signals(settings.recipe or {}) & set(usable_signals(self.data, settings))
