"""What lists are worth: the revenue that they matched in the past, and what a mail added, against a control group."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.api.id_files import read_lists
from mfdash.api.mailing import CONTROL, GROUPS, MODEL
from mfdash.api.rules import described
from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.data.ids import encode
from mfdash.data.read import read
from mfdash.data.source import LIMITS, Limits
from mfdash.data.times import as_seconds
from mfdash.errors import InputError
from mfdash.evaluation.splits import Split, holdout_for, window_start
from mfdash.models.model import Model
from mfdash.models.popular import Favourites, Popular, simple_rule, user_share
from mfdash.models.rules import Rules
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.recommend.filters import Filters
from mfdash.recommend.revenue import has_prices, is_sale, revenue
from mfdash.recommend.shaping import finished_lists
from mfdash.training.fit import fit

ANYWAY = (
    "Customers bought these anyway, with no mail. This is not what a mail would add: to measure that, send one with "
    "a control group."
)
# The rules that no earlier day could have had.
OF_TODAY = ("allow", "in_stock", "since", "sent", "pin", "boost", "new_items")
FEWEST_IN_A_GROUP = 30


@dataclass(frozen=True)
class Backtest:
    table: pd.DataFrame  # start, lists, customers, hits[, revenue]: a row for each window and each maker of lists
    verdict: list[str]


@dataclass(frozen=True)
class Effect:
    table: pd.DataFrame  # measure, model, control, difference, low, high: means for a user, and a 95% interval
    users: dict[str, int]  # of each group
    verdict: list[str]


def can_backtest(model: Model) -> bool:
    return model.data.has_rows and model.data.has_dates and has_prices(model.data)


def backtest(model: Model, n: int, rules: Rules, windows: int = 3, monitor: Monitor | None = None) -> Backtest:
    """Before each of the last windows, a model of the same preset is tuned and fitted afresh on the past alone."""
    data, monitor, rows = model.data, monitor or Monitor(), list[dict]()
    data.require_rows()
    if not data.has_dates:
        raise InputError("A backtest needs dates, and this model's data has none.")
    days = holdout_for(data, Settings(holdout="date", horizon=model.settings.horizon))[1] or 1
    starts = [window_start(data, days, back) for back in reversed(range(given.length(windows, 52)))]
    starts = [start for start in starts if start > np.min(data.evidence.time) + days * DAY]  # type: ignore[arg-type]
    lasting = replace(rules, **dict.fromkeys(OF_TODAY))
    for number, start in enumerate(starts):
        with monitor.part(number / len(starts), (number + 1) / len(starts), subject=f"Window {number + 1}"):
            past, future = Split("date", start, horizon=days).apart(data)
            fitted = fit(past, Settings(model=model.settings.model, seed=model.settings.seed), monitor)
        if monitor.stopped:
            break
        rows += [{"start": np.datetime64(start, "s"), **row} for row in _matched(fitted, future, n, lasting)]
    if not rows:
        raise InputError(
            "It was stopped before any window was done." if starts else "The log is too short to backtest."
        )
    table = pd.DataFrame(rows).drop(columns=[] if has_prices(data) else "revenue")
    set_aside = [words for name, words in described(rules).items() if name in OF_TODAY]
    notes = [f"These rules are of today, and were set aside: {', '.join(set_aside)}."] * bool(set_aside)
    return Backtest(table, [_on_backtest(table, days, n), ANYWAY, *notes])


def effect(model: Model, mailing: Any, orders: Any, since: Any = None, limits: Limits = LIMITS) -> Effect:
    """`since` is when the mail went out: by default, where the model's data ends."""
    data = model.data
    groups = mailing if isinstance(mailing, pd.Series) else groups_of(mailing, data, limits)
    sizes = {name: int((groups == name).sum()) for name in GROUPS}
    later = orders if isinstance(orders, Dataset) else read(orders, like=data, limits=limits)
    log, counted, notes = later.log, is_sale(later) if later.is_shop else np.ones(len(later.log), bool), []
    if log.time is not None and later.has_dates and (since is not None or data.has_dates):
        start = (data.now or 0) + 1 if since is None else int(as_seconds(since, like=data)[0])
        day, early = np.datetime64(start, "s").astype("datetime64[D]"), log.time < start
        if early.all():
            raise InputError(f"Every one of these orders is from before {day}. Give later ones, or the mail's date.")
        notes += [f"{early.sum():,} lines from before the mail, on {day}, are left out."] * bool(early.any())
        counted &= ~early
    owner = np.append(encode(pd.Index(groups.index), later.users), -1)[log.user]
    counted &= owner >= 0
    if not counted.any():
        raise InputError("No user of the mailing is among these orders. Check that they name users by the same ids.")
    took = np.bincount(owner[counted & later.taken], minlength=len(groups))
    measures = {"share who came back": took > 0, "lines": took}
    if has_prices(later):
        measures["revenue"] = np.bincount(owner[counted], revenue(later)[counted], len(groups))
    in_control = (groups == CONTROL).to_numpy()
    table = pd.DataFrame([_compared(name, one[~in_control], one[in_control]) for name, one in measures.items()])
    return Effect(table, sizes, [_on_effect(table.iloc[-1 if has_prices(later) else 0]), *notes])


def groups_of(mailing: Any, data: Dataset, limits: Limits = LIMITS) -> pd.Series:
    """Each user's group, from a `Mailing`, its table or its file."""
    sent = read_lists(getattr(mailing, "lists", mailing), data, limits)
    if "group" not in sent or set(sent["group"].unique()) != set(GROUPS):
        raise InputError('The mailing has no control group: its column "group" must hold both "model" and "control".')
    groups = sent.drop_duplicates("user").set_index("user")["group"]
    if (fewest := groups.value_counts().min()) < FEWEST_IN_A_GROUP:
        raise InputError(f"A group of {fewest} users is too small to compare. Each needs {FEWEST_IN_A_GROUP}.")
    return groups


def _matched(model: Model, future: Dataset, n: int, rules: Rules) -> list[dict]:
    """For the model and the simple rules: the picks that were taken, and what was paid for them, less returns."""
    past, filters = model.data, Filters.of(model.data, own=rules)
    users, taken = np.flatnonzero((past.user_counts > 0) & (future.user_counts > 0)), future.pairs
    entry = taken.find(future.log.user, future.log.item)
    paid = np.maximum(np.bincount(entry[entry >= 0], revenue(future)[entry >= 0], len(taken)), 0)
    scorers = {MODEL: model.ranker, "best sellers": simple_rule(past, False)}
    if filters.seen or rules.repeats:
        scorers["favourites"] = Favourites(user_share(past))
    else:
        scorers["popular"] = Popular(user_share(past))
    rows = []
    for name, scorer in scorers.items():
        items = finished_lists(model, scorer, model.histories(users), n, filters).items
        row, place = np.nonzero(items >= 0)
        hits = (found := taken.find(users[row], items[row, place]))[found >= 0]
        rows.append({"lists": name, "customers": len(users), "hits": len(hits), "revenue": paid[hits].sum()})
    return rows


def _on_backtest(table: pd.DataFrame, days: int, n: int) -> str:
    measure = "revenue" if "revenue" in table else "hits"
    by_window = table.pivot(index="start", columns="lists", values=measure)
    rival = by_window.drop(columns=MODEL).sum().idxmax()
    ours, theirs, ahead = by_window[MODEL].sum(), by_window[rival].sum(), (by_window[MODEL] > by_window[rival]).sum()
    matched = f"{ours:,.0f} of revenue" if measure == "revenue" else f"{ours:,.0f} of the items taken"
    windows = "1 window" if len(by_window) == 1 else f"{len(by_window)} windows"
    return (
        f"Over {windows} of {days} days, lists of {n} matched {matched}, against {theirs:,.0f} for the best simple "
        f"rule, {rival}. They were ahead of it in {ahead} of the {windows}."
    )


def _compared(measure: str, ours: np.ndarray, control: np.ndarray) -> dict[str, Any]:
    """Welch's interval."""
    from scipy import stats

    difference, errors = ours.mean() - control.mean(), [one.var(ddof=1) / len(one) for one in (ours, control)]
    spread = errors[0] ** 2 / (len(ours) - 1) + errors[1] ** 2 / (len(control) - 1)
    reach = stats.t.ppf(0.975, sum(errors) ** 2 / spread) * np.sqrt(sum(errors)) if spread else 0.0
    interval = {"difference": difference, "low": difference - reach, "high": difference + reach}
    return {"measure": measure, MODEL: ours.mean(), CONTROL: control.mean(), **interval}


def _on_effect(row: pd.Series) -> str:
    noun, style = ("revenue for each user", ",.2f") if row["measure"] == "revenue" else ("share who came back", ".1%")
    figures = (
        f"The {noun} was {row[MODEL]:{style}} with the model's lists and {row[CONTROL]:{style}} with the simple rule: "
        f"a difference of {row['difference']:+{style}}, with a 95% interval from {row['low']:+{style}} to "
        f"{row['high']:+{style}}."
    )
    if row["low"] <= 0 <= row["high"]:
        return f"{figures} Chance alone could explain it, so this mail does not show which is better."
    return f"{figures} The {'model' if row['low'] > 0 else 'simple rule'} did better."
