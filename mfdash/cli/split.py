"""Write training and test rows, or folds of them, for any tool to use."""

import argparse
from pathlib import Path

from mfdash.api.flags import SETTING_FLAGS
from mfdash.cli import common
from mfdash.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--into", default=".", metavar="FOLDER", help="where train.csv and test.csv go (default: here)")
    parser.add_argument(
        "--folds", type=int, metavar="N", help="N random folds or rolling windows: train-1.csv and so on"
    )
    parser.add_argument("--share", type=float, help='of the rows, under "latest" or "random" (default: 0.2)')
    parser.add_argument("--cut", metavar="DATE", help="Test on all rows from this date on.")
    for name in ("holdout", "horizon", "seed"):
        parser.add_argument(f"--{name}", **SETTING_FLAGS[name])
    common.add_read_options(parser)


def run(args: argparse.Namespace) -> None:
    from mfdash.api.evaluation import folds, rows_of, split
    from mfdash.api.tables import write_table

    if args.folds is not None and (args.cut or args.share is not None):
        raise InputError("--folds goes with neither --cut nor --share.")
    how = {
        name: value
        for name in ("holdout", "horizon", "seed", "share", "cut")
        if (value := getattr(args, name)) is not None
    }
    data = common.read_data(args)
    pairs = [split(data, **how)] if args.folds is None else folds(data, args.folds, **how)
    files = {
        Path(args.into, side + f"-{number}" * (args.folds is not None) + ".csv"): rows
        for number, pair in enumerate(pairs, 1)
        for side, rows in zip(("train", "test"), pair, strict=True)
    }
    if taken := next((path for path in files if path.exists()), None):
        raise InputError(f"{taken} exists already. Name another folder with --into.")
    Path(args.into).mkdir(parents=True, exist_ok=True)
    for path, rows in files.items():
        write_table(table := rows_of(rows), str(path))
        print(f"Saved {common.plain(path)}: {len(table):,} rows.")
