"""List the groups of users by taste, or every user's group."""

import argparse

from mfdash.cli import lists


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("--count", type=int, metavar="N", help="how many segments (default: 8)")
    parser.add_argument("--members", action="store_true", help="a row for each user")


def run(args: argparse.Namespace) -> None:
    from mfdash.api.recommender import load
    from mfdash.api.segments import memberships

    recommender = load(args.model)
    lists.deliver(
        args, memberships(recommender.model, args.count) if args.members else recommender.segments(args.count)
    )
