"""Lists as DataFrames, with ids, titles, and where asked, predictions and reasons."""

from functools import cache

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.data.events import exact
from mfdash.data.ids import UNKNOWN
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.new_items import new_item_scorer
from mfdash.models.scorer import Scorer
from mfdash.models.shortlists import SHORTLIST
from mfdash.recommend.filters import Filters
from mfdash.recommend.reasons import cite, reasons_for
from mfdash.recommend.shaping import NEW_ITEM, PINNED, REPEAT, SLOTS, finished_lists

FEATURED = "featured"
INTERVAL = ("prediction", "low", "high")
MAY_HAVE = "they may have it already: this model has no histories"
CUT_SHORT = f"drawn from the {SHORTLIST} best new items that Spark kept for each user"


@parallel.serial_blas()
def list_table(
    model: Model,
    scorer: Scorer,
    names: pd.Index,
    histories: Histories,
    n: int,
    filters: Filters,
    predictions: bool = False,
    reasons: bool = False,
) -> pd.DataFrame:
    """`attrs["empty"]` says why, for each person whose list is empty. Where places are kept, `slot` says for what."""
    if (reasons or filters.seen == "only" or filters.rules.repeats) and histories.are_trained:
        model.data.require_rows()
    data, picks = model.data, finished_lists(model, scorer, histories, n, filters)
    row, place = np.nonzero(listed := picks.items >= 0)
    item, slot = picks.items[listed], picks.slots[listed]
    ids = data.items.array.take(item)
    titles = ids.copy() if data.titles is None else data.titles.array.take(item)
    columns = {"user": names.array.take(row), "rank": place + 1, "item": ids, "title": titles}
    columns["score"] = picks.scores[listed]
    if filters.rules.repeats or len(filters.pin) or filters.new.any():
        columns["slot"] = pd.array(SLOTS, "str").take(slot)
    if predictions and model.predictor is not None:
        columns |= zip(INTERVAL, model.predictor.interval(histories, row, item), strict=True)
    if reasons:
        columns["reason"] = reasons_by_slot(model, scorer, histories, row, item, slot, filters)
    notes, kind = _notes(model, histories, filters, is_short=len(item) < picks.items.size)
    table = pd.DataFrame(columns | {"note": notes.take(kind[row])}, copy=False)
    empty = np.flatnonzero(picks.items[:, 0] < 0)
    why = why_short(data, histories.take(empty), 1, filters) if len(empty) else ()
    table.attrs["empty"] = dict(zip(names[empty] if len(empty) else (), why, strict=True))
    return table


def why_short(data: Dataset, people: Histories, n: int, filters: Filters) -> np.ndarray:
    """For each of the people whose lists are shorter than n, the first thing that leaves too few items."""
    listable = filters.allowed | filters.new
    listable[filters.pin] = True
    if (count := np.count_nonzero(listable)) < n:
        few = "No item passes" if not count else "Only 1 item passes" if count == 1 else f"Only {count:,} items pass"
        return np.full(len(people), f"{few} the filters.", object)
    if not people.source.has_rows:
        return np.full(len(people), f"No {'other ' * (n > 1)}item qualifies, as lists are {CUT_SHORT}.", object)
    had, rejected = (rows.where(listable[rows.item]) for rows in (people.pairs, people.rejected))
    repeats = had.counts if filters.seen else np.minimum(had.counts, filters.rules.repeats or 0)
    left = repeats + (filters.seen != "only") * (count - had.counts - rejected.counts)
    was_sent = np.zeros(len(people), bool) if (sent := filters.sent_to(people.users)) is None else sent @ listable > 0
    rest = "every item" if n == 1 else "every other item"
    causes = {
        f"They have had no {'item' if n == 1 else 'other item'} that qualifies.": (left < n) & (filters.seen == "only"),
        f"They returned, disliked or hid {rest} that qualifies.": (left < n) & (had.counts == repeats),
        f"They already have {rest} that qualifies.": left < n,
        f"The limit for each genre{', with what they were sent before,' * bool(filters.sent)} leaves no more.": (
            np.full(len(people), bool(filters.rules.per_genre) and n > 1)
        ),
        f"They were sent {rest} that qualifies.": was_sent,
    }
    otherwise = "The places that the rules keep leave no more."
    return np.select(list(causes.values()), list(causes), otherwise).astype(object)


def reasons_by_slot(
    model: Model,
    scorer: Scorer,
    people: Histories,
    row: np.ndarray,
    item: np.ndarray,
    slot: np.ndarray,
    filters: Filters,
) -> pd.api.extensions.ExtensionArray:
    """Each from the scorer that picked it."""
    reasons = pd.Series(FEATURED, pd.RangeIndex(len(row)), "str")
    for kind in np.setdiff1d(slot, PINNED):
        used = scorer.with_repeats if filters.seen or kind == REPEAT else scorer
        own, used = slot == kind, new_item_scorer(model.data) if kind == NEW_ITEM else used
        reasons[own] = reasons_for(model, used, people, row[own], item[own], filters.blocked).array
    return reasons.array


def _notes(
    model: Model, histories: Histories, filters: Filters, is_short: bool
) -> tuple[pd.api.extensions.ExtensionArray, np.ndarray]:
    """The kinds of note, and each person's."""
    usual, crowd = "", model.crowd_items
    if not (histories.source.has_rows or filters.seen):
        usual = CUT_SHORT * is_short if model.skips_seen else MAY_HAVE
    is_answered = (model.ranker.with_repeats if filters.seen else model.ranker).answers(histories)
    lack = np.where(histories.rows == UNKNOWN, 2, np.where(histories.counts == 0, 1, 3 * ~is_answered))
    return _kinds_of_note(usual, crowd), lack


@cache
def _kinds_of_note(usual: str, crowd: str) -> pd.api.extensions.ExtensionArray:
    lacks = "no history", "unknown user", "nothing to go by in their history"
    return pd.array([usual, *(f"{lack}: {crowd}" for lack in lacks)], "str")


def widened(table: pd.DataFrame) -> pd.DataFrame:
    """Lists with a row for each user, as mail-merge wants them: user, item_1, title_1, item_2, and so on."""
    row, users = pd.factorize(table["user"])
    columns, ranks = {"user": users}, table["rank"].to_numpy()
    if "group" in table:
        columns["group"] = table["group"][ranks == 1].array
    for rank in range(1, ranks.max(initial=0) + 1):
        places = np.full(len(users), -1)
        places[row[ranks == rank]] = np.flatnonzero(ranks == rank)
        for name in table.columns.intersection(["item", "title", "prediction", "reason"], sort=False):
            columns[f"{name}_{rank}"] = table[name].array.take(places, allow_fill=True)
    if (notes := table["note"][ranks == 1]).ne("").any():
        columns["note"] = notes.array
    wide = pd.DataFrame(columns)
    wide.attrs = table.attrs
    return wide


def citation_table(model: Model, user: np.ndarray, item: np.ndarray, most: int) -> pd.DataFrame:
    data, known = model.data, (model.data.counts_of(user) > 0) & (item != UNKNOWN)
    data.require_rows()
    user, item = user[known], item[known]
    users, owner = np.unique(user, return_inverse=True)
    histories = model.histories(users)
    found = cite(model.ranker, histories, owner, item, most)
    pair, place = np.nonzero(found.entries >= 0)
    cited, value = (column[found.entries[pair, place]] for column in (histories.pairs.item, histories.pairs.value))
    asked = {"user": data.users[user[pair]], "item": data.items[item[pair]], "rank": place + 1}
    given = {"cited": data.items[cited], "title": data.labels[cited], "value": exact(value)}
    return pd.DataFrame(asked | given | {"contribution": found.shares[pair, place]})
