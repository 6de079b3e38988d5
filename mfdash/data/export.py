"""Tables as CSV in which nobody's text can run as a spreadsheet formula."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def as_csv(frame: pd.DataFrame, header: bool = True) -> bytes:
    """UTF-8 CSV without the index. Text that would start a formula gets a leading apostrophe; numbers stay as they are.

    `header=False` suits the later parts of a table that is written piece by piece.
    """
    names = _defused(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
    sink = pa.BufferOutputStream()
    table = pa.table([_cells(column) for _, column in frame.items()], names=names)
    csv.write_csv(table, sink, csv.WriteOptions(include_header=header, quoting_header="needed"))
    return sink.getvalue().to_pybytes()


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind != "O":
        return pa.array(column, from_pandas=True)
    places, distinct = pd.factorize(column)
    return _defused(pa.array(distinct.astype("str"), pa.large_string())).take(pa.array(places, mask=places < 0))


def _defused(text: pa.Array) -> pa.Array:
    risky = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)
