"""List the users likeliest to take an item, any of several, or a genre, with each one's chance."""

import argparse

from mfdash.cli import lists


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("items", nargs="*", metavar="ITEM", help="ids or titles, or a file of them")
    parser.add_argument("--genres", nargs="+", metavar="GENRE", help="every item that has any of these")
    parser.add_argument("-n", "--n", type=int, default=100, help="the size of the audience (default: 100)")
    parser.add_argument("--seen", action="store_true", help="include those who have any of the items")
    parser.add_argument("--reasons", action="store_true", help="say why the item suits each")
    lists.add_segment(parser)


def run(args: argparse.Namespace) -> None:
    from mfdash.api.recommender import load

    recommender = load(args.model)
    items, users = lists.items(args.items, recommender.model.data), lists.segment(args, recommender)
    found = recommender.audience(items, args.n, genres=args.genres, seen=args.seen, users=users, reasons=args.reasons)
    lists.deliver(args, found.users)
    lists.tell(found.verdict(args.n), found.note)
