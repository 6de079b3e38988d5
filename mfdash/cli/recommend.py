"""List the best items for some users, for everyone, or for a newcomer."""

import argparse
from typing import TYPE_CHECKING

from mfdash.cli import common, lists
from mfdash.errors import InputError

if TYPE_CHECKING:
    from mfdash.api.mailing import Mailing

EMPTY_NAMED = 5  # past this many empty lists, they are counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    lists.add_model(parser)
    parser.add_argument("users", nargs="*", metavar="USER", help="whom to list for, or a file (default: everyone)")
    parser.add_argument("--user", nargs="+", action="extend", default=[], help="the same, as a flag")
    lists.add_segment(parser)
    parser.add_argument("--new", nargs="*", metavar="ITEM[=VALUE]", help="a newcomer, with these items")
    parser.add_argument("--attributes", nargs="+", metavar="NAME=VALUE", help="a newcomer, with these attributes")
    parser.add_argument(
        "--what-if", nargs="+", metavar="ITEM=[VALUE]", help="edit one user's history; no value removes the item"
    )
    parser.add_argument("--reasons", action="store_true", help="give each entry's reason")
    parser.add_argument("--predictions", action="store_true", help="give each entry's predicted rating and interval")
    parser.add_argument("--wide", action="store_true", help="a row for each user, as for a mail-merge")
    parser.add_argument("--control", type=float, default=0.0, metavar="SHARE", help="give this share the simple rule")
    parser.add_argument("--seed", type=int, default=0, help="another seed draws another control group")
    lists.add_list_options(parser)


def run(args: argparse.Namespace) -> None:
    users, is_newcomer = args.users + args.user, args.new is not None or args.attributes is not None
    if bool(users) + is_newcomer + bool(args.segment) > 1:
        raise InputError("Give either users, or a --segment, or a newcomer with --new or --attributes.")
    if args.what_if and (len(users) != 1 or not all("=" in change for change in args.what_if)):
        raise InputError("--what-if takes one user, and changes such as 42=5, or 42= to remove that item.")
    if args.control and (is_newcomer or args.what_if):
        raise InputError("--control divides the users of a mailing, so it can't go with a newcomer or --what-if.")
    from mfdash.api.mailing import wide
    from mfdash.api.recommender import load

    recommender = load(args.model)
    data = recommender.model.data
    options = {name: getattr(args, name) for name in ("n", "reasons", "predictions")}
    options |= lists.filters(args, data) | {"index": lists.index(args)}
    if is_newcomer:
        history = lists.values(args.new or [], data)
        table = recommender.recommend_new(history, attributes=lists.attributes(args.attributes), **options)
    elif args.what_if:
        table = recommender.what_if(users[0], lists.values(args.what_if, data), **options)
    else:
        chosen = lists.ids(users, data.users) if users else lists.segment(args, recommender)
        with common.progress() as monitor:
            mailing = recommender.mailing(chosen, control=args.control, seed=args.seed, monitor=monitor, **options)
        table = mailing.lists
        lists.tell(*_on_short_lists(mailing))
    lists.deliver(args, wide(table) if args.wide else table)
    lists.tell(*(f"The list for {user} is empty. {why}" for user, why in table.attrs.get("empty", {}).items()))


def _on_short_lists(mailing: "Mailing") -> list[str]:
    empty, counts = mailing.short[mailing.short["length"] == 0], mailing.shortfalls.to_dict("records")
    said = [f"The list for {user} is empty. {why}" for user, why in zip(empty["user"], empty["why"], strict=True)]
    if len(said) > EMPTY_NAMED:
        said = [f"{row['empty']:,} lists are empty. {row['why']}" for row in counts if row["empty"]]
    for row in counts:
        if short := row["users"] - row["empty"]:
            said.append(
                f"{short:,} {'list is' if short == 1 else 'lists are'} shorter than {mailing.n:,}. {row['why']}"
            )
    return said
