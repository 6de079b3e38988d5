"""Show or change the rules that are saved in a model's file, and that all its lists obey."""

import argparse

from mfdash.cli import common, lists


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file saved by `mfdash train`")
    parser.add_argument("--save", metavar="FILE", help="save the changed model here (default: in its own file)")
    parser.add_argument("--remove", nargs="+", default=[], metavar="RULE", help="such as sent or sold-within")
    parser.add_argument("--clear", action="store_true", help="first remove every rule")
    parser.add_argument("--cost", action="store_true", help="say what each rule does to the expected hits")
    common.add_json(parser)
    lists.add_list_options(parser, leave_out=("index", "rules"))


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from mfdash.api.mailing import cost
    from mfdash.api.recommender import load
    from mfdash.api.rules import described

    recommender = load(args.model)
    changes = lists.filters(args, recommender.model.data) | ({} if args.n is None else {"n": args.n})
    changes |= {name.replace("-", "_"): None for name in args.remove}
    if changes or args.clear or args.save:
        recommender = (recommender.obeying() if args.clear else recommender).with_rules(**changes)
        recommender.save(args.save or args.model)
    words = described(recommender.rules)
    table = pd.DataFrame({"rule": list(words), "words": list(words.values())})
    if args.cost and words and (found := cost(recommender.model)):
        table = table.merge(found.by_rule, "left")
        lists.tell(found.verdict)
    common.show(args, table)
