"""Choose the `ridge-svd` recipe, and how much P(likes) counts, by NDCG@10 on validation rows."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from mfdash.analysis.metrics import TOP, Wanted
from mfdash.analysis.ranking import Ranker
from mfdash.data.dataset import Dataset
from mfdash.model.fitted import Liking, Model
from mfdash.model.interest import Emphasis, Interest, RidgeInterest
from mfdash.solvers.ridge_svd import Recipe, Spectrum, affordable_rank, decompose
from mfdash.training.baselines import popular_lists
from mfdash.training.monitor import Monitor, Trial

RANKS = (16, 32, 64, 128, 256, 512, 1024)
PENALTIES = (0.1, 0.3, 1.0, 3.0)
DAMPINGS = (0.0, 0.25)
BOOSTS = (-0.1, 0.0, 0.1, 0.2)
COUNT_POWERS = (0.0, 0.25, 0.5, 1.0)
MEMORIES = (0.0, 1.0, 3.0, 10.0, 30.0, 100.0)
LIKING_POWERS = (0.25, 0.5, 1.0, 2.0)
DEPTH = 30  # NDCG@10 alone is noisy, so candidates are compared on longer lists as well
WITHIN_NOISE = 0.003
PAIRS_A_TRIAL = 40_000_000  # users x items; more users are sampled


class ListJudge:
    """Scores interest models on validation rows, under the rating model that will share their lists."""

    def __init__(self, model: Model, validation: Dataset, cut: float | None) -> None:
        train = model.data
        users = int(np.clip(PAIRS_A_TRIAL / np.count_nonzero(train.item_counts), 1000, 10_000))
        self.model = model
        self.wanted = Wanted.of(train, validation, cut, users, model.settings.seed)

    def popularity(self) -> float:
        return float(self.wanted.ndcg(popular_lists(self.model.data, self.wanted.users)).mean())

    def scores(self, interest: Interest, liking: Liking | None = None) -> tuple[float, float]:
        """NDCG@10, and the steadier figure to choose by."""
        model = replace(self.model, interest=interest, liking=liking or self.model.liking)
        lists, _ = Ranker(model).lists(self.wanted.users, DEPTH)
        top, deep = self.wanted.ndcg(lists[:, :TOP]).mean(), self.wanted.ndcg(lists).mean()
        return float(top), float(top + deep)


def tune(
    judge: ListJudge, monitor: Monitor, rank: int | None = None, penalty: float | None = None
) -> tuple[Recipe, Liking | None, RidgeInterest]:
    """The best recipe and liking, and the interest model that they give on the training rows."""
    search = _Search(judge, monitor, rank, penalty)
    data, settings = judge.model.data, judge.model.settings
    recipe = search.start
    with monitor.part(0, 0.35):
        # How histories are weighted can move the score far more than the rest, so it is settled first.
        if data.kind == "events" and settings.confidence and np.ptp(data.value):
            recipe = search.best(
                [replace(recipe, emphasis=replace(recipe.emphasis, count_power=power)) for power in COUNT_POWERS]
            )
        if data.time is not None:
            recipe = search.best(
                [replace(recipe, emphasis=replace(recipe.emphasis, memory=memory)) for memory in MEMORIES]
            )
        recipe = search.best([replace(recipe, boost=boost) for boost in BOOSTS])
    with monitor.part(0.35, 0.85):
        # One at a time, these three get stuck.
        grid = product(DAMPINGS, search.ranks, (penalty,) if penalty is not None else PENALTIES)
        recipe = search.best([replace(recipe, damping=b, rank=rank, penalty=ridge) for b, rank, ridge in grid])
    with monitor.part(0.85, 1):
        recipe = search.best([replace(recipe, boost=boost) for boost in BOOSTS])
        if liking := search.liking:
            likings = [replace(liking, power=power) for power in LIKING_POWERS]
            search.liking = liking if monitor.stopped else max(likings, key=lambda one: search.score(recipe, one))
    return recipe, search.liking, search.spectrum(recipe.damping).interest(recipe)


class _Search:
    def __init__(self, judge: ListJudge, monitor: Monitor, rank: int | None, penalty: float | None) -> None:
        data = judge.model.data
        most = min(affordable_rank(data), np.count_nonzero(data.user_counts), np.count_nonzero(data.item_counts))
        self.judge, self.monitor, self.liking = judge, monitor, judge.model.liking
        self.ranks = [rank] if rank else sorted({min(one, int(most)) for one in RANKS})
        self.start = default_recipe(judge.model.data, judge.model.settings.confidence, rank, penalty)
        self._spectra: dict[float, Spectrum] = {}
        self._scores: dict[Any, float] = {}

    def spectrum(self, damping: float) -> Spectrum:
        if damping not in self._spectra:
            model, monitor = self.judge.model, self.monitor
            self._spectra[damping] = decompose(
                model.data, self.ranks[-1], damping, model.settings.seed, lambda _: not monitor.stopped
            )
        return self._spectra[damping]

    def score(self, recipe: Recipe, liking: Liking | None) -> float:
        if (recipe, liking) not in self._scores:
            shown, self._scores[recipe, liking] = self.judge.scores(
                self.spectrum(recipe.damping).interest(recipe), liking
            )
            numbers = {
                "factors": recipe.rank,
                "regularization": recipe.penalty,
                "damping": recipe.damping,
                "boost": recipe.boost,
            }
            numbers |= {"count_power": recipe.emphasis.count_power, "memory": recipe.emphasis.memory}
            self.monitor.log.trials.append(
                Trial("ndcg", shown, numbers | ({"liking_power": liking.power} if liking else {}))
            )
        return self._scores[recipe, liking]

    def best(self, recipes: list[Recipe]) -> Recipe:
        """The smallest within noise of the best. Once stopped, the best of all so far."""
        scores = {}
        for done, recipe in enumerate(recipes, 1):
            if self.monitor.stopped:
                return max(self._scores, key=self._scores.__getitem__)[0] if self._scores else self.start
            scores[recipe] = self.score(recipe, self.liking)
            self.monitor.advance(done / len(recipes))
        floor = (1 - WITHIN_NOISE) * max(scores.values())
        return min((recipe for recipe in recipes if scores[recipe] >= floor), key=lambda one: (one.rank, -scores[one]))


def default_recipe(
    data: Dataset, weighted: bool | None, rank: int | None = None, penalty: float | None = None
) -> Recipe:
    """For when nothing is tuned."""
    emphasis = Emphasis(count_power=0.5 if weighted and data.kind == "events" else 0.0, weighted=bool(weighted))
    recipe = Recipe(rank or min(Recipe.rank, affordable_rank(data)), emphasis=emphasis)
    return recipe if penalty is None else replace(recipe, penalty=penalty)
