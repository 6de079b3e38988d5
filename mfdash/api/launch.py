"""Items that have no rows yet, and products that don't exist yet."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mfdash.api import given
from mfdash.api.audiences import audience_of_new
from mfdash.api.rules import filters_for
from mfdash.data.dataset import Dataset
from mfdash.data.ids import as_text, listed
from mfdash.data.tags import Tags
from mfdash.errors import InputError
from mfdash.models.model import Model
from mfdash.models.tfidf import item_terms
from mfdash.recommend.filters import find_tags, has_no_rows
from mfdash.recommend.new_items import alike_by_terms, carry_over

TYPED = "(new product)"


@dataclass(frozen=True)
class Launch:
    """Who would want a product, and what it is like."""

    users: pd.DataFrame  # rank, user, score[, reason]
    similar: pd.DataFrame  # rank, item, title, similarity
    terms: list[str]  # the words and genres that it shares with other items, the most telling first


def launch(
    model: Model, title: str, genres: Any = None, n: int = 100, users: Any = None, reasons: bool = False
) -> Launch:
    """Where the model holds no users, `users` is empty."""
    old, place = model.data, len(model.data.items)
    named = old.item_tags.names[find_tags(old.item_tags.names, [] if genres is None else genres, "genre")]
    name = TYPED + "+" * sum(old.items.str.startswith(TYPED))
    data = described(old, pd.DataFrame({"item": [name], "title": [title], "genres": [list(named)]}))
    terms = item_terms(data)
    if not (own := terms.matrix[[place]]).nnz:
        raise InputError("No item shares a word or a genre with it, so there is nothing to go on. Describe it further.")
    allowed = np.append(filters_for(model, {}).touched, False)
    items, cosines = alike_by_terms(data, place, 10, allowed)
    similar = given.ranked(item=data.items[items], title=data.labels[items], similarity=cosines)
    wanting = given.ranked(user=old.users[:0], score=np.empty(0))
    if old.has_rows:
        carry_over(old, data, learn=True)
        wanting = audience_of_new(model, data, np.array([place]), n, users, reasons)
    return Launch(wanting, similar, terms.names[own.indices[np.argsort(-own.data, kind="stable")]].to_list())


def with_items(model: Model, items: pd.DataFrame) -> Model:
    data = described(model.data, items)
    carry_over(model.data, data)
    return model.for_data(data)


def described(data: Dataset, items: pd.DataFrame) -> Dataset:
    """With more items, from a table of item[, title][, genres]. Genres are lists, or text with | between them."""
    given.columns(items, "The table of new items", "item")
    ids = as_text(items["item"])
    if len(taken := ids[ids.isin(data.items) | ids.duplicated() | ids.isna()].fillna("")):
        raise InputError(f"A new item needs an id of its own, and {listed(taken)} is not one.")
    nothing = pd.Series([None] * len(ids), dtype=object)
    titles, genres = (items[name].reset_index(drop=True) if name in items else nothing for name in ("title", "genres"))
    genres = genres.map(lambda one: one.split("|") if isinstance(one, str) else one).explode().dropna()
    genres, tags = genres.astype("str").str.strip(), data.item_tags
    genres = genres[genres != ""]
    spelled = dict(zip(tags.names.str.casefold(), tags.names, strict=True))
    genres = genres.map(lambda name: spelled.setdefault(name.casefold(), name))
    names = tags.names.append(pd.Index(genres, dtype="str")).unique()
    owner, tag = np.unique(np.array([len(data.items) + genres.index, names.get_indexer(genres)], np.int32), axis=1)
    was_listed = np.zeros(len(data.items), bool) if data.listed_items is None else data.listed_items
    totals = data.totals and replace(
        data.totals,
        item_counts=np.pad(data.totals.item_counts, (0, len(ids))),
        item_likes=np.pad(data.totals.item_likes, (0, len(ids))),
    )
    return replace(
        data,
        items=data.items.append(ids),
        titles=data.labels.append(pd.Index(titles.astype("str").fillna(pd.Series(ids)))),
        item_tags=Tags(names, np.append(tags.owner, owner), np.append(tags.tag, tag)),
        listed_items=np.append(was_listed, np.ones(len(ids), bool)),
        totals=totals,
    )


def new_items(model: Model) -> pd.DataFrame:
    """item, title: those that a file of items describes, and that have no rows yet."""
    data = model.data
    found = has_no_rows(data) & (np.diff(item_terms(data).matrix.indptr) > 0)
    return pd.DataFrame({"item": data.items[found], "title": data.labels[found]})


def can_launch(model: Model) -> bool:
    """Whether its items have titles or genres to go by."""
    return model.data.titles is not None or bool(len(model.data.item_tags))
