"""List what goes with a basket. With one item, that is "bought together"."""

import argparse

from mfdash.cli import lists


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("items", nargs="*", metavar="ITEM", help="the basket's ids or titles, or a file of them")
    parser.add_argument("--user", help="whose basket it is (default: an anonymous visitor's)")
    parser.add_argument("--reasons", action="store_true", help="give each entry's reason")
    lists.add_list_options(parser, leave_out=(*lists.PERSONAL, "index", "new_items"))


def run(args: argparse.Namespace) -> None:
    from mfdash.api.recommender import load

    recommender = load(args.model)
    data = recommender.model.data
    items, options = lists.items(args.items, data), lists.filters(args, data)
    lists.deliver(args, recommender.complete(items, lists.length(args), args.user, reasons=args.reasons, **options))
