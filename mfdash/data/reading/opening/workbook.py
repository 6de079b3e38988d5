"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from mfdash.data.reading.opening import lists
from mfdash.data.reading.opening.header import find_header, title_lines
from mfdash.data.reading.opening.members import Member
from mfdash.data.reading.options import Options
from mfdash.data.reading.table import HEAD_ROWS, Table, numbered
from mfdash.data.source import Limits
from mfdash.errors import InputError

_SHORT_TEXT, _MOST_SPELLED_OUT = 200, 100_000_000


def sheets(name: str, content: bytes, options: Options) -> list[Member]:
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_size(name, archive, replace(options.limits, cells=options.limits.cells // 10))
        _check_shared_text(name, archive, options.limits)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        found = [book.get_sheet_by_name(title, load_merged_cells=False) for title in book.sheet_names]
    except BaseException as error:
        if not isinstance(error, CalamineError) and not _is_panic(error):
            raise
        raise InputError(f"{name} is damaged, cut off, locked with a password or not a workbook.") from None
    hidden = {one.name for one in book.sheets_metadata if one.visible != SheetVisibleEnum.Visible}
    found = [sheet for sheet in found if sheet.height and sheet.width > 1] or [one for one in found if one.height]
    labels = [name if len(found) == 1 else f"{name}, {sheet.name}" for sheet in found]
    return [
        Member(sheet.name, sheet.height, partial(_table, label, sheet, options), sheet.name in hidden)
        for label, sheet in zip(labels, found, strict=True)
    ]


def _is_panic(error: BaseException) -> bool:
    """The library's own failures are no Exception, and their class cannot be imported."""
    return type(error).__name__ == "PanicException"


def _parts(archive: zipfile.ZipFile, member: zipfile.ZipInfo, end: bytes) -> Iterator[bytes]:
    """A member's XML in large parts, each of which stops at the end of an element."""
    rest = b""
    with archive.open(member) as file:
        while part := file.read(1 << 24):
            whole, _, rest = (rest + part).rpartition(end)
            yield whole + end if whole else b""
    yield rest


def _check_size(name: str, archive: zipfile.ZipFile, limits: Limits) -> None:
    """Before the library makes room for every cell up to the farthest one."""
    limits.check(name, bytes=sum(member.file_size for member in archive.infolist()))
    cells = 0
    for member in (member for member in archive.infolist() if "worksheets/" in member.filename):
        height, letters = 1, {b"Z"}
        for part in _parts(archive, member, b">"):
            height = max(height, *map(int, re.findall(rb'row r="(\d{1,12})"', part)), 1)
            letters.update(re.findall(rb'c r="([A-Z]{2,3})\d+"[^>/]*>', part))
        widest = max(letters, key=lambda column: (len(column), column))
        cells += height * sum((letter - 64) * 26**power for power, letter in enumerate(reversed(widest)))
        limits.check(name, rows=height, cells=cells)


def _check_shared_text(name: str, archive: zipfile.ZipFile, limits: Limits) -> None:
    """A workbook stores each text once, and the library copies it into every cell that has it."""
    members = archive.infolist()
    shared = (member for member in members if member.filename.lower().endswith("sharedstrings.xml"))
    parts = (part for member in shared for part in _parts(archive, member, b"si>"))
    lengths = np.array([len(text) for part in parts for text in re.split(rb"</(?:\w+:)?si>|<si/>", part)[:-1]] or [0])
    if lengths.max() <= _SHORT_TEXT:
        return
    size, most = 0, min(limits.bytes, _MOST_SPELLED_OUT + 3 * sum(member.file_size for member in members))
    for member in (member for member in members if "worksheets/" in member.filename):
        for part in _parts(archive, member, b"c>"):
            used = np.array(re.findall(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d{1,9})""", part), np.int64)
            if (size := size + lengths.take(used, mode="clip").sum()) > most:
                raise InputError(
                    f"{name} repeats long texts in so many cells that they come to over {most:,} bytes, which is the "
                    "limit. Delete that column, and save it again."
                )


def _table(name: str, sheet: CalamineSheet, options: Options) -> Table:
    try:
        rows = sheet.to_python(skip_empty_area=False)
    except BaseException as error:
        if not isinstance(error, ValueError | OverflowError) and not _is_panic(error):
            raise
        raise InputError(f"{name} has a cell that cannot be read, such as a date far outside the calendar.") from None
    head = [[_text(cell) for cell in row] for row in rows[:HEAD_ROWS]]
    lines = np.arange(1, len(rows) + 1, dtype=np.int32)
    if lists.are_lists(head, options):
        table = lists.folded(name, pa.array([[_text(cell) for cell in row] for row in rows]), lines, options)
        return replace(table, form="workbook")
    start, header = find_header(head, options.like)
    if start == len(rows):
        raise InputError(f"{name} has a header but no rows.")
    columns = [pa.array([_text(cell) for cell in column], pa.string()) for column in zip(*rows[start:], strict=True)]
    findings = title_lines(name, head[: start - bool(header)], lines)
    return Table(name, numbered(columns), header, lines[start:], findings=findings, form="workbook")


def _text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
