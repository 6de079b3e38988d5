"""The command line. Each command is a module with `add_arguments` and `run`, and imports the engine only in `run`."""

import argparse
import os
import sys
import warnings
from importlib import import_module

from mfdash.cli import serve
from mfdash.cli.common import check_outputs, plain
from mfdash.errors import InputError

COMMANDS = ("train", "predict", "recommend", "explain", "similar", "inspect", "compare", "search", "export")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "mfdash", description="A recommender workbench. Without a command, it opens the dashboard."
    )
    serve.add_arguments(parser)
    parser.set_defaults(run=serve.run)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"mfdash.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
        if arguments[:1] == [name]:  # by itself, a command can take its flags in any place
            return command.parse_intermixed_args(arguments[1:])
    return parser.parse_args(arguments)


def main(arguments: list[str] | None = None) -> int:
    args = parse(sys.argv[1:] if arguments is None else arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"mfdash: {plain(message)}", file=sys.stderr)
            check_outputs(args)
            args.run(args)
        sys.stdout.flush()
    except InputError as error:
        print(f"mfdash: {plain(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
