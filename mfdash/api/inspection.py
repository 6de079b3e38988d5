"""Looking inside a model, and at what its log shows. `Recommender.inspect` is the way in."""

from collections.abc import Mapping, Sequence
from typing import IO, Any

import numpy as np
import pandas as pd

from mfdash.api import given, lacks
from mfdash.api.lacks import Lack
from mfdash.data.dataset import ANONYMOUS_FROM
from mfdash.data.ids import as_text
from mfdash.errors import InputError
from mfdash.inspect import attributes, biases, export, factors, item_map, repeats, sequences, timeline, trends, trust
from mfdash.inspect.sequences import FEWEST_USERS
from mfdash.inspect.trends import Demand
from mfdash.models.model import Model
from mfdash.recommend import similar
from mfdash.recommend.filters import find_tags

__all__ = ["ANONYMOUS_FROM", "FEWEST_USERS", "Inspection"]

GENRES_ON_A_MAP = 12


class Inspection:
    """Each view is a DataFrame. One that this model or data can't give raises an InputError, which `lack` foretells."""

    def __init__(self, model: Model) -> None:
        self.model, self.data = model, model.data

    def lack(self, view: str) -> Lack | None:
        """Why the method of this name has nothing to show, and the remedy; or None if it has."""
        return lacks.lack(self.model, view)

    @property
    def spaces(self) -> list[str]:
        """The sets of factors: of "rating", of "interest", both or neither. The first is the default for `of`."""
        return factors.spaces(self.model)

    def factors(self, of: str | None = None) -> pd.DataFrame:
        """factor, name, variance, and the titles of the best-known items at the high and low ends of each."""
        return factors.summary(self.model, self._space(of))

    def factor_names(self, of: str | None = None) -> tuple[str, ...]:
        return factors.readable(self.model, self._space(of)).names

    def factor_ends(self, of: str | None = None) -> pd.DataFrame:
        """factor, end, item, title, loading: the items at the "high" and "low" ends, the most extreme first."""
        loadings = factors.readable(self.model, self._space(of)).loadings
        parts = [
            pd.DataFrame({"factor": number, "end": end} | self._named(items) | {"loading": column[items]})
            for number, column in enumerate(loadings.T, 1)
            for end, items in zip(("high", "low"), factors.ends(self.data.item_counts, column), strict=True)
        ]
        return pd.concat(parts, ignore_index=True)

    def item_map(
        self, axes: Sequence[int] | None = None, of: str | None = None, n: int | None = None, items: Any = None
    ) -> pd.DataFrame:
        """item, title, users, x, y, genre, for the n most popular items or for those given.

        `axes` are the numbers of two factors. Without them the map is an embedding, which every model has.
        The genre is the one of an item's own that best marks out its part of the map.
        """
        data = self.data
        points = item_map.embedding(self.model) if axes is None else self._loadings(axes, of)
        if items is None:
            most = data.active_items if n is None else given.length(n, data.active_items)
            places = np.argsort(-data.item_counts, kind="stable")[:most]
        else:
            places = np.array([given.known_item(data, item) for item in as_text(items)], int)
        genres = item_map.telling_genres(data, points, places, GENRES_ON_A_MAP)
        columns = {"users": data.item_counts[places], "x": points[places, 0], "y": points[places, 1]}
        genre = data.item_tags.names.array.take(genres, allow_fill=True)
        return pd.DataFrame(self._named(places) | columns | {"genre": genre})

    def user_on_map(
        self, user: Any, axes: Sequence[int] | None = None, of: str | None = None
    ) -> tuple[np.ndarray, pd.Index]:
        """A user's x and y on `item_map`, and the ids of their favourite items, the oldest first."""
        self.data.require_rows()
        person = self.model.histories([given.known_user(self.data, user)])
        if not len(person.pairs):
            raise InputError(f"The user {as_text(user)[0]!r} has no history, and so no place on the map.")
        if axes is None:
            spot = item_map.place_in_embedding(self.model, person)
        else:
            spot = item_map.place_on_factors(self.model, self._space(of), person)[self._columns(axes, of)]
        return spot, self.data.items[item_map.favourites(self.model, person)]

    def biases(self, of: str = "items") -> pd.DataFrame:
        """item and title, or user; then ratings, average and bias. The highest bias is first."""
        lacks.require(self.model, f"biases of {_side(of)}")
        table = biases.item_biases(self.model) if of == "items" else biases.bias_table(self.model, of)
        table = table.sort_values("bias", ascending=False, kind="stable")
        places = table.index.to_numpy()
        owners = self._named(places) if of == "items" else {"user": self.data.users[places]}
        return pd.DataFrame(owners | {name: table[name].to_numpy() for name in ("ratings", "average", "bias")})

    def variance(self) -> pd.DataFrame:
        """term, share: what accounts for the training ratings. `attrs` has their "mean" and their "spread"."""
        lacks.require(self.model, "biases")
        assert self.model.rating is not None
        table = biases.variance_shares(self.model).rename_axis("term").reset_index(name="share")
        table.attrs = {"mean": self.model.rating.mean, "spread": biases.spread_of_ratings(self.model)}
        return table

    def timeline(self, *, item: Any = None, user: Any = None) -> pd.DataFrame:
        """time, rating, level, for each rating of an item or by a user. The level is the mean plus their bias then."""
        lacks.require(self.model, "timeline")
        self.data.require_rows()
        if (item is None) == (user is None):
            raise InputError("A timeline is of one item or of one user. Give just one of the two.")
        if user is None:
            return timeline.item_timeline(self.model, given.known_item(self.data, item))
        return timeline.user_timeline(self.model, given.known_user(self.data, user))

    def movers(self) -> pd.DataFrame:
        """item, title, ratings, change, raw change: in bias and in average, between the halves of an item's ratings."""
        lacks.require(self.model, "movers")
        table = timeline.movers(self.model)[::-1]
        return table.set_axis(self.data.items[table.index].rename("item")).reset_index()

    def taste_drift(self, user: Any) -> pd.DataFrame:
        """time, then a user's score on each factor of ratings, from their first rating to their last."""
        lacks.require(self.model, "taste_drift")
        self.data.require_rows()
        if not self.data.user_counts[place := given.known_user(self.data, user)]:
            raise InputError(f"The user {as_text(user)[0]!r} has no ratings.")
        return timeline.taste_drift(self.model, place)

    def attributes(self) -> pd.DataFrame:
        """of, name, owners, bias, then each factor of ratings: what users' attributes and items' genres do to those."""
        lacks.require(self.model, "attributes")
        parts = []
        for of in ("users", "items"):
            if found := attributes.effects(self.model, of):
                leaning = {f"factor {number}": column for number, column in enumerate(found.leaning.T, 1)}
                columns = {"of": of, "name": found.names, "owners": found.owners, "bias": found.bias}
                table = pd.DataFrame(columns | leaning)
                parts.append(self._anonymous(table, "owners") if of == "users" else table)
        return pd.concat(parts, ignore_index=True)

    def attribute_items(self, attribute: str) -> pd.DataFrame:
        """item, title, change: the well-known items whose ratings a user's attribute raises and lowers most."""
        lacks.require(self.model, "attributes")
        if (found := attributes.effects(self.model, "users")) is None:
            raise InputError("This model learned nothing from users' attributes.")
        (tag,) = find_tags(found.names, [attribute], "attribute")
        change, raised, lowered = attributes.moved_items(self.model, found.vectors[tag])
        items = np.append(raised, lowered[::-1])
        return pd.DataFrame(self._named(items) | {"change": change[items]})

    def trends(self, days: int | None = None, by: str = "item") -> pd.DataFrame:
        """item, title, before, lately, z, trend: each item's users in the last two periods of `attrs["days"]`.

        The surest rise is first, and the surest fall last. trend is "rising", "falling", or empty within chance.
        `by="genre"` gives genre, before, lately and change, from the sums of each genre's items.
        """
        counted = self._demand(days)
        if by not in ("item", "genre"):
            raise InputError(f"by must be item or genre, not {by!r}.")
        table = (trends.of_items if by == "item" else trends.of_genres)(self.data, counted)
        table.attrs = {"days": counted.days, "until": pd.Timestamp(counted.ends[-1])}
        return table

    def demand(self, items: Any, days: int | None = None) -> pd.DataFrame:
        """item, title, until, users: how many took each of these items in each of the last periods."""
        counted = self._demand(days)
        places = np.array([given.known_item(self.data, item) for item in as_text(items)], int)
        columns = {"until": np.tile(counted.ends, len(places)), "users": counted.users[places].ravel()}
        return pd.DataFrame(self._named(places.repeat(len(counted.ends))) | columns)

    def sequences(self, item: Any = None) -> pd.DataFrame:
        """item, title, next_item, next_title, came_back, users, share, lift, clear: what follows what, or one item.

        Of the users who took the item and `came_back`, so many `users` took the next one then, for the first time.
        That is `lift` times as many as chance would give, and `clear` if chance can't account for it.
        """
        lacks.require(self.model, "sequences")
        table = self._anonymous(sequences.sequences(self.data), "users")
        if item is not None:
            table = table[table["item"] == self.data.items[given.known_item(self.data, item)]]
        return table.reset_index(drop=True)

    def repeats(self) -> pd.DataFrame:
        """item, title, users, came_back, share, repeats, gap: who took it on another day too, and the median days."""
        lacks.require(self.model, "repeats")
        return self._anonymous(repeats.repeats(self.data), "came_back").reset_index(drop=True)

    def write_arrays(self, file: IO[bytes], users: bool = True) -> None:
        """The factors and biases, as NumPy's .npz. Without `users`, nothing about users is included."""
        export.write_numpy(self.model, file, users)

    def write_tables(
        self, file: IO[bytes], users: bool = True, names: Mapping[str, tuple[str, ...]] | None = None
    ) -> None:
        """The same as a zip of CSV tables. `names` renames the factors of a space."""
        export.write_tables(self.model, file, users, dict(names or {}))

    def prepare(self) -> None:
        """Work out what is slow, so that a first call is as quick as the next."""
        model = self.model
        if model.predictor is not None:
            model.predictor.fold_in(model.data)
        for of in ("items", "users"):
            similar.directions(model, of)
        for space in self.spaces:
            self.factor_names(space)
        if not self.lack("suspects"):
            trust.suspects(model)
        if not self.lack("biases"):
            self.variance()
        for view in (self.movers, self.trends, self.sequences, self.repeats):
            if not self.lack(view.__name__):
                view()
        item_map.embedding(model)

    def _anonymous(self, table: pd.DataFrame, users: str) -> pd.DataFrame:
        """Where users are private, without the rows that rest on so few that they could give a history away."""
        return table if self.data.has_rows else table[table[users] >= ANONYMOUS_FROM]

    def _named(self, items: np.ndarray) -> dict[str, Any]:
        return {"item": self.data.items[items], "title": self.data.labels[items]}

    def _space(self, of: str | None) -> str:
        lacks.require(self.model, "factors")
        if of not in (None, *self.spaces):
            raise InputError(f"This model has factors of {' and '.join(self.spaces)}, and none of {of}.")
        return of or self.spaces[0]

    def _columns(self, axes: Sequence[int], of: str | None) -> np.ndarray:
        count = len(self.factor_names(of))
        if len(axes) != 2 or not set(axes) <= set(range(1, count + 1)):
            raise InputError(f"axes must be the numbers of two factors, from 1 to {count}.")
        return np.array(axes, int) - 1

    def _loadings(self, axes: Sequence[int], of: str | None) -> np.ndarray:
        return factors.readable(self.model, self._space(of)).loadings[:, self._columns(axes, of)]

    def _demand(self, days: int | None) -> Demand:
        lacks.require(self.model, "trends")
        if days is not None and days not in range(1, (most := trends.span_in_days(self.data) // 2) + 1):
            raise InputError(f"days must be a whole number from 1 to {most}, so that the log holds two periods.")
        return trends.demand(self.data, days and int(days))


def _side(of: str) -> str:
    if of not in ("items", "users"):
        raise InputError(f"of must be items or users, not {of!r}.")
    return of
