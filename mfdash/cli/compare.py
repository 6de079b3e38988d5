"""Judge several models, the baselines and other tools' results on the same test rows."""

import argparse
import json
from pathlib import Path
from typing import Any

from mfdash.api.flags import MODEL_NAMES
from mfdash.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    models = f"any of {', '.join(MODEL_NAMES)}; one with settings of its own is written svd:factors=20,time=true"
    which.add_argument("--models", nargs="+", type=_model, metavar="NAME", help=models)
    ladder = "add one term at a time, and show what each gains; with lists, the blend's signals, on ratings too"
    which.add_argument("--ladder", nargs="?", const=True, default=False, choices=["lists"], help=ladder)
    rivals = "another tool's lists or predictions, made from the training rows that `mfdash split` wrote"
    parser.add_argument("--rivals", nargs="+", default=[], metavar="FILE", help=rivals)
    parser.add_argument("-k", type=int, default=10, help="the length of the lists (default: 10)")
    parser.add_argument("--folds", type=int, metavar="N", help="judge on N random folds, or N rolling windows of days")
    parser.add_argument("--seeds", type=int, metavar="N", help="train each model with N seeds")
    parser.add_argument("--out", metavar="TABLE", help="also write the table, as .csv, .xlsx, .md or .tex")
    common.add_json(parser)
    common.add_read_options(parser)
    common.add_settings(parser, leave_out=("model",))


def run(args: argparse.Namespace) -> None:
    from mfdash.api.comparing import compare, export_suffix
    from mfdash.api.planning import usual_models

    if args.out:
        export_suffix(args.out)
    data = common.read_data(args)
    models = [*(args.models or usual_models(data)), *map(Path, args.rivals)] if args.rivals else args.models
    how = {name: getattr(args, name) for name in ("ladder", "cut", "k", "folds", "seeds")}
    test = common.read_test(args, data)
    with common.progress() as monitor:
        result = compare(data, models, test=test, monitor=monitor, **how, **common.given_settings(args))
    if args.out:
        result.export(args.out)
    if args.json:
        print(json.dumps({"models": common.records(result.table), "verdict": result.verdict}))
    else:
        common.show(args, result.table)
        print("", *map(common.plain, result.verdict), sep="\n")


def _model(text: str) -> dict[str, Any]:
    name, _, rest = text.partition(":")
    if name not in MODEL_NAMES:
        raise argparse.ArgumentTypeError(f"invalid choice: {name!r} (choose from {', '.join(MODEL_NAMES)})")
    pairs = (pair.partition("=") for pair in rest.split(",") if pair)
    return {"model": name} | {setting.replace("-", "_"): _value(value) for setting, _, value in pairs}


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower())
    except ValueError:
        return text
