"""The query parameters of lists."""

import re
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from mfdash.errors import InputError
from mfdash.service.catalogue import Selection
from mfdash.service.lists import Ask
from mfdash.service.messages import ID, MOST_CATEGORIES, MOST_N, MOST_OFFSET, TYPE_NAME, parsed

LONGEST_DELAY = 30 * 24 * 3600
_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_SPAN = rf"([0-9]+(?:\.[0-9]*)?)({'|'.join(_UNITS)})"
_SWITCH = {"true": True, "1": True, "false": False, "0": False}

# For the OpenAPI description: each one's schema, and what it does.
DESCRIBED: dict[str, tuple[dict[str, Any], str]] = {
    "n": ({"type": "integer", "minimum": 1, "maximum": MOST_N, "default": 10}, "How many items."),
    "offset": ({"type": "integer", "minimum": 0, "maximum": MOST_OFFSET, "default": 0}, "How many to skip."),
    "category": ({"type": "array", "items": {"type": "string"}}, "Only items that are in all of these."),
    "reasons": ({"type": "boolean", "default": False}, "Give each item with its Score and its Reason."),
    "repeats": ({"enum": ["false", "true", "only"]}, "Let in what the user already has, or nothing else."),
    "new": ({"type": "integer", "minimum": 0, "maximum": MOST_N}, "Places to keep for items without rows."),
    "rules": ({"type": "boolean", "default": True}, "Obey the rules that are saved with the model."),
    "write-back-type": ({"type": "string"}, "Store the list as shown, which keeps it out of their lists for a day."),
    "write-back-delay": ({"type": "string"}, "When that day begins, such as 10m."),
}


class Parameters(NamedTuple):
    ask: Ask  # for the items that are skipped too
    offset: int
    write_back: str | None
    delay: float  # seconds

    @classmethod
    def of(cls, query: str, category: str = "") -> "Parameters":
        """A blank parameter is one that was left out, as it is to Gorse."""
        every = parse_qs(query)
        said = {name: values[-1] for name, values in every.items()}
        names = {name.strip() for name in (category, *every.get("category", ()))} - {""}
        if len(names) > MOST_CATEGORIES:
            raise InputError(f"There are over {MOST_CATEGORIES} categories, which is the limit.")
        offset = _whole(said, "offset")
        selection = Selection(
            tuple(sorted({parsed(ID, name, "The category").casefold() for name in names})),
            _choice(said, "repeats", _SWITCH | {"only": "only"}),
            _whole(said, "new") if "new" in said else None,
            _choice(said, "rules", _SWITCH),
        )
        ask = Ask(offset + _whole(said, "n"), selection, _choice(said, "reasons", _SWITCH))
        write_back = said.get("write-back-type")
        write_back = write_back and parsed(TYPE_NAME, write_back, "write-back-type")
        return cls(ask, offset, write_back, _seconds(said.get("write-back-delay", "0")))


def _whole(said: dict[str, str], name: str) -> int:
    schema = DESCRIBED[name][0]
    text = said.get(name) or str(schema["default"])
    if not re.fullmatch(r"[0-9]{1,9}", text) or not schema["minimum"] <= int(text) <= schema["maximum"]:
        span = f"from {schema['minimum']} to {schema['maximum']:,}"
        raise InputError(f"{name} must be a whole number {span}, not {text[:30]!r}.")
    return int(text)


def _choice(said: dict[str, str], name: str, choices: dict[str, Any]) -> Any:
    if name not in said:
        return DESCRIBED[name][0].get("default")
    if (text := said[name]).lower() not in choices:
        raise InputError(f"{name} must be {' or '.join(filter(str.isalpha, choices))}, not {text[:30]!r}.")
    return choices[text.lower()]


def _seconds(duration: str) -> float:
    """As Go writes one."""
    seconds = sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_SPAN, duration[:40]))
    if len(duration) > 40 or not re.fullmatch(f"0|(?:{_SPAN})+", duration) or seconds > LONGEST_DELAY:
        raise InputError(f"write-back-delay must be like 10m or 1h30m, and at most 30 days, not {duration[:30]!r}.")
    return seconds
