"""All that the Data page and the commands need of the reader."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np

from mfdash.data import movielens
from mfdash.data.charges import charges, on_charges
from mfdash.data.consent import is_consent, willing_users
from mfdash.data.dataset import Dataset
from mfdash.data.diagnostics import concerns
from mfdash.data.joining import joined
from mfdash.data.question import Question
from mfdash.data.read import read_ids, read_pairs, read_with_report
from mfdash.data.reading.filters import filtered
from mfdash.data.reading.opening.files import is_table_name, open_main, open_table
from mfdash.data.reading.opening.members import side_role
from mfdash.data.reading.options import FILTERS, Options
from mfdash.data.reading.pipeline import read_all
from mfdash.data.reading.side import described, read_side
from mfdash.data.reading.vocabulary.events import EFFECTS
from mfdash.data.report import Report
from mfdash.data.schema import Schema
from mfdash.data.source import LIMITS, Limits, NamedFile, Source, Upload, is_address
from mfdash.errors import InputError

__all__ = [
    "EFFECTS",
    "FILTERS",
    "LIMITS",
    "Dataset",
    "Limits",
    "NamedFile",
    "Question",
    "Report",
    "Schema",
    "Source",
    "Upload",
    "assemble",
    "charges",
    "concerns",
    "is_address",
    "is_consent",
    "is_table_name",
    "movielens",
    "on_charges",
    "query_snapshot",
    "read_ids",
    "read_pairs",
    "read_with_report",
    "side_role",
    "willing_users",
]


def assemble(
    files: Mapping[str, list[Source]], said: dict[str, Any], report: Report, base: Dataset | None = None
) -> Dataset:
    """A data set from its `source` files, or from a `base` whose files are gone.

    `files` may also have `items`, `users`, `implicit` and `newer`, whose rows are read as the rest were and added.
    `report` is filled in step by step, so that it shows how far a failure got.
    """
    options, newer = Options.of(said), files.get("newer", [])
    items, users, implicit = (files[name][0] if name in files else None for name in ("items", "users", "implicit"))
    if base is None and not newer:
        return read_all(files["source"], items, users, implicit, options, report)
    if base is None:
        whole = Options.of({name: value for name, value in said.items() if name not in FILTERS})
        data = read_all(files["source"], items, users, implicit, whole, report)
        report.arguments = {}  # no one call of `read` repeats this
    else:
        data, report.name, report.rows_kept = base, base.name, len(base.log)
        for role, side, ids in (("user", users, data.users), ("item", items, data.items)):
            if side is not None:
                table = open_table(side, role, options.limits, options.encoding)
                data = described(data, role, read_side(table, role, ids, report), report)
    for source in newer:
        data = _with_newer(data, source, options, report)

    def tell(reason: str, mask: np.ndarray) -> None:
        report.notes += [f"{mask.sum():,} rows are filtered out: {reason}."] * bool(mask.any())

    data = filtered(data, options, tell)
    if not len(data):
        raise InputError(f"No row of {data.name} is left.")
    return data


def _with_newer(data: Dataset, source: Source, options: Options, report: Report) -> Dataset:
    said = {"day_first": options.day_first, "year_first": options.year_first, "decimal": options.decimal}
    rows, own = read_with_report(source, like=data, limits=options.limits, **said)
    both = joined(data, rows)
    again = f", and {both.repeated:,} that were here already are left out" * bool(both.repeated)
    report.notes += [f"{own.name} adds {both.added:,} newer rows{again}.", *own.notes]
    report.findings += own.findings
    report.warnings += own.warnings
    report.rows_kept += both.added
    return both.data


def query_snapshot(address: str, query: str, limits: Limits) -> Upload:
    """The rows of a query as a file, which can be read again without the password."""
    from pyarrow import parquet

    name, table, _ = open_main(address, Options(query=query, layout="long", limits=limits))
    parquet.write_table(table.cells.rename_columns(list(table.places)), file := io.BytesIO())
    return Upload(name, file.getvalue())
