"""Take apart a user's predicted rating and score for an item, and say where it ranks."""

import argparse

from mfdash.cli import common, lists
from mfdash.errors import InputError

CITED = 8
FIGURES = {"rating": "Predicted rating", "interest": "Score"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("pair", nargs="*", metavar="USER ITEM", help="a user, and an item's id or title")
    parser.add_argument("--user", help="the same, as a flag")
    parser.add_argument("--item", help="the same, as a flag")
    parser.add_argument(
        "--by", choices=("history", "signal", "factor"), default="history", help="what to take it apart by"
    )
    parser.add_argument("--all", action="store_true", help="print every item of the history, not just the largest")


def run(args: argparse.Namespace) -> None:
    pair = [args.user, args.item] if not args.pair else args.pair if args.user is args.item is None else []
    if len(pair) != 2 or None in pair:
        raise InputError("Give one user and one item.")
    user, item = pair
    from mfdash.api import given
    from mfdash.api.recommender import load
    from mfdash.recommend.steps import condensed

    recommender = load(args.model)
    rows, data = recommender.explain(user, item, by=args.by), recommender.model.data
    if args.json or args.out:
        lists.deliver(args, rows)
        return
    if recommender.person(user).users[0] < 0:
        print(common.plain(f"The user {user} is unknown."))
    if (place := given.item_position(data, item)) < 0:
        print(common.plain(f"The item {item} is unknown."))
    else:
        found = recommender.why_not(user, item)
        print(common.plain(f"{data.labels[place]} ranks {found.rank:,} of {found.among:,}."), *found.barred)
    for of, parts in rows.groupby("of", sort=False):
        print(f"\n{FIGURES[of]}: {parts['contribution'].sum():.4g}")
        shown = parts if args.all else condensed(parts, CITED)
        common.show(args, shown.drop(columns="of").dropna(axis=1, how="all"))
