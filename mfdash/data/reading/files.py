"""Any source as tables. A file's form is told by its first bytes, never by its name."""

import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import chardet
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mfdash.data.reading.delimited import read_delimited
from mfdash.data.reading.frames import from_frame, from_parquet
from mfdash.data.reading.members import Member, choose
from mfdash.data.reading.records import read_records
from mfdash.data.reading.table import Table
from mfdash.data.source import Limits, Source, Upload
from mfdash.errors import InputError
from mfdash.machine import free_memory

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030"]
_UNPACKERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_NO_TABLE = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e)|\.(md|pdf|html?|png|jpe?g|pl|sh|py|docx?)$|/$", re.I)
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    pa.ArrowException,
)
_PART, _KEPT_UNMEASURED = 1 << 23, 1 << 27
_MEMORY_A_BYTE = 3  # the least that a byte of a file has been seen to take, while it is read
_MOST_MEMBERS = 10_000


def open_source(source: Source, limits: Limits) -> tuple[str, list[Member]]:
    """The source's name, and the tables in it: one, unless it is a zip or a workbook."""
    if isinstance(source, pd.DataFrame):
        return "DataFrame", [Member("", 0, lambda: _checked(from_frame("DataFrame", source, limits), limits))]
    if isinstance(source, Upload):
        limits.check(source.name, bytes=len(source.content))
        return source.name, _members(source.name, partial(io.BytesIO, source.content), limits)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    path = Path(source).expanduser()
    try:
        if not path.is_file():
            raise InputError(
                f"{path} is a folder: name a file in it." if path.is_dir() else f"There is no file {path}."
            )
    except OSError as error:
        raise InputError(f"Could not open {path.name[:80]}: {error.strerror}.") from error
    limits.check(path.name, bytes=path.stat().st_size)
    return path.name, _members(path.name, lambda: path.open("rb"), limits)


def open_table(source: Source, role: str, limits: Limits) -> Table:
    return choose(*open_source(source, limits), role).load()


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(f"Could not open {name}: {error.strerror}.") from error
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{name} is damaged or cut off. Export or download it again.") from error


def _members(name: str, opened: Callable[[], IO[bytes]], limits: Limits, nested: bool = False) -> list[Member]:
    with _plain_errors(name):
        with opened() as file:
            start = file.read(8)
        if not start.startswith((b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")):
            unpack = next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)
            return [Member("", 0, partial(_table, name, opened, unpack, limits))]
        content = _content(name, opened, None, limits)
        archive = zipfile.ZipFile(io.BytesIO(content)) if start.startswith(b"PK") else None
        if archive is None or "xl/workbook.xml" in archive.namelist():
            from mfdash.data.reading.workbook import sheets

            return [Member(one.name, one.size, partial(_sheet, one, limits)) for one in sheets(name, content, limits)]
    inside = [member for member in archive.infolist() if not _NO_TABLE.search(member.filename)]
    if nested or len(inside) > _MOST_MEMBERS:
        raise InputError(f"{name} is a zip within a zip, or holds over {_MOST_MEMBERS:,} files. Unpack it first.")
    return [Member(one.filename, one.file_size, partial(_unzipped, archive, one, limits)) for one in inside]


def _sheet(sheet: Member, limits: Limits) -> Table:
    return _checked(sheet.load(), limits)


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo, limits: Limits) -> Table:
    name = PurePosixPath(member.filename).name
    limits.check(name, bytes=member.file_size)
    try:
        archive.open(member).close()
    except (RuntimeError, ValueError, OSError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} is damaged, locked with a password, or packed in an unusual way. Unpack it first."
        ) from error
    return choose(name, _members(name, partial(archive.open, member), limits, nested=True), "main").load()


def _content(name: str, opened: Callable[[], IO[bytes]], unpack: Callable[..., Any] | None, limits: Limits) -> bytes:
    """All the bytes. A large file is measured before it is kept, so that refusing it takes little memory."""
    parts: list[bytes] = []
    size = lines = 0
    with opened() as packed, unpack(packed) if unpack else packed as file:
        while part := file.read(_PART):
            size += len(part)
            lines += part.count(b"\n") if b"\n" in part else part.count(b"\r")
            limits.check(name, bytes=size, rows=lines - 1)
            parts = [*parts, part] if size <= _KEPT_UNMEASURED else []
    if size <= _KEPT_UNMEASURED:
        return b"".join(parts)
    if (needed := _MEMORY_A_BYTE * size) > (free := free_memory()):
        raise InputError(
            f"Reading {name} would need about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. What "
            f"would fit: a file of {free / _MEMORY_A_BYTE / 1e6:,.0f} MB; or a cluster, with `mfdash train --spark`."
        )
    with opened() as packed, unpack(packed) if unpack else packed as file:
        return file.read(size)


def _table(name: str, opened: Callable[[], IO[bytes]], unpack: Callable[..., Any] | None, limits: Limits) -> Table:
    with _plain_errors(name):
        content = _content(name, opened, unpack, limits)
        if content.startswith(b"PAR1"):
            return _checked(from_parquet(name, content, limits), limits)
    content = _utf8(name, content)
    if re.match(rb"\s*\Z", content):
        raise InputError(f"{name} is empty.")
    if re.match(rb"\s*<(!doctype|html|\?xml)", content, re.IGNORECASE):
        raise InputError(f"{name} is a web page or XML, not a table. Export it as CSV.")
    is_json = re.match(rb'\s*((//|#|```).*\s+)*(\[\s*)?\{\s*["\'}]', content[:10_000])
    return _checked((read_records if is_json else read_delimited)(name, content, limits), limits)


def _utf8(name: str, content: bytes) -> bytes:
    encoding = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{name} is a binary file, not a table. Use CSV or other text, .xlsx, Parquet or JSON Lines.")
    if encoding != "utf-8":
        content = content.decode(encoding, errors="replace").encode()
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def _checked(table: Table, limits: Limits) -> Table:
    if not len(table) or not table.cells.num_columns:
        raise InputError(f"{table.name} has no rows.")
    limits.check(table.name, rows=len(table), columns=table.cells.num_columns)
    for column in table.cells.columns:
        for part in column.chunks:
            text = part.dictionary if pa.types.is_dictionary(part.type) else part
            if text.type in (pa.string(), pa.large_string()) and text.nbytes > limits.field:
                limits.check(table.name, field=pc.max(pc.binary_length(text)).as_py() or 0)
    return table
