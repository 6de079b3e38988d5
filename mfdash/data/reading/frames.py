"""Tables whose columns already have types: DataFrames and Parquet."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mfdash.data.reading.table import Table
from mfdash.data.source import Limits


def from_frame(name: str, frame: pd.DataFrame, limits: Limits) -> Table:
    limits.check(name, rows=len(frame), columns=frame.shape[1], cells=frame.size)
    numbered = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    header = [str(label[-1] if isinstance(label, tuple) else label).strip() for label in frame.columns]
    columns = [column for _, column in frame.items()]
    for level, label in reversed(list(enumerate(frame.index.names))):
        labels = frame.index.get_level_values(level)
        if str(label) not in header and (label is not None or labels.dtype.kind not in "iu"):
            header, columns, numbered = [str(label or ""), *header], [labels.to_series(), *columns], False
    cells = pa.table([_cells(column) for column in columns], names=[str(place) for place in range(len(columns))])
    table = from_arrow(name, cells)
    return Table(name, table.cells, None if numbered else header, table.lines, row_labels=frame.index)


def _cells(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind in "iufbM" or isinstance(column.dtype, pd.StringDtype):
        return pa.array(column, from_pandas=True)
    if column.dtype == object and len(column) and isinstance(column.iloc[0], list | tuple | np.ndarray):
        column = column.map(lambda parts: "|".join(map(str, parts)), na_action="ignore")
    return pa.array(column.astype("str"), from_pandas=True)


def from_parquet(name: str, content: bytes, limits: Limits) -> Table:
    from pyarrow import parquet

    about = parquet.read_metadata(pa.BufferReader(content))
    size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    limits.check(name, rows=about.num_rows, columns=about.num_columns, cells=about.num_rows * about.num_columns)
    limits.check(name, bytes=size)
    # As dictionaries, a long text that every row repeats takes its room once.
    texts = [field.name for field in about.schema.to_arrow_schema() if field.type in (pa.string(), pa.large_string())]
    cells = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
    return from_arrow(name, cells)


def from_arrow(name: str, cells: pa.Table) -> Table:
    """Nested fields become columns, lists of words are joined by |, and what has no text form is left out."""
    while any(pa.types.is_struct(field.type) for field in cells.schema):
        cells = cells.flatten()
    header, columns = [], []
    for label, column in zip(cells.column_names, cells.columns, strict=True):
        if pa.types.is_list(column.type) and column.type.value_type in (pa.string(), pa.large_string()):
            column = pc.binary_join(column.cast(pa.list_(pa.string())), "|")
        elif pa.types.is_null(column.type) or pa.types.is_decimal(column.type) or pa.types.is_date(column.type):
            column = column.cast(pa.string())
        elif pa.types.is_float16(column.type):
            column = column.cast(pa.float32())
        if not pa.types.is_nested(column.type):
            header.append("" if label.startswith("__index_level_") else label.strip())
            columns.append(column)
    flat = pa.table(columns, names=[str(place) for place in range(len(columns))])
    return Table(name, flat, header, np.arange(1, flat.num_rows + 1, dtype=np.int32))
