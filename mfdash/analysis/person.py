"""One person as a model sees them: trained in, with an edited history, or new. None of these needs retraining."""

from dataclasses import dataclass, replace

import numpy as np

from mfdash import parallel
from mfdash.analysis import ridge
from mfdash.analysis.history import Evidence, History, item_rows, tags_of, user_row
from mfdash.analysis.prior import prior_of, side_terms
from mfdash.analysis.ranking import Tastes
from mfdash.analysis.topn import Skip
from mfdash.data.ids import UNKNOWN
from mfdash.model.fitted import Model
from mfdash.model.interest import RidgeInterest


@dataclass(frozen=True, eq=False)
class Person:
    user: int  # their position, or UNKNOWN
    history: History
    tags: np.ndarray  # their attributes
    interest: np.ndarray | None  # their interest vector
    shift: np.ndarray | None = None  # how far their [b_u, p_u] lies from the model's row for `user`

    @classmethod
    def trained(cls, model: Model, user: int) -> "Person":
        interest = None if model.interest is None else model.interest.user_vectors(model.data, np.array([user]))[0]
        return cls(user, History.of(model.data, user), tags_of(model.data, user), interest)

    @classmethod
    @parallel.serial_blas()
    def new(cls, model: Model, history: History, tags: np.ndarray) -> "Person":
        person = cls(UNKNOWN, history, tags, _folded_in(model, history))
        if model.rating is None:
            return person
        if not len(history):  # the model's row for unknown users is what it learned of people without ratings
            return replace(person, shift=side_terms(model, history, tags).get("attributes"))
        return replace(person, shift=person._solved(model, history) - user_row(model, UNKNOWN))

    @parallel.serial_blas()
    def edited(self, model: Model, changes: dict[int, float | None]) -> "Person":
        """What if they had given these values? Their vectors move by as much as the solves for them do."""
        history = self.history.edited(changes)
        if not len(history) and not len(self.history):
            return self
        if not len(history) or not len(self.history):
            return Person.new(model, history, self.tags)
        interest, shift = _folded_in(model, history), None
        if interest is not None and not isinstance(model.interest, RidgeInterest):
            interest = self.interest + (interest - _folded_in(model, self.history))
        if model.rating is not None:
            shift = self._solved(model, history) - self._solved(model, self.history)
            shift += 0 if self.shift is None else self.shift
        return Person(self.user, history, self.tags, interest, shift)

    def _solved(self, model: Model, history: History) -> np.ndarray:
        prior, evidence = prior_of(model), Evidence.of(model, self.user, history)
        penalty = prior.penalty(len(evidence.rows))
        mean = sum(side_terms(model, history, self.tags).values(), prior.typical_taste(len(history)))
        right = evidence.pull + penalty * mean
        return ridge.solve(evidence.vectors, evidence.confidence, penalty, right[:, None])[:, 0]

    def vector(self, model: Model) -> np.ndarray:
        """[b_u, p_u]."""
        return user_row(model, self.user) + (0 if self.shift is None else self.shift)

    def unclipped(self, model: Model, items: np.ndarray) -> np.ndarray:
        """Their predicted ratings, at their last date."""
        assert model.rating is not None
        users = np.full(len(items), self.user)
        predictions = model.rating.unclipped(users, items, model.times(users))
        return predictions if self.shift is None else predictions + item_rows(model, items) @ self.shift

    def interval(self, model: Model, items: np.ndarray) -> np.ndarray:
        """Three rows: their predicted ratings, and the low and high ends of a 90% interval."""
        rating, users = model.rating, np.full(len(items), self.user)
        assert rating is not None
        middle = np.clip(self.unclipped(model, items), rating.lowest, rating.highest)
        reach = rating.reach * np.sqrt(rating.variance(users, items, model.times(users)))
        return np.clip(middle + np.outer([0, -1, 1], reach), rating.lowest, rating.highest)

    def tastes(self, model: Model) -> Tastes:
        seen = Skip(np.array([0, len(self.history)]), self.history.item)
        interest = None if self.interest is None else self.interest[None]
        if model.rating is None:
            return Tastes(seen, interest)
        users, shift = np.array([self.user]), np.zeros_like(self.vector(model), np.float32)
        shift += 0 if self.shift is None else self.shift
        times = model.times(users)
        offset, factors = model.rating.users_at(users, times)
        noise, time = model.rating.user_noise(users), None if times is None else times[0]
        return Tastes(seen, interest, offset + shift[0], factors + shift[1:], noise, time)


def _folded_in(model: Model, history: History) -> np.ndarray | None:
    if model.interest is None:
        return None
    return model.interest.fold_in(history.emphasised(model.interest.emphasis, len(model.data.items)))[0]
