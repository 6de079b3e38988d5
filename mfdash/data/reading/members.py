"""Which file of a zip, or sheet of a workbook, holds the ratings, and which describe items and users."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from mfdash.data.question import Question
from mfdash.data.reading.table import Table
from mfdash.data.reading.vocabulary import words
from mfdash.errors import InputError

_NAMES = {
    "main": [
        r"(.* )?ratings?|u data|评分",
        r"(.* )?(ratings?|reviews?|events?|interactions?|inter|purchases|transactions|plays|user artists)( .*)?",
        r"(.* )?(orders|sales|views|clicks|listens|history)( .*)?",
    ],
    "item": [
        r"u item|(.* )?(items?|movies?|films?|books?|products?|artists?|anime|business|games|songs|tracks|titles)"
        r"( (metadata|meta|info|details))?|catalog(ue)?|电影"
    ],
    "user": [r"u user|(.* )?(users?|customers?|members)( ?(profiles?|info|details))?|用户"],
}


@dataclass(frozen=True)
class Member:
    name: str
    size: int
    load: Callable[[], Table]


def named(members: list[Member], role: str) -> list[Member]:
    """The members whose names fit the role best."""
    for pattern in _NAMES[role]:
        if found := [member for member in members if re.fullmatch(pattern, _stem(member.name))]:
            return found
    return []


def side_role(name: str) -> str | None:
    """ "item" or "user", where a file's name says that it describes them."""
    fitting = [role for role, patterns in _NAMES.items() if re.fullmatch("|".join(patterns), _stem(name))]
    return None if not fitting or fitting[0] == "main" else fitting[0]


def choose(name: str, members: list[Member], role: str, wanted: str | None = None) -> Member:
    if not members:
        raise InputError(f"{name} holds no table.")
    if wanted is not None:
        for member in members:
            if wanted in (member.name, PurePosixPath(member.name).name):
                return member
        raise InputError(f"{name} has no {wanted!r}. It holds: {', '.join(member.name for member in members[:20])}.")
    found = named(members, role) or [member for member in members if not side_role(member.name)] or members
    found = sorted(found, key=lambda member: -member.size)
    if len(found) == 1 or role != "main" or (not named(members, role) and found[0].size >= 3 * found[1].size):
        return found[0]
    choices = {member.name: member.name for member in found[:8]}
    raise Question(f"Which part of {name} holds the ratings or events?", "member", choices)


def _stem(path: str) -> str:
    name = PurePosixPath(path).name
    return words(name if name.startswith("u.") else name.split(".")[0])
