"""The Python and the command that reproduce a run."""

import shlex
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mfdash.api.flags import READ_FLAGS, setting_flag, spelled
from mfdash.data.report import Report
from mfdash.evaluation.run import Run
from mfdash.evaluation.splits import GIVEN, split_for

SAVED, OUT = "saved.mfdash", "model.mfdash"
TEST = "test.csv"
WIDTH = 88


@dataclass(frozen=True)
class Code:
    python: str
    command: str  # for a POSIX shell
    from_saved: bool  # the rows come from the run's own model file, which must be there as SAVED
    caveat: str = ""  # why the result may differ; empty where it is the same

    def __str__(self) -> str:
        return self.python


def code_for(run: Run, report: Report | None = None) -> Code:
    """`report` says how the rows were read. Without files to read again, the code takes them from the saved model."""
    run.model.data.require_rows()
    read, settings = _reading(report or Report()), _settings(run)
    source = read.pop("source", None)
    data = (
        f"data = mfdash.load({SAVED!r}).model.data" if source is None else _call("data = mfdash.read", source, **read)
    )
    own_test = run.split.holdout == GIVEN
    test = {"test": _Name(f"mfdash.read({TEST!r}, like=data)")} if own_test else {}
    lines = ["import mfdash", "", data, _call("result = mfdash.train", _Name("data"), **settings, **test)]
    lines += ["print(*result.verdict, sep='\\n')", f"result.model.save({OUT!r})"]

    file = SAVED if source is None else f"./{source}" if source.startswith("-") else source
    words = [shlex.join(["mfdash", "train", file])]
    words += [spelled(READ_FLAGS[name][0], value) for name, value in read.items()]
    words += [spelled("--test", TEST)] * own_test
    words += [spelled(setting_flag(name), value) for name, value in (settings | {"out": OUT}).items()]
    command = (" " if len(" ".join(words)) <= WIDTH else " \\\n    ").join(words)
    return Code("\n".join(lines), command, source is None, _caveat(run))


def _reading(report: Report) -> dict[str, Any]:
    """A column that was given by its position goes by its name, which is all that the command line takes."""
    by_position = [role for role in report.roles if type(report.arguments.get(role)) is int]
    return report.arguments | {role: report.roles[role] for role in by_position}


def _settings(run: Run) -> dict[str, Any]:
    """What was asked for, not what was chosen: the same seed then makes the same choices."""
    split = run.split
    settings = split.applied_to(replace(run.asked, model=run.model.settings.model))
    if split == split_for(run.model.data, replace(settings, holdout=None)) and run.asked.holdout is None:
        return replace(settings, holdout=None).given()
    if split.cut is None or split == split_for(run.model.data, settings):
        return settings.given()
    cut = str(np.datetime64(split.cut, "s")).removesuffix("T00:00:00")
    return replace(settings, horizon=split.horizon).given() | {"cut": cut}


def _caveat(run: Run) -> str:
    if run.stopped:
        return "This run was stopped early. The code lets it finish, so its model will differ."
    return f"With your test file there as {TEST}, it gives this same model." * (run.split.holdout == GIVEN)


class _Name(str):
    def __repr__(self) -> str:
        return str(self)


def _call(function: str, first: str, /, **keywords: Any) -> str:
    arguments = [repr(first), *(f"{name}={_literal(value)}" for name, value in keywords.items())]
    line = f"{function}({', '.join(arguments)})"
    return line if len(line) <= WIDTH else f"{function}(\n" + "".join(f"    {one},\n" for one in arguments) + ")"


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return f"float('{value}')" if isinstance(value, float) and not np.isfinite(value) else repr(value)
