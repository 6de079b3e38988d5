"""What the commands share: flags for reading and for settings, progress, and output."""

import argparse
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mfdash.api.flags import READ_FLAGS, SETTING_FLAGS, setting_flag, spelled
from mfdash.api.progress import Monitor, progress_bar
from mfdash.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from mfdash.api.reading import Dataset

OUTPUTS = ("out", "save", "report")  # the arguments that name a file to write
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """Users' text, with nothing that a terminal would obey."""
    return _CONTROL.sub(" ", str(text))


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, and nothing else")


def add_read_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="ratings or events")
    group = parser.add_argument_group("reading the file")
    for name, (flag, options) in READ_FLAGS.items():
        group.add_argument(flag, dest=f"read_{name}", **options)


def read_arguments(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in READ_FLAGS if (value := getattr(args, f"read_{name}")) is not None}


@contextmanager
def asking() -> Iterator[None]:
    """Turn the reader's question into the flags that answer it."""
    from mfdash.api.reading import Question

    try:
        yield
    except Question as question:
        if question.argument not in READ_FLAGS:
            raise
        flag = READ_FLAGS[question.argument][0]
        answers = ", or ".join(f"{spelled(flag, value)} ({label})" for label, value in question.choices.items())
        raise InputError(f"{question.question} Pass {answers}.") from None


def read_data(args: argparse.Namespace) -> "Dataset":
    """Read the file, and say on stderr what was done to it."""
    from mfdash.api.reading import on_charges, read_with_report

    with asking():
        data, report = read_with_report(args.file, **read_arguments(args))
    for sentence in report.sentences() + on_charges(data, "--drop-items"):
        print(plain(sentence), file=sys.stderr)
    return data


def add_settings(parser: argparse.ArgumentParser, leave_out: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("settings (those left out are chosen on validation rows)")
    for name, options in SETTING_FLAGS.items():
        if name not in leave_out:
            group.add_argument(setting_flag(name), **options)
    group.add_argument("--cut", metavar="DATE", help="Test on all rows from this date on.")
    group.add_argument(
        "--test", metavar="FILE", help="Test on this file, which has FILE's columns, and hold nothing out."
    )


def read_test(args: argparse.Namespace, like: "Dataset") -> "Dataset | None":
    from mfdash.api import evaluation

    with asking():
        return args.test and evaluation.read_test(args.test, like)


def given_settings(args: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in SETTING_FLAGS if (value := getattr(args, name, None)) is not None}


def progress() -> AbstractContextManager[Monitor]:
    """A monitor that draws a bar on stderr, if that is a terminal."""
    return progress_bar(plain)


def records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    """Rows that JSON can hold: a missing figure is null."""
    return json.loads(frame.to_json(orient="records", date_format="iso"))


def show(args: argparse.Namespace, frame: "pd.DataFrame") -> None:
    """A table for people, or with --json a list of objects."""
    if args.json:
        print(frame.to_json(orient="records", date_format="iso"))
    elif frame.empty:
        print("(no rows)")
    else:
        text = {name: frame[name].map(plain, na_action="ignore") for name in frame.select_dtypes(["object", "string"])}
        print(frame.assign(**text).to_string(index=False, na_rep="", float_format="{:.4g}".format))


def write_table(table: "pd.DataFrame", path: str) -> None:
    from mfdash.api import tables

    tables.write_table(table, path)


def check_outputs(args: argparse.Namespace) -> None:
    """Before any command runs, so that a slip loses neither work nor a file that another argument names."""
    for name in OUTPUTS:
        if isinstance(out := getattr(args, name, None), str):
            others = [value if isinstance(value, list) else [value] for key, value in vars(args).items() if key != name]
            _check_output(Path(out), [word for words in others for word in words if isinstance(word, str)])


def destination(said: str | None, suffix: str, *sources: str | None) -> Path:
    """Where to write: by default under the first source's name."""
    out = Path(said or Path(str(sources[0]).partition("?")[0].rpartition("@")[2]).name.partition(".")[0] + suffix)
    if not said and out.exists():
        raise InputError(f"{out} exists already. Say where to save with --out, which may replace a file.")
    _check_output(out, [source for source in sources if source])
    return out


def _check_output(out: Path, named: list[str]) -> None:
    real = Path(os.path.realpath(out))
    try:
        if real.is_dir():
            raise InputError(f"Can't save to {out}: it is a folder.")
        if not real.parent.is_dir():
            raise InputError(f"Can't save to {out}: its folder doesn't exist.")
        if real.exists() and not real.is_file():
            raise InputError(f"Can't save to {out}: it is not an ordinary file.")
        tempfile.TemporaryFile(dir=real.parent).close()
    except OSError as error:
        raise InputError(f"Can't save to {out}: {error.strerror}.") from error
    if any(_is_same_file(word, real) for word in named):
        raise InputError(f"Saving to {out} would replace the data that this command uses. Give it another name.")


def _is_same_file(word: str, real: Path) -> bool:
    path = os.path.expanduser(word)  # noqa: PTH111  Path raises for a title that starts with ~
    try:
        return real.samefile(path)
    except OSError:  # one of the two is yet to be written, or the word is no path at all
        return os.path.realpath(path) == str(real)
