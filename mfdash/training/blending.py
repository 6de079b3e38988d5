"""Learns a blend's weights from what users went on to take, and leaves out the signals that gain nothing."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mfdash import parallel
from mfdash.evaluation.metrics import FEWEST_TO_JUDGE, TOP, GroundTruth
from mfdash.evaluation.splits import Validation, earlier_split
from mfdash.models.blend import next_factors
from mfdash.models.blend.learner import KINDS, BlendLearner, obstacle, starting_weights, usable_signals
from mfdash.models.blend.profiles import EvidenceRules
from mfdash.models.blend.scorer import PEOPLE_A_BLOCK, Blend
from mfdash.models.blend.signal import PROPOSALS, Pairs
from mfdash.models.blend.weights import (
    CONTEXTS,
    NEW,
    REPEATS,
    Weights,
    circumstances,
    contexts,
    weighted_signals,
    weights_in,
)
from mfdash.models.histories import Histories
from mfdash.models.learner import learner_for
from mfdash.models.presets import SIGNALS
from mfdash.models.ratings.scorer import RatingScorer
from mfdash.models.ratings.weights import RatingWeights
from mfdash.models.settings import Settings
from mfdash.models.softmax import Contest, Optimum, fit_softmax
from mfdash.models.topn import top_n_of_pairs
from mfdash.monitor import Monitor, Worth
from mfdash.training.loop import drain

MOST_FOLDS = {"date": 4, "next": 3, "latest": 2, "random": 2}
USERS = (600, 2500, 16_384)  # to learn from: needed at any cost, wanted where that is cheap, and the most
MOST_WINNERS = 4000  # users with a hit among their candidates, in one fold
BLOCKS_AT_ONCE = 8
CHEAP_ROWS = 1_200_000  # over all folds
SHORT_CHAIN = 25  # of the rating model, in each further fold
TRIAL_EPOCHS = 0.4  # of the last fit's: enough to learn what the next factors are worth
REPEATS_A_USER = 60
SURE_USERS = 150  # with fewer who found a hit, the weights stay near their starting values, and no signal is dropped
PENALTY, UNSURE_PENALTY, CONTEXT_PENALTY = 5.0, 25.0, 50.0
WORTH_KEEPING = 0.002  # in log likelihood, for each user
ORDER_MATTERS = 0.02  # likewise: what recency must gain before next factors of COSTLY_STEPS or more are tried
COSTLY_STEPS = 200_000


@dataclass
class Fold:
    """Signals that were built on a past, and what its users took next."""

    split: Validation
    learner: BlendLearner
    truths: dict[str, GroundTruth]  # of new items, and of repeats
    users: np.ndarray
    blend: Blend | None = None

    @classmethod
    def of(cls, split: Validation, plan: Settings) -> "Fold":
        truths = {
            lists: GroundTruth.of(split.train, split.held, plan.liked, lists == REPEATS) for lists in (NEW, REPEATS)
        }
        users = np.union1d(*(truth.users for truth in truths.values()))
        picked = np.random.default_rng(plan.seed).permutation(users)[: USERS[-1]]
        return cls(split, BlendLearner(split.train), truths, picked)


class Candidates(NamedTuple):
    """Some users' candidates. Those of a user who took none of them teach nothing, and are left out."""

    counts: np.ndarray  # a row a user, ...
    wanted_new: np.ndarray
    wanted_repeats: np.ndarray
    circumstances: np.ndarray
    curves: np.ndarray  # ... and a row a candidate
    had: np.ndarray
    hit: np.ndarray


def learn_blend(
    folds: list[Fold], plan: Settings, chosen: Settings, rating: RatingWeights | None, monitor: Monitor
) -> tuple[Settings, Blend | None]:
    """`chosen` with the weights in its recipe, and the first fold's blend with those."""
    first = folds[0]
    usable = usable_signals(first.split.train, plan)
    if sum(len(fold.users) for fold in folds) < FEWEST_TO_JUDGE or not usable:
        return chosen, None
    names = [name for name in usable if name != "next"]
    middle = 0.4 if "next" in usable else 0.8
    for number, fold in enumerate(folds):
        with monitor.part(middle * number / len(folds), middle * (number + 1) / len(folds), "Measuring the signals"):
            fold.blend = _counted(fold, chosen, names, None if number else rating, monitor)
        if monitor.stopped:
            return chosen, None
    weighing = Weighing.of(folds, names, plan) if names else None
    if "next" in usable and (plan.next or weighing is None or weighing.order_matters(_bar_for_next(first, plan))):
        weighing = None  # the next one needs its memory
        with monitor.part(0.5, 0.95, "Learning what comes next"):
            _add_next(folds, chosen, monitor)
        weighing = None if monitor.stopped else Weighing.of(folds, usable, plan)
    if weighing is None:
        return chosen, None
    with monitor.part(0.95, 1, "Weighing the signals"):
        weights, worth = weighing.settled(monitor)
    monitor.log.worth[:] = [worth.get(name) or _unused(name, first, plan) for name in SIGNALS]
    others = {
        name: value for name, value in (chosen.recipe or {}).items() if name not in weights_in(chosen.recipe or {})
    }
    assert first.blend
    return replace(chosen, recipe=others | weights), first.blend.weighted(weights)


def folds_from(first: Fold, plan: Settings) -> list[Fold]:
    folds = [first]
    while len(folds) < MOST_FOLDS[str(plan.holdout)]:
        users, rows = sum(len(fold.users) for fold in folds), (len(folds) + 1) * len(first.split.train)
        if users >= USERS[1] or (users >= USERS[0] and rows > CHEAP_ROWS):
            break
        split = earlier_split(folds[-1].split, plan)
        if 2 * len(split.train) < len(first.split.train) or len(split.train.rated()) < FEWEST_TO_JUDGE:
            break
        if not len((fold := Fold.of(split, plan)).users):
            break
        folds.append(fold)
    return [fold for fold in folds if fold is first or len(fold.users)]


def _counted(fold: Fold, chosen: Settings, names: list[str], rating: RatingWeights | None, monitor: Monitor) -> Blend:
    with monitor.part(0, 0.6):
        blend = fold.learner.counted(chosen, set(names), monitor)
    if "liking" not in names:
        return blend
    if rating is None:
        chain = learner_for("bayes", fold.split.train).solve(chosen.but(epochs=SHORT_CHAIN), monitor)
        with monitor.part(0.6, 1):
            rating = drain(chain, SHORT_CHAIN, monitor, draw=False).weights
    return blend.with_liking(RatingScorer(rating))


def _bar_for_next(fold: Fold, plan: Settings) -> float:
    if not next_factors.are_worth_trying(train := fold.split.train):
        return math.inf
    return ORDER_MATTERS * min(1, next_factors.steps(train, EvidenceRules.of(train, plan)) / COSTLY_STEPS)


def _add_next(folds: list[Fold], chosen: Settings, monitor: Monitor) -> None:
    for number, fold in enumerate(folds):
        assert fold.blend
        if not monitor.stopped:
            with monitor.part(number / len(folds), (number + 1) / len(folds)):
                epochs = math.ceil(TRIAL_EPOCHS * fold.learner.next_epochs(chosen))
                fold.blend = drain(fold.learner.with_next(fold.blend, epochs, chosen.seed), epochs, monitor).weights


def _unused(name: str, fold: Fold, plan: Settings) -> Worth:
    if plan[name] is False:
        return Worth(name, "off", why="It was switched off.")
    if why := obstacle(name, fold.split.train, plan):
        return Worth(name, "unsupported", why=why)
    return Worth(name, "no gain", why="The order of users' histories said too little for it to be tried.")


def _candidates(fold: Fold, names: list[str]) -> list[Candidates]:
    assert fold.blend
    blend, train = fold.blend.weighted(starting_weights(names, Settings(next=True))), fold.split.train
    allowed, new, repeats = train.item_counts > 0, fold.truths[NEW], fold.truths[REPEATS]
    keys = np.append(np.union1d(new.keys, repeats.keys), -1)

    def of_block(start: int, stop: int) -> Candidates:
        users = fold.users[start:stop]
        histories = Histories.of(train, users)
        tables = blend.proposals(histories, PROPOSALS, allowed)
        if len(repeats.users):
            own = histories.pairs
            habits = (blend.again or blend.taste).scores(histories, own.owner, own.item)
            tables.append(top_n_of_pairs(own.owner, own.item, habits, len(users), REPEATS_A_USER).items)
        pairs = Pairs.among(np.hstack(tables), len(allowed))
        wanted = users[pairs.owner].astype(np.int64) * new.items + pairs.item
        hit = keys[np.searchsorted(keys[:-1], wanted)] == wanted
        kept = np.bincount(pairs.owner[hit], minlength=len(users))[pairs.owner] > 0
        pairs = Pairs.of(pairs.owner[kept], pairs.item[kept], len(users))[0]
        had = histories.pairs.find(pairs.owner, pairs.item)
        signals = (getattr(fold.blend, name) for name in names)
        curves = np.hstack([one.curves(one.values(histories, pairs, had), histories, pairs) for one in signals])
        counts = (
            np.bincount(truth.users, truth.counts, len(train.users))[users].astype(int) for truth in (new, repeats)
        )
        return Candidates(np.diff(pairs.indptr), *counts, circumstances(histories), curves, had, hit[kept])  # type: ignore[call-arg]

    found, bounds = list[Candidates](), parallel.blocks(len(fold.users), PEOPLE_A_BLOCK)
    while len(found) < len(bounds) - 1 and sum(np.count_nonzero(one.counts) for one in found) < MOST_WINNERS:
        found += parallel.over(bounds[len(found) : len(found) + BLOCKS_AT_ONCE + 1], of_block)
    return found


@dataclass(frozen=True)
class Weighing:
    """The candidates of all folds, and the weights that fit them with every signal in."""

    names: list[str]
    plan: Settings
    usual: np.ndarray  # of the users' circumstances
    contests: dict[str, tuple[Contest, np.ndarray]]  # for each kind of list that can be judged, with its contexts
    optima: dict[str, Optimum]

    @classmethod
    def of(cls, folds: list[Fold], names: list[str], plan: Settings) -> "Weighing":
        blocks = [block for fold in folds for block in _candidates(fold, names)]
        found = Candidates(*map(np.concatenate, zip(*blocks, strict=True)))
        del blocks
        owner, usual = np.arange(len(found.counts)).repeat(found.counts), found.circumstances.mean(axis=0)
        context = contexts(found.circumstances, usual, owner, found.had)
        weighing = cls(names, plan, usual, {}, {})
        for lists, wanted in (NEW, found.wanted_new), (REPEATS, found.wanted_new + found.wanted_repeats):
            kept = (wanted[owner] > 0) & ((found.had < 0) | (lists == REPEATS))
            telling = found.hit & kept & ((found.had >= 0) | (lists == NEW))
            if len(np.unique(owner[telling])) >= FEWEST_TO_JUDGE:
                rows = slice(None) if kept.all() else kept
                indptr = np.append(0, np.bincount(owner[rows], minlength=len(wanted))[wanted > 0].cumsum())
                contest = Contest(indptr, found.curves[rows], found.hit[rows], wanted[wanted > 0])
                weighing.contests[lists] = contest, context[rows]
                free = weighing._group(*(name for name in names if (name, lists) != ("again", NEW)))
                weighing.optima[lists] = weighing._fitted(contest, free, weighing._starting() / 2)
        return weighing

    def order_matters(self, bar: float) -> bool:
        """Whether the latest items of a history say more than the rest, by so much for each hit."""
        columns = np.array([column for name in self.names for column in 2 * KINDS[name].columns])
        recency = np.char.endswith(columns, "recent") | np.char.endswith(columns, "latest")
        for lists, optimum in self.optima.items():
            if (recency & optimum.free).any():
                gain, chance = optimum.gain(recency)
                if gain > max(chance, bar * self.contests[lists][0].weight):
                    return True
        return False

    @parallel.serial_blas()
    def settled(self, monitor: Monitor) -> tuple[dict[str, float], dict[str, Worth]]:
        """The weights as a recipe, and what each signal is worth."""
        weights = {f"usual.{name}": round(float(usual), 4) for name, usual in zip(CONTEXTS, self.usual, strict=False)}
        losses: dict[str, dict[str, float]] = {NEW: {}, REPEATS: {}}
        for lists, (contest, context) in self.contests.items():
            optimum = self._pruned(contest, self.optima[lists])
            kept = [name for name in self.names if (self._group(name) & optimum.free).any()]
            ndcg = float(contest.ndcg(optimum.weights, TOP).mean())
            for name in kept:
                rest = optimum.without(self._group(name))
                fitted = self._fitted(contest, rest.free, rest.weights, steps=3) if len(kept) > 1 else rest
                losses[lists][name] = 1 - float(contest.ndcg(fitted.weights, TOP).mean()) / (ndcg or 1)
            weights |= self._in_context(lists, kept, optimum.weights, contest, context)
            if lists == NEW:
                monitor.log.blend_ndcg = ndcg
        weights |= self._unlearned(weights)
        used = weighted_signals(weights)
        worth = {name: Worth(name, "used", losses[NEW].get(name), losses[REPEATS].get(name)) for name in used}
        nothing = "It added no more than chance does to the other signals, on validation rows."
        return weights, worth | {name: Worth(name, "no gain", why=nothing) for name in set(self.names) - used}

    def _unlearned(self, weights: dict[str, float]) -> dict[str, float]:
        """For a kind of list that too few users took from."""
        starting = starting_weights(self.names, self.plan)
        new = {
            name: value
            for name, value in (weights if NEW in self.contests else starting).items()
            if name.startswith(NEW)
        }
        if REPEATS in self.contests or "again" not in self.names:
            return new
        again = {name: value for name, value in starting.items() if name.startswith(f"{REPEATS}.again")}
        return new | again | {REPEATS + name.removeprefix(NEW): value for name, value in new.items()}

    def _group(self, *names: str) -> np.ndarray:
        """A mask of their curves."""
        return np.concatenate([np.full(2 * len(KINDS[name].columns), name in names) for name in self.names])

    def _starting(self) -> np.ndarray:
        return np.concatenate([Weights.starting(KINDS[name]).curves for name in self.names]).astype(float)

    @parallel.serial_blas()
    def _fitted(self, contest: Contest, free: np.ndarray, start: np.ndarray, **options: int) -> Optimum:
        is_sure = contest.winners >= SURE_USERS
        prior, penalty = (np.zeros(len(free)), PENALTY) if is_sure else (self._starting(), UNSURE_PENALTY)
        return fit_softmax(contest, prior, penalty, free, start * free, **options)

    def _pruned(self, contest: Contest, optimum: Optimum) -> Optimum:
        """One signal at a time, since two that say the same each look useless beside the other."""
        whole = optimum
        while contest.winners >= SURE_USERS:
            left = [name for name in self.names if (self._group(name) & optimum.free).any()]
            merits = {}
            for name in left:
                gain, chance = optimum.gain(self._group(name))
                merits[name] = np.inf if self.plan[name] else gain / max(chance, WORTH_KEEPING * contest.weight)
            if len(left) == 2 or "trend" in left:  # popularity is the simpler account, which those must improve on
                merits["popular"] = np.inf
            if len(left) < 2 or merits[weakest := min(merits, key=merits.__getitem__)] >= 1:
                break
            optimum = optimum.without(self._group(weakest))
        return whole if optimum is whole else self._fitted(contest, optimum.free, optimum.weights)

    def _in_context(
        self, lists: str, kept: list[str], fitted: np.ndarray, contest: Contest, context: np.ndarray
    ) -> dict[str, float]:
        """Lets each term grow or shrink with the contexts."""
        terms = contest.features @ np.column_stack([fitted * self._group(name) for name in kept]).astype(np.float32)
        features = np.hstack([terms, *(terms * column[:, None] for column in context.T)])
        prior = np.append(np.ones(len(kept)), np.zeros(len(CONTEXTS) * len(kept)))
        found = fit_softmax(contest.of_features(features), prior, CONTEXT_PENALTY, np.ones(len(prior), bool), prior)
        weights: dict[str, float] = {}
        for name, (size, *changes) in zip(kept, found.weights.reshape(-1, len(kept)).T, strict=True):
            size = max(size, 0.2)
            weights |= Weights(fitted[self._group(name)] * size, np.array(changes) / size).written(lists, KINDS[name])
        return weights
