"""Which column means what: as the caller says, or else by its name, or else by its contents."""

from collections.abc import Callable
from numbers import Integral

from mfdash.data.question import Question
from mfdash.data.reading import contents
from mfdash.data.reading.options import Column, Options
from mfdash.data.reading.table import Table
from mfdash.data.reading.vocabulary import are_events, fits, rank, ranked, words
from mfdash.errors import InputError

ROLES = ("user", "item", "value", "event", "time", "weight", "title", "order", "price")
_MOST_JUDGED = 60


class Roles:
    """`taken` maps roles to columns; `guessed` lists the roles that no name gave away."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        self.taken: dict[str, str] = {}
        self.guessed: list[str] = []
        self.closed = {role for role in ROLES if getattr(options, role) is False} - {"user", "item"}
        for role in ROLES:
            if (said := getattr(options, role)) is not None and said is not False:
                self._take_said(role, said)
        self._by_names(options)
        self._by_contents()
        if "value" in self.taken and not contents.has_values(table, self.taken["value"]):
            if options.kind == "ratings" or contents.filled(table, self.taken["value"]).nunique() > 30:
                raise InputError(f"The column {self.taken['value']!r} holds no numbers. Name another with value=.")
            self.taken["event"] = self.taken.pop("value")
        self.taken = {role: self.taken[role] for role in ROLES if role in self.taken}

    @property
    def free(self) -> list[str]:
        return [name for name in self.table.names if name not in self.taken.values()]

    def _wants(self, role: str) -> bool:
        return role not in self.taken and role not in self.closed

    def _take_said(self, role: str, said: Column) -> None:
        names = list(self.table.places)
        found = [name for name in names if name == str(said)] or [n for n in names if words(n) == words(str(said))]
        if isinstance(said, Integral) and 0 <= int(said) < len(names):
            found = [names[int(said)]]
        if not found:
            raise InputError(f"{self.table.name} has no column {said!r} for {role}=. It has: {', '.join(names[:30])}.")
        if found[0] in self.taken.values() and role not in ("title", "order"):
            raise InputError(f"The column {found[0]!r} cannot have two roles. Choose another for {role}=.")
        self.taken[role] = found[0]

    def _take(self, role: str, names: list[str], test: Callable[[Table, str], bool], guess: bool = False) -> None:
        if self._wants(role) and (name := next((name for name in names if test(self.table, name)), None)):
            self.taken[role] = name
            self.guessed += [role] * guess

    def _by_names(self, options: Options) -> None:
        def has_ids(table: Table, name: str) -> bool:
            return not table.is_empty(name)

        self._take("user", ranked(self.free, "user"), has_ids)
        self._take("item", ranked(self.free, "item"), has_ids)
        self._take("item", ranked(self.free, "title")[:1] if "user" in self.taken else [], has_ids)
        if "item" in self.taken:
            self._take("user", [name for name in self.free if words(name) == "name"], self._is_not_title, guess=True)
            self._take("user", ranked(self.free, "order"), has_ids, guess=True)
            if "user" in self.guessed:
                self._take("order", ranked([self.taken["user"]], "order"), has_ids)
        if "user" in self.taken:
            self._take(
                "order",
                ranked(self.free, "order"),
                lambda table, name: contents.follows(table, self.taken["user"], name),
            )
        self._take("price", ranked(self.free, "price"), contents.has_values)
        self._take("time", ranked(self.free, "time"), lambda table, name: contents.is_time(table, name, by_name=True))
        if options.kind != "events":
            self._take_rating()
        if "value" in self.taken and not fits(self.taken["value"], "count"):
            self._take("weight", ranked(self.free, "weight"), contents.has_values)
        for role in ("count", "value"):
            self._take("value", ranked(self.free, role), contents.has_values)
        self._take("event", ranked(self.free, "event"), self._holds_events)
        if "event" not in self.taken:
            self._take("value", ranked(self.free, "rating"), contents.has_values)
        if self._wants("value") and "event" not in self.taken:
            self._refuse_unreadable_rating()

    def _take_rating(self) -> None:
        found = [name for name in ranked(self.free, "rating") if contents.has_values(self.table, name)]
        if "item" in self.taken and (len(found) > 1 or (found and (rank(found[0], "rating") or 0) > 3)):
            # A figure that is the same in all of an item's rows describes the item.
            found = [name for name in found if not self._describes_item(name)]
        rivals = [name for name in found if rank(name, "rating") == rank(found[0], "rating")]
        if self._wants("value") and len(rivals) > 1:
            raise Question("Which column holds the rating to learn from?", "value", {n: n for n in rivals[:8]})
        self._take("value", rivals, contents.has_values)

    def _refuse_unreadable_rating(self) -> None:
        for name in ranked(self.free, "rating")[:1]:
            cells = contents.filled(self.table, name)
            if (rank(name, "rating") or 0) < 3 and not are_events(cells):
                found = f"{cells.iloc[0][:40]!r}, which is " if len(cells) else ""
                cause = f"The column {name!r} holds {found}no rating."
                raise Question(f"{cause} Go on without it?", "value", {"count every row as one event": False})

    def _describes_item(self, name: str) -> bool:
        items = self.table.sample(self.taken["item"])
        return items.nunique() < len(items) - 20 and contents.follows(self.table, name, self.taken["item"])

    def _is_not_title(self, table: Table, name: str) -> bool:
        return not self._describes_item(name)

    def _holds_events(self, table: Table, name: str) -> bool:
        sample = table.sample(name)
        return are_events(sample) or (rank(name, "event") == 0 and 1 < sample.nunique() <= 30)

    def _by_contents(self) -> None:
        table = self.table

        def unknown() -> list[str]:
            """The columns whose names say nothing, less pandas's index."""
            free = [name for name in self.free[:_MOST_JUDGED] if not table.is_empty(name)]
            needed = len({"user", "item"} - self.taken.keys())
            labelled = [name for name in free if table.written(name)]
            return labelled if any(table.header or ()) and len(labelled) >= needed else free

        def spare() -> list[str]:
            names = unknown()
            enough = len(names) > len({"user", "item"} - self.taken.keys())
            return [name for name in names if not fits(table.written(name), "figure", "id", "time")] if enough else []

        self._take("time", spare()[::-1], lambda table, name: contents.is_time(table, name, by_name=False), guess=True)
        self._take("event", spare(), lambda table, name: are_events(table.sample(name)) and self._is_word(name), True)
        if not {"user", "item"} <= self.taken.keys():
            ids = contents.find_ids(table, unknown(), self.taken.get("user"), self.taken.get("item"))
            if ids is None:
                raise InputError(
                    f"{table.name} needs a column of users and one of items. Name them with user= and item=."
                )
            self.guessed += [role for role in ("user", "item") if role not in self.taken]
            self.taken["user"], self.taken["item"] = ids
        self._refuse_catalogue()
        plain = [name for name in spare() if not fits(table.written(name)) and not self._is_index(name)]
        if len(plain) > 1:
            self._take("time", plain[::-1], contents.is_excel_time, guess=True)
        plain = [
            name for name in plain if name in self.free and contents.has_values(table, name) and self._varies(name)
        ]
        few_levels = [name for name in plain if table.sample(name).nunique() <= 25]
        if self._wants("value") and "user" in self.guessed and len(plain) > 1 and not few_levels:
            choices: dict[str, Column] = {name: name for name in plain[:6]}
            raise Question("Which column holds the rating or the count?", "value", choices | {"none of them": False})
        self._take("value", few_levels + plain, self._is_value, guess=True)
        item = self.taken["item"]
        titles = ranked(self.free, "title") + [name for name in spare() if not table.written(name)]
        self._take("title", titles, lambda table, name: contents.is_title(table, name, item))

    def _is_word(self, name: str) -> bool:
        return not contents.has_values(self.table, name) and not self.table.sample(name).str.contains(r"\d").any()

    def _is_index(self, name: str) -> bool:
        return self.table.places[name] == 0 and contents.is_row_number(self.table, name)

    def _varies(self, name: str) -> bool:
        is_alone = len(self.free) == 1 and "event" not in self.taken
        return is_alone or (self.table.sample(name).nunique() > 1 and not self._describes_item(name))

    def _is_value(self, table: Table, name: str) -> bool:
        """Among many columns with names of their own, a stray number is more likely something else."""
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
                raise InputError(
                    f"{self.table.name} has one row for each id, like a list of items or users. The main file needs a "
                    "row for each time that a user met an item. If it has, name the columns with user= and item=."
                )
