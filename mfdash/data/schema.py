"""How a source is read: all that `read` worked out or was told. It is saved with the data set and the model."""

from dataclasses import dataclass, field
from typing import Literal

from mfdash.data.events import EventWord

Kind = Literal["ratings", "events"]

ROLES = (
    *("user", "item", "value", "event", "time", "weight", "title", "order", "price"),
    *("total", "clock", "status", "cancelled"),
)
LAYOUTS = {
    "long": "Each row is one user and one item.",
    "baskets": "Each line is a basket.",
    "histories": "Each line is one user's history, in order.",
    "wide": "It is a matrix with users down and items across, and each value counts as a row.",
    "wide-transposed": "It is a matrix with items down and users across, and each value counts as a row.",
}
LINE, POSITION = "(line)", "(position)"  # the columns that a line of items gains when each item gets a row


@dataclass(frozen=True)
class Schema:
    """Change it with `dataclasses.replace`, and pass it to `read` as `like=`."""

    kind: Kind = "events"
    layout: str = "long"
    known: str | None = None  # the name of a known layout, such as "a Shopify order export"
    form: str = "table"  # or "text", "JSON", "Parquet", "workbook"
    encoding: str | None = None
    separator: str | None = None
    header: bool = True
    columns: list[str] = field(default_factory=list)  # none for a matrix, whose columns are ids
    roles: dict[str, str] = field(default_factory=dict)  # such as {"user": "CustomerID"}
    guessed: list[str] = field(default_factory=list)  # the roles that no name gave away
    facts: dict[str, str] = field(default_factory=dict)  # by column, what it tells of: "item", "user" or "returned"
    item_separator: str | None = None  # between the items of one cell
    decimal: str | None = None
    day_first: bool | None = None
    year_first: bool | None = None
    steps: bool = False  # the times are no dates, and only give an order
    unrated: list[float] = field(default_factory=list)  # "seen but not rated"; in a matrix, the gaps
    scale: list[float] = field(default_factory=list)  # the lowest and highest rating that can be no slip
    verbal: dict[str, float] = field(default_factory=dict)  # ratings that are written as words
    words: list[EventWord] = field(default_factory=list)
    weighted: bool = False  # the values already include their words' weights, as those of `data.events` do
    placeholders: dict[str, list[str]] = field(default_factory=dict)  # by role, the ids that stand for none
    drop_items: list[str] = field(default_factory=list)
    # since, min_user_rows and min_item_rows, where given. They suit a whole feed, so `like=` does not apply them.
    filters: dict[str, int] = field(default_factory=dict)

    @property
    def unused(self) -> list[str]:
        return [name for name in self.columns if name not in {*self.roles.values(), *self.facts, LINE, POSITION}]

    def sentences(self) -> list[str]:
        """They quote the user's own names."""
        said = [f"This is {self.known}."] * bool(self.known) + [LAYOUTS[self.layout]] * (self.layout != "long")
        if self.columns and self.roles:
            roles = [f"{role} = {name}" + " (a guess)" * (role in self.guessed) for role, name in self.roles.items()]
            said.append(f"Columns: {', '.join(roles)}.")
        if "order" in self.roles and self.roles["order"] == self.roles["user"]:
            said.append("There is no column of users, so each order stands in for one.")
        if returned := [name for name, about in self.facts.items() if about == "returned"]:
            said.append(f"Taken off each line's quantity: {named(returned)}.")
        if unused := self.unused:
            said.append(f"Columns left out: {named(unused)}.")
        if self.words:
            weights = [f"{one.name} {one.weight:g} ({one.effect})" for one in self.words]
            said.append(f"Events count as: {', '.join(weights)}.")
        if nobody := self.placeholders.get("user"):
            said.append(f"The user {' or '.join(nobody)} stands for anyone who was not signed in.")
        if self.year_first or self.day_first is not None:
            said.append(f"Dates begin with the {'year' if self.year_first else 'day' if self.day_first else 'month'}.")
        return said

    def __str__(self) -> str:
        form = f"Text in {self.encoding}, separated by {self.separator!r}" if self.separator else f"A {self.form}"
        return "\n".join([f"{form}, read as {self.kind}.", *self.sentences()])


def named(names: list[str], most: int = 100) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(name[:60] for name in names[:most]) + more
