"""Lists of items, and matrices, as the long table that they stand for: a row for each user and item."""

import json
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mfdash.data.reading.known import PackedItems
from mfdash.data.reading.numbers import as_numbers, is_blank
from mfdash.data.reading.table import Table, as_strings, distinct, matching, once, stripped
from mfdash.data.reading.vocabulary.marks import is_summary
from mfdash.data.reading.vocabulary.spelling import words
from mfdash.data.schema import LINE, POSITION
from mfdash.data.source import Limits

_BOUNDARY = "\x1e"
TICKS = {"x": "1", "true": "1", "yes": "1", "y": "1", "t": "1", "✓": "1", "false": "0", "no": "0", "n": "0", "f": "0"}


def split_cells(column: pa.Array | pa.ChunkedArray, separator: str) -> pa.ChunkedArray:
    """The items of each cell, such as `a|b` or `['a', 'b']`."""
    if pa.types.is_list(column.type):
        return column
    text = as_strings(column)
    bracketed = pc.match_substring_regex(text, r"^\s*(\[.*\]|\{.*\})\s*$")
    bare = pc.replace_substring_regex(text, r"""^\s*[\[{]['"]?|['"]?[\]}]\s*$""", "")
    text = pc.if_else(bracketed, pc.replace_substring_regex(bare, r"""['"]?, ?['"]?""", separator), text)
    return pc.split_pattern(text, separator or "|")


def unfolded(table: Table, column: str, separator: str, limits: Limits) -> Table:
    """Each item of `column` gets a row, with the number of its line and its position among all the items."""
    lists = split_cells(table[column], separator)
    items, rows = pc.list_flatten(lists), np.asarray(pc.list_parent_indices(lists))
    filled = (stripped(items) != "").to_numpy()
    rows = rows[filled]
    position = np.arange(1, len(rows) + 1) - np.searchsorted(rows, np.arange(len(table)))[rows]
    own = {column: items.filter(filled), LINE: rows + 1, POSITION: position}
    return _with_rows(table, [column], own, rows, limits)


def unpacked(table: Table, packed: PackedItems, limits: Limits) -> Table:
    """Likewise, for a known layout whose cells hold several fields for each item."""
    columns = [name for name in table.names if re.fullmatch(packed.columns, words(name))]
    if len(columns) == 1 and matching(table.sample(columns[0]), r'^\[\s*\{\s*"').any():
        return _with_rows(table, columns, *_json_items(stripped(table[columns[0]]), packed), limits)
    cells = pc.binary_join_element_wise(
        *(as_strings(table[name]) for name in columns), pa.scalar(_BOUNDARY, pa.large_string())
    )
    lists = pc.split_pattern(pc.replace_substring_regex(cells, packed.boundary, _BOUNDARY + r"\1"), _BOUNDARY)
    items = stripped(pc.list_flatten(lists))
    rows = np.asarray(pc.list_parent_indices(lists))[items != ""]
    own = {name: pa.array(items[items != ""].str.extract(pattern)[0]) for name, pattern in packed.fields.items()}
    return _with_rows(table, columns, own, rows, limits)


def _json_items(cells: pd.Series, packed: PackedItems) -> tuple[dict[str, pa.Array], np.ndarray]:
    """The fields of each item, and its row. A cell that is no list of objects has no items, and is reported so."""
    found: list[tuple[int, dict]] = []
    for row, cell in enumerate(cells.to_list()):
        with suppress(ValueError, TypeError, RecursionError):
            found += [(row, item) for item in json.loads(cell) if isinstance(item, dict)]
    own = {}
    for name in packed.fields:
        values = (item.get(name.removeprefix("item ")) for _, item in found)
        own[name] = pa.array([b"" if one is None else str(one).encode(errors="replace") for one in values], pa.string())
    return own, np.array([row for row, _ in found], np.int64)


def _with_rows(table: Table, replaced: list[str], own: dict[str, pa.Array], rows: np.ndarray, limits: Limits) -> Table:
    others = [name for name in table.names if name not in replaced and name not in own]
    limits.check(table.name, rows=len(rows), cells=len(rows) * (len(others) + 1))
    coded = {name: table.spellings(name) for name in others}
    columns = {name: _coded(places[rows], text) for name, (places, text) in coded.items()}
    long = table.regrown(columns | own, rows)
    bare = np.setdiff1d(np.flatnonzero(np.any([text.ne("").to_numpy()[at] for at, text in coded.values()], 0)), rows)
    long.findings = table.findings + table.quoted("skipped", "no item", bare)
    return long


def _coded(places: np.ndarray, text: pd.Series) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(places.astype(np.int32), pa.array(text.to_numpy(), pa.large_string()))


@once
def matrix_cells(table: Table, names: tuple[str, ...]) -> tuple[np.ndarray, pd.Series]:
    """For each column and row, a position among the spellings. Ticks are spelled 1 and 0."""
    columns = (
        table[name] if table[name].type == pa.string() else as_strings(table[name]).cast(pa.string()) for name in names
    )
    places, text = distinct(pa.chunked_array([part for column in columns for part in column.chunks]))
    return places.reshape(len(names), -1), text.str.lower().map(TICKS).fillna(text)


def matrix_labels(table: Table, label: str | None) -> pd.Series:
    """Each row's id. It is blank for totals, and where the header comes again."""
    if label is None:
        return pd.Series(pd.RangeIndex(1, len(table) + 1) if table.row_labels is None else table.row_labels).astype(
            "str"
        )
    places, text = table.spellings(label)
    is_other = text.str.len().le(12) & matching(text, r"^\pL") & (text.where(text.str.len() <= 12, "").map(is_summary))
    return pd.Series(text.where(~is_other & (text != label), "").array.take(places))


def melted(
    table: Table, label: str | None, names: list[str], transposed: bool, gaps: list[float], decimal: str | None
) -> Table:
    """Each value of a matrix gets a row. `label` holds the rows' ids, and `names` the values."""
    places, text = matrix_cells(table, tuple(names))
    down = matrix_labels(table, label)
    across = pd.Series([table.written(name) or str(at + (table.row_labels is None)) for at, name in enumerate(names)])
    is_value = ~is_blank(text) & ~np.isin(as_numbers(text, decimal).astype(np.float32), np.array(gaps, np.float32))
    row, column = np.nonzero(is_value[places].T & (down != "").to_numpy()[:, None])
    user, item = [_coded(row, down), _coded(column, across)][:: -1 if transposed else 1]
    return table.regrown({"user": user, "item": item, "value": _coded(places[column, row], text)}, row)
