"""Lists for ratings: interest * P(likes)^power, with P(likes) = sigmoid(1.5 (r - cut) / the user's noise)."""

from dataclasses import dataclass

import numpy as np

from mfdash.models.histories import Histories
from mfdash.models.learner import Dimension
from mfdash.models.popular import Crowd
from mfdash.models.ratings.scorer import RatingScorer
from mfdash.models.scorer import Part, Scorer, total
from mfdash.models.topn import Catalogue, Lists, Odds, top_n
from mfdash.models.vectors import VectorScorer

STEEPNESS = 1.5
USUAL_POWER = 0.5
WORTH_SORTING = 16  # people: for fewer it is quicker to score every item than to sort them first
POWER = Dimension("liking_power", (0.25, USUAL_POWER, 1.0, 2.0, 4.0, 8.0))


@dataclass(frozen=True, eq=False)
class Liking(Scorer):
    tag = "liking"

    interest: Scorer
    predictor: RatingScorer
    cut: float
    power: float

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return self._discounted(histories, owner, item, self.interest.scores(histories, owner, item))

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        if isinstance(self.interest, VectorScorer):
            queries, catalogue = self.interest.queries(histories), self.interest.catalogue(allowed)
        elif isinstance(self.interest, Crowd) and len(histories) >= WORTH_SORTING:
            queries, vectors = self.interest.factored(histories)
            catalogue = Catalogue.of(vectors, allowed)
        else:
            return super().candidates(histories, n, allowed)
        weights, slope = self.predictor.weights, steepness(self.predictor, histories)
        offset, factors = self.predictor.people(histories)
        biases, period = weights.item_biases_at(histories.times, len(histories))
        offset = (slope * (offset - self.cut)).astype(np.float32)
        odds = Odds(factors, offset, slope, period, weights.items.factors, biases, self.power)
        return top_n(queries, catalogue, n, histories.seen, odds)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        parts = self.interest.parts(histories, owner, item)
        interest = total(parts)
        return [*parts, Part("chance of liking", self._discounted(histories, owner, item, interest) - interest)]

    def answers(self, histories: Histories) -> np.ndarray:
        return self.interest.answers(histories)

    @property
    def vectors(self) -> VectorScorer | None:
        return self.interest.vectors

    def _discounted(
        self, histories: Histories, owner: np.ndarray, item: np.ndarray, interest: np.ndarray
    ) -> np.ndarray:
        log_odds = steepness(self.predictor, histories)[owner] * (
            self.predictor.scores(histories, owner, item) - self.cut
        )
        return np.where(interest > 0, interest * np.exp(-self.power * np.logaddexp(0, -log_odds)), interest)


def steepness(predictor: RatingScorer, histories: Histories) -> np.ndarray:
    """What multiplies r - cut, for each person."""
    noise = predictor.weights.user_noise(histories.users)
    return (STEEPNESS / np.sqrt(np.maximum(noise, 1e-12))).astype(np.float32)
