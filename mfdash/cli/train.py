"""Train a model, judge it on test rows, and save it refitted on all rows."""

import argparse
import json
from pathlib import Path

from mfdash.cli import common
from mfdash.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="MODEL", help="where to save the model (default: FILE's name, as .mfdash)")
    common.add_json(parser)
    common.add_read_options(parser)
    common.add_settings(parser)


def run(args: argparse.Namespace) -> None:
    from mfdash.api.training import train

    out = _destination(args)
    data = common.read_data(args)
    with common.progress(args) as monitor:
        result = train(data, cut=args.cut, monitor=monitor, **common.given_settings(args))
    result.model.save(out)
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
        print(*result.verdict, f"Saved {common.plain(out)}.", sep="\n")


def _destination(args: argparse.Namespace) -> Path:
    """Checked before training, so that no work is lost to a typing slip."""
    out = Path(args.out or Path(args.file).name.partition(".")[0] + ".mfdash")
    if not args.out and out.exists():
        raise InputError(f"{out} exists already. Say where to save the model with --out, which may replace a file.")
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(
            f"Can't save to {out}: " + ("it is a folder." if out.is_dir() else "its folder doesn't exist.")
        )
    sources = (args.file, args.read_items, args.read_users, args.read_implicit)
    if any(source and Path(source).resolve() == out.resolve() for source in sources):
        raise InputError(f"Saving to {out} would replace the data. Give --out another name.")
    return out
