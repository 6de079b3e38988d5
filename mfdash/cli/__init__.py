"""The command line. Each command is a module with `add_arguments` and `run`, and imports the engine only in `run`."""

import argparse
import atexit
import gc
import io
import os
import sys
import warnings
from importlib import import_module

from mfdash import __version__
from mfdash.cli import dashboard
from mfdash.cli.common import check_outputs, plain
from mfdash.errors import InputError

COMMANDS = (
    "train",
    "predict",
    "recommend",
    "explain",
    "similar",
    "complete",
    "audience",
    "launch",
    "segments",
    "rules",
    "worth",
    "inspect",
    "compare",
    "split",
    "evaluate",
    "search",
    "export",
    "serve",
    "refresh",
)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "mfdash", description="A recommender workbench. Without a command, it opens the dashboard."
    )
    dashboard.add_arguments(parser)
    parser.set_defaults(run=dashboard.run)
    parser.add_argument("--version", action="version", version=f"mfdash {__version__}")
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
    for stream in (sys.stdout, sys.stderr):  # Windows would write a file or a pipe in its own narrow code page
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    atexit.register(gc.freeze)  # or Python's last search for garbage takes a quarter of a short command's time
    args = parse(sys.argv[1:] if arguments is None else arguments)
    status = None
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"mfdash: {plain(message)}", file=sys.stderr)
            check_outputs(args)
            status = args.run(args)
        sys.stdout.flush()
    except InputError as error:
        print(f"mfdash: {plain(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        _settle_output()
    except (OSError, MemoryError) as error:
        _settle_output()
        cause = "There is not enough memory" if isinstance(error, MemoryError) else error.strerror or error
        print(f"mfdash: Could not finish. {plain(cause)}.", file=sys.stderr)
        return 2
    return status or 0


def _settle_output() -> None:
    """Drop what can't be written, or Python would try again as it exits, and print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
