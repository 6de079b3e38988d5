"""What the commands that read a saved model share: the model itself, the filters, and output to a file."""

import argparse
from typing import TYPE_CHECKING, Any

from mfdash.api.flags import setting_flag
from mfdash.cli import common

if TYPE_CHECKING:
    import pandas as pd

FILTERS: dict[str, dict[str, Any]] = {
    "genres": {"nargs": "+", "metavar": "GENRE", "help": "keep items that have any of these genres"},
    "allow": {"nargs": "+", "metavar": "ITEM", "help": "keep only these items"},
    "block": {"nargs": "+", "metavar": "ITEM", "help": "leave out these items"},
    "min_ratings": {"type": int, "metavar": "N", "help": "keep items that at least this many users have"},
    "seen": {"action": "store_true", "default": None, "help": "include what the user already has"},
    "variety": {"type": float, "metavar": "X", "help": "from 0, the plain order, to 1"},
}


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file saved by `mfdash train`")
    parser.add_argument("--out", metavar="FILE", help="write the table to this CSV file")
    common.add_json(parser)


def add_list_options(parser: argparse.ArgumentParser, leave_out: tuple[str, ...] = ()) -> None:
    parser.add_argument("-n", "--n", type=int, default=10, help="the length of a list (default: 10)")
    parser.add_argument("--index", metavar="NAME", help="search with this index, such as hnsw, instead of exactly")
    group = parser.add_argument_group("filters")
    for name, options in FILTERS.items():
        if name not in leave_out:
            group.add_argument(setting_flag(name), **options)


def filters(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in FILTERS if (value := getattr(args, name, None)) is not None}


def deliver(args: argparse.Namespace, table: "pd.DataFrame") -> None:
    if args.out:
        from mfdash import storage
        from mfdash.data.export import as_csv

        with storage.replacing(args.out) as file:
            file.write(as_csv(table))
    if args.json:
        common.show(args, table)
    elif args.out:
        print(f"Wrote {len(table):,} rows to {common.plain(args.out)}.")
    else:
        common.show(args, table.drop(columns="note") if "note" in table and (table["note"] == "").all() else table)
