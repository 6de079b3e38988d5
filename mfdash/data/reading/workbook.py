"""Excel workbooks."""

import io
import re
import zipfile
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from mfdash.data.reading.header import find_header
from mfdash.data.reading.members import Member
from mfdash.data.reading.table import ABOVE, Table, lines_finding
from mfdash.data.source import Limits
from mfdash.errors import InputError

_HEAD_ROWS = 200


def sheets(name: str, content: bytes, limits: Limits) -> list[Member]:
    limits = replace(limits, cells=limits.cells // 10)
    if content.startswith(b"PK"):
        _check_size(name, zipfile.ZipFile(io.BytesIO(content)), limits)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        found = [book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names]
    except CalamineError as error:
        raise InputError(f"{name} is damaged, cut off, locked with a password or not a workbook.") from error
    found = [sheet for sheet in found if sheet.height and sheet.width > 1] or [one for one in found if one.height]
    return [
        Member(sheet.name, sheet.height, partial(_table, name if len(found) == 1 else f"{name}, {sheet.name}", sheet))
        for sheet in found
    ]


def _check_size(name: str, archive: zipfile.ZipFile, limits: Limits) -> None:
    """Before the library makes room for every cell up to the farthest one."""
    limits.check(name, bytes=sum(member.file_size for member in archive.infolist()))
    cells = 0
    for member in archive.infolist():
        height, letters, tail = 1, {b"Z"}, b""
        with archive.open(member) as file:
            while part := file.read(1 << 24):
                part, tail = tail + part, part[-40:]
                if "worksheets/" in member.filename:
                    height = max(height, *map(int, re.findall(rb'row r="(\d+)"', part)), 1)
                    letters.update(re.findall(rb'c r="([A-Z]{2,3})\d+"[^>/]*>', part))
        widest = max(letters, key=lambda column: (len(column), column))
        cells += height * sum((letter - 64) * 26**power for power, letter in enumerate(reversed(widest)))
        limits.check(name, rows=height, cells=cells)


def _table(name: str, sheet: CalamineSheet) -> Table:
    rows = sheet.to_python(skip_empty_area=False)
    head = [[_text(cell) for cell in row] for row in rows[:_HEAD_ROWS]]
    start, header = find_header(head)
    if start == len(rows):
        raise InputError(f"{name} has a header but no rows.")
    columns = [pa.array([_text(cell) for cell in column], pa.string()) for column in zip(*rows[start:], strict=True)]
    cells = pa.table(columns, names=[str(place) for place in range(len(columns))])
    above = {at: " ".join(row).strip() for at, row in enumerate(head[: start - bool(header)], 1) if any(row)}
    lines = np.arange(start + 1, len(rows) + 1, dtype=np.int32)
    return Table(name, cells, header, lines, findings=lines_finding(ABOVE, name, above))


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
