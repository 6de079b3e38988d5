"""List the items like an item, the users like a user, or the best users for an item."""

import argparse

from mfdash.cli import lists
from mfdash.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("item", nargs="?", metavar="ITEM", help="an item's id or title")
    parser.add_argument("--user", help="list the users like this one")
    parser.add_argument("--best-users-for", metavar="ITEM", help="list whom to offer this item")
    parser.add_argument("--reasons", action="store_true", help="with --best-users-for: why each")
    parser.add_argument("--seen", dest="with_buyers", action="store_true", help="with that: include who has it")
    lists.add_list_options(parser, leave_out=(*lists.PERSONAL, "variety", "boost", "per_genre"))


def run(args: argparse.Namespace) -> None:
    if [args.item, args.user, args.best_users_for].count(None) != 2:
        raise InputError("Give one of an item, --user and --best-users-for.")
    if args.item is None and any(getattr(args, name, None) is not None for name in lists.FILTERS):
        raise InputError("Filters apply to lists of items, not of users.")
    if args.best_users_for is not None and args.index:
        raise InputError("The best users for an item are always found exactly, so leave out --index.")
    from mfdash.api.recommender import load

    recommender = load(args.model)
    if args.item is not None:
        table = recommender.similar(
            args.item, lists.length(args), index=lists.index(args), **lists.filters(args, recommender.model.data)
        )
    elif args.user is not None:
        table = recommender.similar_users(args.user, lists.length(args), index=lists.index(args))
    else:
        table = recommender.best_users(
            args.best_users_for, lists.length(args), seen=args.with_buyers, reasons=args.reasons
        )
    lists.deliver(args, table)
