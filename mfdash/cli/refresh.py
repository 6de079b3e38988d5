"""Train a saved model again on its feed and on the service's events, and replace it unless it does badly."""

import argparse
import json
import sys

from mfdash.cli import common, serve

FEED_REFUSED, NOT_REPLACED = 3, 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "FILE is the whole feed, old rows and new: a file, or a database address with --query. It is read as the "
        f"model's own data was. The exit status is 0 if the model was replaced, {FEED_REFUSED} if the feed was "
        f"refused, {NOT_REPLACED} if a simple rule did better, and 2 after any other error."
    )
    parser.add_argument("model", metavar="MODEL", help="the saved model to replace")
    serve.add_store(parser)
    parser.add_argument("--force", action="store_true", help="take a feed that has stopped or shrunk, and any result")
    common.add_json(parser)
    common.add_read_options(parser)


def run(args: argparse.Namespace) -> int:
    from mfdash.service.feed import FeedError
    from mfdash.service.refresh import refresh

    path = common.destination(args.model, ".mfdash", args.file)
    try:
        with common.progress() as monitor:
            done = refresh(path, args.file, args.store, args.force, monitor, **common.read_arguments(args))
    except FeedError as error:
        print(common.plain(f"mfdash: {error} {path.name} was not replaced."), file=sys.stderr)
        return FEED_REFUSED
    if args.json:
        print(json.dumps(vars(done)))
    else:
        print(*map(common.plain, done.sentences), sep="\n", file=sys.stdout if done.replaced else sys.stderr)
    return 0 if done.replaced else NOT_REPLACED
