"""What `ials` and `bpr` share: a trained vector for each user, and a solve that gives one for any history."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.interactions import Interactions
from mfdash.models.histories import Histories
from mfdash.models.scorer import UNACCOUNTED, Part
from mfdash.models.vectors import VectorScorer
from mfdash.models.weighting import Weighting


@dataclass(frozen=True, eq=False)
class SolvedFactors(VectorScorer):
    shapes: ClassVar = {"user_factors": ("users", "factors"), "item_factors": ("items", "factors")}

    user_factors: np.ndarray
    item_factors: np.ndarray
    regularization: float
    weighting: Weighting

    @abstractmethod
    def solved(self, trained: Dataset, history: Interactions) -> np.ndarray:
        """The vector with the least loss on one history, given the items' vectors."""

    @abstractmethod
    def taken_apart(
        self, trained: Dataset, history: Interactions, vector: np.ndarray, items: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each touch adds to these items' scores, as touches by items; and what the loss's gradient adds."""

    @cached_property
    def item_vectors(self) -> np.ndarray:
        return self.item_factors

    def queries(self, histories: Histories) -> np.ndarray:
        """An edit moves a trained vector as far as it moves the solve. A known user without rows is a newcomer."""
        trained = histories.trained
        vectors = self.user_factors[histories.users] * histories.have_trained_rows[:, None]
        if not histories.are_trained:
            for person, user in enumerate(histories.users):
                before, after = trained.pairs.row(user), histories.pairs.row(person)
                vectors[person] += self.solved(trained, after) - self.solved(trained, before)
        return vectors

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        """A newcomer's vector is the solve, so their history accounts for all of it. Training stops short of that."""
        indptr, vectors = histories.pairs.entries_of(owner)[1], self.queries(histories)
        shares, unsolved = np.zeros(indptr[-1]), np.zeros(len(owner))
        for person, pairs, places in histories.each(owner):
            history = histories.pairs.row(person)
            by_touch, unsolved[pairs] = self.taken_apart(histories.trained, history, vectors[person], item[pairs])
            shares[places] = by_touch.T
        taste = Part.of_shares("taste", shares, indptr)
        return [taste, Part(UNACCOUNTED, unsolved * histories.have_trained_rows[owner])]
