"""The simple rules that a capable person would use without a model, and what a person without a history gets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.memo import public, remembered
from mfdash.models.histories import Histories
from mfdash.models.learner import Dimension, Epoch, Learner, Space, Stage
from mfdash.models.scorer import NewRows, Part, Scorer, total
from mfdash.models.settings import Settings
from mfdash.models.topn import Lists, top_n_of_ranking
from mfdash.models.weighting import liking_cut
from mfdash.monitor import Monitor

PEERS_FOR_HALF_WEIGHT = 30  # an attribute that this many users have is believed by half
TRENDING_DAYS, TRENDING_USERS = (7, 14, 28, 56, 91), 100
ALL_TIME = 0.1
SIMPLE_DAYS = 14
WIDELY_CHOSEN = "widely chosen"


@dataclass(frozen=True, eq=False)
class Popular(Scorer):
    """The same order for everyone: by the share of users who have each item."""

    tag = "popular"
    shapes: ClassVar = {"share": ("items",)}

    share: np.ndarray

    @property
    def item_scores(self) -> np.ndarray:
        return self.share

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return self.item_scores[item]

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        return top_n_of_ranking(self.item_scores, allowed, n, histories.seen)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        return [Part("popularity", self.share[item], reason=WIDELY_CHOSEN)]

    def answers(self, histories: Histories) -> np.ndarray:
        return np.ones(len(histories), bool)

    def updated(self, rows: NewRows) -> Self:
        return rows.recounted(self.tag)


@dataclass(frozen=True, eq=False)
class Trending(Popular):
    """The best sellers of the last days: how many users took each item then. Popularity breaks the ties."""

    tag = "trending"
    shapes: ClassVar = {"share": ("items",), "recent": ("items",)}

    recent: np.ndarray
    days: float

    @property
    def item_scores(self) -> np.ndarray:
        return self.recent + self.share

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        lately = Part("trend", self.recent[item], reason=trending_reason(self.days))
        return [lately, *super().parts(histories, owner, item)]


@dataclass(frozen=True, eq=False)
class Favourites(Popular):
    """How often the user has taken each item. Popularity breaks the ties, and so orders what is new to them."""

    tag = "favourites"

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return self._times(histories, owner, item) + self.share[item]

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        again = Part("again", self._times(histories, owner, item), reason="you have chosen this before")
        return [again, *super().parts(histories, owner, item)]

    def _times(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        pairs, events = histories.pairs, histories.evidence
        times = np.bincount(pairs.find(events.owner, events.item), minlength=len(pairs) + 1)
        return times[pairs.find(owner, item)].astype(np.float32)


@dataclass(frozen=True, eq=False)
class SimpleRule(Trending):
    """Best sellers and, in a list with repeats, favourites."""

    @property
    def with_repeats(self) -> Scorer:
        return Favourites(self.item_scores / (1 + self.item_scores.max()))


@remembered
def simple_rule(data: Dataset, repeats: bool = True) -> Popular:
    """What a control group gets: the best sellers of the last fortnight or, without dates, of all time."""
    data.require_rows()
    share = user_share(data)
    if not data.has_dates:
        return Favourites(share) if repeats else Popular(share)
    recent = np.bincount(data.item[_lately(data, SIMPLE_DAYS)], minlength=len(data.items)).astype(np.float32)
    return (SimpleRule if repeats else Trending)(share, recent, SIMPLE_DAYS)


class PopularLearner(Learner[Popular]):
    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Popular]]:
        yield Epoch(lambda: Popular(user_share(self.data)))


class FavouritesLearner(Learner[Favourites]):
    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Favourites]]:
        yield Epoch(lambda: Favourites(user_share(self.data)))


class TrendingLearner(Learner[Trending]):
    def defaults(self, settings: Settings) -> dict[str, Any]:
        return {"days": 7.0}

    def space(self, settings: Settings) -> Space:
        return Space((Stage((Dimension("days", (1.0, 3.0, 7.0, 14.0, 28.0, 56.0, 112.0, 365.0), sweep=True),)),))

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[Trending]]:
        data, days = self.data, settings["days"]
        recent = np.bincount(data.item[_lately(data, days)], minlength=len(data.items)).astype(np.float32)
        yield Epoch(lambda: Trending(user_share(data), recent, days))


def user_share(data: Dataset) -> np.ndarray:
    """Always below 1, so that it can break the ties of any count."""
    return (data.item_counts / (data.active_users + 1)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Crowd(Scorer):
    """The share of users who liked each item, moved towards that share among those with the person's attributes.

    With `days`, that is among the users of the last so many days, and the share of all time counts only a little.
    """

    tag = "crowd"

    liked: float | None = None
    days: int | None = None

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return total(self.parts(histories, owner, item))

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        data = histories.trained
        reason = "popular and well liked" if data.kind == "ratings" else "popular"
        parts = [Part("popularity", _liking_share(data, self.liked, None)[item], reason=reason)]
        if self.days and data.has_dates:
            lately = Part("trend", _recent_share(data, self.liked, self.days)[item], reason=trending_reason(self.days))
            parts = [lately, parts[0]._replace(amounts=ALL_TIME * parts[0].amounts)]
        members = _attributes(histories)
        for tag in np.flatnonzero(members.any(axis=1)):
            lift = _lift(data, self.liked, data.user_tags.names[tag])[item] * members[tag, owner]
            parts.append(
                Part(f"attribute: {data.user_tags.names[tag]}", lift, reason=f"{reason} among people like you")
            )
        return parts

    def answers(self, histories: Histories) -> np.ndarray:
        return np.ones(len(histories), bool)

    def factored(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        """A vector for each person and one for each item, whose products are the scores."""
        data, members = histories.trained, _attributes(histories)
        tags, items = np.flatnonzero(members.any(axis=1)), np.arange(len(data.items))
        plain = self.scores(Histories.of(data, [-1]), np.zeros_like(items), items)
        lifts = (_lift(data, self.liked, data.user_tags.names[tag]) for tag in tags)
        return np.column_stack([np.ones(len(histories)), members[tags].T]), np.column_stack([plain, *lifts])


def _attributes(histories: Histories) -> np.ndarray:
    """For each attribute, a mask of the people who have it."""
    members = np.zeros((len(histories.trained.user_tags), len(histories)), bool)
    for person in range(len(histories) if len(members) else 0):
        members[histories.tags_of(person), person] = True
    return members


@public
def _liking_share(data: Dataset, liked: float | None, tag: str | None) -> np.ndarray:
    """The share of the users, or of those with one attribute, who touched each item and, if they rated it, liked it."""
    if data.totals is not None:
        return (data.totals.item_likes / data.active_users).astype(np.float32)
    member = _members(data, tag)
    counted = member[data.user] & ~(data.value <= liking_cut(data, liked))
    return (np.bincount(data.item[counted], minlength=len(data.items)) / max(1, member.sum())).astype(np.float32)


@public
def _recent_share(data: Dataset, liked: float | None, days: int) -> np.ndarray:
    lately = _lately(data, days)
    counted = lately & ~(data.value <= liking_cut(data, liked))
    users = max(1, len(np.unique(data.user[lately])))
    return (np.bincount(data.item[counted], minlength=len(data.items)) / users).astype(np.float32)


def _lately(data: Dataset, days: float) -> np.ndarray:
    """A mask of the pairs."""
    assert data.time is not None and data.now is not None
    return (data.time > data.now - days * DAY) & (data.time <= data.now)


def trending_days(data: Dataset, settings: Settings) -> int | None:
    """The fewest last days that hold enough users to say what is trending. None where nothing says that."""
    if not data.has_dates or data.last_times is None or settings.trend is False or settings.holdout == "random":
        return None
    ages = (data.now - data.last_times[:-1][data.user_counts > 0]) / DAY
    return next((days for days in TRENDING_DAYS if np.count_nonzero(ages < days) >= TRENDING_USERS), None)


def trending_reason(days: float) -> str:
    return "much chosen in the last " + ("day" if days == 1 else f"{days:g} days")


@public
def _lift(data: Dataset, liked: float | None, tag: str) -> np.ndarray:
    peers = _members(data, tag).sum()
    belief = np.float32(peers / (peers + PEERS_FOR_HALF_WEIGHT))
    return belief * (_liking_share(data, liked, tag) - _liking_share(data, liked, None))


@remembered
def _members(data: Dataset, tag: str | None) -> np.ndarray:
    if tag is None:
        return data.user_counts > 0
    owners = data.user_tags.owner[data.user_tags.tag == data.user_tags.names.get_loc(tag)]
    return (np.bincount(owners, minlength=len(data.users)) > 0) & (data.user_counts > 0)
