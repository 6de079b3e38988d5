"""Taste: `ridge-svd`, asked with each view of the history. An item's own share is left out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mfdash.models.blend.profiles import VIEWS, EvidenceRules, profiles
from mfdash.models.blend.signal import Pairs, Signal, products
from mfdash.models.histories import Histories
from mfdash.models.learner import Space, Stage, is_thin
from mfdash.models.ridge_svd import FIRST_RANKS, RidgeSvd, RidgeSvdLearner
from mfdash.models.scorer import Scorer
from mfdash.models.settings import Settings
from mfdash.models.topn import Lists
from mfdash.models.vectors import fold, pair_products


@dataclass(frozen=True, eq=False)
class TasteVectors(RidgeSvd):
    """With histories weighted as the blend proposes by them."""

    tag = "taste-vectors"

    rules: EvidenceRules

    def weights(self, histories: Histories) -> np.ndarray:
        return (profiles(histories, self.rules).views @ self.rules.mix) * self.damping[histories.pairs.item]


@dataclass(frozen=True, eq=False)
class TasteSignal(Signal):
    tag = "taste-signal"
    name, columns, proposes = "taste", VIEWS, 40

    finder: Scorer  # the vectors, or an index around them

    @classmethod
    def of(cls, model: RidgeSvd, rules: EvidenceRules) -> "TasteSignal":
        vectors = TasteVectors(model.basis, model.shrinkage, model.damping, model.scale, model.weighting, rules)
        return cls(vectors, rules=rules)

    @property
    def vectors(self) -> TasteVectors:
        vectors = self.finder.vectors
        assert isinstance(vectors, TasteVectors)
        return vectors

    def indexed(self, wrap: Callable[[Scorer], Scorer]) -> Self:
        return replace(self, finder=wrap(self.finder))

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        return self.finder.candidates(histories, n, allowed)

    def values(self, histories: Histories, pairs: Pairs, had: np.ndarray) -> np.ndarray:
        model, people = self.vectors, profiles(histories, self.rules)
        weights = people.views * model.damping[people.item, None]
        queries = fold(people.indptr, people.item, weights, model.basis)
        values = products(pairs.indptr, pairs.item, queries, model.item_vectors)
        if len(own := np.flatnonzero(had >= 0)):
            items = pairs.item[own]
            values[own] -= weights[had[own]] * pair_products(model.basis, model.item_vectors, items, items)[:, None]
        return values

    def contributions(self, histories: Histories, entries: np.ndarray, item: np.ndarray) -> np.ndarray:
        model, people = self.vectors, profiles(histories, self.rules)
        had = people.item[entries]
        links = pair_products(model.basis, model.item_vectors, had, item) * model.damping[had] * (had != item)
        return people.views[entries] * links[:, None]


class TasteLearner(RidgeSvdLearner):
    """The blend's weights choose how histories are weighted, so at most the rank and the penalty are searched."""

    def defaults(self, settings: Settings) -> dict[str, Any]:
        return super().defaults(settings) | self.first_trial(settings) | {"damping": 0.25}

    def highest_rank(self) -> int:
        """On thin data the later factors each stand for an item or two, whose links other signals hold already."""
        return min(super().highest_rank(), FIRST_RANKS) if is_thin(self.data) else super().highest_rank()

    def space(self, settings: Settings) -> Space:
        """For what comes next, other signals know the fine detail, and the rank hardly matters."""
        if settings.holdout != "random":
            return Space()
        whole = super().space(settings)
        rank, _, boost = whole.stages[1].dimensions[0].then
        return replace(whole, stages=(Stage((rank, boost), repeats=False), whole.stages[-1]))
