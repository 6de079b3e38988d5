"""What the commands that read a saved model share: the model itself, the filters, and output to a file."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mfdash.api.flags import setting_flag
from mfdash.cli import common
from mfdash.errors import InputError
from mfdash.search.names import INDEXES

if TYPE_CHECKING:
    import pandas as pd

    from mfdash.data.dataset import Dataset

FILTERS: dict[str, dict[str, Any]] = {
    "genres": {"nargs": "+", "metavar": "GENRE", "help": "keep items that have any of these genres"},
    "allow": {"nargs": "+", "metavar": "ITEM", "help": "keep only these ids or titles, or those in a file"},
    "block": {"nargs": "+", "metavar": "ITEM", "help": "leave out these ids or titles, or those in a file"},
    "min_ratings": {"type": int, "metavar": "N", "help": "keep items that at least this many users have"},
    "since": {"metavar": "DATE", "help": "keep items that someone has touched from this date on"},
    "seen": {"action": "store_true", "default": None, "help": "include what the user already has"},
    "variety": {"type": float, "metavar": "X", "help": "from 0, the plain order, to 1"},
}


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file saved by `mfdash train`")
    parser.add_argument("--out", metavar="FILE", help="write the table to this CSV or .xlsx file")
    common.add_json(parser)


def add_list_options(parser: argparse.ArgumentParser, leave_out: tuple[str, ...] = ()) -> None:
    parser.add_argument("-n", "--n", type=int, default=10, help="the length of a list (default: 10)")
    parser.add_argument("--index", metavar="NAME|FILE", help="search with this index, such as hnsw or a saved one")
    group = parser.add_argument_group("filters")
    for name, options in FILTERS.items():
        if name not in leave_out:
            group.add_argument(setting_flag(name), **options)


def index(args: argparse.Namespace) -> Any:
    """What to pass as `index=`."""
    if args.index is None or args.index in INDEXES or not Path(args.index).exists():
        return args.index
    from mfdash.api.search import load_index

    return load_index(args.index)


def filters(args: argparse.Namespace, data: "Dataset") -> dict[str, Any]:
    given = {name: value for name in FILTERS if (value := getattr(args, name, None)) is not None}
    for name in given.keys() & {"allow", "block"}:
        given[name] = ids(given[name], known := data.items.append(data.labels))
        if known.intersection(given[name]).empty:  # a slip of the hand must not pass for a filter
            raise InputError(f"--{name} names no item of this model. Give ids or whole titles, with spaces between.")
    return given


def ids(said: list[str], known: "pd.Index") -> list[str]:
    """A lone word that is no id, but the name of a file, stands for the ids in that file."""
    if len(said) != 1 or said[0] in known or not os.path.isfile(said[0]):  # noqa: PTH113  Path raises for a long title
        return said
    from mfdash.api.reading import read_ids

    return read_ids(said[0], known)


def deliver(args: argparse.Namespace, table: "pd.DataFrame") -> None:
    if args.out:
        common.write_table(table, args.out)
    if args.json:
        common.show(args, table)
    elif args.out:
        print(f"Wrote {len(table):,} rows to {common.plain(args.out)}.")
    else:
        common.show(args, table.drop(columns="note") if "note" in table and (table["note"] == "").all() else table)
