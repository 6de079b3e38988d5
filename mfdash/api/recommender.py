"""The object that `fit` and `load` return."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mfdash import storage
from mfdash.analysis import factors, similar, tables
from mfdash.analysis.explain import explain, explain_by_factor
from mfdash.analysis.filters import Filters, tagged
from mfdash.analysis.lists import Standing, standing
from mfdash.analysis.person import Person
from mfdash.analysis.ranking import Ranker
from mfdash.analysis.reasons import user_reasons
from mfdash.analysis.scoring import item_scores, pair_interest
from mfdash.api import given
from mfdash.data.ids import as_text, encode
from mfdash.errors import InputError
from mfdash.model import files
from mfdash.model.fitted import Model

NEWCOMER = "newcomer"


class Recommender:
    """A fitted model that speaks in ids and DataFrames.

    Every list takes these filters as keywords: `genres`, `allow`, `block`, `min_ratings`, `since`, `seen` and
    `variety`. `index` is the name of a nearest-neighbour index, or a built one, to search in place of the exact scan.
    """

    def __init__(self, model: Model) -> None:
        self.model = model

    def __repr__(self) -> str:
        return f"<Recommender: {self.model.settings.model} on {self.model.data!r}>"

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The rows of user, item[, time], plus prediction, low and high: a 90% interval.

        Without a time, each user's last is used. A model without ratings gives its interest, and no interval.
        """
        given.columns(pairs, "The table of pairs", "user", "item")
        model, data = self.model, self.model.data
        user, item = encode(data.users, pairs["user"]), encode(data.items, pairs["item"])
        if model.rating is None:
            figures = np.vstack([pair_interest(model, user, item), np.full((2, len(pairs)), np.nan)])
        else:
            figures = model.rating.interval(user, item, given.times(model, pairs, model.times(user)))
        notes = pd.array(["", "unknown user", "unknown item", "unknown user and item"], "str")
        note = notes.take((user < 0) + 2 * (item < 0))
        return pairs.assign(**dict(zip(tables.INTERVAL, figures, strict=True)), note=note)

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        *,
        predictions: bool = False,
        reasons: bool = False,
        wide: bool = False,
        index: Any = None,
        **filters: Any,
    ) -> pd.DataFrame:
        """user, rank, item, title, score and note, for one user, several, or everyone; or `wide`, a row for each.

        An unknown user gets popular and well-liked items, and a note that says so. A user with an empty list has no
        rows, and `attrs["empty"]` holds the reason.
        """
        data, chosen = self.model.data, Filters.of(**filters)
        names = data.users[data.user_counts > 0] if users is None else as_text(users).unique()
        n = given.length(n, len(data.items))
        table = tables.user_table(self.ranker(chosen, index), names, n, chosen, predictions, reasons)
        return tables.widened(table) if wide else table

    def segment(self, attributes: Any) -> pd.Index:
        """The users who have a history and, for each kind of attribute that is given, one of its values."""
        data = self.model.data
        members, names = data.user_counts > 0, data.user_tags.names[given.attributes(data, attributes)]
        for _, values in names.to_series().groupby(names.str.split(": ").str[0]):
            members &= tagged(data.user_tags, len(members), values, "attribute")
        return data.users[members]

    def recommend_new(
        self, history: Any = None, n: int = 10, *, attributes: Any = None, **options: Any
    ) -> pd.DataFrame:
        """The same for someone who was not trained in, from a table of item[, value][, time], attributes, or both."""
        rows, unknown = given.history(self.model, history)
        person = Person.new(self.model, rows, given.attributes(self.model.data, attributes))
        table = self.list_for(NEWCOMER, person, n, **options)
        if unknown:
            table["note"] = (f"unknown items left out: {unknown}; " + table["note"]).str.rstrip("; ")
        return table

    def what_if(self, user: Any, changes: Mapping[Any, float | None], n: int = 10, **options: Any) -> pd.DataFrame:
        """A user's list, had they given these items these values. None removes an item. Nothing is retrained."""
        person = self.person(user).edited(self.model, given.changes(self.model, changes))
        return self.list_for(as_text(user)[0], person, n, **options)

    def explain(self, user: Any, item: Any, by: str = "history") -> pd.DataFrame:
        """of, source, item, title, value and contribution, `by` "history" or "factor".

        The rows of "rating" add up to `predict`'s figure, and those of "interest" to `recommend`'s score.
        """
        if by not in ("history", "factor"):
            raise InputError(f"by must be history or factor, not {by!r}.")
        take_apart = explain if by == "history" else explain_by_factor
        return take_apart(self.model, self.person(user), given.item_position(self.model.data, item))

    def explain_many(self, pairs: pd.DataFrame, n: int = 10) -> pd.DataFrame:
        """user, item, rank, cited, title, value, contribution: for each pair, the n items of the history that add most.

        They add to its interest, or under ranking="rating" to its rating. `recommend`'s table can serve as `pairs`.
        """
        given.columns(pairs, "The table of pairs", "user", "item")
        data = self.model.data
        user, item = encode(data.users, pairs["user"]), encode(data.items, pairs["item"])
        return tables.citation_table(self.model, user, item, given.length(n, int(data.user_counts.max())))

    def why_not(self, user: Any, item: Any, **filters: Any) -> Standing:
        """Any item's rank for a user, among how many, its score, and what bars it from their list."""
        return standing(self.model, self.person(user), given.known_item(self.model.data, item), Filters.of(**filters))

    def similar(self, item: Any, n: int = 10, *, index: Any = None, **filters: Any) -> pd.DataFrame:
        """rank, item, title, similarity."""
        data, chosen = self.model.data, Filters.of(**filters)
        if chosen.seen or chosen.variety:
            raise InputError("seen and variety apply to a user's list, not to similar items.")
        items, cosines = self._neighbours(given.known_item(data, item), n, chosen.allowed(data), "items", index)
        return _ranked(item=data.items[items], title=data.labels[items], similarity=cosines)

    def similar_users(self, user: Any, n: int = 10, *, index: Any = None) -> pd.DataFrame:
        """rank, user, similarity."""
        data = self.model.data
        users, cosines = self._neighbours(given.known_user(data, user), n, data.user_counts > 0, "users", index)
        return _ranked(user=data.users[users], similarity=cosines)

    def best_users(self, item: Any, n: int = 10, *, reasons: bool = False) -> pd.DataFrame:
        """rank, user, score[, prediction][, reason]: whom to offer an item, of those who don't have it."""
        model, data = self.model, self.model.data
        place, eligible = given.known_item(data, item), data.user_counts > 0
        data.require_rows()
        eligible[data.user[data.item == place]] = False
        users, scores = similar.best(item_scores(model, place), eligible, given.length(n, len(eligible)))
        table, items = _ranked(user=data.users[users], score=scores), np.full(len(users), place)
        if model.rating is not None:
            table["prediction"] = model.rating.predict(users, items, model.times(users))
        if reasons:
            table["reason"] = user_reasons(model, users, items, Filters().blocked(data))
        return table

    def factors(self) -> pd.DataFrame:
        """factor, name, variance, and the best-known items at the high and low ends of each."""
        return factors.summary(self.model, factors.spaces(self.model)[0])

    def suspects(self) -> pd.DataFrame:
        """user, ratings, suspicion, evidence: raters who look like cheats, the most suspect first."""
        from mfdash.analysis.trust import suspects

        return suspects(self.model)

    def export(self, path: storage.Place) -> None:
        """Write factors and biases: NumPy arrays to a .npz file, or CSV tables to a .zip."""
        from mfdash.analysis.export import export

        export(self.model, path)

    def save(self, path: storage.Place) -> None:
        storage.save(self.model, path)

    def person(self, user: Any) -> Person:
        return Person.trained(self.model, given.position(self.model.data.users, user, "user"))

    def list_for(
        self,
        name: str,
        person: Person,
        n: int = 10,
        *,
        predictions: bool = False,
        reasons: bool = False,
        index: Any = None,
        **filters: Any,
    ) -> pd.DataFrame:
        chosen, n = Filters.of(**filters), given.length(n, len(self.model.data.items))
        return tables.person_table(self.ranker(chosen, index), name, person, n, chosen, predictions, reasons)

    def ranker(self, filters: Filters, index: Any = None) -> Ranker:
        allowed = filters.allowed(self.model.data)
        if index is None:
            return Ranker(self.model, allowed)
        from mfdash.search.serving import ranker

        return ranker(self.model, index, allowed)

    def _neighbours(
        self, place: int, n: int, allowed: np.ndarray, of: str, index: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        n = given.length(n, len(allowed))
        if not similar.directions(self.model, of)[place].any():
            raise InputError(f"The model has learned nothing about this {of[:-1]}, so it can name none like it.")
        if index is None:
            return similar.neighbours(self.model, place, n, allowed, of)
        from mfdash.search.serving import neighbours

        return neighbours(self.model, index, place, n, allowed, of=of)


def _ranked(**columns: Any) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    return table


def load(path: storage.Place) -> Recommender:
    return Recommender(files.load(path))
