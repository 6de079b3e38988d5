"""Cut a log into events to learn from and events to judge by. No cut looks at a rating."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY, Events, first_time
from mfdash.data.interactions import Interactions
from mfdash.errors import InputError
from mfdash.memo import remembered
from mfdash.models.learner import tuning_rows
from mfdash.models.settings import Settings

SHARE = 0.2
GIVEN = "given"  # as a holdout: the user cut the rows
HORIZONS = (14, 7, 28, 3, 56, 91, 1, 182, 365)  # in days, the most useful first: a shop plans by the fortnight
WINDOWS = 3  # one to test on, and two before it to validate on
RETURNING_USERS = 200  # fewer in a window could not tell two models apart
ROWS_JUDGED = 500_000
FEWEST_STEPS = 0.2  # from one moment to a later one, for each user


@dataclass(frozen=True)
class Split:
    """How the test rows were cut. Runs on one data set with equal splits can be compared row by row."""

    tag = "Split"

    holdout: str
    cut: int | None = None  # seconds since 1970; where given, the test rows are those from then on
    share: float = SHARE
    liked: float | None = None  # the lowest rating that is a hit; by default, any above the mean
    horizon: int | None = None  # the days after the cut that are tested; by default, all
    source: str | None = None  # where the holdout is GIVEN, the digest of the test rows, which came in their own file

    @property
    def key(self) -> str:
        """What results on this split are filed under in a workspace, so it never changes."""
        horizon = f", horizon={self.horizon}" * (self.horizon is not None)
        horizon += f", source={self.source}" * (self.source is not None)
        return f"Split(holdout={self.holdout!r}, cut={self.cut}, share={self.share}, liked={self.liked}{horizon})"

    def applied_to(self, settings: Settings) -> Settings:
        """What to fit for this test. For a date or a test file, how to validate is decided from the past alone."""
        is_by_user = self.cut is None and self.holdout != GIVEN
        return replace(settings, liked=self.liked, holdout=self.holdout if is_by_user else settings.holdout)

    def apart(self, data: Dataset, seed: int = 0) -> tuple[Dataset, Dataset]:
        """The events to learn from and those to judge by, under the same ids."""
        if self.cut is not None:
            time = _times(data.log)
            end = self.cut + self.horizon * DAY if self.horizon else max(data.now or 0, self.cut) + 1
            return data.take_events(time < self.cut), data.take_events((time >= self.cut) & (time < end))
        if data.kind == "ratings":  # a rating that was later replaced must not be left on the other side
            held = held_out(data, data.pairs, self.holdout, self.share, seed)
            return data.take(~held), data.take(held)
        log, held = data.log, np.zeros(len(data.log), bool)
        taken = data.taken & (log.user >= 0)
        starts = np.searchsorted(log.user[taken], np.arange(len(data.users) + 1, dtype=np.int32))
        events = Interactions(starts, log.item[taken], log.value[taken], None if log.time is None else log.time[taken])
        held[taken] = held_out(data, events, self.holdout, self.share, seed)
        if self.holdout != "random":  # a return goes with the side that its time lies on
            first = np.full(len(data.users) + 1, np.iinfo(np.int64).max)
            np.minimum.at(first, log.user[held], _times(data.log)[held])
            held = _times(data.log) >= first[log.user]
        return data.take_events(~held), data.take_events(held)


class Validation(NamedTuple):
    train: Dataset
    held: Dataset
    start: int | None  # where the held events are a window of days, its first second
    is_whole: bool  # not a sample of the users


def split_for(data: Dataset, settings: Settings, cut: int | None = None) -> Split:
    """The test that these settings imply."""
    check_liked(data, settings.liked)
    if cut is not None:
        time = _times(data.log)
        if not time.min() < cut <= (data.now or 0):
            first, last = np.array([time.min(), data.now], "datetime64[s]").astype("datetime64[D]")
            raise InputError(f"The cut must leave rows on both sides: the data runs from {first} to {last}.")
        return Split("date", cut, liked=settings.liked, horizon=settings.horizon)
    holdout, horizon = holdout_for(data, settings)
    return Split(holdout, horizon and window_start(data, horizon), liked=settings.liked, horizon=horizon)


def check_liked(data: Dataset, liked: float | None) -> None:
    if liked is not None and data.kind == "ratings" and data.has_rows:
        highest = np.nanmax(data.value, initial=-np.inf)
        if highest < np.float32(liked):
            raise InputError(f"Nothing would count as liked from {liked:g}: the highest rating is {highest:g}.")


def folds_of(data: Dataset, count: int, seed: int) -> Iterator[tuple[Dataset, Dataset]]:
    """Each rating, or each event that a signed-in user took, is held out in exactly one of the pairs."""
    is_ratings = data.kind == "ratings"
    is_judged = np.ones(len(data), bool) if is_ratings else data.taken & (data.log.user >= 0)
    fold = np.full(len(is_judged), -1, np.int32)
    fold[is_judged] = np.random.default_rng(seed).permutation(np.count_nonzero(is_judged)) % count
    take = data.take if is_ratings else data.take_events
    return ((take(fold != number), take(fold == number)) for number in range(count))


def windows_of(data: Dataset, last: Split, count: int) -> list[Split]:
    """So many tests of equal length, the oldest first. Each begins where the one before it ends."""
    assert last.cut is not None
    horizon = last.horizon or -((last.cut - 1 - (data.now or 0)) // DAY)
    if last.cut - (count - 1) * horizon * DAY <= _times(data.log).min():
        raise InputError(f"{count} windows of {horizon} days leave nothing to learn from. Use fewer, or shorter ones.")
    return [replace(last, cut=last.cut - back * horizon * DAY, horizon=horizon) for back in reversed(range(count))]


def holdout_for(data: Dataset, settings: Settings) -> tuple[str, int | None]:
    """The holdout that was asked for, or else the default; and under "date" its horizon."""
    holdout = settings.holdout or ("date" if settings.horizon else default_holdout(data))
    if holdout != "random" and data.log.time is None:
        raise InputError(f'holdout="{holdout}" needs a time column, and this data has none. Use holdout="random".')
    if holdout != "date":
        return holdout, None
    if not data.has_dates:
        raise InputError('holdout="date" needs dates, and these times only count steps. Use holdout="next".')
    if settings.horizon and window_start(data, settings.horizon) <= _times(data.log).min():
        raise InputError(f"A horizon of {settings.horizon} days leaves nothing to learn from. Use a shorter one.")
    return holdout, settings.horizon or _pace(data)[0]


def default_holdout(data: Dataset) -> str:
    """The last days where enough users come back in them; else the latest rows, unless few users have two moments."""
    if data.time is None:
        return "random"
    if data.has_dates and _pace(data)[1] >= RETURNING_USERS:
        return "date"
    events = data.evidence
    same_user = np.diff(events.owner[:ROWS_JUDGED]) == 0
    steps = np.count_nonzero(same_user & (np.diff(_times(events)[:ROWS_JUDGED]) != 0))
    users = 1 + np.count_nonzero(~same_user)
    return "random" if steps < FEWEST_STEPS * min(users, np.count_nonzero(same_user)) else "latest"


def window_start(data: Dataset, horizon: int, back: int = 0) -> int:
    """The midnight at which the last `horizon` days begin, or those of so many windows further back."""
    return ((data.now or 0) // DAY + 1 - (back + 1) * horizon) * DAY


def validation_split(data: Dataset, plan: Settings, back: int = 0) -> Validation:
    """Events to try settings on, and events to judge them by. Under "date", `back` picks an earlier window."""
    cut = plan.horizon and window_start(data, plan.horizon, back)
    sample = _sample_of_users(data, plan.seed)
    return Validation(
        *Split(str(plan.holdout), cut, horizon=plan.horizon).apart(sample, plan.seed), cut, sample is data
    )


def earlier_split(later: Validation, plan: Settings) -> Validation:
    """The same kind of cut again, within what `later` learns from."""
    cut = later.start and later.start - (plan.horizon or 0) * DAY
    return Validation(*Split(str(plan.holdout), cut, horizon=plan.horizon).apart(later.train, plan.seed), cut, False)


def held_out(data: Dataset, rows: Interactions, holdout: str, share: float, seed: int) -> np.ndarray:
    """A mask of the rows: random ones, each user's last moment, or about `share` of each user's latest.

    Where a user's share ends goes by chance, so that short histories count too. Everyone keeps something to learn from.
    """
    rng = np.random.default_rng([seed, len(rows)])  # a cut within a cut must not repeat the first one's draws
    if holdout == "random" or not len(rows):
        return rng.random(len(rows), np.float32) < share
    time, owner = _times(rows), rows.owner
    if holdout == "next":
        return (time == time[rows.indptr[1:][owner] - 1]) & (time > time[rows.indptr[owner]])
    begins = np.concatenate([[True], (time[1:] != time[:-1]) | (owner[1:] != owner[:-1])])
    return (_latest_baskets if data.kind == "events" else _latest_ratings)(rows, begins, share, rng)


def _latest_baskets(rows: Interactions, begins: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """The events of one moment stay together: a model tuned to guess the rest of a basket is poor at the next one."""
    starts = np.flatnonzero(begins)
    sizes, user = np.diff(starts, append=len(rows)), rows.owner[starts]
    cut = (rows.indptr[1:] - share * rows.counts)[user]
    return ((starts + rng.random(len(rows.counts))[user] * sizes > cut) & (starts > rows.indptr[user])).repeat(sizes)


def _latest_ratings(rows: Interactions, begins: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Ratings that share a time were still given one by one, in an order that is lost. So they fall at random."""
    quota = np.minimum((rows.counts * share + rng.random(len(rows.counts))).astype(int), rows.counts - 1)
    order = np.argsort(np.cumsum(begins) + rng.random(len(rows)) / 2, kind="stable")
    held = np.empty(len(rows), bool)
    held[order] = np.arange(len(rows)) >= (rows.indptr[1:] - quota)[rows.owner]
    return held


@remembered
def _pace(data: Dataset) -> tuple[int, int]:
    """The horizon that suits the log, and the fewest users who come back in one of its last windows."""
    events, time = data.evidence, _times(data.evidence)
    days = ((data.now or 0) - first_time(_times(data.log))) / DAY
    found, recent = [], np.flatnonzero(time >= window_start(data, max(HORIZONS), WINDOWS - 1))
    late = time[recent]
    for horizon in (one for one in HORIZONS if 2 * WINDOWS * one <= days):
        fewest = len(data.users)
        for start in (window_start(data, horizon, back) for back in range(WINDOWS)):
            inside = recent[(late >= start) & (late < start + horizon * DAY)]
            users = np.unique(np.searchsorted(events.indptr, inside, "right") - 1)
            fewest = min(fewest, int(np.count_nonzero(time[events.indptr[users]] < start)))
        if fewest >= RETURNING_USERS:
            return horizon, fewest
        found.append((horizon, fewest))
    return max(found, key=lambda one: one[1], default=(1, 0))


def _sample_of_users(data: Dataset, seed: int) -> Dataset:
    if (rows := tuning_rows(len(data), data.active_items)) == len(data):
        return data
    order = np.random.default_rng(seed).permutation(len(data.users))
    picked = np.zeros(len(order) + 1, bool)
    picked[order[: 1 + np.searchsorted(np.cumsum(data.user_counts[order]), rows)]] = True
    return replace(data.take_events(picked[data.log.user]), clock=data.now)


def _times(rows: Events | Interactions) -> np.ndarray:
    if rows.time is None:
        raise InputError('Holding out later rows needs a time column, and this data has none. Use holdout="random".')
    return rows.time
