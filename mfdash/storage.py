"""Dataclasses to and from one zip of JSON and NumPy arrays, without pickle. docs/format.md describes it.

The reader is led by the type that the caller expects, and takes no size on trust. A record is saved under its class's
`tag`, or else its name. A base class with `of_tag` stands for any of its kinds.
"""

import dataclasses
import io
import json
import math
import os
import stat
import time
import types
import typing
import uuid
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from mfdash import migration
from mfdash.checks import require
from mfdash.errors import InputError
from mfdash.machine import free_memory

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
LARGEST_MANIFEST = 32 * 2**20
ELSEWHERE = {"type": "elsewhere"}

Record = TypeVar("Record")
Place = str | os.PathLike[str]

_hints = cache(typing.get_type_hints)


@contextmanager
def replacing(path: Place, make_folder: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk.

    A symbolic link is followed, and the file that is replaced passes on its permissions and, if it may, its owner.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{uuid.uuid4().hex}.part"
    try:
        if make_folder:
            target.parent.mkdir(0o700, parents=True, exist_ok=True)
        old = _replaced(target)
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
            if old:
                _inherit(draft, old)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Could not write {Path(path).name}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _replaced(target: Path) -> os.stat_result | None:
    try:
        old = target.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(old.st_mode):
        raise InputError(f"Could not write {target.name}: it exists, and is not an ordinary file.")
    return old


def _inherit(draft: Path, old: os.stat_result) -> None:
    mode = stat.S_IMODE(old.st_mode)
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    if draft.stat().st_gid != old.st_gid:  # what one group was allowed must not pass to another
        mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # some file systems have no modes
        draft.chmod(mode)


def sweep(folder: Path) -> None:
    """Remove the drafts that a killed process left. A recent one may belong to a process that is still writing."""
    for draft in folder.glob(".*.part"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > 600:
                draft.unlink()


def save(record: Any, path: Place, appendix: Any = None) -> None:
    with replacing(path) as file:
        write(record, file, appendix=appendix)


def as_bytes(record: Any, appendix: Any = None) -> bytes:
    write(record, file := io.BytesIO(), appendix=appendix)
    return file.getvalue()


def array_bytes(*parts: Any) -> int:
    """The size of all the arrays in these records."""
    return sum({id(array): array.nbytes for array in _arrays(parts)}.values())


def _arrays(part: Any) -> Iterator[np.ndarray]:
    if dataclasses.is_dataclass(part):
        part = [getattr(part, field.name) for field in dataclasses.fields(part)]
    if isinstance(part, dict | list | tuple):
        for inner in part.values() if isinstance(part, dict) else part:
            yield from _arrays(inner)
    elif isinstance(part, np.ndarray):
        yield part
    elif isinstance(part, sparse.csr_array):
        yield from (part.data, part.indices, part.indptr)


def write(record: Any, file: IO[bytes], elsewhere: Any = None, appendix: Any = None) -> None:
    """`elsewhere` is a part of the record that is saved in another file, and so is only marked in this one.

    `appendix` is a second record that holds the first, as a run holds its model. It is left out if it is too long.
    """
    with zipfile.ZipFile(file, "w") as archive:
        kind = _tag(type(record))
        content = _Writer(archive, elsewhere).pack(record, kind)
        parts = {"format": "mfdash", "version": FORMAT_VERSION, "kind": kind, "content": content}
        extra = {} if appendix is None else {"appendix": _Writer(archive, record).pack(appendix, "appendix")}
        if len(manifest := json.dumps(parts | extra)) > LARGEST_MANIFEST:
            manifest = json.dumps(parts)
        if len(manifest) > LARGEST_MANIFEST:
            raise InputError(f"This {kind.lower()} has too long a record of training to be saved. Use fewer epochs.")
        archive.writestr(zipfile.ZipInfo(MANIFEST), manifest)


def load(
    source: Place | IO[bytes],
    kind: type[Record],
    name: str | None = None,
    check: Callable[[Record], None] | None = None,
    elsewhere: Any = None,
    skip: Collection[str] = (),
) -> Record:
    """`check` raises a ValueError if the parts don't fit together. Fields named in `skip` keep their defaults."""
    with _reading(source, name, elsewhere, skip) as reader:
        record = reader.unpack(reader.content(kind), kind)
        if check:
            check(record)
    return record


def load_appendix(source: Place | IO[bytes], kind: type[Record], main: Any, name: str | None = None) -> Record | None:
    """The record that was saved along with `main`, the one that `load` gave, or None if there was none."""
    with _reading(source, name, main, ()) as reader:
        packed = reader.manifest().get("appendix")
        return packed and reader.unpack(packed, kind)


@contextmanager
def _reading(source: Place | IO[bytes], name: str | None, elsewhere: Any, skip: Collection[str]) -> Iterator["_Reader"]:
    name = name or (Path(source).name if isinstance(source, str | os.PathLike) else "The file")
    damaged = InputError(f"{name} is damaged, cut off or not an mfdash file.")
    with ExitStack() as stack:
        try:
            file = stack.enter_context(Path(source).open("rb")) if isinstance(source, str | os.PathLike) else source
        except OSError as error:
            raise InputError(f"Could not open {name}: {error.strerror}.") from error
        try:
            yield _Reader(stack, file, name, elsewhere, skip)
        except _Refusal as refusal:
            raise InputError(str(refusal)) from None
        except Exception as error:  # zipfile, json, NumPy and Arrow have a dozen ways to report nonsense
            raise damaged from error


class _Refusal(Exception):
    pass


@dataclasses.dataclass
class _Writer:
    archive: zipfile.ZipFile
    elsewhere: Any
    _packed: dict[int, tuple[str, dict]] = dataclasses.field(default_factory=dict)

    def pack(self, value: Any, name: str) -> Any:
        if dataclasses.is_dataclass(value):
            if value is self.elsewhere:
                return ELSEWHERE
            if id(value) in self._packed:  # a part that two others share is saved once
                first, record = self._packed[id(value)]
                record["$id"] = first
                return {"type": record["type"], "$ref": first}
            parts = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
            record = {"type": _tag(type(value))} | self.pack(parts, name)
            self._packed[id(value)] = name, record
            return record
        if isinstance(value, sparse.csr_array):
            return self.pack({part: getattr(value, part) for part in ("data", "indices", "indptr", "shape")}, name)
        if isinstance(value, pd.Index):
            text = pa.array(value.to_list(), pa.large_string())
            _, ends, utf8 = text.buffers()
            parts = {"offsets": np.frombuffer(ends, np.int64, len(text) + 1), "utf8": np.frombuffer(utf8, np.uint8)}
            return self.pack(parts, name)
        if isinstance(value, np.ndarray):
            with self.archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, value, version=(1, 0), allow_pickle=False)
            return f"{name}.npy"
        if isinstance(value, dict):
            return {key: self.pack(part, f"{name}/{key}") for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [self.pack(part, f"{name}/{place}") for place, part in enumerate(value)]
        return value.item() if isinstance(value, np.generic) else value


class _Reader:
    def __init__(self, stack: ExitStack, file: IO[bytes], name: str, elsewhere: Any, skip: Collection[str]) -> None:
        self._name, self._elsewhere, self._skip = name, elsewhere, skip
        self._shared: dict[str, Any] = {}
        self._unread = file.seek(0, os.SEEK_END)
        if self._unread > LARGEST_MANIFEST and self._unread > (free := free_memory()):
            raise _Refusal(f"{name} is too large: it needs {self._unread / 1e9:.1f} GB, and {free / 1e9:.1f} are free.")
        self._archive = stack.enter_context(zipfile.ZipFile(file))

    def manifest(self) -> dict[str, Any]:
        if self._archive.getinfo(MANIFEST).file_size > LARGEST_MANIFEST:
            raise _Refusal(f"{self._name} is too large: its manifest is over {LARGEST_MANIFEST // 2**20} MB.")
        with self._open(MANIFEST) as member:
            return json.loads(member.read())

    def content(self, kind: type) -> Any:
        manifest = self.manifest()
        require(manifest["format"] == "mfdash" and manifest["version"] >= 1)
        if (version := int(manifest["version"])) > FORMAT_VERSION:
            raise _Refusal(f"{self._name} was saved by a newer mfdash (format {version}). Upgrade mfdash to open it.")
        if manifest["kind"] != _tag(kind):
            raise _Refusal(f"{self._name} does not hold a saved {_tag(kind).lower()}.")
        return manifest["content"] if version == FORMAT_VERSION else migration.upgraded(manifest["content"])

    def unpack(self, packed: Any, kind: Any) -> Any:
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if origin in (types.UnionType, typing.Union):
            return self.unpack(packed, next(one for one in arguments if _suits(packed, one)))
        if packed == ELSEWHERE and type(self._elsewhere) is kind:
            return self._elsewhere
        require(_suits(packed, kind))
        if hasattr(kind, "of_tag") or dataclasses.is_dataclass(kind):
            return self._record(packed, kind)
        if kind is sparse.csr_array:
            matrix = kind(tuple(self._array(packed[part]) for part in ("data", "indices", "indptr")), packed["shape"])
            matrix.check_format(full_check=True)
            return matrix
        if kind is pd.Index:
            return self._text(self._array(packed["offsets"]), self._array(packed["utf8"]))
        if kind is np.ndarray:
            return self._array(packed)
        if origin is dict:
            return {key: self.unpack(part, arguments[1]) for key, part in packed.items()}
        if origin in (list, tuple):
            kinds = arguments[:1] * len(packed) if origin is list or arguments[-1] is ... else arguments
            return origin(self.unpack(part, one) for part, one in zip(packed, kinds, strict=True))
        return packed

    def _record(self, packed: dict, expected: Any) -> Any:
        if "$ref" in packed:
            record = self._shared[packed["$ref"]]
        else:
            kind = expected.of_tag(packed["type"]) if hasattr(expected, "of_tag") else expected
            names = [name for name in packed if name not in ("type", "$id", *self._skip)]
            record = kind(**{name: self.unpack(packed[name], _hints(kind)[name]) for name in names})
            if "$id" in packed:
                self._shared[packed["$id"]] = record
        require(isinstance(record, expected))
        return record

    def _open(self, name: str) -> IO[bytes]:
        """Nothing is compressed or read twice, so all that is read fits in the size of the file."""
        member = self._archive.getinfo(name)
        if member.compress_type != zipfile.ZIP_STORED:
            raise _Refusal(f"{self._name} has been compressed by another program. Use the file that mfdash saved.")
        self._unread -= member.file_size
        require(self._unread >= 0)
        return self._archive.open(member)

    def _array(self, name: str) -> np.ndarray:
        with self._open(name) as member:
            require(np.lib.format.read_magic(member) == (1, 0))
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            require(dtype.kind in "biuf" and dtype.isnative)
            require(member.tell() + math.prod(shape) * dtype.itemsize == self._archive.getinfo(name).file_size)
            member.seek(0)
            return np.lib.format.read_array(member, allow_pickle=False)

    def _text(self, ends: np.ndarray, utf8: np.ndarray) -> pd.Index:
        require(ends.dtype == np.int64 and ends.ndim == 1 and len(ends) > 0)
        text = pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(utf8))
        text.validate(full=True)
        return pd.Index(pd.array(text, dtype="str"))


def _tag(kind: type) -> str:
    tag = vars(kind).get("tag")
    return tag if isinstance(tag, str) else kind.__name__


def _suits(packed: Any, kind: Any) -> bool:
    """Whether a value from the manifest has the outward form of this type."""
    origin = typing.get_origin(kind) or kind
    if origin is typing.Literal:
        return packed in typing.get_args(kind)
    if hasattr(kind, "of_tag"):
        return isinstance(packed, dict)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return isinstance(packed, dict) and packed.get("type") == _tag(kind)
    forms = {pd.Index: dict, sparse.csr_array: dict, np.ndarray: str, tuple: list, float: int | float, Any: object}
    return isinstance(packed, forms.get(origin, origin))
