"""Which column means what: as the caller says, or as a known layout has it, or by its name, or by its contents."""

from collections.abc import Callable
from numbers import Integral

import numpy as np

from mfdash.data.question import Question
from mfdash.data.reading.inferring import contents
from mfdash.data.reading.known import KnownLayout, columns_called
from mfdash.data.reading.options import Column, Options
from mfdash.data.reading.table import Table
from mfdash.data.reading.vocabulary.events import are_events
from mfdash.data.reading.vocabulary.names import fits, rank, ranked
from mfdash.data.reading.vocabulary.spelling import words
from mfdash.data.reading.vocabulary.statuses import are_statuses, void_share
from mfdash.data.schema import LINE, POSITION, ROLES
from mfdash.errors import InputError

_MOST_JUDGED = 60
_MAY_SHARE = ({"item", "title"}, {"user", "order"})


def column_said(table: Table, role: str, said: Column) -> str:
    names = list(table.places)
    found = [name for name in names if name == str(said)] or [one for one in names if words(one) == words(str(said))]
    if isinstance(said, Integral) and 0 <= int(said) < len(names):
        return names[int(said)]
    if not found:
        raise InputError(f"{table.name} has no column {said!r} for {role}=. It has: {', '.join(names[:30])}.")
    return found[0]


class Roles:
    """`taken` maps roles to columns; `guessed` lists the roles that no name gave away."""

    def __init__(self, table: Table, options: Options, known: KnownLayout | None = None, may_guess: bool = True):
        self.table, self.may_guess = table, may_guess
        self.taken: dict[str, str] = {}
        self.guessed: list[str] = []
        self.closed = {role for role in ROLES if getattr(options, role) is False} - {"user", "item"}
        self._as_said(options)
        if known:
            self._as_known(known)
        self._ids_by_name()
        self._times_by_name()
        self._values_by_name(options)
        self._shop_columns_by_name()
        if not {"user", "item"} <= self.taken.keys() or (may_guess and not known):
            self._by_contents()
        self._title()
        value = self.taken.get("value")
        if value and len(contents.filled(table, value)) and not contents.has_values(table, value):
            if options.kind == "ratings" or "event" in self.taken or contents.filled(table, value).nunique() > 30:
                raise InputError(f"The column {value!r} holds no numbers. Name another with value=.")
            self.taken["event"] = self.taken.pop("value")
        self.taken = {role: self.taken[role] for role in ROLES if role in self.taken}

    @property
    def free(self) -> list[str]:
        return [name for name in self.table.names if name not in (*self.taken.values(), LINE, POSITION)]

    def _wants(self, role: str) -> bool:
        return role not in self.taken and role not in self.closed

    def _take(self, role: str, names: list[str], test: Callable[[str], bool] = bool, guess: bool = False) -> None:
        if self._wants(role) and (name := next(filter(test, names), None)):
            self.taken[role] = name
            self.guessed += [role] * guess

    def _named(self, sort: str) -> list[str]:
        return ranked(self.free, sort)

    def _has_values(self, name: str) -> bool:
        return contents.has_values(self.table, name)

    def _as_said(self, options: Options) -> None:
        for role in ROLES:
            if (said := getattr(options, role)) is None or said is False:
                continue
            name = column_said(self.table, role, said)
            if any(other == name and {role, its} not in _MAY_SHARE for its, other in self.taken.items()):
                raise InputError(f"The column {name!r} cannot have two roles. Choose another for {role}=.")
            self.taken[role] = name

    def _as_known(self, known: KnownLayout) -> None:
        for role, listed in known.roles.items():
            names = [name for name in columns_called(self.table, listed) if name in self.free]
            is_id = role in ("user", "item", "time", "order")
            self._take(
                role, contents.best_filled(self.table, names, 0.95 if role == "item" else 0.8) if is_id else names
            )
        self.closed |= known.roles.keys() - {"user", "item"} - self.taken.keys() - {"time", "status"}

    def _ids_by_name(self) -> None:
        table = self.table
        self._take("user", contents.best_filled(table, self._named("user"), 0.1))
        items = self._named("item")
        places = [name for name in items if rank(name, "item") == 4]  # a brand or an artist, if there is nothing finer
        is_named = "user" in self.taken or any(fits(name, "order", "time", "rating") for name in table.names)
        titles = self._named("title")[:1] if is_named else []
        fine = [name for name in items if name not in places]
        repeating = [name for name in fine if not contents.never_repeats(table, name)]  # or it numbers the lines
        best = contents.best_filled(table, list(dict.fromkeys((repeating or fine) + titles)), 0.8)
        self._take("item", [name for name in best if name in fine])
        self._take("item", contents.best_filled(table, places, 0.8) if not fine else [])
        self._take("item", best, guess=True)
        if "item" in self.taken:
            names = [name for name in self.free if words(name) == "name"]
            self._take("user", names, lambda name: not self._describes_item(name), guess=True)
        orders = [name for name in self._named("order") if contents.holds_orders(table, name)]
        orders.sort(key=lambda name: contents.never_repeats(table, name))
        if "user" in self.taken:
            self._take("order", orders, lambda name: not contents.counts_orders(table, name, self.taken["user"]))
            self._take("order", ranked([self.taken["user"]], "order"))
        elif "item" in self.taken:
            self._take("user", [self.taken["order"]] if "order" in self.taken else orders)
            self._take("order", [self.taken.get("user", "")])

    def _times_by_name(self) -> None:
        table = self.table
        # Numbers that only give an order are believed of a plain name, such as time or day, before any other.
        names = sorted(
            self._named("time"), key=lambda name: rank(name, "time") in (2, 3) and contents.are_steps(table, name)
        )
        self._take("time", names, lambda name: contents.is_time(table, name, by_name=True))
        if (
            "time" in self.taken
            and not table.sample(self.taken["time"])[:200].str.contains(r"[1-9]:|:0?[1-9]|^\d{9}").any()
        ):
            self._take("clock", self._named("clock"), lambda name: contents.is_clock(table, name))

    def _values_by_name(self, options: Options) -> None:
        if options.kind != "events" and self._wants("value"):
            self._take_rating()
        if "value" in self.taken and not fits(self.taken["value"], "count"):
            self._take("weight", self._named("weight"), self._has_values)
        for sort in ("count", "value"):
            self._take("value", self._named(sort), lambda name: self._has_values(name) and not self._is_money(name))
        statuses = sorted(self._named("status"), key=lambda name: -void_share(self.table.sample(name)))
        self._take("status", statuses, self._holds_statuses)
        self._take("event", self._named("event"), self._holds_events)
        if "event" not in self.taken:
            self._take("value", self._named("rating"), self._has_values)
        if self._wants("value") and "event" not in self.taken:
            self._refuse_unreadable_rating()

    def _shop_columns_by_name(self) -> None:
        if "total" not in self.taken:
            self._take("price", self._named("price"), self._has_values)
        if "order" in self.taken and "price" not in self.taken:
            self._take("total", self._named("total"), self._shows_refunds)
        self._take("cancelled", self._named("cancelled"), lambda name: contents.is_mark(self.table, name))

    def _take_rating(self) -> None:
        found = [name for name in self._named("rating") if self._has_values(name)]
        if "item" in self.taken and (len(found) > 1 or (found and (rank(found[0], "rating") or 0) > 3)):
            # A figure that is the same in all of an item's rows describes the item.
            found = [name for name in found if not self._describes_item(name)]
        rivals = [name for name in found if rank(name, "rating") == rank(found[0], "rating")]
        if len(rivals) > 1:
            raise Question("Which column holds the rating to learn from?", "value", {n: n for n in rivals[:8]})
        self._take("value", rivals)

    def _refuse_unreadable_rating(self) -> None:
        for name in self._named("rating")[:1]:
            cells = contents.filled(self.table, name)
            if (rank(name, "rating") or 0) < 3 and not are_events(cells) and "order" not in self.taken:
                found = f"{cells.iloc[0][:40]!r}, which is " if len(cells) else ""
                cause = f"The column {name!r} holds {found}no rating."
                raise Question(f"{cause} Go on without it?", "value", {"count every row as one event": False})

    def _describes_item(self, name: str) -> bool:
        items = self.table.sample(self.taken["item"])
        return items.nunique() < len(items) - 20 and contents.follows(self.table, name, self.taken["item"])

    def _is_money(self, name: str) -> bool:
        """On order lines or beside kinds of event, an amount or a value with decimals is no quantity."""
        numbers = contents.numbers(self.table, name)
        is_shop = bool(self.taken.keys() & {"order", "event"}) or any(map(self._holds_events, self._named("event")))
        is_vague = self.may_guess and is_shop and rank(name, "count") in (3, None)
        return is_vague and numbers is not None and bool(np.any(numbers % 1))

    def _shows_refunds(self, name: str) -> bool:
        """Money paid back, in the line's own total rather than in the whole order's."""
        numbers = contents.numbers(self.table, name)
        has_refunds = numbers is not None and bool(np.any(numbers < 0))
        return has_refunds and not contents.follows(self.table, name, self.taken["order"])

    def _holds_statuses(self, name: str) -> bool:
        sample = self.table.sample(name)
        # A word for a cancellation is enough in any language, unless the other words are kinds of event.
        return rank(name, "status") == 0 or are_statuses(sample) or (void_share(sample) > 0 and not are_events(sample))

    def _holds_events(self, name: str) -> bool:
        sample = self.table.sample(name)
        return are_events(sample) or (rank(name, "event") == 0 and 1 < sample.nunique() <= 30)

    def _title(self) -> None:
        names = self._named("title") + [name for name in self._spare() if not self.table.written(name)]
        self._take("title", names, lambda name: contents.is_title(self.table, name, self.taken["item"]))

    def _unknown(self) -> list[str]:
        """The columns that are left, less pandas's index."""
        free = [name for name in self.free[:_MOST_JUDGED] if not self.table.is_empty(name)]
        labelled = [name for name in free if self.table.written(name)]
        needed = len({"user", "item"} - self.taken.keys())
        return labelled if any(self.table.header or ()) and len(labelled) >= needed else free

    def _spare(self) -> list[str]:
        """Those that the ids do not need, and whose names do not say that they are something else."""
        names = self._unknown()
        enough = len(names) > len({"user", "item"} - self.taken.keys())
        return [name for name in names if not fits(self.table.written(name), "figure", "id", "time")] if enough else []

    def _by_contents(self) -> None:
        table = self.table
        self._take("time", self._spare()[::-1], lambda name: contents.is_time(table, name, by_name=False), guess=True)
        worded = [
            name
            for name in self._spare()
            if not fits(table.written(name), "status") and contents.are_words(table, name)
        ]
        self._take("event", worded, lambda name: are_events(table.sample(name)), guess=True)
        if not {"user", "item"} <= self.taken.keys():
            self._ids_by_contents()
        self._refuse_catalogue()
        plain = [name for name in self._spare() if not fits(table.written(name)) and not self._is_index(name)]
        if len(plain) > 1:
            self._take("time", plain[::-1], lambda name: contents.is_excel_time(table, name), guess=True)
        plain = [name for name in plain if name in self.free and self._has_values(name) and self._varies(name)]
        few_levels = [name for name in plain if table.sample(name).nunique() <= 25]
        if self._wants("value") and "user" in self.guessed and len(plain) > 1 and not few_levels:
            choices: dict[str, Column] = {name: name for name in plain[:6]}
            raise Question("Which column holds the rating or the count?", "value", choices | {"none of them": False})
        self._take("value", few_levels + plain if "order" not in self.taken else [], self._is_value, guess=True)

    def _ids_by_contents(self) -> None:
        table, wanted = self.table, [role for role in ("user", "item") if role not in self.taken]
        names = self._unknown()
        if len(wanted) == 1:  # the names have told one id, so they are believed of the other columns too
            names = [name for name in names if not contents.is_no_id(table, name, wanted[0])]
        ids = contents.find_ids(table, names, self.taken.get("user"), self.taken.get("item"))
        told = self.taken.get("user") or self.taken.get("item")
        if told and len(table) > 50 and table.sample(told).is_unique:
            if not self.taken.keys() & {"time", "value", "event"}:
                raise InputError(contents.catalogue_refusal(table))
            ids = None if wanted == ["user"] else ids
        if ids is None and wanted == ["user"]:
            raise InputError(
                f"{table.name} has no column of users: it may be one person's history, and a recommender learns from "
                "many. If a column does say who, name it with user=."
            )
        if ids is None:
            raise InputError(f"{table.name} needs a column of users and one of items. Name them with user= and item=.")
        found = ids[wanted == ["item"]]
        if len(wanted) == 1 and len(names) > 1 and len(table) > 50 and table.sample(found).nunique() < 5:
            raise Question(f"Which column holds the {wanted[0]}s?", wanted[0], {name: name for name in names[:8]})
        self.guessed += wanted
        self.taken["user"], self.taken["item"] = ids

    def _is_index(self, name: str) -> bool:
        return self.table.places[name] == 0 and contents.is_row_number(self.table, name)

    def _varies(self, name: str) -> bool:
        if len(self.free) == 1 and "event" not in self.taken:
            return bool((self.table.sample(name) != "0").any())
        is_twin = any(contents.are_twins(self.table, name, self.taken[role]) for role in ("user", "item"))
        return self.table.sample(name).nunique() > 1 and not self._describes_item(name) and not is_twin

    def _is_value(self, name: str) -> bool:
        """Among many columns with names of their own, a stray number is more likely something else."""
        table = self.table
        if len(self.free) == 1 or contents.is_scale(table, name):
            return len(self.free) <= 3 or "user" in self.guessed
        others = [other for other in self.free[:_MOST_JUDGED] if table.sample(other).nunique() > 1]
        return "user" in self.guessed and not any(contents.is_scale(table, other) for other in others)

    def _refuse_catalogue(self) -> None:
        """A file of items or users, given in place of the ratings, has nothing to learn from."""
        samples = [self.table.sample(self.taken[role]) for role in ("user", "item")]
        lists_one_side = any(sample.is_unique for sample in samples) and len(samples[0]) > 50
        if lists_one_side and {"user", "item"} & set(self.guessed) and not self.taken.keys() & {"value", "event"}:
            described = any(fits(name, "title", "genres", "attribute") for name in self.table.names)
            if described or all(sample.nunique() > 0.98 * len(sample) for sample in samples):
                raise InputError(contents.catalogue_refusal(self.table))
