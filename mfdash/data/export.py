"""Tables as CSV or Excel, in which nobody's text can run as a spreadsheet formula."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from mfdash.errors import InputError

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"
EXCEL_ROWS, EXCEL_COLUMNS = 1_048_575, 16_384


def as_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    """UTF-8 CSV without the index. Text that would start a formula gets a leading apostrophe; numbers stay as they are.

    `header=False` suits the later parts of a table that is written piece by piece.
    """
    names = _defused(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
    sink = pa.BufferOutputStream()
    table = pa.table([_cells(column) for _, column in frame.items()], names=names)
    csv.write_csv(table, sink, csv.WriteOptions(include_header=header, quoting_header="needed"))
    return sink.getvalue().to_pybytes()


def as_excel(frame: pd.DataFrame) -> bytes:
    """A workbook, in which ids keep their leading zeros and all their digits."""
    from xlsxwriter.exceptions import FileCreateError

    if not fits_excel(*frame.shape):
        raise InputError(f"An Excel sheet can't hold {len(frame):,} rows of {frame.shape[1]:,} columns. Use CSV.")
    try:
        return _workbook(frame)
    except (OSError, FileCreateError) as error:
        raise InputError(f"Could not write the workbook's temporary files: {error}.") from error


def _workbook(frame: pd.DataFrame) -> bytes:
    from xlsxwriter import Workbook

    with Workbook(file := io.BytesIO(), {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        writers, columns = [], []
        for place, (name, column) in enumerate(frame.items()):
            is_number = column.dtype.kind in "iuf"
            cells = column.astype("float64").round(6) if is_number else column.astype("str")
            sheet.set_column(place, place, min(50, 3 + max(map(len, map(str, [name, *cells[:100]])))))
            sheet.write_string(0, place, str(name), book.add_format({"bold": True}))
            writers.append(sheet.write_number if is_number else sheet.write_string)  # `write` would make formulas
            columns.append(cells.to_numpy(object, na_value=""))
        for row, cells in enumerate(zip(*columns, strict=True), 1):
            for place, cell in enumerate(cells):
                if cell != "":
                    writers[place](row, place, cell)
    return file.getvalue()


def fits_excel(rows: int, columns: int) -> bool:
    return rows <= EXCEL_ROWS and columns <= EXCEL_COLUMNS


def as_file(frame: pd.DataFrame, name: str) -> bytes:
    """In the form that the name calls for."""
    return as_excel(frame) if name.lower().endswith(".xlsx") else as_csv(frame)


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind != "O":
        return pa.array(column, from_pandas=True)
    places, distinct = pd.factorize(column)
    return _defused(pa.array(distinct.astype("str"), pa.large_string())).take(pa.array(places, mask=places < 0))


def _defused(text: pa.Array) -> pa.Array:
    risky = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)
