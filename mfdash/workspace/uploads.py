"""The files that a data set was read from. Each is kept once, for as long as any draft names it."""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mfdash import storage
from mfdash.errors import InputError

DRAFT = "draft"  # the label under which a Draft is attached to its data set


@dataclass(frozen=True)
class KeptFile:
    name: str
    digest: str = ""  # of an upload's bytes; empty for a file that stays where the local user has it
    path: str = ""
    query: str = ""  # for the rows of a database, which `name` gives without its password


@dataclass(frozen=True)
class Draft:
    """Files by what they hold, and all that the user has said about reading them."""

    files: dict[str, list[KeptFile]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    base: str = ""  # a data set that stands in for the main file, where that was never kept
    previous: str = ""  # the data set that this is a change of

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()[:16]

    @property
    def has_rows(self) -> bool:
        return bool(self.base or self.files.get("source"))

    def changed(self, files: dict[str, list[KeptFile]] | None = None, **options: Any) -> "Draft":
        """An empty list removes files, and None an option."""
        return replace(
            self,
            files={name: kept for name, kept in (self.files | (files or {})).items() if kept},
            options={name: value for name, value in (self.options | options).items() if value is not None},
        )


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def path_of(folder: Path, digest: str) -> Path:
    return folder / f"{Path(digest).name}.upload"


def kept_in(folder: Path) -> list[Path]:
    return list(folder.glob("*.upload"))


def sweep(folder: Path) -> None:
    """Remove the uploads that no draft names."""
    named = set()
    for record in folder.glob(f"*.{DRAFT}.mfdash"):
        with suppress(InputError):
            named |= {kept.digest for files in storage.load(record, Draft).files.values() for kept in files}
    for upload in kept_in(folder):
        if upload.stem not in named:
            with suppress(OSError):
                upload.unlink()
