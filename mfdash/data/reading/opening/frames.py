"""Tables whose columns already have types: pandas, Polars, Arrow, Parquet and sparse matrices."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from mfdash.data.reading.known import MATRIX_MARKET, SPARSE
from mfdash.data.reading.opening import lists
from mfdash.data.reading.options import Options
from mfdash.data.reading.table import HEAD_ROWS, Table, as_strings, is_number, numbered, stripped
from mfdash.data.schema import named
from mfdash.data.source import Limits
from mfdash.errors import InputError

# A column of a small file can repeat one long text in every row. It is no id, and is too large to spell out.
_LONG_TEXT, _MOST_SPELLED_OUT = 1000, 20_000_000


def from_memory(name: str, source: Any, options: Options) -> Table:
    if sparse.issparse(source):
        return _from_sparse(name, source, SPARSE, 0, options.limits)
    if isinstance(source, pd.DataFrame):
        return _with_lists(_from_frame(name, source, options.limits), options)
    return _with_lists(from_arrow(name, pa.table(source), options.limits), options)


def is_in_memory(source: Any) -> bool:
    is_table = hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema")
    return isinstance(source, pd.DataFrame) or sparse.issparse(source) or is_table


def _from_frame(name: str, frame: pd.DataFrame, limits: Limits) -> Table:
    limits.check(name, rows=len(frame), columns=frame.shape[1], cells=frame.size)
    unnamed = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    header = [str(label[-1] if isinstance(label, tuple) else label).strip() for label in frame.columns]
    columns = [column for _, column in frame.items()]
    for level, label in reversed(list(enumerate(frame.index.names))):
        labels = frame.index.get_level_values(level)
        if str(label) not in header and (label is not None or labels.dtype.kind not in "iu"):
            header, columns, unnamed = [str(label or ""), *header], [labels.to_series(), *columns], False
    table = from_arrow(name, pa.table([_cells(column) for column in columns], names=header), limits)
    table.header, table.row_labels = None if unnamed else table.header, frame.index
    return table


def _cells(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    with suppress(pa.ArrowException, TypeError, ValueError, OverflowError):  # or else its cells are of mixed types
        return pa.array(column, from_pandas=True)
    text = [None if pd.isna(cell) is True else str(cell).encode(errors="replace") for cell in column]
    return pa.array(text, pa.large_string())


def _with_lists(table: Table, options: Options) -> Table:
    """A table may be a basket a row, padded with blanks."""
    names = list(table.places)
    if len(names) < 2 or not len(table) or any(pa.types.is_list(table[name].type) for name in names):
        return table

    def lines(rows: int | None, width: int | None) -> list[list[str]]:
        cells = zip(*(stripped(table[name][:rows]).to_list() for name in names[:width]), strict=True)
        return [table.header or [], *map(list, cells)]

    if (options.like and options.like.layout == "long") or not lists.are_lists(lines(HEAD_ROWS, 100), options):
        return table
    return lists.folded(table.name, pa.array(lines(None, None)), np.arange(len(table) + 1, dtype=np.int32), options)


def _from_sparse(name: str, matrix: Any, known: str, first: int, limits: Limits) -> Table:
    """Users down and items across, numbered from `first`."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{name} must have two dimensions, and hold real numbers.")
    limits.check(name, rows=matrix.nnz)
    entries = sparse.coo_array(matrix)
    kept = entries.data != 0
    columns = [*(axis[kept].astype(np.int64) + first for axis in entries.coords), entries.data[kept].astype(float)]
    lines = np.arange(1, len(columns[0]) + 1, dtype=np.int32)
    return Table(name, numbered(columns), ["user", "item", "value"], lines, known=known)


def from_matrix_market(name: str, text: bytes, limits: Limits) -> Table:
    from scipy.io import mminfo, mmread

    text = text.rstrip() + b"\n"
    entries = mminfo(io.BytesIO(text))[2]
    if entries > 2 * text.count(b"\n") or b"\0" in text:  # before the library makes room for all that it is promised
        raise InputError(f"{name} is damaged or cut off: it should hold {entries:,} values.")
    return _from_sparse(name, sparse.coo_array(mmread(io.BytesIO(text), spmatrix=False)), MATRIX_MARKET, 1, limits)


def from_parquet(name: str, content: bytes, options: Options) -> Table:
    from pyarrow import parquet

    about, limits = parquet.read_metadata(pa.BufferReader(content)), options.limits
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    limits.check(name, rows=about.num_rows, columns=about.num_columns, cells=about.num_rows * about.num_columns)
    chunks = [group.column(place) for group in groups for place in range(about.num_columns)]
    widths = [max(about.schema.column(place).length, 0) for place in range(about.num_columns)]
    limits.check(name, bytes=sum(group.total_byte_size for group in groups) + sum(widths) * about.num_rows)
    limits.check(name, cells=sum(chunk.num_values for chunk in chunks))
    # As dictionaries, a long text that every row repeats takes its room once. Texts that are stored as differences
    # cannot be read so, and are measured as they come.
    deltas = {chunk.path_in_schema for chunk in chunks if any("DELTA_" in one for one in chunk.encodings)}
    texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    file = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=sorted(texts - deltas))
    if texts & deltas:
        size, most = 0, Limits(bytes=min(limits.bytes, 5 * _MOST_SPELLED_OUT + 200 * len(content)))
        for batch in file.iter_batches(256, columns=sorted(texts & deltas)):
            most.check(name, bytes=(size := size + batch.nbytes))
    table = _with_lists(from_arrow(name, file.read(), limits), options)
    table.form = "Parquet file"
    return table


def from_arrow(name: str, cells: pa.Table, limits: Limits) -> Table:
    """Nested fields become columns, and what has no form as text is left out."""
    limits.check(name, rows=cells.num_rows, columns=cells.num_columns, cells=cells.num_rows * cells.num_columns)
    while any(pa.types.is_struct(field.type) for field in cells.schema):
        cells = cells.flatten()
    header, columns, passed = [], [], []
    for label, column in zip(cells.column_names, cells.columns, strict=True):
        size, count = np.sum([(0, 0), *(one for part in column.chunks for one in _text_sizes(part))], axis=0)
        is_bloated = size > max(_MOST_SPELLED_OUT, _LONG_TEXT * count, 10 * column.nbytes)
        if is_bloated or size > limits.bytes or (plain := _plain(column)) is None:
            passed.append(label)
        else:
            header.append("" if label.startswith("__index_level_") else label.strip())
            columns.append(plain)
    table = Table(name, numbered(columns), header, np.arange(1, cells.num_rows + 1, dtype=np.int32))
    table.notes += [f"Columns of {name} that are too long or are not text, and are left out: {named(passed)}."] * bool(
        passed
    )
    return table


def _text_sizes(part: pa.Array) -> Iterator[tuple[int, int]]:
    """The bytes that a dictionary's texts would take if each row spelled its own out, and how many rows."""
    if pa.types.is_dictionary(part.type) and _is_text(part.type.value_type):
        lengths = pc.binary_length(part.dictionary.cast(pa.large_binary()))
        yield pc.sum(lengths.take(part.indices)).as_py() or 0, len(part)
    elif hasattr(part, "flatten") and not pa.types.is_map(part.type) and hasattr(part.type, "value_type"):
        yield from ((size, len(part)) for size, _ in _text_sizes(part.flatten()))


def _is_text(kind: pa.DataType) -> bool:
    return "string" in str(kind)[:12] or "binary" in str(kind)[:17]


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """As text, numbers, times, or lists of text."""
    kind = column.type
    texts = (pa.string(), pa.large_string())
    try:
        if pa.types.is_dictionary(kind):
            return column if kind.value_type in texts else _plain(column.cast(kind.value_type))
        if kind in texts or pa.types.is_timestamp(kind) or is_number(kind):
            return column.cast(pa.float32()) if pa.types.is_float16(kind) else column
        if pa.types.is_decimal(kind):
            zeros = pc.replace_substring_regex(column.cast(pa.string()), r"^-?0E.*", "0")
            return pc.replace_substring_regex(zeros, r"^(-?\d+)\.0*$|^(-?\d+\.\d*[1-9])0+$", r"\1\2")
        if kind == pa.uuid():
            return pa.chunked_array([[cell and str(cell) for cell in column.to_pylist()]], pa.string())
        if isinstance(kind, pa.BaseExtensionType):
            return pa.chunked_array(
                [pa.array(column.to_pandas().map(str, na_action="ignore"), pa.string(), from_pandas=True)]
            )
        if pa.types.is_nested(kind):
            return _lists(column)
        return column.cast(pa.string())
    except (pa.ArrowException, ValueError, TypeError):
        if not _is_text(kind):
            return None
    return pa.chunked_array([[cell and cell.hex() for cell in column.to_pylist()]], pa.string())


def _lists(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    inner = _plain(pc.list_flatten(column))
    if inner is None or pa.types.is_list(inner.type) or pa.types.is_floating(inner.type):
        return None
    ends = np.append(0, pc.list_value_length(column).fill_null(0).to_numpy().cumsum()).astype(np.int32)
    return pa.chunked_array([pa.ListArray.from_arrays(ends, as_strings(inner).cast(pa.string()).combine_chunks())])
