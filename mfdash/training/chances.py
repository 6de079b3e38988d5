"""The chance that a user takes an item in the coming period: logistic regressions, fitted on the periods before.

There is one for items that the user has, one for those that are new to them, and one for taking anything at all.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.data.interactions import Interactions
from mfdash.evaluation.splits import WINDOWS, holdout_for, validation_split
from mfdash.memo import remembered
from mfdash.models.ridge_svd import RidgeSvd
from mfdash.models.settings import Settings
from mfdash.models.spectrum import decompose
from mfdash.models.vectors import pair_products
from mfdash.models.weighting import Weighting, liking_cut

RANK = 64
ROWS = 80_000  # of each kind, from each period
FEWEST_HITS = 50
CHECKED_ITEMS, CHECKED_USERS = 40, 100  # the audiences by which each period's forecasts are checked
RANGE = (0.05, 0.95)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of each user, item and pair at the end of a log."""

    pairs: Interactions
    users: np.ndarray  # a row of features for each
    items: np.ndarray
    repeats: np.ndarray  # a row for each entry of `pairs`
    queries: tuple[np.ndarray, ...]  # of the whole history and of its recent part
    vectors: np.ndarray
    selling: np.ndarray  # each item's share of the latest events

    @classmethod
    def of(cls, data: Dataset, period: int | None) -> "Evidence":
        """Ages are in periods of so many days or, without one, in the user's own moments."""
        events, pairs, users, items = data.evidence, data.pairs, len(data.users), len(data.items)
        time = np.zeros(len(events), np.int64) if events.time is None else events.time
        opens = (np.diff(events.owner, prepend=-1) != 0) | (np.diff(time, prepend=0) != 0)
        if period:
            ages = np.maximum((data.now or 0) - time, 0) / (period * DAY)
        else:
            ages = (moment := opens.cumsum())[events.indptr[1:][events.owner] - 1] - moment
        counted = opens | (np.diff(events.item, prepend=-1) != 0)
        entry, fading = pairs.find(events.owner, events.item), [0.5 ** np.minimum(ages / life, 60) for life in (2, 8)]

        def sums(groups: np.ndarray, length: int, *weights: np.ndarray) -> list[np.ndarray]:
            return [np.bincount(groups, one, length) for one in weights]

        visits = sums(events.owner, users, opens, *(opens * one for one in fading))
        lines = sums(events.owner, users, *(counted * one for one in fading))
        ends = (np.append(ages, 0)[at] * (events.counts > 0) for at in (events.indptr[1:] - 1, events.indptr[:-1]))
        of_users = np.log1p(np.column_stack([*visits, *lines, pairs.counts, *ends]))
        lately = sums(events.item, items, *(counted * 0.5 ** np.minimum(ages / life, 60) for life in (0.3, 1, 6)))
        shares = [(one + 0.1) / (one.sum() + 1) for one in (*lately, data.item_counts)]
        times = sums(entry, len(pairs), counted, *(counted * one for one in fading))
        again = (np.bincount(pairs.item, times[0] > 1, items) + 0.5) / (data.item_counts + 5)
        last = np.zeros(len(pairs))
        last[entry] = ages
        habit = times[2] / (visits[2][pairs.owner] + 1)
        of_pairs = np.column_stack([*map(np.log1p, (*times, last)), np.log(habit + 0.01), habit])
        taste = RidgeSvd.of(decompose(data, RANK, 0.25, Weighting(), seed=0), RANK, 0.3, 0.0, Weighting())
        weights = (one.astype(np.float32) * taste.damping[pairs.item] for one in (np.ones(len(pairs)), times[1] ** 0.5))
        queries = tuple(parallel.product(pairs.matrix(items, one), taste.basis) for one in weights)
        of_items = np.log(np.column_stack([*shares, again]))
        of_users, of_items, of_pairs = (one.astype(np.float32) for one in (of_users, of_items, of_pairs))
        return cls(pairs, of_users, of_items, of_pairs, queries, taste.item_vectors, shares[1])

    def features(self, user: np.ndarray, item: np.ndarray, entry: np.ndarray | None = None) -> np.ndarray:
        """With each pair's `entry`, for items that the users have."""
        tastes = np.column_stack([pair_products(one, self.vectors, user, item) for one in self.queries])
        columns = [self.users[user], self.items[item], np.arcsinh(tastes * 50), np.arcsinh(tastes * 5)]
        return np.hstack(columns if entry is None else [*columns, self.repeats[entry]])


class Logistic(NamedTuple):
    weights: np.ndarray
    intercept: float

    @classmethod
    def fitted(cls, samples: list["PairOutcomes"]) -> "Logistic":
        """With too few hits or misses to learn from, everyone has the same chance."""
        from sklearn.linear_model import LogisticRegression

        features, hit, weight = map(np.concatenate, zip(*samples, strict=True))
        if min(hit.sum(), (~hit).sum()) < FEWEST_HITS // 5:
            odds = (weight[hit].sum() + 1e-9) / (weight[~hit].sum() + 1e-6)
            return cls(np.zeros(features.shape[1], np.float32), float(np.log(odds)))
        centre, spread = features.mean(axis=0), features.std(axis=0) + 1e-3
        model = LogisticRegression(C=0.3, solver="newton-cholesky")
        model.fit((features - centre) / spread.astype(np.float64), hit, weight / weight[hit].mean())
        weights = model.coef_[0] / spread
        return cls(weights.astype(np.float32), float(model.intercept_[0] - weights @ centre))

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return expit(features @ self.weights + np.float32(self.intercept))


class PairOutcomes(NamedTuple):
    features: np.ndarray
    hit: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True, eq=False)
class Chances:
    evidence: Evidence
    new: Logistic
    repeat: Logistic
    anything: Logistic
    holdout: str
    days: int | None  # the period, under "date"
    errors: tuple[float, float] = (1, 1)  # buyers over those forecast, for 9 in 10 audiences of the periods before

    def of(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """For pairs of known users and items."""
        evidence = self.evidence
        chances, entry = self.new(evidence.features(user, item)), evidence.pairs.find(user, item)
        had = np.flatnonzero(entry >= 0)
        chances[had] = self.repeat(evidence.features(user[had], item[had], entry[had]))
        return chances

    def of_any(self, users: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each user's chance of taking at least one of the items, and the likeliest of them.

        The items are taken as independent once the user comes at all.
        """
        comes, misses = self.anything(self.evidence.users[users]), np.ones(len(users))
        highest, likeliest = np.zeros(len(users), np.float32), np.full(len(users), items[0])
        for item in items:
            chances = self.of(users, np.full(len(users), item))
            misses *= 1 - np.minimum(chances / (comes + 1e-12), 1)
            likeliest[chances > highest], highest = item, np.maximum(highest, chances)
        return highest if len(items) == 1 else np.maximum(comes * (1 - misses), highest), likeliest


@remembered
@parallel.serial_blas()
def chances_for(data: Dataset) -> Chances | None:
    """None where too little happened in the last periods to learn from."""
    data.require_rows()
    holdout, days = holdout_for(data, Settings())
    plan = Settings(holdout="next" if holdout == "latest" else holdout, horizon=days)

    def period_before(back: int) -> tuple[Evidence, Interactions] | None:
        past, future, _, _ = validation_split(data, plan, back)
        if not len(past):
            return None
        taken = future.pairs.where((past.user_counts[future.user] > 0) & (past.item_counts[future.item] > 0))
        return Evidence.of(past, days), taken.where(~(taken.value < liking_cut(data, None)))

    found = parallel.each(period_before, range(WINDOWS if days else 1))
    periods = [period for period in found if period]
    if len(periods) < len(found):
        return None
    samples = parallel.each(lambda period: _samples(*period), periods)
    if sum(new.hit.sum() + repeat.hit.sum() for new, repeat, _ in samples) < FEWEST_HITS:
        return None
    new, repeat, anything = parallel.each(Logistic.fitted, map(list, zip(*samples, strict=True)))
    checks = parallel.each(lambda one: _errors(Chances(one[0], new, repeat, anything, "", days), one[1]), periods)
    low, high = np.quantile(np.concatenate(checks), RANGE)
    return Chances(Evidence.of(data, days), new, repeat, anything, str(plan.holdout), days, (min(low, 1), max(high, 1)))


def _samples(past: Evidence, taken: Interactions) -> tuple[PairOutcomes, PairOutcomes, PairOutcomes]:
    """Of pairs that are new, of repeats, and of users. An item weighs more the more it sells, as it does in lists."""
    rng, pairs = np.random.default_rng(0), past.pairs
    users, weights = (
        np.flatnonzero(pairs.counts),
        past.selling**0.75 * (np.bincount(pairs.item, minlength=len(past.items)) > 0),
    )
    weights /= weights.sum()
    firsts = np.flatnonzero(pairs.find(taken.owner, taken.item) < 0)
    hits = rng.permutation(firsts)[:ROWS]
    user, item = rng.choice(users, ROWS), rng.choice(len(weights), ROWS, p=weights)
    misses = (pairs.find(user, item) < 0) & (taken.find(user, item) < 0)
    new = PairOutcomes(
        past.features(np.append(taken.owner[hits], user[misses]), np.append(taken.item[hits], item[misses])),
        np.arange(len(hits) + misses.sum()) < len(hits),
        np.append(
            weights[taken.item[hits]] * len(firsts) / max(len(hits), 1), np.full(misses.sum(), len(users) / ROWS)
        ),
    )
    entry = rng.permutation(len(pairs))[: 2 * ROWS]
    user, item = pairs.owner[entry], pairs.item[entry]
    repeats = PairOutcomes(past.features(user, item, entry), taken.find(user, item) >= 0, weights[item])
    user = rng.permutation(users)[:ROWS]
    return new, repeats, PairOutcomes(past.users[user], taken.counts[user] > 0, np.ones(len(user)))


def _errors(chances: Chances, taken: Interactions) -> list[float]:
    """For the best audience of each best seller, how many took it over how many were forecast to."""
    users, errors = np.flatnonzero(chances.evidence.pairs.counts)[: 200 * CHECKED_USERS], []
    for item in np.argsort(-chances.evidence.selling, kind="stable")[:CHECKED_ITEMS]:
        own = chances.of(users, np.full(len(users), item))
        top = np.argsort(-own, kind="stable")[:CHECKED_USERS]
        errors.append((np.sum(taken.find(users[top], np.full(len(top), item)) >= 0) + 0.5) / (own[top].sum() + 0.5))
    return errors
