"""The object that `fit` and `load` return."""

from collections.abc import Mapping
from dataclasses import replace
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mfdash import storage
from mfdash.api import audiences, baskets, given, neighbours, predicting, segments
from mfdash.api import launch as launching
from mfdash.api.mailing import Mailing, mailing
from mfdash.api.rules import changed, filters_for
from mfdash.data.dataset import Dataset
from mfdash.data.ids import UNKNOWN, as_text, listed, located
from mfdash.displayed import Displayed
from mfdash.errors import InputError
from mfdash.evaluation.run import Run
from mfdash.inspect.by_factor import explain_by_factor
from mfdash.models import model as models
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.rules import NO_RULES, Rules
from mfdash.models.scorer import Scorer
from mfdash.monitor import Monitor
from mfdash.recommend import tables
from mfdash.recommend.explain import explain
from mfdash.recommend.filters import Filters
from mfdash.recommend.lists import Standing, standing

if TYPE_CHECKING:
    from mfdash.api.inspection import Inspection
    from mfdash.api.trust import Distrusted
    from mfdash.api.worth import Backtest, Effect

NEWCOMER = "newcomer"


class Recommender(Displayed):
    """A fitted model that speaks in ids and DataFrames.

    Every list obeys the saved `rules`, and takes more of them as keywords: see docs/lists.md. `rules=False` sets the
    saved ones aside. `index` is the name of a nearest-neighbour index, or a built one, to search in place of the scan.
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
        return predicting.predictions(self.model, pairs)

    def recommend(
        self,
        users: Any = None,
        n: int | None = None,
        *,
        predictions: bool = False,
        reasons: bool = False,
        wide: bool = False,
        index: Any = None,
        **filters: Any,
    ) -> pd.DataFrame:
        """user, rank, item, title, score and note, for one user, several, or everyone; or `wide`, a row for each.

        `n` is 10 unless a rule says otherwise. An unknown user gets popular and well-liked items, and a note that says
        so. A user with an empty list has no rows, and `attrs["empty"]` holds the reason.
        """
        data, (n, chosen) = self.model.data, self._asked(n, filters)
        if users is None:
            names, places = data.users[data.user_counts > 0], np.flatnonzero(data.user_counts)
        else:
            names, places = located(data.users, users)
        given.require_memory(len(names), n)
        histories = self.model.histories(places)
        table = tables.list_table(self.model, self._ranker(index), names, histories, n, chosen, predictions, reasons)
        return tables.widened(table) if wide else table

    def mailing(
        self,
        users: Any = None,
        n: int | None = None,
        *,
        control: float = 0.0,
        seed: int = 0,
        predictions: bool = False,
        reasons: bool = False,
        index: Any = None,
        monitor: Monitor | None = None,
        **filters: Any,
    ) -> Mailing:
        """`recommend`, with who gets a short list and why. A `control` share of the users gets the simple rule."""
        asked = self.model, self._ranker(index), users, *self._asked(n, filters)
        return mailing(*asked, control, seed, monitor, predictions=predictions, reasons=reasons)

    def worth(
        self, n: int | None = None, windows: int = 3, *, monitor: Monitor | None = None, **filters: Any
    ) -> "Backtest":
        """The revenue that such lists would have matched in each of the last windows, beside the simple rules'."""
        from mfdash.api.worth import backtest

        n, chosen = self._asked(n, filters)
        return backtest(self.model, n, chosen.rules, windows, monitor)

    def effect(self, mailing: Any, orders: Any, since: Any = None) -> "Effect":
        """How those who got the model's lists differed from the control group, in the orders after a mailing."""
        from mfdash.api.worth import effect

        return effect(self.model, mailing, orders, since)

    def segments(self, count: int | None = None) -> pd.DataFrame:
        """segment, name, users, share, items_each[, spending, spending_each], typical_items: groups by taste."""
        return segments.summary(self.model, count)

    def segment(self, attributes: Any, count: int | None = None) -> pd.Index:
        """The users of a segment, by its name or number; or who have one of the values of each given attribute."""
        return segments.members(self.model, attributes, count)

    def recommend_new(
        self, history: Any = None, n: int | None = None, *, attributes: Any = None, **options: Any
    ) -> pd.DataFrame:
        """The same for someone who was not trained in, from a table of item[, value][, time], attributes, or both."""
        person, unknown = given.newcomer(self.model, history, attributes)
        table = self.list_for(NEWCOMER, person, n, **options)
        if len(unknown):
            left_out = f"unknown items left out: {len(unknown)} ({listed(unknown)}); "
            table["note"] = (left_out + table["note"]).str.rstrip("; ")
        return table

    def what_if(
        self, user: Any, changes: Mapping[Any, float | None], n: int | None = None, **options: Any
    ) -> pd.DataFrame:
        """A user's list, had they given these items these values. None removes an item. Nothing is retrained."""
        return self.list_for(as_text(user)[0], self.edited(user, changes), n, **options)

    def explain(self, user: Any, item: Any, by: str = "history", *, seen: bool | str = False) -> pd.DataFrame:
        """of, source, item, title, value and contribution, `by` "history", "signal" or "factor".

        The rows of "rating" add up to `predict`'s figure, and those of "interest" to `recommend`'s score, given the
        same `seen`.
        """
        if by not in ("history", "signal", "factor"):
            raise InputError(f"by must be history, signal or factor, not {by!r}.")
        asked = self.model, self.person(user), given.item_position(self.model.data, item)
        if by == "factor":
            return explain_by_factor(*asked, seen=bool(seen))
        return explain(*asked, bool(seen), by_signal=by == "signal")

    def explain_many(self, pairs: pd.DataFrame, n: int = 10) -> pd.DataFrame:
        """user, item, rank, cited, title, value, contribution: for each pair, the n items of the history that add most.

        They add to its interest, or under ranking="rating" to its rating. `recommend`'s table can serve as `pairs`.
        """
        return predicting.citations(self.model, pairs, n)

    def why_not(self, user: Any, item: Any, **filters: Any) -> Standing:
        """Any item's rank for a user, among how many, its score, and what bars it from their list."""
        return self.standing(self.person(user), item, **filters)

    def standing(self, person: Histories, item: Any, **filters: Any) -> Standing:
        return standing(self.model, person, given.known_item(self.model.data, item), filters_for(self.model, filters))

    def similar(self, item: Any, n: int = 10, *, index: Any = None, **filters: Any) -> pd.DataFrame:
        """rank, item, title, similarity. For an item without rows, that is the likeness of titles and genres.

        Where nothing relates an item to any other, they are the best sellers, and a `note` says so.
        """
        return neighbours.similar_items(self.model, item, n, index, filters)

    def similar_users(self, user: Any, n: int = 10, *, index: Any = None) -> pd.DataFrame:
        """rank, user, similarity."""
        return neighbours.similar_users(self.model, user, n, index)

    def best_users(
        self, item: Any, n: int = 10, *, seen: bool = False, users: Any = None, reasons: bool = False
    ) -> pd.DataFrame:
        """rank, user, score[, chance][, prediction][, reason]: whom to offer an item. `seen` includes who has it."""
        return audiences.best_users(self.model, item, n, seen, users, reasons)

    def audience(
        self,
        items: Any = None,
        n: int | None = None,
        *,
        genres: Any = None,
        seen: bool = False,
        users: Any = None,
        reasons: bool = False,
    ) -> audiences.Audience:
        """The users likeliest to take any of these items or genres, each one's chance, and a forecast of buyers."""
        return audiences.audience(self.model, items, n, genres, seen, users, reasons)

    def complete(
        self, items: Any, n: int = 10, user: Any = None, *, reasons: bool = False, **filters: Any
    ) -> pd.DataFrame:
        """rank, item, title, score and note: what goes with a basket of ids or titles, for anyone or one user."""
        return baskets.complete(self.model, items, n, user, reasons, **filters)

    def launch(
        self, title: str, genres: Any = None, n: int = 100, *, users: Any = None, reasons: bool = False
    ) -> launching.Launch:
        """Who would want a product that does not exist yet, and which items it is like."""
        return launching.launch(self.model, title, genres, n, users, reasons)

    def with_items(self, items: pd.DataFrame) -> "Recommender":
        """A model that also knows these items without rows, from a table of item, title and genres."""
        return Recommender(launching.with_items(self.model, items))

    @property
    def rules(self) -> Rules:
        """Those that are saved with the model."""
        return self.model.rules

    def with_rules(self, **changes: Any) -> "Recommender":
        """The model with these rules added to its own. None removes one."""
        return self.obeying(changed(self.model.data, self.rules, **changes))

    def obeying(self, saved: Rules = NO_RULES) -> "Recommender":
        """The model with another's rules in place of its own, or with none."""
        model = replace(self.model, rules=saved)
        return Recommender(model, self.run and replace(self.run, model=model))

    @property
    def inspect(self) -> "Inspection":
        """Factors, the map, biases, time and attributes; and the trends, sequences and repeats of its log."""
        from mfdash.api.inspection import Inspection

        return Inspection(self.model)

    def factors(self) -> pd.DataFrame:
        """factor, name, variance, and the best-known items at the high and low ends of each."""
        return self.inspect.factors()

    def signals(self) -> pd.DataFrame:
        """signal, meaning, status, new, repeats, why: the share of NDCG@10 that a blend's lists lose without each.

        The shares are kept by `train`. A model from `fit` tells only which signals it uses.
        """
        from mfdash.api.signals import worth

        return worth(self).table

    def what_happened(self, user: Any) -> pd.DataFrame:
        """list, rank, item, title, taken, hit, value[, time], note: a user's lists before the test, and what they took.

        The lists are those of the model that `train` tested, which saw only the past. What was taken without being
        listed has no rank.
        """
        from mfdash.api.hindsight import what_happened

        return what_happened(self, user)

    def suspects(self) -> pd.DataFrame:
        """user, ratings, suspicion, evidence: raters who look like cheats, the most suspect first."""
        from mfdash.inspect.trust import suspects

        return suspects(self.model)

    def confidence(self) -> pd.DataFrame:
        """user, ratings, learned, given, weight, distrusted: how much each rater's ratings weigh."""
        from mfdash.api.trust import confidence

        return confidence(self)

    def distrust(self, users: Any = None, *, monitor: Monitor | None = None) -> "Distrusted":
        """Train again, with far less weight on the ratings of these users and no others. By default, the suspects."""
        from mfdash.api.trust import distrust

        return distrust(self, users, monitor)

    def export(self, path: storage.Place) -> None:
        """Write factors and biases: NumPy arrays to a .npz file, or CSV tables to a .zip."""
        from mfdash.inspect.export import export

        export(self.model, path)

    def refit(self, data: Dataset, *, monitor: Monitor | None = None) -> "Recommender":
        """A model of this data with the same settings, all of them, the same rules, and no tuning."""
        from mfdash.api.planning import checked
        from mfdash.training.fit import fit

        return Recommender(replace(fit(checked(data), self.model.settings.but(), monitor), rules=self.rules))

    def update(self, rows: Any, **options: Any) -> "Recommender":
        """A model that knows these newer rows too, without training. They are read as its own data was."""
        from mfdash.api.update import updated

        return updated(self, rows, **options).model

    def save(self, path: storage.Place) -> None:
        storage.save(self.model, path, appendix=self.run)

    def newcomer(self, history: Any = None, attributes: Any = None) -> Histories:
        return given.newcomer(self.model, history, attributes)[0]

    def edited(self, user: Any, changes: Mapping[Any, float | None]) -> Histories:
        return self.person(user).edited(given.changes(self.model, changes))

    def person(self, user: Any) -> Histories:
        if (place := given.position(self.model.data.users, user, "user")) != UNKNOWN:
            self.model.data.require_rows()
        return self.model.histories([place])

    def list_for(
        self,
        name: str,
        person: Histories,
        n: int | None = None,
        *,
        predictions: bool = False,
        reasons: bool = False,
        index: Any = None,
        **filters: Any,
    ) -> pd.DataFrame:
        n, chosen = self._asked(n, filters)
        names = pd.Index([name], dtype="str")
        return tables.list_table(self.model, self._ranker(index), names, person, n, chosen, predictions, reasons)

    def _asked(self, n: int | None, filters: dict[str, Any]) -> tuple[int, Filters]:
        most = len(self.model.data.items)
        chosen = filters_for(self.model, filters, None if n is None else given.length(n, 10**9))
        return given.length(chosen.n if n is None else n, most), chosen

    def _ranker(self, index: Any) -> Scorer:
        if index is None:
            return self.model.ranker
        from mfdash.search.serving import ranker

        return ranker(self.model, index)


def load(path: storage.Place | IO[bytes], name: str | None = None) -> Recommender:
    """From a path or an open file. `name` is what to call it in an error."""
    model = models.load(path, name)
    return Recommender(model, storage.load_appendix(path, Run, model, name))
