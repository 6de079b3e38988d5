"""Write a saved model's HTML report, its factors, or a bundle that serves its lists with NumPy alone."""

import argparse
import json

from mfdash.cli import common

SUFFIXES = {"report": ".html", "bundle": ".zip", "factors": ".npz"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", choices=SUFFIXES, help="factors are NumPy arrays, or with --out FILE.zip, CSV tables")
    parser.add_argument("model", metavar="MODEL", help="a file saved by `mfdash train`")
    parser.add_argument(
        "--out", metavar="FILE", help="where to write it (default: MODEL's name, as .html, .zip or .npz)"
    )
    parser.add_argument(
        "--with-users", action="store_true", help="in a report, explain real users' lists, by their ids"
    )
    parser.add_argument("-n", "--n", type=int, default=10, help="the length of a bundle's lists (default: 10)")
    common.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from mfdash.api.recommender import load
    from mfdash.handover.api import write_bundle, write_report

    out = common.destination(args.out, SUFFIXES[args.what], args.model)
    if args.what == "report":
        write_report(load(args.model), out, users=args.with_users)
    elif args.what == "bundle":
        write_bundle(load(args.model), out, args.n)
    else:
        load(args.model).export(out)
    print(json.dumps({"out": str(out)}) if args.json else f"Wrote {common.plain(out)}.")
