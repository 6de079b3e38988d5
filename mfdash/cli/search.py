"""Compare nearest-neighbour indexes on a model's vectors, and say which to use."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mfdash.api.flags import SEARCH_FLAGS
from mfdash.cli import common
from mfdash.errors import InputError

if TYPE_CHECKING:
    from mfdash.api.search import Advice, IndexComparison

JSON_FIELDS = ["index", "setting", "recall", "list_recall", "queries_per_second", "build_seconds"]
VECTOR_FILES = {".npy", ".csv", ".tsv", ".txt"}
# heading, format
COLUMNS = {
    "recall": ("recall", "{:.3f}"),
    "full_recall": ("in full", "{:.3f}"),
    "list_recall": ("of lists", "{:.3f}"),
    "queries_per_second": ("batch/s", "{:,.0f}"),
    "single_queries_per_second": ("single/s", "{:,.0f}"),
    "lists_per_second": ("lists/s", "{:,.0f}"),
    "single_lists_per_second": ("single lists/s", "{:,.0f}"),
    "median_ms": ("median ms", "{:.3f}"),
    "p99_ms": ("p99 ms", "{:.3f}"),
    "build_seconds": ("build s", "{:.2f}"),
    "megabytes": ("MB", "{:.1f}"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", metavar="MODEL", help="a saved model, or a .npy or CSV file of vectors")
    parser.add_argument("--textbook", action="store_true", help="run the textbook experiment instead")
    for name, options in SEARCH_FLAGS.items():
        parser.add_argument(f"--{name}", **options)
    parser.add_argument("--scale", action="store_true", help="if exact search wins, find the size where it stops")
    parser.add_argument("--save", metavar="FILE", help="build the advised index, and save it here")
    parser.add_argument("--out", metavar="FILE", help="write every measurement to this CSV or .xlsx file")
    common.add_json(parser)
    parser.add_argument("--full", action="store_true", help="with --json: every measurement, and which is advised")


def run(args: argparse.Namespace) -> None:
    if args.textbook == (args.model is not None):
        raise InputError("Give either a model or a file of vectors, or --textbook.")
    if args.textbook and any([args.question, args.indexes, args.dimensions, args.scale, args.save]):
        raise InputError("The textbook experiment has fixed settings. It takes only --out and --json.")
    from mfdash.api import search

    search.checked_recall(args.recall)
    with common.progress() as monitor:
        if args.textbook:
            comparison = search.textbook(monitor)
        else:
            options = {"question": args.question, "dimensions": args.dimensions, "monitor": monitor}
            comparison = search.compare_indexes(_open(args.model), args.indexes or tuple(search.INDEXES), **options)
    for name, reason in comparison.failures.items():
        print(common.plain(f"{name} was skipped. {reason}"), file=sys.stderr)
    advice = None if args.textbook else search.advise(comparison, args.recall, single=args.single)
    _show(args, comparison, advice)
    if args.out:
        common.write_table(comparison.table, args.out)
    if advice:
        _advise(args, comparison, advice)


def _open(path: str) -> Any:
    from mfdash.api.recommender import load
    from mfdash.api.search import read_vectors

    return read_vectors(path) if Path(path).suffix.lower() in VECTOR_FILES else load(path)


def _show(args: argparse.Namespace, comparison: "IndexComparison", advice: "Advice | None") -> None:
    table = comparison.table
    if args.json and args.full:
        common.show(args, table.assign(advised=[bool(advice and one is advice.choice) for one in comparison.results]))
        return
    if args.json:
        speeds = [result.speed(args.single) for result in comparison.results]
        common.show(args, table[JSON_FIELDS].assign(queries_per_second=speeds))
        return
    idle = comparison.idle_columns | (set() if comparison.dimensions else {"full_recall"})
    texts = {heading: table[name].map(form.format) for name, (heading, form) in COLUMNS.items() if name not in idle}
    common.show(args, table[["index", "setting"]].assign(**texts))


def _advise(args: argparse.Namespace, comparison: "IndexComparison", advice: "Advice") -> None:
    from mfdash.api.search import save_advised, scale_up

    def say(words: str) -> None:
        print(f"\n{words}", file=sys.stderr if args.json else sys.stdout)

    say(f"{advice.headline}\n{advice.reasons}")
    if not args.json:
        say(advice.code(comparison, args.model).rstrip())
    if args.save:
        choice = advice.choice
        save_advised(comparison, advice, args.save)
        say(f"Saved {choice.index} ({choice.setting}) to {common.plain(args.save)}.")
    if advice.exact_wins and args.scale:
        with common.progress() as monitor:
            scaling = scale_up(comparison, advice, monitor=monitor)
        forms = {"vectors": "{:,}".format, "recall": "{:.3f}".format, "queries_per_second": "{:,.0f}".format}
        say(scaling.table.to_string(index=False, formatters=forms))
        say(scaling.verdict)
    elif advice.exact_wins and len(advice.ranking) > 1 and not args.json:
        say("Add --scale to measure at what catalogue size an index takes over.")
