"""JSON: one object a line, or one list of them. Nested fields become columns such as `user.id`."""

import ast
import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import json as arrow_json

from mfdash.data.reading.opening.frames import from_arrow
from mfdash.data.reading.table import Table, lines_finding, numbered
from mfdash.data.reading.vocabulary.names import fits
from mfdash.data.source import Limits
from mfdash.errors import InputError

_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 19, 1000
_MOST_FIELDS, _DEPTH = 100, 3  # an object with more fields is keyed by data, such as ids
_LINE_ITEMS = "line_items"  # the one list of objects that is kept, as JSON, for its layout to unpack
_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


def read_records(name: str, text: bytes, limits: Limits) -> Table:
    lines = text.count(b"\n") + (not text.endswith(b"\n"))
    is_flat = text.startswith(b'{"') and _LINE_ITEMS.encode() not in text[:_SAMPLE_BYTES]
    if is_flat and len(text) > 2 * _SAMPLE_BYTES:
        head, tail = text[:_SAMPLE_BYTES].split(b"\n"), text[-_SAMPLE_BYTES:].split(b"\n")
        sample = head[:_SAMPLE_LINES] + tail[-_SAMPLE_LINES:]
        fields = _fields([record for record in map(_parsed, sample) if isinstance(record, dict)], _DEPTH)
        limits.check(name, cells=len(fields) * lines)
        with suppress(pa.ArrowInvalid):  # Arrow is quick, but takes only fields that keep one type, and no bad line
            options = arrow_json.ParseOptions(pa.schema(fields), unexpected_field_behavior="ignore")
            cells = arrow_json.read_json(pa.BufferReader(text), parse_options=options)
            if fields and cells.num_rows == lines:
                return from_arrow(name, cells, limits)
    return _one_by_one(name, text, limits)


def arrays_as_text(text: bytes) -> bytes | None:
    """JSON whose rows are arrays, as CSV: one a line, an array of them, or an object with one for each key."""
    if not re.match(rb'\s*(\[\s*\[?|\{\s*"[^"]*"\s*:\s*\[)\s*["\d]', text[:10_000]):
        return None
    rows = _parsed(text)
    if rows is None and text.lstrip().startswith(b"["):
        rows = [_parsed(line) for line in text.split(b"\n") if line.strip()]
    if isinstance(rows, dict) and all(isinstance(part, list) for part in rows.values()):
        are_columns = sum(map(fits, list(rows)[:30])) > 1
        rows = (
            [list(rows), *map(list, zip_longest(*rows.values()))]
            if are_columns
            else [[key, *part] for key, part in rows.items()]
        )
    if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
        return None
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
    return file.getvalue().encode(errors="replace")


def _parsed(text: bytes) -> Any:
    try:
        if text.startswith(b"{'") and len(text) < _SAMPLE_BYTES:  # research archives print Python's dictionaries
            return ast.literal_eval(text.decode())
        return json.loads(text.rstrip().removesuffix(b","))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None


def _fields(records: list[dict[str, Any]], depth: int) -> list[tuple[str, pa.DataType]]:
    fields = []
    for key in list(dict.fromkeys(key for record in records for key in record))[:_MOST_FIELDS]:
        values = [record[key] for record in records if record.get(key) is not None]
        kinds = {type(value) for value in values}
        if kinds == {dict} and depth > 1:
            fields.append((key, pa.struct(_fields(values, depth - 1))))
        elif kinds == {list} and {type(part) for value in values for part in value} in ({str}, {int}):
            fields.append((key, pa.list_(_TYPES[type(next(part for value in values for part in value))])))
        elif scalars := [kind for kind in _TYPES if kind in kinds]:
            fields.append((key, _TYPES[scalars[-1]]))
    return fields


def _one_by_one(name: str, text: bytes, limits: Limits) -> Table:
    whole = _parsed(text)
    if isinstance(whole, dict):
        whole = max((part for part in whole.values() if isinstance(part, list)), key=len, default=None)
    if isinstance(whole, list) and whole and isinstance(whole[0], dict):
        records = ((at, record, b"") for at, record in enumerate(whole, 1))
    else:
        records = ((at, _parsed(line), line) for at, line in enumerate(text.split(b"\n"), 1) if line.strip())
    rows, bad = {}, {}
    for at, record, line in records:
        if isinstance(record, dict):
            rows[at] = dict(_flat(record, "", _DEPTH))
        else:
            bad[at] = line.decode(errors="replace")
    header = list(dict.fromkeys(key for row in rows.values() for key in row))
    if len(bad) > len(rows) or not header:
        raise InputError(f"{name} is damaged or cut off, or is not JSON with one object for each row.")
    limits.check(name, rows=len(rows), columns=len(header), cells=len(header) * len(rows))
    columns = [
        pa.array([row.get(key, "").encode(errors="replace") for row in rows.values()], pa.string()) for key in header
    ]
    findings = lines_finding("not a whole JSON object", name, bad)
    return Table(name, numbered(columns), header, np.array(list(rows), np.int32), findings=findings)


def _flat(record: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in list(record.items())[: _MOST_FIELDS if prefix else None]:
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.", depth - 1) if depth > 1 else ()
        elif isinstance(value, list) and key == _LINE_ITEMS and any(isinstance(part, dict) for part in value):
            yield f"{prefix}{key}".strip(), json.dumps(value, default=str)
        elif isinstance(value, list):
            yield f"{prefix}{key}".strip(), "|".join(str(part) for part in value if isinstance(part, str | int))
        elif value is not None:
            yield f"{prefix}{key}".strip(), str(value)
