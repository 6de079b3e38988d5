"""Predict ratings, with intervals, for a file of pairs or for one pair."""

import argparse

from mfdash.cli import lists
from mfdash.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("pairs", nargs="?", metavar="PAIRS", help="a file of users, items and perhaps times")
    parser.add_argument("--user", help="one user, instead of a file")
    parser.add_argument("--item", nargs="+", help="the items to predict for them")
    parser.add_argument("--time", help="the date to predict for (default: their last)")


def run(args: argparse.Namespace) -> None:
    from_file = args.pairs is not None and args.user is args.item is args.time is None
    if not from_file and (args.pairs is not None or args.user is None or args.item is None):
        raise InputError("Give either a file of pairs, or --user and --item.")
    import pandas as pd

    from mfdash.api.recommender import load

    recommender = load(args.model)
    if from_file:
        from mfdash.api.reading import read_pairs

        pairs = read_pairs(args.pairs, like=recommender.model.data)
    else:
        pairs = pd.DataFrame({"user": args.user, "item": args.item} | ({"time": args.time} if args.time else {}))
    lists.deliver(args, recommender.predict(pairs))
