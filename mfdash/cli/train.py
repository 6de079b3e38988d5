"""Train a model, judge it on test rows, and save it refitted on all rows."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from mfdash.cli import common
from mfdash.errors import InputError

if TYPE_CHECKING:
    from mfdash.api.training import Result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "FILE may also be a saved .mfdash model, to train again on its rows."
    parser.add_argument("--out", metavar="MODEL", help="where to save the model (default: FILE's name, as .mfdash)")
    parser.add_argument("--report", metavar="HTML", help="also write a report, with the training curves")
    parser.add_argument("--spark", metavar="MASTER", help="read and train on Spark, such as spark://host:7077")
    common.add_json(parser)
    common.add_read_options(parser)
    common.add_settings(parser)


def run(args: argparse.Namespace) -> None:
    sources = (args.file, args.read_items, args.read_users, args.read_implicit, args.test)
    out = common.destination(args.out, ".mfdash", *sources)
    report = args.report and common.destination(args.report, ".html", *sources, str(out))
    result = _on_spark(args) if args.spark else _here(args)
    result.model.save(out)
    if report:
        from mfdash.handover.api import write_report

        write_report(result, report)
    if args.json:
        summary = {
            "out": str(out),
            "settings": result.run.model.settings.given(),
            "metrics": result.metrics,
            "baselines": {name: scores.figures for name, scores in result.run.baselines.items()},
            "rows": result.run.rows,
            "seconds": result.run.seconds,
            "verdict": result.verdict,
        }
        print(json.dumps(summary))
    else:
        print(*result.verdict, *(f"Saved {common.plain(path)}." for path in (out, report) if path), sep="\n")


def _here(args: argparse.Namespace) -> "Result":
    from mfdash.api.planning import plan
    from mfdash.api.recommender import load
    from mfdash.api.training import train

    is_saved = args.file.endswith(".mfdash")
    if is_saved and common.read_arguments(args):
        raise InputError("A saved model's rows have been read already, so the flags for reading do not apply.")
    data = load(args.file).model.data if is_saved else common.read_data(args)
    test = common.read_test(args, data)
    needs = plan(data, args.cut, test, **common.given_settings(args)).cost
    if needs.seconds > 60:
        print(f"This will take roughly {needs.seconds / 60:.0f} min, and {needs.bytes / 1e9:.1f} GB.", file=sys.stderr)
    with common.progress() as monitor:
        return train(data, cut=args.cut, test=test, monitor=monitor, **common.given_settings(args))


def _on_spark(args: argparse.Namespace) -> "Result":
    from mfdash.api.spark import train_on_spark

    if args.test:
        raise InputError("Spark takes no --test.")
    reads, settings = common.read_arguments(args), common.given_settings(args)
    for name in settings.keys() & {"time", "implicit"}:  # terms, whose names are also arguments of `read`
        raise InputError(f"Spark takes no --{name}.")
    with common.asking(), common.progress() as monitor:
        result = train_on_spark(args.file, args.spark, cut=args.cut, monitor=monitor, **reads, **settings)
    print(*map(common.plain, result.notes), sep="\n", file=sys.stderr)
    return result
