"""Lists as DataFrames, with ids, titles, and where asked, predictions and reasons."""

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.analysis.citations import cite
from mfdash.analysis.filters import Filters
from mfdash.analysis.lists import Lists, person_list, user_lists
from mfdash.analysis.person import Person
from mfdash.analysis.popular import crowd_items
from mfdash.analysis.ranking import Ranker
from mfdash.analysis.reasons import person_reasons, user_reasons
from mfdash.data.dataset import exact
from mfdash.data.ids import UNKNOWN, encode
from mfdash.model.fitted import Model

INTERVAL = ("prediction", "low", "high")
MAY_HAVE = "they may have it already: this model has no histories"


@parallel.serial_blas()
def user_table(
    ranker: Ranker, names: pd.Index, n: int, filters: Filters, predictions: bool = False, reasons: bool = False
) -> pd.DataFrame:
    model, users = ranker.model, encode(ranker.model.data.users, names)
    lists = user_lists(ranker, users, n, filters)
    table, (row, place) = _table(ranker, names, lists), np.nonzero(lists.items >= 0)
    if predictions and model.rating is not None:
        figures = model.rating.interval(users[row], lists.items[row, place], model.times(users[row]))
        table = table.assign(**dict(zip(INTERVAL, figures, strict=True)))
    if reasons:
        table["reason"] = user_reasons(model, users[row], lists.items[row, place], filters.blocked(model.data))
    usual = "" if model.data.has_rows or filters.seen else MAY_HAVE
    crowd = crowd_items(model.data)
    notes = pd.array([usual, f"no history: {crowd}", f"unknown user: {crowd}"], "str")
    lack = np.select([users == UNKNOWN, model.data.counts_of(users) == 0], [2, 1])
    return table.assign(note=notes.take(lack[row]))


@parallel.serial_blas()
def person_table(
    ranker: Ranker,
    name: str,
    person: Person,
    n: int,
    filters: Filters,
    predictions: bool = False,
    reasons: bool = False,
) -> pd.DataFrame:
    model, lists = ranker.model, person_list(ranker, person, n, filters)
    table, items = _table(ranker, pd.Index([name]), lists), lists.items[lists.items >= 0]
    if predictions and model.rating is not None:
        table = table.assign(**dict(zip(INTERVAL, person.interval(model, items), strict=True)))
    if reasons:
        table["reason"] = person_reasons(model, person, items, filters.blocked(model.data))
    return table.assign(note="" if len(person.history) else f"no history: {crowd_items(model.data)}")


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
    data, found = model.data, cite(model, user, item, most)
    pair, place = np.nonzero(found.rows >= 0)
    rows = found.rows[pair, place]
    asked = {"user": data.users[user[pair]], "item": data.items[item[pair]], "rank": place + 1}
    cited = {
        "cited": data.items[data.item[rows]],
        "title": data.labels[data.item[rows]],
        "value": exact(data.value[rows]),
    }
    return pd.DataFrame(asked | cited | {"contribution": found.shares[pair, place]})


def _table(ranker: Ranker, names: pd.Index, lists: Lists) -> pd.DataFrame:
    """`attrs["empty"]` says why, for each user whose list is empty."""
    data, (row, place) = ranker.model.data, np.nonzero(lists.items >= 0)
    item = lists.items[row, place]
    columns = {"item": data.items[item], "title": data.labels[item], "score": lists.scores[row, place]}
    table = pd.DataFrame({"user": names[row], "rank": place + 1} | columns)
    why = "They already have every item that qualifies." if ranker.allowed.any() else "No item passes the filters."
    table.attrs["empty"] = dict.fromkeys(names[lists.items[:, 0] < 0], why)
    return table
