"""Show a model's factors, or the raters who look like cheats."""

import argparse

from mfdash.cli import lists

AT_AN_END = 3  # on a terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("--suspects", action="store_true", help="list the suspect raters, with the evidence")


def run(args: argparse.Namespace) -> None:
    from mfdash.api.recommender import load

    recommender = load(args.model)
    table = recommender.suspects() if args.suspects else recommender.factors()
    if not args.suspects and (args.out or not args.json):
        most = None if args.out else AT_AN_END
        table = table.assign(**{end: table[end].str[:most].str.join("; ") for end in ("high", "low")})
    lists.deliver(args, table)
