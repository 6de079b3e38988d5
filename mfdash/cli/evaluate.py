"""Judge a saved model, or any tool's lists or predictions, on a file of test rows."""

import argparse
import json

from mfdash.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "FILE holds the training rows. `mfdash split` writes it and TEST."
    common.add_read_options(parser)
    parser.add_argument("test", metavar="TEST", help="the test rows, with FILE's columns")
    what = "a .mfdash model, or a file of user, item, rank or of user, item, prediction, or one of each"
    parser.add_argument("what", nargs="+", metavar="WHAT", help=what)
    parser.add_argument("-k", type=int, default=10, help="the length of the lists (default: 10)")
    parser.add_argument("--liked", type=float, metavar="N", help="the lowest rating that is a hit")
    parser.add_argument("--out", metavar="TABLE", help="also write each user's figures, as .csv or .xlsx")
    common.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from mfdash.api.evaluation import evaluate
    from mfdash.api.tables import write_table

    past = common.read_data(args)
    future = common.read_test(args, past)
    assert future is not None
    what = args.what if len(args.what) > 1 else args.what[0]
    figures = evaluate(what, past, future, args.k, liked=args.liked)
    if args.out:
        write_table(evaluate(what, past, future, args.k, liked=args.liked, per_user=True), args.out)
    print(json.dumps(figures) if args.json else "\n".join(f"{name:<18}{value:.4f}" for name, value in figures.items()))
