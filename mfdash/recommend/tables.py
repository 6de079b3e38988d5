"""Lists as DataFrames, with ids, titles, and where asked, predictions and reasons."""

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.data.dataset import exact
from mfdash.data.ids import UNKNOWN
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.scorer import Scorer, in_blocks
from mfdash.models.shortlists import SHORTLIST
from mfdash.models.topn import Lists
from mfdash.recommend.filters import Filters
from mfdash.recommend.lists import PEOPLE_A_BATCH, lists_for
from mfdash.recommend.reasons import cite, reasons_for
from mfdash.recommend.variety import pool_size, varied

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
    """`attrs["empty"]` says why, for each person whose list is empty."""
    data, allowed = model.data, filters.allowed(model.data)
    if (reasons or filters.seen == "only") and histories.are_trained:
        data.require_rows()

    def finished(batch: Histories) -> Lists:
        pool = lists_for(scorer, batch, pool_size(n, filters.variety), allowed, filters.seen)
        return Lists(*varied(model, *pool, n, filters.variety))

    lists = in_blocks(histories, PEOPLE_A_BATCH, finished)
    row, place = np.nonzero(lists.items >= 0)
    item = lists.items[row, place]
    columns = {"user": names.array.take(row), "rank": place + 1, "item": data.items.array.take(item)}
    columns |= {"title": data.labels.array.take(item), "score": lists.scores[row, place]}
    if predictions and model.predictor is not None:
        columns |= zip(INTERVAL, model.predictor.interval(histories, row, item), strict=True)
    if reasons:
        used = scorer.with_repeats if filters.seen else scorer
        columns["reason"] = reasons_for(model, used, histories, row, item, filters.blocked(data)).array
    notes = _notes(model, histories, filters, is_short=len(item) < lists.items.size)
    table = pd.DataFrame(columns | {"note": notes.take(row)}, copy=False)
    table.attrs["empty"] = dict.fromkeys(names[lists.items[:, 0] < 0], _why_empty(allowed, filters, histories))
    return table


def _notes(model: Model, histories: Histories, filters: Filters, is_short: bool) -> pd.api.extensions.ExtensionArray:
    usual, crowd = "", model.crowd_items
    if not (histories.source.has_rows or filters.seen):
        usual = CUT_SHORT * is_short if model.skips_seen else MAY_HAVE
    is_answered = (model.ranker.with_repeats if filters.seen else model.ranker).answers(histories)
    lack = np.where(histories.rows == UNKNOWN, 2, np.where(histories.counts == 0, 1, 3 * ~is_answered))
    notes = usual, f"no history: {crowd}", f"unknown user: {crowd}", f"nothing to go by in their history: {crowd}"
    return pd.array(notes, "str").take(lack)


def _why_empty(allowed: np.ndarray, filters: Filters, histories: Histories) -> str:
    if not allowed.any():
        return "No item passes the filters."
    if not histories.source.has_rows:
        return f"No item qualifies, as lists are {CUT_SHORT}."
    return (
        "They have had no item that qualifies."
        if filters.seen == "only"
        else "They already have every item that qualifies."
    )


def widened(table: pd.DataFrame) -> pd.DataFrame:
    """Lists with a row for each user, as mail-merge wants them: user, item_1, title_1, item_2, and so on."""
    row, users = pd.factorize(table["user"])
    columns, ranks = {"user": users}, table["rank"].to_numpy()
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
