"""Write a saved model's HTML report, or a bundle that serves its lists with NumPy alone."""

import argparse
import json

from mfdash.cli import common

SUFFIXES = {"report": ".html", "bundle": ".zip"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="what", required=True)
    report = kinds.add_parser("report", help="one HTML file: the data, the verdict, the factors and explanations")
    report.add_argument("--with-users", action="store_true", help="explain real users' lists, naming their ids")
    bundle = kinds.add_parser("bundle", help="a zip of vectors, biases, id maps, everyone's lists and a script")
    bundle.add_argument("-n", "--n", type=int, default=10, help="the length of a list (default: 10)")
    for kind, suffix in zip((report, bundle), SUFFIXES.values(), strict=True):
        kind.add_argument("model", metavar="MODEL", help="a file saved by `mfdash train`")
        kind.add_argument("--out", metavar="FILE", help=f"where to write it (default: MODEL's name, as {suffix})")
        common.add_json(kind)


def run(args: argparse.Namespace) -> None:
    from mfdash.api.recommender import load
    from mfdash.handover.api import write_bundle, write_report

    out = common.destination(args.out, SUFFIXES[args.what], args.model)
    if args.what == "report":
        write_report(load(args.model), out, users=args.with_users)
    else:
        write_bundle(load(args.model), out, args.n)
    print(json.dumps({"out": str(out)}) if args.json else f"Wrote {common.plain(out)}.")
