"""A fitted model: all that predicting, explaining and recommending need."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import IO, Any

import numpy as np

from mfdash import checks, storage
from mfdash.data.dataset import Dataset
from mfdash.models.blend.scorer import Blend
from mfdash.models.histories import Histories
from mfdash.models.liking import Liking
from mfdash.models.popular import Crowd, trending_days
from mfdash.models.ratings.neighbourhood import NeighbourRatings, NeighbourWeights
from mfdash.models.ratings.scorer import RatingScorer
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.rules import NO_RULES, Rules
from mfdash.models.scorer import NewRows, Part, Renumbering, Scorer
from mfdash.models.settings import Settings
from mfdash.models.shortlists import Shortlisted
from mfdash.models.topn import Lists
from mfdash.models.vectors import VectorScorer
from mfdash.models.weighting import liking_cut

CROWD_POWER = 1.0  # of P(likes), for people without a history


@dataclass(frozen=True, eq=False)
class Model:
    tag = "Model"

    data: Dataset  # ids, titles and histories
    settings: Settings  # all that was given or chosen
    scorer: Scorer = field(default_factory=Crowd)  # what orders the lists
    fallback: Scorer = field(default_factory=Crowd)  # for the people of whom that has nothing to say
    predictor: RatingScorer | None = None  # for ratings, where the model predicts them
    metrics: dict[str, float] = field(default_factory=dict)  # on test rows, where there were any
    shortlists: np.ndarray | None = None  # each user's best new items, where the histories stayed on a cluster
    rules: Rules = NO_RULES  # for every list that is given out; tests and tuning go without them

    @classmethod
    def of(
        cls, data: Dataset, settings: Settings, scorer: Scorer | None, rating: RatingWeights | None = None
    ) -> "Model":
        """Ratings weigh a scorer's interest by the chance of liking or, without a scorer, order the lists."""
        crowd = Crowd(settings.liked, trending_days(data, settings) if isinstance(scorer, Blend) else None)
        if rating is None:
            return cls(data, settings, scorer or crowd, crowd)
        kind = NeighbourRatings if isinstance(rating, NeighbourWeights) else RatingScorer
        predictor = kind(rating, settings.confidence is not False)  # type: ignore[arg-type]
        if not data.has_rows:
            return cls(data, settings, predictor, crowd, predictor)
        cut = liking_cut(data, settings.liked)
        if isinstance(scorer, Blend):
            scorer = scorer if settings.liking is False else scorer.with_liking(predictor)
        elif scorer is None:
            scorer = predictor
        elif settings.second_model:
            scorer = Liking(scorer, predictor, cut, settings["liking_power"])
        return cls(data, settings, scorer, Liking(crowd, predictor, cut, CROWD_POWER), predictor)

    @cached_property
    def ranker(self) -> Scorer:
        """The scorer with its fallback: the one to ask about anybody."""
        scorer = self.scorer if self.shortlists is None else Shortlisted(self.scorer, self.shortlists)
        return WithFallback(scorer, self.fallback)

    @property
    def skips_seen(self) -> bool:
        """False only for a model that release 0.1.0 trained on Spark, which knows nothing of what users have."""
        return self.data.has_rows or self.shortlists is not None

    @property
    def rating(self) -> RatingWeights | None:
        return self.predictor.weights if self.predictor else None

    @property
    def interest(self) -> VectorScorer | None:
        """The vectors that were learned from who touched what, if there are any."""
        return None if self.scorer is self.predictor else self.scorer.vectors

    @property
    def crowd_items(self) -> str:
        """What a list holds for someone without a history."""
        crowd = self.fallback.interest if isinstance(self.fallback, Liking) else self.fallback
        usual = "trending" if isinstance(crowd, Crowd) and crowd.days else "popular"
        return f"{usual} and well-liked items" if self.data.kind == "ratings" else f"{usual} items"

    def histories(self, users: np.ndarray | list[int]) -> Histories:
        return Histories.of(self.data, users)

    def for_data(self, data: Dataset) -> "Model":
        """The same weights, for a data set with other ids and events."""
        model = self._renumbered(data)
        return replace(model, scorer=model.scorer.recounted(data)) if data.has_rows and len(data) else model

    def _renumbered(self, data: Dataset) -> "Model":
        if data.users is self.data.users and data.items is self.data.items:
            return replace(self, data=data)
        places = Renumbering.between(self.data, data)
        scorer, fallback = places.applied(self.scorer), places.applied(self.fallback)
        predictor = places.applied(self.predictor) if self.predictor else None
        return replace(self, data=data, scorer=scorer, fallback=fallback, predictor=predictor)

    def updated(self, data: Dataset) -> "Model":
        """For the result of joining newer rows to its data. Its test figures were another model's, and are dropped."""
        before = replace(data, log=self.data.log, clock=self.data.clock)
        rows, model = NewRows(before, data, self.settings), self._renumbered(data)
        predictor = rows.applied(model.predictor) if model.predictor else None
        scorer, fallback = rows.applied(model.scorer), rows.applied(model.fallback)
        return replace(model, scorer=scorer, fallback=fallback, predictor=predictor, metrics={})

    def check(self) -> None:
        """Raises a ValueError unless what was loaded fits together."""
        self.data.check()
        self.rules.check()
        checks.require(len(self.data.log) or not self.data.has_rows)
        if (kept := self.shortlists) is not None:
            checks.require(kept.ndim == 2 and len(kept) == len(self.data.users))
            checks.positions(kept.ravel(), kept.size, len(self.data.items), least=-1)
        for part in filter(None, (self.scorer, self.fallback, self.predictor)):
            part.check(self.data)


def load(source: storage.Place | IO[bytes], name: str | None = None) -> Model:
    return storage.load(source, Model, name, Model.check)


@dataclass(frozen=True, eq=False)
class WithFallback(Scorer):
    main: Scorer
    fallback: Scorer

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        scores = np.empty(len(owner), np.float32)
        for scorer, people in self._groups(histories):
            if people is None:
                return scorer.scores(histories, owner, item)
            pairs = people[owner]
            scores[pairs] = scorer.scores(histories.take(people), (people.cumsum() - 1)[owner[pairs]], item[pairs])
        return scores

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        lists = Lists.empty(len(histories), n)
        for scorer, people in self._groups(histories):
            if people is None:
                return scorer.candidates(histories, n, allowed)
            lists.items[people], lists.scores[people] = scorer.candidates(histories.take(people), n, allowed)
        return lists

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        parts, counts = [], histories.pairs.counts[owner]
        for scorer, people in self._groups(histories):
            if people is None:
                return scorer.parts(histories, owner, item)
            pairs = people[owner]
            for part in scorer.parts(histories.take(people), (people.cumsum() - 1)[owner[pairs]], item[pairs]):
                shares, credit = (_spread(one, pairs.repeat(counts)) for one in (part.shares, part.credit))
                reason = part.reason if isinstance(part.reason, str) else _spread(part.reason, pairs)
                amounts, strength = (_spread(one, pairs) for one in (part.amounts, part.strength))
                parts.append(Part(part.term, amounts, shares, reason, credit, strength))
        return parts

    def answers(self, histories: Histories) -> np.ndarray:
        """Those who do not get the fallback."""
        return self.main.answers(histories)

    @property
    def with_repeats(self) -> Scorer:
        return WithFallback(self.main.with_repeats, self.fallback)

    def indexed(self, wrap: Callable[[Scorer], Scorer]) -> Scorer:
        return WithFallback(self.main.indexed(wrap), self.fallback)

    def _groups(self, histories: Histories) -> list[tuple[Scorer, np.ndarray | None]]:
        """Each scorer with a mask of its people, or None where they are all."""
        answered = self.main.answers(histories)
        if answered.all() or not answered.any():
            return [(self.main if answered.all() else self.fallback, None)]
        return [(self.main, answered), (self.fallback, ~answered)]


def _spread(values: np.ndarray | None, places: np.ndarray) -> Any:
    if values is None:
        return None
    spread = np.full(len(places), "" if values.dtype == object else 0, values.dtype)
    spread[places] = values
    return spread
