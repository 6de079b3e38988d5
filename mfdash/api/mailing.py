"""Many users' lists at once: who gets a short one and why, a control group, and what the rules cost."""

import numbers
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.api.audiences import period_of
from mfdash.api.rules import described, filters_for
from mfdash.data.consent import recipients
from mfdash.data.ids import as_text, encode
from mfdash.errors import InputError
from mfdash.models.model import Model
from mfdash.models.popular import simple_rule
from mfdash.models.rules import NO_RULES, Rules
from mfdash.models.scorer import Scorer
from mfdash.monitor import Monitor
from mfdash.recommend import tables
from mfdash.recommend.filters import Filters
from mfdash.recommend.shaping import finished_lists
from mfdash.training.chances import chances_for

GROUPS = MODEL, CONTROL = "model", "control"
USERS_A_STEP = 16_384
COSTED_USERS = 400


@dataclass(frozen=True)
class Mailing:
    lists: pd.DataFrame  # as `recommend` gives them, with each user's `group` where there is a control group
    short: pd.DataFrame  # user, length, why: everyone whose list is shorter than n, or empty
    n: int
    asked: int  # how many users

    @property
    def listed(self) -> int:
        """How many users get a list, and so are in the file."""
        return self.asked - int((self.short["length"] == 0).sum())

    @property
    def wide(self) -> pd.DataFrame:
        return wide(self.lists)

    @property
    def shortfalls(self) -> pd.DataFrame:
        """why, users, empty: for each cause, how many get a short list and how many of those get none."""
        lengths = self.short.groupby("why")["length"]
        counts = pd.DataFrame({"users": lengths.size(), "empty": lengths.agg(lambda length: (length == 0).sum())})
        return counts.sort_values("users", ascending=False).reset_index()


@dataclass(frozen=True)
class RulesCost:
    """In hits for each 100 users: picks that they are expected to take, with a mail or without."""

    without: float  # from lists with no rules
    obeying: float
    by_rule: pd.DataFrame  # rule, words, change: what each adds to the hits, the others being in force
    users: int  # how many it was worked out for
    period: str

    @property
    def verdict(self) -> str:
        return (
            f"With these rules, 100 users are expected to take {self.obeying:,.1f} of their picks {self.period}, "
            f"against {self.without:,.1f} with no rules."
        )


def mailing(
    model: Model,
    scorer: Scorer,
    users: Any,
    n: int,
    filters: Filters,
    control: float = 0.0,
    seed: int = 0,
    monitor: Monitor | None = None,
    **details: bool,
) -> Mailing:
    """`details` are `predictions` and `reasons`."""
    data, monitor = model.data, monitor or Monitor()
    names = data.users[recipients(data)] if users is None else as_text(users).unique()
    given.require_memory(len(names), n)
    in_control, found, short = control_group(names, control, seed), [], []
    with monitor.part(0, 1, "Making lists"):
        for start in range(0, max(len(names), 1), USERS_A_STEP):
            step, parts = slice(start, start + USERS_A_STEP), []
            for group, own in ((MODEL, ~in_control[step]), (CONTROL, in_control[step]))[: 1 + bool(control)]:
                people, used = names[step][own], simple_rule(data) if group == CONTROL else scorer
                table = tables.list_table(
                    model, used, people, model.histories(encode(data.users, people)), n, filters, **details
                )
                table.attrs = {}
                parts.append(table.assign(group=group) if control else table)
            table = pd.concat(parts, ignore_index=True)
            owner = names[step].get_indexer(table["user"])
            found.append(table.take(np.argsort(owner, kind="stable")) if control else table)
            short.append(_short(model, names[step], np.bincount(owner, minlength=len(names[step])), n, filters))
            if not monitor.goes_on((start + USERS_A_STEP) / max(len(names), 1)):
                raise InputError("It was stopped before every list was made.")
    return Mailing(pd.concat(found, ignore_index=True), pd.concat(short, ignore_index=True), n, len(names))


def wide(lists: pd.DataFrame) -> pd.DataFrame:
    """A row for each user, as a mail-merge wants them: user, item_1, title_1, item_2, and so on."""
    return tables.widened(lists)


def control_group(users: pd.Index, share: float, seed: int = 0) -> np.ndarray:
    """A mask. Each user's lot follows from their id and the seed alone, so it is the same in any file."""
    if not isinstance(share, numbers.Real) or not 0 <= share <= 0.5:
        raise InputError(f"The control group's share must be from 0 to 0.5, not {share!r}.")
    if not share:
        return np.zeros(len(users), bool)
    lots = pd.util.hash_array((f"{seed}:" + users).to_numpy(object), categorize=False)
    return lots / 2.0**64 < share


def cost(model: Model, users: Any = None, n: int | None = None, rules: Rules | None = None) -> RulesCost | None:
    """On a sample of the users. None where the data is too thin to give chances. A new item counts for no hit."""
    data, rules = model.data, model.rules if rules is None else rules
    people = np.flatnonzero(recipients(data)) if users is None else encode(data.users, as_text(users).unique())
    people = np.random.default_rng(0).permutation(people[data.counts_of(people) > 0])[:COSTED_USERS]
    if not len(people) or (chances := chances_for(data)) is None:
        return None
    length = given.length(n or filters_for(model, {"rules": rules}).n, len(data.items))

    def hits(rules: Rules) -> float:
        items = finished_lists(model, model.ranker, model.histories(people), length, Filters.of(data, own=rules)).items
        row, place = np.nonzero((items >= 0) & (data.item_counts[items] > 0))
        return 100 * float(chances.of(people[row], items[row, place]).sum()) / len(people)

    obeying, words = hits(rules), {name: said for name, said in described(rules).items() if name != "n"}
    changes = [obeying - hits(replace(rules, **{name: None})) for name in words]
    by_rule = pd.DataFrame({"rule": list(words), "words": list(words.values()), "change": changes})
    return RulesCost(hits(NO_RULES), obeying, by_rule, len(people), period_of(chances))


def _short(model: Model, users: pd.Index, lengths: np.ndarray, n: int, filters: Filters) -> pd.DataFrame:
    short = np.flatnonzero(lengths < n)
    people, why = model.histories(encode(model.data.users, users[short])), np.empty(len(short), object)
    for own, wanted in ((lengths[short] == 0, 1), (lengths[short] > 0, n)):
        if own.any():
            why[own] = tables.why_short(model.data, people.take(own), wanted, filters)
    return pd.DataFrame({"user": users[short], "length": lengths[short], "why": pd.array(why, "str")})
