"""Look inside a model, or at the trends, sequences and repeats of its data."""

import argparse
from typing import TYPE_CHECKING, Any

from mfdash.cli import common, lists
from mfdash.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from mfdash.api.recommender import Recommender

AT_AN_END = 3  # on a terminal
ON_SCREEN = 20  # rows
# Each view is the method of its name, of a Recommender or of its `inspect`. These are the options that it takes.
VIEWS = {
    "factors": ("of",),
    "item-map": ("of", "axes"),
    "signals": (),
    "trends": ("days", "by"),
    "demand": ("item", "days"),
    "sequences": ("item",),
    "repeats": (),
    "what-happened": ("user",),
    "biases": ("of",),
    "variance": (),
    "movers": (),
    "timeline": ("item", "user"),
    "taste-drift": ("user",),
    "attributes": (),
    "confidence": (),
    "suspects": (),
}
NEEDED = {"demand": "item", "what-happened": "user", "taste-drift": "user"}
WHOLE = ("factors", "signals", "demand", "what-happened", "suspects")  # short enough to print, or all of it matters
TWO_ENDED = ("trends", "biases", "movers")
OPTIONS: dict[str, dict[str, Any]] = {
    "of": {"help": "rating or interest, for factors; items or users, for biases"},
    "axes": {"nargs": 2, "type": int, "metavar": "FACTOR", "help": "map the items on two factors, not as an embedding"},
    "item": {"help": "an id or a title"},
    "user": {"help": "an id"},
    "days": {"type": int, "help": "the length of a period (default: to suit the data)"},
    "by": {"choices": ("item", "genre"), "help": "what to count trends of"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("view", nargs="?", choices=VIEWS, metavar="VIEW", help=f"one of {', '.join(VIEWS)}")
    for name, options in OPTIONS.items():
        parser.add_argument(f"--{name}", **options)
    parser.add_argument("--all", action="store_true", help=f"print every row, not just {ON_SCREEN}")
    parser.add_argument("--suspects", action="store_true", help="the same as the view suspects")
    parser.add_argument(
        "--distrust", nargs="*", metavar="USER", help="retrain with less trust in these users, or in all the suspects"
    )
    parser.add_argument("--save", metavar="FILE", help="where --distrust saves its model")


def run(args: argparse.Namespace) -> None:
    view = "suspects" if args.suspects else args.view or "factors"
    given = {name: value for name in OPTIONS if (value := getattr(args, name)) is not None}
    if extra := given.keys() - set(VIEWS[view]):
        raise InputError(f"The view {view} takes no --{min(extra)}.")
    if view in NEEDED and NEEDED[view] not in given:
        raise InputError(f"The view {view} needs --{NEEDED[view]}.")
    if (args.distrust is None) != (args.save is None):
        raise InputError("--distrust and --save go together.")
    from mfdash.api.recommender import load

    recommender = load(args.model)
    if args.save:
        view, table = "distrust", _distrust(recommender, args)
    else:
        method = view.replace("-", "_")
        table = getattr(recommender.inspect if hasattr(recommender.inspect, method) else recommender, method)
        table = table(given.pop("item"), **given) if view == "demand" else table(**given)
    if view == "factors" and (args.out or not args.json):
        most = None if args.out else AT_AN_END
        table = table.assign(**{end: table[end].str[:most].str.join("; ") for end in ("high", "low")})
    if args.out or args.json or args.all or view in WHOLE or len(table) <= ON_SCREEN:
        lists.deliver(args, table)
        return
    half = ON_SCREEN // 2
    lists.deliver(args, table.iloc[[*range(half), *range(-half, 0)] if view in TWO_ENDED else slice(ON_SCREEN)])
    which = f"first and last {half}" if view in TWO_ENDED else f"first {ON_SCREEN}"
    print(f"These are the {which} of {len(table):,} rows. --all prints the rest.")


def _distrust(recommender: "Recommender", args: argparse.Namespace) -> "pd.DataFrame":
    """The items that moved."""
    users = lists.ids(args.distrust, recommender.model.data.users) if args.distrust else None
    with common.progress() as monitor:
        result, items, lists_kept = recommender.distrust(users, monitor=monitor)
    result.model.save(args.save)
    if not args.json:
        print(f"Saved {common.plain(args.save)}. Other users' lists kept {lists_kept:.0%} of their top ten.")
    return items
