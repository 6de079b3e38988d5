"""List who would want a product that does not exist yet, from its title and genres."""

import argparse

from mfdash.cli import lists


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("title", metavar="TITLE", help="its title, or a few words that describe it")
    parser.add_argument("--genres", nargs="+", metavar="GENRE")
    parser.add_argument("-n", "--n", type=int, default=100, help="how many users (default: 100)")
    parser.add_argument("--reasons", action="store_true", help="say why it suits each")
    lists.add_segment(parser)


def run(args: argparse.Namespace) -> None:
    from mfdash.api.recommender import load

    recommender = load(args.model)
    recommender.model.data.require_rows()
    users = lists.segment(args, recommender)
    found = recommender.launch(args.title, args.genres, args.n, users=users, reasons=args.reasons)
    lists.deliver(args, found.users)
    lists.tell(f"It goes by: {', '.join(found.terms)}.", f"It is most like: {'; '.join(found.similar['title'][:3])}.")
