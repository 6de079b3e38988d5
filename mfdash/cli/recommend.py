"""List the best items for some users, for everyone, or for a newcomer."""

import argparse
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

from mfdash.cli import common, lists
from mfdash.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from mfdash.api.recommender import Recommender

USERS_A_STEP = 50_000  # enough to keep every core busy, when they are split by period
EMPTY_NAMED = 5  # past this many empty lists, they are counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("users", nargs="*", metavar="USER", help="whom to list for, or a file (default: everyone)")
    parser.add_argument("--user", nargs="+", action="extend", default=[], help="the same, as a flag")
    parser.add_argument("--segment", nargs="+", metavar="NAME=VALUE", help="the users with these attributes")
    parser.add_argument("--new", nargs="*", metavar="ITEM[=VALUE]", help="a newcomer, with these items")
    parser.add_argument("--attributes", nargs="+", metavar="NAME=VALUE", help="a newcomer, with these attributes")
    parser.add_argument(
        "--what-if", nargs="+", metavar="ITEM=[VALUE]", help="edit one user's history; no value removes the item"
    )
    parser.add_argument("--reasons", action="store_true", help="give each entry's reason")
    parser.add_argument("--predictions", action="store_true", help="give each entry's predicted rating and interval")
    parser.add_argument("--wide", action="store_true", help="a row for each user, as for a mail-merge")
    lists.add_list_options(parser)


def run(args: argparse.Namespace) -> None:
    users, is_newcomer = args.users + args.user, args.new is not None or args.attributes is not None
    if bool(users) + is_newcomer + bool(args.segment) > 1:
        raise InputError("Give either users, or a --segment, or a newcomer with --new or --attributes.")
    if args.what_if and (len(users) != 1 or not all("=" in change for change in args.what_if)):
        raise InputError("--what-if takes one user, and changes such as 42=5, or 42= to remove that item.")
    from mfdash.api.recommender import load

    recommender = load(args.model)
    data = recommender.model.data
    options = {name: getattr(args, name) for name in ("n", "reasons", "predictions")}
    options |= lists.filters(args, data) | {"index": lists.index(args)}
    if is_newcomer:
        history = _values(recommender, args.new or [])
        tables = [recommender.recommend_new(history, attributes=_attributes(args.attributes), **options)]
    elif args.what_if:
        tables = [recommender.what_if(users[0], _values(recommender, args.what_if), **options)]
    elif users:
        tables = [recommender.recommend(lists.ids(users, data.users), **options)]
    else:
        tables = _in_steps(recommender, recommender.segment(_attributes(args.segment)), args, options)
    _deliver(args, tables)


def _attributes(pairs: list[str] | None) -> list[str]:
    return [pair.replace("=", ": ", 1) for pair in pairs or ()]


def _values(recommender: "Recommender", entries: list[str]) -> dict[str, Any]:
    """An entry that is an id as it stands is taken whole, since ids may hold = too."""
    items = recommender.model.data.items
    parts = [[entry, ""] if entry in items or "=" not in entry else entry.rsplit("=", 1) for entry in entries]
    return {item: value or None for item, value in parts}


def _in_steps(
    recommender: "Recommender", users: "pd.Index", args: argparse.Namespace, options: dict[str, Any]
) -> list["pd.DataFrame"]:
    if users.empty:
        raise InputError("No user has all of those attributes.")
    from mfdash.api import given

    given.require_memory(len(users), given.length(args.n, len(recommender.model.data.items)))
    tables = []
    with common.progress(args) as monitor, monitor.part(0, 1, "Making lists"):
        for start in range(0, len(users), USERS_A_STEP):
            tables.append(recommender.recommend(users[start : start + USERS_A_STEP], **options))
            monitor.advance((start + USERS_A_STEP) / len(users))
    return tables


def _deliver(args: argparse.Namespace, tables: list["pd.DataFrame"]) -> None:
    import pandas as pd

    from mfdash.recommend.tables import widened

    whole = pd.concat(tables, ignore_index=True)
    lists.deliver(args, widened(whole) if args.wide else whole)
    empty = {user: why for table in tables for user, why in table.attrs["empty"].items()}
    said = [f"The list for {user} is empty. {why}" for user, why in empty.items()]
    if len(said) > EMPTY_NAMED:
        said = [f"{count:,} lists are empty. {why}" for why, count in Counter(empty.values()).items()]
    for sentence in said:
        print(common.plain(sentence), file=sys.stderr)
