"""A model's lists, as arrays: the one place that turns users into queries and queries into top-N lists."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mfdash.analysis.memo import per_model
from mfdash.analysis.topn import Catalogue, Odds, Skip, top_n
from mfdash.model.fitted import Model

USERS_A_BATCH = 8192


@dataclass(frozen=True, eq=False)
class Tastes:
    """All that ranking needs to know of some people, whether trained in, edited or new."""

    seen: Skip | None
    interest: np.ndarray | None = None  # interest vectors
    offset: np.ndarray | None = None  # the part of a predicted rating that no item changes
    factors: np.ndarray | None = None  # rating factors
    noise: np.ndarray | None = None
    time: int | None = None  # a time in the period that they share, for the items' biases

    @classmethod
    def of(cls, model: Model, users: np.ndarray, skip_seen: bool = True) -> "Tastes":
        seen = None
        if skip_seen and model.data.has_rows:  # without them, `tables` notes on every list that none is skipped
            rows, indptr = model.data.rows_of(users)
            seen = Skip(indptr, model.data.item[rows])
        interest = None if model.interest is None else model.interest.user_vectors(model.data, users)
        if model.rating is None:
            return cls(seen, interest)
        times = model.times(users)
        offset, factors = model.rating.users_at(users, times)
        return cls(seen, interest, offset, factors, model.rating.user_noise(users), None if times is None else times[0])


@per_model
def _whole_catalogue(model: Model) -> Catalogue:
    assert model.interest is not None
    return Catalogue.of(model.interest.item_vectors, model.data.item_counts > 0)


class Ranker:
    """Keeps a model's catalogue ready. `allowed` masks the items; by default, those that anyone touched."""

    def __init__(self, model: Model, allowed: np.ndarray | None = None) -> None:
        self.model = model
        self.allowed = model.data.item_counts > 0 if allowed is None else allowed

    @cached_property
    def _interest_catalogue(self) -> Catalogue:
        assert self.model.interest is not None
        if np.array_equal(self.allowed, self.model.data.item_counts > 0):
            return _whole_catalogue(self.model)
        return Catalogue.of(self.model.interest.item_vectors, self.allowed)

    def lists(self, users: np.ndarray, n: int, skip_seen: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Items and scores for trained-in users, a row each. A short list ends in -1."""
        items, scores = np.empty((len(users), n), np.int32), np.empty((len(users), n), np.float32)
        rating, times = self.model.rating, self.model.times(users)
        periods = np.zeros(len(users), int) if rating is None or times is None else rating.period(times)
        for period in np.unique(periods):
            members = np.flatnonzero(periods == period)
            for start in range(0, len(members), USERS_A_BATCH):
                batch = members[start : start + USERS_A_BATCH]
                items[batch], scores[batch] = self.rank(Tastes.of(self.model, users[batch], skip_seen), n)
        return items, scores

    def rank(self, tastes: Tastes, n: int) -> tuple[np.ndarray, np.ndarray]:
        if tastes.interest is not None:
            return top_n(tastes.interest, self._interest_catalogue, n, tastes.seen, self.odds(tastes))
        rating = self.model.rating
        assert rating is not None and tastes.factors is not None and tastes.offset is not None
        vectors = np.column_stack([rating.items.factors, rating.item_bias_at(tastes.time)])[:-1]
        queries = np.column_stack([tastes.factors, np.ones(len(tastes.factors), np.float32)])
        items, scores = top_n(queries, Catalogue.of(vectors, self.allowed), n, tastes.seen)
        return items, scores + tastes.offset[:, None]

    def odds(self, tastes: Tastes) -> Odds | None:
        """P(likes), for a model that has ratings."""
        rating, liking = self.model.rating, self.model.liking
        if rating is None or liking is None or tastes.factors is None or tastes.offset is None or tastes.noise is None:
            return None
        steepness = liking.steepness(tastes.noise)
        offset = (steepness * (tastes.offset - liking.cut)).astype(np.float32)
        factors = np.ascontiguousarray(tastes.factors, np.float32)
        return Odds(factors, offset, steepness, rating.items.factors, rating.item_bias_at(tastes.time), liking.power)
