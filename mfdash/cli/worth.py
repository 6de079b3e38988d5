"""Backtest the revenue that lists matched; or, from a mailing and the later orders, measure what a mail added."""

import argparse

from mfdash.cli import common, lists
from mfdash.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("--windows", type=int, default=3, metavar="N", help="how many to backtest (default: 3)")
    parser.add_argument("--mailing", metavar="FILE", help="written by `mfdash recommend --control`")
    parser.add_argument("--orders", metavar="FILE", help="the orders that followed it")
    parser.add_argument("--sent-on", metavar="DATE", help="when it went out (default: where the model's data ends)")
    lists.add_list_options(
        parser, leave_out=("index", "allow", "in_stock", "since", "sent", "pin", "boost", "new_items")
    )


def run(args: argparse.Namespace) -> None:
    if bool(args.mailing) != bool(args.orders):
        raise InputError("To measure a mail, give both --mailing and --orders.")
    from mfdash.api.recommender import load
    from mfdash.api.worth import Backtest, Effect

    recommender = load(args.model)
    found: Backtest | Effect
    if args.mailing:
        with common.asking():
            found = recommender.effect(args.mailing, args.orders, args.sent_on)
    else:
        with common.progress() as monitor:
            options = lists.filters(args, recommender.model.data)
            found = recommender.worth(args.n, args.windows, monitor=monitor, **options)
    lists.deliver(args, found.table)
    lists.tell(*found.verdict)
