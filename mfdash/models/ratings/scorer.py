"""Predicted ratings as a scorer."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.memo import public, remembered
from mfdash.models.histories import Histories
from mfdash.models.ratings.fold_in import FoldIn, Prior, item_shifts
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.scorer import UNACCOUNTED, NewRows, Part, Renumbering
from mfdash.models.topn import Catalogue, Lists, top_n
from mfdash.models.vectors import VectorScorer, pair_products

GLOBAL_MEAN = "global mean"
SIDE_TERMS = {"implicit": "implicit feedback", "attributes": "attributes", "typical": "typical taste"}


@dataclass(frozen=True, eq=False)
class RatingScorer(VectorScorer):
    """Its score is the prediction before clipping, at each person's last time. It also takes unknown items."""

    tag = "ratings"

    weights: RatingWeights
    weighted: bool = True  # whether the data's own weight column counts

    @cached_property
    def item_vectors(self) -> np.ndarray:
        return np.column_stack([self.weights.items.factors, self.weights.items.bias])[:-1]

    def queries(self, histories: Histories) -> np.ndarray:
        return np.column_stack([self.people(histories)[1], np.ones(len(histories), np.float32)])

    def people(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        """For each: all of a prediction that no item changes, and their factors."""
        offset, factors = self.weights.users_at(histories.users, histories.times)
        if not histories.are_trained:
            shift = _shifts(histories, self)
            offset, factors = offset + shift[:, 0], factors + shift[:, 1:]
        return offset, np.ascontiguousarray(factors, np.float32)

    def user_rows(self, histories: Histories) -> np.ndarray:
        """[b_u, p_u] for each, without the time terms."""
        users = self.weights.users
        rows = np.column_stack([users.bias[histories.users], users.factors[histories.users]])
        return rows if histories.are_trained else rows + _shifts(histories, self)

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        offset, factors = self.people(histories)
        biases, period = self.weights.item_biases_at(histories.times, len(histories))
        return (
            offset[owner]
            + biases[period[owner], item]
            + pair_products(factors, self.weights.items.factors, owner, item)
        )

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        biases, period = self.weights.item_biases_at(histories.times, len(histories))
        lists, offset, queries = Lists.empty(len(histories), n), self.people(histories)[0], self.queries(histories)
        for number, bias in enumerate(biases):
            if np.array_equal(bias, self.weights.items.bias):
                catalogue = self.catalogue(allowed)
            else:
                catalogue = Catalogue.of(np.column_stack([self.weights.items.factors, bias])[:-1], allowed)
            people = np.flatnonzero(period == number)
            lists.items[people], lists.scores[people] = top_n(
                queries[people], catalogue, n, histories.take(people).seen
            )
        return Lists(lists.items, lists.scores + offset[:, None])

    def ceiling(self, histories: Histories, products: np.ndarray) -> np.ndarray:
        biases, period = self.weights.item_biases_at(histories.times, len(histories))
        return products + (biases - self.weights.items.bias).max(axis=1)[period] + self.people(histories)[0]

    def interval(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        """Three rows: the predictions, and the low and high ends of a 90% interval."""
        times = None if histories.times is None else histories.times[owner]
        return self.weights.around(self.scores(histories, owner, item), histories.users[owner], item, times)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        """A newcomer's vector is the solve, so nothing of it is unaccounted for. Without a history, all is typical."""
        indptr, solver = histories.pairs.entries_of(owner)[1], self.fold_in(histories.trained)
        (shares, credit), unsolved = np.zeros((2, indptr[-1])), np.zeros(len(owner))
        sides, rows = {term: np.zeros(len(owner)) for term in SIDE_TERMS}, self.user_rows(histories)
        for person, pairs, places in histories.each(owner):
            history = histories.pairs.row(person)
            found = solver.explain(
                histories.users[person], history, histories.tags_of(person), rows[person], item[pairs]
            )
            rated = places[:, ~np.isnan(history.value)]
            shares[rated], credit[rated] = found.shares.T, found.credit.T
            unsolved[pairs] = found.unsolved
            for term, amounts in found.sides.items():
                sides[term][pairs] = amounts
        parts = [
            *self.baseline(histories, owner, item),
            Part.of_shares("taste", shares, indptr)._replace(credit=credit),
        ]
        without_history = histories.counts[owner] == 0
        sides["typical"] += unsolved * without_history
        named = (Part(SIDE_TERMS[term], amounts) for term, amounts in sides.items())
        return [*parts, *named, Part(UNACCOUNTED, unsolved * (histories.have_trained_rows[owner] & ~without_history))]

    def baseline(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        """All of a prediction but q_i . p_u."""
        weights, user = self.weights, histories.users[owner]
        terms = {"item bias": weights.items.bias[item], "user bias": self.user_rows(histories)[owner, 0]}
        if histories.times is not None:
            time = histories.times[owner]
            terms |= {f"time: {group.name}": group.weights[group.find(user, item, time)] for group in weights.groups}
            if (drift := weights.drift) is not None:
                tastes, deviation = (
                    pair_products(drift.taste_slopes, weights.items.factors, user, item),
                    drift.deviation(user, time),
                )
                terms |= {"drift of bias": deviation * drift.slopes[user, 0], "drift of taste": deviation * tastes}
        mean = Part(GLOBAL_MEAN, np.full(len(owner), weights.mean), reason="well rated by others")
        return [mean, *(Part(term, amounts) for term, amounts in terms.items())]

    @remembered
    def fold_in(self, trained: Dataset) -> FoldIn:
        return FoldIn(self.weights, self.weighted, trained, self._fitted(trained))

    @public
    def _fitted(self, trained: Dataset) -> tuple[bool, Prior]:
        return FoldIn(self.weights, self.weighted, trained).fitted

    def check(self, data: Dataset) -> None:
        self.weights.check(data)

    def renumbered(self, places: Renumbering) -> "RatingScorer":
        return replace(self, weights=self.weights.renumbered(places))

    def updated(self, rows: NewRows) -> "RatingScorer":
        """Users move as edited histories do. Items that are new or have grown then move likewise, given the users."""
        if not len(people := rows.changed):
            return self
        weights = replace(self.weights, users=self.weights.users.moved(people.users, _shifts(people, self)))
        shifts = item_shifts(weights, rows.before, rows.after, rows.grown)
        return replace(self, weights=replace(weights, items=weights.items.moved(rows.grown, shifts)))


@remembered
def _shifts(histories: Histories, scorer: RatingScorer) -> np.ndarray:
    """How far each new or edited person's [b_u, p_u] lies from the model's row for them."""
    solver = scorer.fold_in(histories.trained)
    people = enumerate(histories.users)
    return np.array(
        [solver.shift(user, histories.pairs.row(at), histories.tags_of(at)) for at, user in people], np.float32
    )
