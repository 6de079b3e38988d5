"""How the API's arguments are spelled on the command line. Imports nothing heavy: `mfdash --help` reads it."""

import argparse
import json
import shlex
from typing import Any

from mfdash.models.presets import PRESETS
from mfdash.models.settings import SPECS, Spec
from mfdash.search.names import INDEXES, METRICS, QUESTIONS, USUAL_NEED

MODEL_NAMES = tuple(PRESETS)


def _column(name: str) -> str | bool:
    return False if name == "none" else name


def _weights(text: str) -> dict[str, float | str]:
    return dict(json.loads(text))


# `read`'s arguments. A column's flag ends in -column, since --time is a setting.
READ_FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "items": ("--items", {"metavar": "FILE", "help": "a file of item titles and genres"}),
    "users": ("--users", {"metavar": "FILE", "help": "a file of user attributes"}),
    "implicit": ("--touches", {"metavar": "FILE", "help": "a second file, of views or purchases"}),
    **{
        role: (f"--{role}-column", {"metavar": "NAME", "type": _column, "help": f"the {role} column, or none"})
        for role in (
            *("user", "item", "value", "time", "weight", "event", "title", "order", "price"),
            *("total", "clock", "status", "cancelled"),
        )
    },
    "kind": ("--kind", {"choices": ("ratings", "events"), "help": "what the values are"}),
    "layout": (
        "--layout",
        {"choices": ("long", "baskets", "histories", "wide", "wide-transposed"), "help": "what a line holds"},
    ),
    "query": ("--query", {"metavar": "SQL", "help": "the rows to read, where FILE is a database address"}),
    "encoding": ("--encoding", {"metavar": "NAME", "help": "of the files that are not Unicode, such as cp1250"}),
    "separator": ("--separator", {"metavar": "MARK", "help": "what stands between fields"}),
    "anonymous": ("--anonymous", {"nargs": "*", "metavar": "ID", "help": "user ids that stand for nobody"}),
    "year_first": ("--year-first", {"action": argparse.BooleanOptionalAction, "help": "whether 24-01-05 is in 2024"}),
    "member": ("--member", {"metavar": "NAME", "help": "the file of a zip, or the sheet of a workbook"}),
    "decimal": ("--decimal", {"choices": (".", ","), "metavar": "MARK", "help": "the decimal mark: . or ,"}),
    "event_weights": (
        "--event-weights",
        {"type": _weights, "metavar": "JSON", "help": 'such as {"view": 1, "buy": 9}'},
    ),
    "day_first": ("--day-first", {"action": argparse.BooleanOptionalAction, "help": "whether 01/02 is 1 February"}),
    "unrated": ("--unrated", {"type": float, "nargs": "*", "metavar": "VALUE", "help": 'values that mean "not rated"'}),
    "min_user_rows": ("--min-user-rows", {"type": int, "metavar": "N", "help": "drop users with fewer rows"}),
    "min_item_rows": ("--min-item-rows", {"type": int, "metavar": "N", "help": "drop items with fewer rows"}),
    "drop_items": ("--drop-items", {"nargs": "+", "metavar": "ITEM", "help": "ids or titles to drop, such as postage"}),
    "since": ("--since", {"metavar": "DATE", "help": "drop rows before this date"}),
    "until": ("--until", {"metavar": "DATE", "help": "drop rows after this date"}),
}


def _setting(spec: Spec) -> dict[str, Any]:
    if spec.kind is bool:
        return {"action": argparse.BooleanOptionalAction, "help": spec.help}
    return {"help": spec.help} | ({"choices": spec.choices} if spec.choices else {"type": spec.kind, "metavar": "N"})


# The settings of `train` and `fit`.
SETTING_FLAGS: dict[str, dict[str, Any]] = {name: _setting(spec) for name, spec in SPECS.items()} | {
    "recipe": {"type": json.loads, "metavar": "JSON", "help": "The rest of what an earlier tuning chose."}
}

# The arguments of `compare_indexes` and `advise`.
SEARCH_FLAGS: dict[str, dict[str, Any]] = {
    "question": {
        "choices": [*QUESTIONS, *METRICS],
        "help": "what to search for (default: items-for-user for a model, cosine for vectors)",
    },
    "indexes": {
        "nargs": "+",
        "choices": INDEXES,
        "metavar": "NAME",
        "help": f"some of {', '.join(INDEXES)} (default: all)",
    },
    "dimensions": {"type": int, "metavar": "N", "help": "index the leading N only, and re-score with all"},
    "recall": {"type": float, "default": USUAL_NEED, "help": "the recall that you need (default: %(default)s)"},
    "single": {"action": "store_true", "help": "advise for queries that come one at a time"},
}


def spelled(flag: str, value: Any) -> str:
    """A flag with its value, as it would be typed."""
    if isinstance(value, bool) and not flag.endswith("-column"):
        return flag if value else flag.replace("--", "--no-")
    value = "none" if value is False else json.dumps(value) if isinstance(value, dict) else value
    if isinstance(value, list | tuple):
        return shlex.join([flag, *map(str, value)])
    return shlex.join([f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)])


def setting_flag(name: str) -> str:
    return "--" + name.replace("_", "-")
