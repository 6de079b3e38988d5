"""Judge several models and the baselines on the same test rows."""

import argparse
import json

from mfdash.cli import common
from mfdash.models.presets import PRESETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--models", nargs="+", choices=tuple(PRESETS), metavar="NAME", help=f"any of {', '.join(PRESETS)}"
    )
    which.add_argument(
        "--ladder",
        nargs="?",
        const=True,
        default=False,
        choices=["lists"],
        help="add one term at a time, and show what each gains",
    )
    common.add_json(parser)
    common.add_read_options(parser)
    common.add_settings(parser, leave_out=("model",))


def run(args: argparse.Namespace) -> None:
    from mfdash.api.training import compare

    data = common.read_data(args)
    with common.progress(args) as monitor:
        result = compare(
            data, args.models, ladder=args.ladder, cut=args.cut, monitor=monitor, **common.given_settings(args)
        )
    if args.json:
        print(json.dumps({"models": common.records(result.table), "verdict": result.verdict}))
    else:
        common.show(args, result.table)
        print("", *result.verdict, sep="\n")
