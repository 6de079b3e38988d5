"""List the best items for some users, for everyone, or for a newcomer."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from mfdash.cli import common, lists
from mfdash.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from mfdash.api.recommender import Recommender

USERS_A_STEP = 8192


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("users", nargs="*", metavar="USER", help="whom to list for (default: everyone)")
    parser.add_argument("--user", nargs="+", action="extend", default=[], help="the same, as a flag")
    parser.add_argument("--new", nargs="*", metavar="ITEM[=VALUE]", help="a newcomer, with these items")
    parser.add_argument("--attributes", nargs="+", metavar="NAME=VALUE", help="a newcomer, with these attributes")
    parser.add_argument("--reasons", action="store_true", help="give each entry's reason")
    parser.add_argument("--predictions", action="store_true", help="give each entry's predicted rating and interval")
    lists.add_list_options(parser)


def run(args: argparse.Namespace) -> None:
    users, is_newcomer = args.users + args.user, args.new is not None or args.attributes is not None
    if users and is_newcomer:
        raise InputError("Give either users, or a newcomer with --new or --attributes.")
    from mfdash.api.recommender import load

    recommender = load(args.model)
    options = {name: getattr(args, name) for name in ("n", "reasons", "predictions", "index")} | lists.filters(args)
    if is_newcomer:
        attributes = [pair.replace("=", ": ", 1) for pair in args.attributes or ()]
        tables = [recommender.recommend_new(_history(recommender, args.new or []), attributes=attributes, **options)]
    else:
        tables = [recommender.recommend(users, **options)] if users else _everyone(recommender, args, options)
    _deliver(args, tables)


def _history(recommender: "Recommender", entries: list[str]) -> dict[str, str | None]:
    """An entry that is an id as it stands is taken whole, since ids may hold = too."""
    items = recommender.model.data.items
    parts = [(entry, None) if entry in items or "=" not in entry else entry.rsplit("=", 1) for entry in entries]
    return dict(parts)  # type: ignore[arg-type]


def _everyone(recommender: "Recommender", args: argparse.Namespace, options: dict[str, Any]) -> list["pd.DataFrame"]:
    data = recommender.model.data
    users, tables = data.users[data.user_counts > 0], []
    with common.progress(args) as monitor, monitor.part(0, 1, "Making lists"):
        for start in range(0, len(users), USERS_A_STEP):
            tables.append(recommender.recommend(users[start : start + USERS_A_STEP], **options))
            monitor.advance((start + USERS_A_STEP) / len(users))
    return tables


def _deliver(args: argparse.Namespace, tables: list["pd.DataFrame"]) -> None:
    import pandas as pd

    lists.deliver(args, pd.concat(tables, ignore_index=True))
    for table in tables:
        for user, why in table.attrs["empty"].items():
            print(common.plain(f"The list for {user} is empty. {why}"), file=sys.stderr)
