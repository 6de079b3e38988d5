"""What `read` takes, and how much of it."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

from mfdash.errors import InputError


@dataclass(frozen=True)
class Upload:
    """A file that is already in memory."""

    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class NamedFile:
    """A file on disk that goes by another name than its own, as a kept upload does."""

    name: str
    path: os.PathLike[str]


# A path, a database address, an Upload or a NamedFile; a table of pandas, Polars or Arrow; a sparse matrix; or a list
# of any of these with the same columns.
Source = Any


def is_address(source: Source) -> bool:
    return isinstance(source, str) and bool(re.match(r"[A-Za-z][\w+]+://", source))


def without_password(address: str) -> str:
    """Also for one that is malformed, which no parser of addresses would take."""
    address = re.sub(r"(?i)(?<=[?&;])[^=&;]*(password|pwd|secret|token|odbc_connect)[^=&;]*=[^&]*&?", "", address)
    return re.sub(r"(?s)(://[^:/]*):.*@", r"\1@", address).rstrip("?&")


def source_name(source: Source) -> Any:
    """What to pass to `read` to find it again, without any password. None for what is only in memory."""
    if isinstance(source, list | tuple):
        names = [source_name(part) for part in source]
        return None if None in names or not names else names[0] if len(names) == 1 else names
    if isinstance(source, Upload | NamedFile):
        return source.name
    if is_address(source):
        return without_password(source)
    return str(source) if isinstance(source, str | os.PathLike) else None


@dataclass(frozen=True)
class Limits:
    """The most that one file may hold. MovieLens 32M has 0.9 GB, 32 million rows and 128 million cells."""

    bytes: int = 2_000_000_000  # after unpacking too
    rows: int = 100_000_000
    columns: int = 50_000
    cells: int = 400_000_000  # a tenth of this in a workbook, whose cells take far more memory
    field: int = 1_000_000  # bytes in one cell

    def check(self, name: str, **found: int) -> None:
        for measure, amount in found.items():
            if amount > (most := getattr(self, measure)):
                what = f"a field of over {most:,} bytes" if measure == "field" else f"over {most:,} {measure}"
                raise InputError(f"{name} holds {what}, which is the limit.")


LIMITS = Limits()
