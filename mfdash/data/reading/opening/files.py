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
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from mfdash.data.reading.opening import frames
from mfdash.data.reading.opening.database import query_rows
from mfdash.data.reading.opening.delimited import read_delimited
from mfdash.data.reading.opening.members import Member, joined_tables, main_table, named_for
from mfdash.data.reading.opening.records import arrays_as_text, read_records
from mfdash.data.reading.options import Options
from mfdash.data.reading.table import Table
from mfdash.data.source import Limits, NamedFile, Source, Upload, is_address, without_password
from mfdash.errors import InputError
from mfdash.machine import free_memory

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_ENCODINGS = [*_UNICODE, "cp1250", "cp1251", "cp1252", "cp1254", "cp932", "cp949", "big5", "gb18030"]
_UNPACKERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_NO_TABLE = re.compile(r"(^|/)(\.|__MACOSX|readme|licen[cs]e)|\.(md|pdf|html?|png|jpe?g|pl|sh|py|docx?)$|/$", re.I)
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    OverflowError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    pa.ArrowException,
)
_NOT_TABLES = {
    rb"(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)": "a web page or XML, not a table. Export it as CSV",
    rb"(\xef\xbb\xbf)?version https://git-lfs": "a Git LFS pointer, not the data. Fetch that with `git lfs pull`",
    rb"SQLite format 3\0": 'a SQLite database. Read it as sqlite:///PATH, with query="select ..."',
}
_PART, _KEPT_UNMEASURED = 1 << 23, 1 << 27
_MEMORY_A_BYTE = 3  # the least that a byte of a file has been seen to take, while it is read
_MOST_MEMBERS = 10_000


def open_main(source: Source, options: Options) -> tuple[str, Table, list[Member]]:
    """The source's name, its table of ratings or events, and all the files or sheets that came with that."""
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources or any(isinstance(part, list | tuple | dict) for part in sources):
        raise InputError("A list must hold files or tables. Put rows in a DataFrame first.")
    if options.query is not None and not any(map(is_address, sources)):
        raise InputError("query= needs a database address, such as sqlite:///shop.db, in place of the file.")
    opened = [_open(part, options) for part in sources]
    name = opened[0][0] + f" and {len(opened) - 1} more" * (len(opened) > 1)
    tables = [main_table(*one, options.member, options.limits) for one in opened]
    return name, joined_tables(name, tables, options.limits), [member for _, members in opened for member in members]


def open_table(source: Source, role: str, limits: Limits, encoding: str | None = None) -> Table:
    """An ordinary table, with no lists for lines. In a zip or a workbook, that of the "ratings", "item" or "user"."""
    options = Options(layout="long", encoding=encoding, limits=limits)
    if role not in ("item", "user"):
        return open_main(source, options)[1]
    name, members = _open(source, options)
    return main_table(name, named_for(members, role)[:1] or members, None, limits)


def _open(source: Source, options: Options) -> tuple[str, list[Member]]:
    """The source's name, and the tables in it: one, unless it is a zip or a workbook."""
    limits = options.limits
    if is_address(source) or frames.is_in_memory(source):
        name = without_password(source) if is_address(source) else type(source).__name__
        rows = query_rows(source, options.query, limits) if is_address(source) else source
        return name, [Member("", 0, lambda: _checked(frames.from_memory(name, rows, options), limits))]
    if isinstance(source, Upload):
        limits.check(source.name, bytes=len(source.content))
        return source.name, _members(source.name, partial(io.BytesIO, source.content), options)
    if isinstance(source, NamedFile):
        return source.name, _members(source.name, lambda: Path(source.path).open("rb"), options)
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
    return path.name, _members(path.name, lambda: path.open("rb"), options)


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


def _members(name: str, opened: Callable[[], IO[bytes]], options: Options, nested: bool = False) -> list[Member]:
    with _plain_errors(name):
        with opened() as file:
            start = file.read(8)
        if not start.startswith((b"PK\x03\x04", b"PK\x05\x06", b"\xd0\xcf\x11\xe0")):
            unpack = next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)
            return [Member("", 0, partial(_table, name, opened, unpack, options))]
        content = _content(name, opened, None, options.limits)
        archive = zipfile.ZipFile(io.BytesIO(content)) if start.startswith(b"PK") else None
        if archive is None or "xl/workbook.xml" in archive.namelist():
            from mfdash.data.reading.opening.workbook import sheets

            return [replace(one, load=partial(_sheet, one, options.limits)) for one in sheets(name, content, options)]
    inside = [member for member in archive.infolist() if is_table_name(member.filename)]
    if nested or len(inside) > _MOST_MEMBERS:
        raise InputError(f"{name} is a zip within a zip, or holds over {_MOST_MEMBERS:,} files. Unpack it first.")
    return [Member(one.filename, one.file_size, partial(_unzipped, archive, one, options)) for one in inside]


def is_table_name(name: str) -> bool:
    """False for a README, a licence, a picture and the like."""
    return not _NO_TABLE.search(name)


def _sheet(sheet: Member, limits: Limits) -> Table:
    return _checked(sheet.load(), limits)


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo, options: Options) -> Table:
    name = PurePosixPath(member.filename).name
    options.limits.check(name, bytes=member.file_size)
    try:
        archive.open(member).close()
    except (RuntimeError, ValueError, OSError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{name} is damaged, locked with a password, or packed in an unusual way. Unpack it first."
        ) from error
    return main_table(name, _members(name, partial(archive.open, member), options, nested=True), None, options.limits)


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


def _table(name: str, opened: Callable[[], IO[bytes]], unpack: Callable[..., Any] | None, options: Options) -> Table:
    with _plain_errors(name):
        content = _content(name, opened, unpack, options.limits)
        if content.startswith(b"PAR1"):
            return _checked(frames.from_parquet(name, content, options), options.limits)
    for start, what in _NOT_TABLES.items():
        if re.match(start, content[:1000], re.IGNORECASE):
            raise InputError(f"{name} is {what}.")
    content, encoding, doubt = _utf8(name, content, options)
    content = arrays_as_text(content) or content
    if re.match(rb"\s*\Z", content):
        raise InputError(f"{name} is empty.")
    if content.startswith(b"%%MatrixMarket"):
        with _plain_errors(name):
            table = frames.from_matrix_market(name, content, options.limits)
    elif re.match(rb'\s*((//|#|```).*\s+)*(\[\s*)?\{\s*["\'}]', content[:10_000]):
        table = replace(read_records(name, content, options.limits), form="JSON file")
    else:
        table = read_delimited(name, content, options)
    table.encoding, table.warnings = encoding, doubt + table.warnings
    return _checked(table, options.limits)


def _utf8(name: str, content: bytes, options: Options) -> tuple[bytes, str, list[str]]:
    """The text, the encoding that it was in, and a warning if that is a guess. Unicode needs no word from anyone."""
    found = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_ENCODINGS, compat_names=False)[
        "encoding"
    ]
    before = options.like.encoding if options.like and options.like.encoding not in _UNICODE else None
    encoding = found if found in _UNICODE else options.encoding or before or found
    if encoding is None:
        raise InputError(f"{name} is a binary file, not a table. Use CSV or other text, .xlsx, Parquet or JSON Lines.")
    if found in ("ascii", "utf-8"):
        encoding = "utf-8"
    else:
        content = content.decode(encoding, errors="replace").encode(errors="replace")
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content
    if found in _UNICODE or options.encoding or before == found or not (odd := re.search(rb"[\x80-\xff]", content)):
        return content, encoding, []
    start = max(content.rfind(b"\n", 0, odd.start()) + 1, odd.start() - 60)
    number, line = content.count(b"\n", 0, start) + 1, content[start : start + 160].partition(b"\n")[0]
    doubt = (
        f"{name} is not Unicode, so its encoding is a guess: {encoding}. Line {number:,} then reads "
        f"{line.decode(errors='ignore')!r}. If that is wrong, name the encoding with encoding=."
    )
    return content, encoding, [doubt]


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
