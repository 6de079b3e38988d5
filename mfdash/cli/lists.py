"""What the commands that read a saved model share: the model itself, the filters, and output to a file."""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mfdash.api.flags import setting_flag
from mfdash.cli import common
from mfdash.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from mfdash.api.reading import Dataset
    from mfdash.api.recommender import Recommender

_ITEMS, _COUNT = {"nargs": "+", "metavar": "ITEM"}, {"type": int, "metavar": "N"}
FILTERS: dict[str, dict[str, Any]] = {
    "genres": {"nargs": "+", "metavar": "GENRE", "help": "keep items that have any of these genres"},
    "allow": _ITEMS | {"help": "keep only these ids or titles, or those in a file; new items among them are ranked"},
    "in_stock": _ITEMS | {"help": "keep only these ids or titles, or those in a file"},
    "block": _ITEMS | {"help": "leave out these ids or titles, or those in a file"},
    "min_ratings": _COUNT | {"help": "keep items that at least this many users have"},
    "since": {"metavar": "DATE", "help": "keep items that someone has touched from this date on"},
    "sold_within": {"type": int, "metavar": "DAYS", "help": "leave out what nobody took in the data's last days"},
    "seen": {"action": "store_true", "default": None, "help": "include what the user already has"},
    "repeats": _COUNT | {"help": "keep this many places for what the user already has"},
    "new_items": _COUNT | {"help": "keep this many places for items that have no rows yet"},
    "sent": {"nargs": "+", "metavar": "FILE", "help": "leave out what each user was sent: files of user and item"},
    "pin": _ITEMS | {"help": "put these first"},
    "boost": {"nargs": "+", "metavar": "ITEM[=X]", "help": "divide these items' ranks by X (default: 3)"},
    "per_genre": _COUNT | {"help": "list at most this many items of one genre"},
    "variety": {"type": float, "metavar": "X", "help": "from 0, the plain order, to 1"},
}
PERSONAL = ("seen", "repeats", "sent", "pin")
USUAL_LENGTH, USUAL_BOOST = 10, 3


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file saved by `mfdash train`")
    parser.add_argument("--out", metavar="FILE", help="write the table to this CSV or .xlsx file")
    common.add_json(parser)


def add_list_options(parser: argparse.ArgumentParser, leave_out: tuple[str, ...] = ()) -> None:
    parser.add_argument("-n", "--n", type=int, help=f"the length of a list (default: {USUAL_LENGTH})")
    if "index" not in leave_out:
        parser.add_argument("--index", metavar="NAME|FILE", help="search with this index, such as hnsw or a saved one")
    group = parser.add_argument_group("rules")
    for name, options in FILTERS.items():
        if name not in leave_out:
            group.add_argument(setting_flag(name), **options)
    if "seen" not in leave_out:
        group.add_argument("--seen-only", action="store_const", dest="seen", const="only", help="list repeats alone")
    if "rules" not in leave_out:
        group.add_argument("--no-rules", action="store_true", help="set aside the rules that are saved in the model")


def add_segment(parser: argparse.ArgumentParser) -> None:
    hint = "only the users of a segment, by its name or number, or with attributes given as NAME=VALUE"
    parser.add_argument("--segment", nargs="+", metavar="SEGMENT", help=hint)
    parser.add_argument("--ignore-consent", action="store_true", help="also the users who do not accept marketing")


def segment(args: argparse.Namespace, recommender: "Recommender") -> "pd.Index | None":
    from mfdash.api.reading import willing_users

    willing = willing_users(recommender.model.data)
    if not args.segment and willing is None:
        return None
    if (users := recommender.segment(attributes(args.segment))).empty:
        raise InputError("No user has all of those attributes.")
    if willing is None or args.ignore_consent:
        return users
    if left_out := len(users) - len(users := users.intersection(willing, sort=False)):
        tell(f"Left out {left_out:,} users who do not accept marketing. --ignore-consent includes them.")
    return users


def attributes(pairs: list[str] | None) -> list[str]:
    return [pair.replace("=", ": ", 1) for pair in pairs or ()]


def length(args: argparse.Namespace) -> int:
    return USUAL_LENGTH if args.n is None else args.n


def index(args: argparse.Namespace) -> Any:
    """What to pass as `index=`."""
    if args.index is None or not Path(args.index).exists():
        return args.index
    from mfdash.api.search import INDEXES, load_index

    return args.index if args.index in INDEXES else load_index(args.index)


def filters(args: argparse.Namespace, data: "Dataset") -> dict[str, Any]:
    from mfdash.api.rules import unknown_items

    given = {name: value for name in FILTERS if (value := getattr(args, name, None)) is not None}
    for name in given.keys() & {"allow", "in_stock", "block", "pin"}:
        given[name] = items(given[name], data, in_stock=name == "in_stock")
        if len(unknown_items(data, given[name])) == len(given[name]):  # a slip must not pass for a filter
            said, remedy = ", ".join(map(repr, given[name][:3])), "Give ids or whole titles, with spaces between."
            raise InputError(f"{setting_flag(name)} names no item of this model: there is no {said}. {remedy}")
    if "boost" in given:
        try:
            given["boost"] = {item: float(said or USUAL_BOOST) for item, said in values(given["boost"], data).items()}
        except ValueError as error:
            raise InputError("--boost takes items with a number each, such as 42=3.") from error
    return given | ({"rules": False} if getattr(args, "no_rules", False) else {})


def values(entries: list[str], data: "Dataset") -> dict[str, Any]:
    """From ITEM[=VALUE]. An entry that is an id or a title as it stands is taken whole, since those may hold = too."""
    whole = [entry in data.items or entry in data.labels or "=" not in entry for entry in entries]
    parts = [[entry, ""] if is_whole else entry.rsplit("=", 1) for entry, is_whole in zip(entries, whole, strict=True)]
    return {item: value or None for item, value in parts}


def items(said: list[str], data: "Dataset", in_stock: bool = False) -> list[str]:
    return ids(said, data.items.append(data.labels), in_stock)


def ids(said: list[str], known: "pd.Index", in_stock: bool = False) -> list[str]:
    """A lone word that is no id, but the name of a file, stands for the ids in that file."""
    if len(said) != 1 or said[0] in known or not os.path.isfile(said[0]):  # noqa: PTH113  Path raises for a long title
        return said
    from mfdash.api.reading import read_ids

    return read_ids(said[0], known, in_stock=in_stock)


def tell(*sentences: str) -> None:
    """On stderr, so that stdout holds the table alone."""
    for sentence in filter(None, sentences):
        print(common.plain(sentence), file=sys.stderr)


def deliver(args: argparse.Namespace, table: "pd.DataFrame") -> None:
    if args.out:
        common.write_table(table, args.out)
    if args.json:
        common.show(args, table)
    elif args.out:
        print(f"Wrote {len(table):,} rows to {common.plain(args.out)}.")
    else:
        common.show(args, table.drop(columns="note") if "note" in table and (table["note"] == "").all() else table)
