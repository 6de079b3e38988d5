"""Choose the `ridge-svd` recipe, and how much P(likes) counts, by NDCG@10 on validation rows."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mfdash.analysis.metrics import TOP, Wanted
from mfdash.analysis.ranking import Ranker
from mfdash.data.dataset import Dataset
from mfdash.model.fitted import Liking, Model
from mfdash.model.interest import Emphasis, Interest, RidgeInterest
from mfdash.model.settings import Settings
from mfdash.solvers.ridge_svd import EXACT_SIDE, Recipe, Spectrum, decompose, shorter_side
from mfdash.training.baselines import popular_lists
from mfdash.training.climb import follow, next_level
from mfdash.training.monitor import Monitor, Trial
from mfdash.training.plan import affordable_rank

RANKS = (16, 32, 64, 128, 256, 512, 1024)
# The last fit has more rows, and so more use for rank; and too little costs far more than too much. Below this,
# each halving has to win by 2%.
SAFE_RANK = 64
FIRST_RANKS = 256  # decomposing further is costly, and waits until the score is still rising here
DAMPINGS = (0.0, 0.25)
FINE_PENALTY = 1.7  # the last step, between two levels
LEVELS = {
    "penalty": (0.03, 0.1, 0.3, 1.0, 3.0, 10.0),
    "boost": (-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3),
    "count_power": (0.0, 0.25, 0.5, 1.0),
    "memory": (1.0, 3.0, 10.0, 30.0, 100.0, 0.0),
    "disliked": (0.3, 0.6, 1.0),
    "power": (0.25, 0.5, 1.0, 2.0, 4.0, 8.0),
}
WITHIN_NOISE = 0.003
PAIRS_A_TRIAL = 40_000_000  # users x items; more users are sampled


class ListJudge:
    """Scores interest models on validation rows, under the rating model that will share their lists."""

    def __init__(self, model: Model, validation: Dataset, cut: float | None) -> None:
        train = model.data
        users = int(np.clip(PAIRS_A_TRIAL / train.active_items, 1000, 10_000))
        if model.rating is not None:  # lists are made period by period; tuning need not pay for so small a term
            groups = tuple(group for group in model.rating.groups if group.owner != "item")
            model = replace(model, rating=replace(model.rating, groups=groups))
        self.model = model
        self.wanted = Wanted.of(train, validation, cut, users, model.settings.seed)

    def popularity(self) -> float:
        return float(self.wanted.ndcg(popular_lists(self.model.data, self.wanted.users)).mean())

    def score(self, interest: Interest, power: float = Liking.power) -> float:
        liking = self.model.liking
        model = replace(self.model, interest=interest, liking=liking and replace(liking, power=power))
        return float(self.wanted.ndcg(Ranker(model).lists(self.wanted.users, TOP)[0]).mean())


@dataclass(frozen=True)
class Candidate:
    recipe: Recipe
    power: float = Liking.power

    @property
    def numbers(self) -> dict[str, Any]:
        return vars(self.recipe.emphasis) | vars(self.recipe) | {"power": self.power}

    def but(self, name: str, value: float) -> "Candidate":
        change: dict[str, Any] = {name: value}
        if name == "power":
            return replace(self, **change)
        if hasattr(self.recipe.emphasis, name):
            change = {"emphasis": replace(self.recipe.emphasis, **change)}
        return replace(self, recipe=replace(self.recipe, **change))


def _move(name: str, candidate: Candidate, direction: int) -> Candidate | None:
    level = next_level(LEVELS[name], candidate.numbers[name], direction)
    return None if level is None else candidate.but(name, level)


def tune(
    judge: ListJudge, monitor: Monitor, rank: int | None = None, penalty: float | None = None
) -> tuple[Candidate, RidgeInterest]:
    """The best candidate, and the interest model that it gives on the training rows."""
    data, settings = judge.model.data, judge.model.settings
    search = _Search(judge, monitor, rank)
    best = Candidate(default_recipe(data, settings, rank, penalty))
    applies = {
        "penalty": penalty is None,
        "memory": settings.holdout == "latest",
        "count_power": data.kind == "events" and settings.confidence and np.ptp(data.value) > 0,
        "disliked": data.kind == "ratings",
        "power": judge.model.rating is not None,
        "boost": True,
    }
    free = [name for name, applying in applies.items() if applying]
    with monitor.part(0, 0.25):
        # How histories are weighted can move the score far more than the rest, so it is settled first.
        if applies["memory"]:
            best = search.best([best.but("memory", memory) for memory in LEVELS["memory"]])
        best = search.climb(best, [name for name in free if name != "boost"])
    finalists = []
    for number, damping in enumerate(DAMPINGS):
        with monitor.part(0.25 + 0.3 * number, 0.55 + 0.3 * number):
            finalists.append(
                search.through_ranks(
                    best.but("damping", damping), [name for name in free if name in ("boost", "penalty")]
                )
            )
    with monitor.part(0.85, 1):
        best = search.climb(search.best(finalists), free)
        if applies["penalty"]:
            nearby = (round(best.recipe.penalty * FINE_PENALTY**step, 3) for step in (0, -1, 1))
            best = search.best([best.but("penalty", one) for one in nearby])
    if monitor.stopped and search.scores:
        best = max(search.scores, key=search.scores.__getitem__)
    return best, search.interest(best.recipe)


class _Search:
    def __init__(self, judge: ListJudge, monitor: Monitor, rank: int | None) -> None:
        data = judge.model.data
        most = min(affordable_rank(data), shorter_side(data))
        self.judge, self.monitor = judge, monitor
        self.ranks = [rank] if rank else sorted({min(one, most) for one in RANKS})
        self.scores: dict[Candidate, float] = {}
        self._spectra: dict[float, tuple[int, Spectrum]] = {}

    def interest(self, recipe: Recipe) -> RidgeInterest:
        reached, spectrum = self._spectra.get(recipe.damping, (0, None))
        if spectrum is None or recipe.rank > reached:
            model, top = self.judge.model, max(recipe.rank, self.ranks[-1])
            reached = (
                min(top, FIRST_RANKS) if recipe.rank <= FIRST_RANKS and shorter_side(model.data) > EXACT_SIDE else top
            )
            spectrum = decompose(
                model.data, replace(recipe, rank=reached), model.settings.seed, lambda _: not self.monitor.stopped
            )
            self._spectra[recipe.damping] = reached, spectrum
        return spectrum.interest(recipe)

    def score(self, candidate: Candidate) -> float:
        """Once the job is stopped, nothing new is tried."""
        if candidate not in self.scores and not self.monitor.stopped:
            recipe = candidate.recipe
            self.scores[candidate] = score = self.judge.score(self.interest(recipe), candidate.power)
            self.monitor.log.trials.append(
                Trial("ndcg", score, {"factors": recipe.rank, "regularization": recipe.penalty})
            )
        return self.scores.get(candidate, 0.0)

    def best(self, candidates: list[Candidate]) -> Candidate:
        """Of those within noise of the best, the one of the lowest rank."""
        merits = {one: self.score(one) * min(1, one.recipe.rank / SAFE_RANK) ** 0.03 for one in candidates}
        floor = (1 - WITHIN_NOISE) * max(merits.values())
        return min((one for one in merits if merits[one] >= floor), key=lambda one: (one.recipe.rank, -merits[one]))

    def beats(self, one: Candidate, other: Candidate) -> bool:
        return self.score(one) > (1 + WITHIN_NOISE) * self.score(other)

    def climb(self, best: Candidate, names: list[str], report: bool = True) -> Candidate:
        """Move each setting in turn along its levels, for as long as that helps."""
        for done, name in enumerate(names, 1):
            best = follow(best, partial(_move, name), self.beats)
            self.monitor.advance(report * done / len(names))
        return best

    def through_ranks(self, start: Candidate, names: list[str]) -> Candidate:
        """Each rank gets its own penalty: one at a time, the two get stuck."""
        found: list[Candidate] = []
        for done, rank in enumerate(self.ranks, 1):
            found.append(
                self.climb(
                    (found[-1] if found else start).but("rank", rank),
                    [name for name in names if name == "penalty"],
                    report=False,
                )
            )
            self.monitor.advance(done / len(self.ranks))
            scores = [self.score(one) for one in found]
            if rank >= Recipe.rank and max(scores[-2:]) < (1 - 3 * WITHIN_NOISE) * max(scores):
                break
            if rank >= FIRST_RANKS and scores[-1] < (1 - 3 * WITHIN_NOISE) * max(scores):
                break
        return self.climb(self.best(found), names, report=False)


def default_recipe(data: Dataset, settings: Settings, rank: int | None = None, penalty: float | None = None) -> Recipe:
    """Where tuning starts, and what serves when nothing is tuned."""
    weighted = bool(settings.confidence)
    if data.kind == "events":
        emphasis = Emphasis(count_power=0.5 * weighted, weighted=weighted)
    else:
        emphasis = Emphasis(disliked=0.6, cut=Liking.of(data, settings.liked).cut, weighted=weighted)
    recipe = Recipe(rank or min(Recipe.rank, affordable_rank(data)), emphasis=emphasis)
    return recipe if penalty is None else replace(recipe, penalty=penalty)
