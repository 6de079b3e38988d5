"""`write_report`, `write_bundle` and `as_code`. Each takes what `train`, `fit` or `load` returns."""

from mfdash import storage
from mfdash.api.recommender import Recommender
from mfdash.api.training import Result
from mfdash.data.report import Report
from mfdash.errors import InputError
from mfdash.evaluation.run import Run
from mfdash.handover.bundle import write_zip
from mfdash.handover.code import Code, code_for
from mfdash.handover.report import report_html


def write_report(trained: Result | Recommender, path: storage.Place, *, users: bool = False) -> None:
    """One HTML file. Only a model from `train` has curves. With `users`, the examples are real users, by their ids."""
    page = report_html(_run(trained), users=users)
    with storage.replacing(path) as file:
        file.write(page.encode())


def write_bundle(trained: Result | Recommender, path: storage.Place, n: int = 10) -> None:
    """A zip of everyone's top n, the id maps, and a script that looks the lists up with NumPy alone."""
    with storage.replacing(path) as file:
        write_zip(_run(trained).model, file, n)


def as_code(trained: Result | Recommender, report: Report | None = None) -> Code:
    """`.python` and `.command` reproduce the run. `report` is the second result of `read_with_report`."""
    return code_for(_run(trained), report)


def _run(trained: object) -> Run:
    if isinstance(trained, Result):
        return trained.run
    if not isinstance(trained, Recommender):
        raise InputError(f"Expected the result of mfdash.train, fit or load, not a {type(trained).__name__}.")
    return trained.run or Run.of_saved(trained.model)
