"""The object that `fit` and `load` return."""

from collections.abc import Mapping
from typing import IO, Any

import numpy as np
import pandas as pd

from mfdash import storage
from mfdash.api import given
from mfdash.data.dataset import Dataset
from mfdash.data.ids import UNKNOWN, as_text, encode
from mfdash.errors import InputError
from mfdash.evaluation.run import Run
from mfdash.inspect import factors
from mfdash.inspect.by_factor import explain_by_factor
from mfdash.models import model as models
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.scorer import Scorer
from mfdash.monitor import Monitor
from mfdash.recommend import similar, tables
from mfdash.recommend.explain import explain
from mfdash.recommend.filters import Filters, tagged
from mfdash.recommend.lists import Standing, scores_for, standing
from mfdash.recommend.reasons import reasons_for

NEWCOMER = "newcomer"


class Recommender:
    """A fitted model that speaks in ids and DataFrames.

    Every list takes these filters as keywords: `genres`, `allow`, `block`, `min_ratings`, `since`, `seen` and
    `variety`. `index` is the name of a nearest-neighbour index, or a built one, to search in place of the exact scan.
    """

    def __init__(self, model: Model, run: Run | None = None) -> None:
        self.model = model
        self.run = run  # the curves and test results, where `train` made this very model

    def __repr__(self) -> str:
        return f"<Recommender: {self.model.settings.model} on {self.model.data!r}>"

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The rows of user, item[, time], plus prediction, low and high: a 90% interval.

        The columns are found as `read` finds them. Without a time, each user's last is used. A model without
        ratings gives its interest, and no interval.
        """
        found = given.pairs(pairs, self.model.data)
        model, data = self.model, self.model.data
        user, item = encode(data.users, found["user"]), encode(data.items, found["item"])
        if model.rating is None:
            figures, known = np.full((3, len(pairs)), np.nan), item != UNKNOWN
            figures[0] = 0
            figures[0, known] = scores_for(model, user[known], item[known])
        else:
            figures = model.rating.interval(user, item, given.times(model, found, model.histories(user).times))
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
        given.require_memory(len(names), n)
        histories = self.model.histories(
            np.flatnonzero(data.user_counts) if users is None else encode(data.users, names)
        )
        table = tables.list_table(self.model, self._ranker(index), names, histories, n, chosen, predictions, reasons)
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
        person, unknown = given.newcomer(self.model, history, attributes)
        table = self.list_for(NEWCOMER, person, n, **options)
        if unknown:
            table["note"] = (f"unknown items left out: {unknown}; " + table["note"]).str.rstrip("; ")
        return table

    def what_if(self, user: Any, changes: Mapping[Any, float | None], n: int = 10, **options: Any) -> pd.DataFrame:
        """A user's list, had they given these items these values. None removes an item. Nothing is retrained."""
        person = self.person(user).edited(given.changes(self.model, changes))
        return self.list_for(as_text(user)[0], person, n, **options)

    def explain(self, user: Any, item: Any, by: str = "history", *, seen: bool | str = False) -> pd.DataFrame:
        """of, source, item, title, value and contribution, `by` "history", "signal" or "factor".

        The rows of "rating" add up to `predict`'s figure, and those of "interest" to `recommend`'s score, given the
        same `seen`.
        """
        if by not in ("history", "signal", "factor"):
            raise InputError(f"by must be history, signal or factor, not {by!r}.")
        asked = self.model, self.person(user), given.item_position(self.model.data, item)
        return (
            explain_by_factor(*asked, seen=bool(seen))
            if by == "factor"
            else explain(*asked, bool(seen), by == "signal")
        )

    def explain_many(self, pairs: pd.DataFrame, n: int = 10) -> pd.DataFrame:
        """user, item, rank, cited, title, value, contribution: for each pair, the n items of the history that add most.

        They add to its interest, or under ranking="rating" to its rating. `recommend`'s table can serve as `pairs`.
        """
        found = given.pairs(pairs, self.model.data)
        data = self.model.data
        user, item = encode(data.users, found["user"]), encode(data.items, found["item"])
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
        for rows in (data.pairs, data.rejected):
            eligible[rows.owner[rows.item == place]] = False
        everyone = np.arange(len(eligible))
        scores = scores_for(model, everyone, np.full(len(everyone), place))
        users, scores = similar.best(scores, eligible, given.length(n, len(eligible)))
        table, histories = _ranked(user=data.users[users], score=scores), model.histories(users)
        pairs = histories, np.arange(len(users)), np.full(len(users), place)
        if model.predictor is not None:
            table["prediction"] = model.predictor.interval(*pairs)[0]
        if reasons:
            table["reason"] = reasons_for(model, model.ranker, *pairs, Filters().blocked(data))
        return table

    def factors(self) -> pd.DataFrame:
        """factor, name, variance, and the best-known items at the high and low ends of each."""
        return factors.summary(self.model, factors.require_spaces(self.model)[0])

    def suspects(self) -> pd.DataFrame:
        """user, ratings, suspicion, evidence: raters who look like cheats, the most suspect first."""
        from mfdash.inspect.trust import suspects

        return suspects(self.model)

    def export(self, path: storage.Place) -> None:
        """Write factors and biases: NumPy arrays to a .npz file, or CSV tables to a .zip."""
        from mfdash.inspect.export import export

        export(self.model, path)

    def refit(self, data: Dataset, *, monitor: Monitor | None = None) -> "Recommender":
        """A model of this data with the same settings, all of them, and no tuning."""
        from mfdash.api.planning import checked
        from mfdash.training.fit import fit

        return Recommender(fit(checked(data), self.model.settings.but(), monitor))

    def update(self, rows: Any, **options: Any) -> "Recommender":
        """A model that knows these newer rows too, without training. They are read as its own data was."""
        from mfdash.api.update import updated

        return updated(self, rows, **options).model

    def save(self, path: storage.Place) -> None:
        storage.save(self.model, path, appendix=self.run)

    def person(self, user: Any) -> Histories:
        if (place := given.position(self.model.data.users, user, "user")) != UNKNOWN:
            self.model.data.require_rows()
        return self.model.histories([place])

    def list_for(
        self,
        name: str,
        person: Histories,
        n: int = 10,
        *,
        predictions: bool = False,
        reasons: bool = False,
        index: Any = None,
        **filters: Any,
    ) -> pd.DataFrame:
        chosen, n = Filters.of(**filters), given.length(n, len(self.model.data.items))
        names = pd.Index([name], dtype="str")
        return tables.list_table(self.model, self._ranker(index), names, person, n, chosen, predictions, reasons)

    def _ranker(self, index: Any) -> Scorer:
        if index is None:
            return self.model.ranker
        from mfdash.search.serving import ranker

        return ranker(self.model, index)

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


def load(path: storage.Place | IO[bytes], name: str | None = None) -> Recommender:
    """From a path or an open file. `name` is what to call it in an error."""
    model = models.load(path, name)
    return Recommender(model, storage.load_appendix(path, Run, model, name))
