"""Take apart a user's predicted rating and score for an item, and say where it ranks."""

import argparse
from typing import TYPE_CHECKING

from mfdash.cli import common, lists
from mfdash.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

CITED, CITED_BY_A_SIGNAL = 8, 3
DECIMALS = 3
FIGURES = {"rating": "Predicted rating", "interest": "Score"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("pair", nargs="*", metavar="USER ITEM", help="a user, and an item's id or title")
    parser.add_argument("--user", help="the same, as a flag")
    parser.add_argument("--item", help="the same, as a flag")
    parser.add_argument(
        "--by",
        choices=("signal", "history", "factor"),
        help="what to take it apart by (default: history, or signal for a blend on screen)",
    )
    parser.add_argument("--seen", action="store_true", help="explain the score in a list that holds repeats")
    parser.add_argument("--all", action="store_true", help="print every item of the history, not just the largest")


def run(args: argparse.Namespace) -> None:
    pair = [args.user, args.item] if not args.pair else args.pair if args.user is args.item is None else []
    if len(pair) != 2 or None in pair:
        raise InputError("Give one user and one item.")
    user, item = pair
    from mfdash.api import given
    from mfdash.api.explaining import Explanation, condensed
    from mfdash.api.recommender import load

    recommender = load(args.model)
    if args.json or args.out:
        lists.deliver(args, recommender.explain(user, item, by=args.by or "history", seen=args.seen))
        return
    data, person = recommender.model.data, recommender.person(user)
    if person.users[0] < 0:
        print(common.plain(f"The user {user} is unknown."))
    if (place := given.item_position(data, item)) < 0:
        print(common.plain(f"The item {item} is unknown."))
    else:
        found = recommender.why_not(user, item, **{"seen": True} if args.seen else {})
        print(common.plain(f"{data.labels[place]} ranks {found.rank:,} of {found.among:,}."), *found.barred)
    explanation = Explanation(recommender.model, person, place, args.seen)
    by = args.by or explanation.ways[0]
    for of, parts in reversed(explanation.figures(by).items()):
        has_signals, total = by == "signal" and of == "interest", parts["contribution"].sum()
        print(f"\n{FIGURES[of]}:", f"{total:.{DECIMALS}f}" if has_signals else f"{total:.4g}")
        if has_signals:
            _print_signals(parts, None if args.all else CITED_BY_A_SIGNAL)
        else:
            shown = parts if args.all else condensed(parts, CITED)
            common.show(args, shown.drop(columns="of").dropna(axis=1, how="all"))


def _print_signals(rows: "pd.DataFrame", most: int | None) -> None:
    """Each signal's term, and under it the items of the history that count for most."""
    from mfdash.api.explaining import Steps, signal_sums
    from mfdash.api.signals import MEANINGS

    steps = Steps.of_signals(rows)
    for name, amount in zip(signal_sums(rows).index, steps.rounded(DECIMALS), strict=True):
        own = rows[(rows["source"] == name) & rows["item"].notna()]
        shown = own.sort_values("contribution", key=abs, ascending=False, kind="stable")[:most]
        about = f": {MEANINGS[name]}" if name in MEANINGS else ""
        print(f"{amount:+8.{DECIMALS}f}  {common.plain(name)}{about}", end="")
        print(f" (the largest {len(shown)} of {len(own):,} items)" * (len(shown) < len(own)))
        for row in shown.itertuples():
            print(f"{row.contribution:+17.{DECIMALS}f}  {common.plain(row.title)}")
