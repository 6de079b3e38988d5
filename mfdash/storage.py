"""Dataclasses to and from one zip of JSON and NumPy arrays, without pickle.

The reader is led by the type that the caller expects, never by names in the file.
"""

import dataclasses
import json
import os
import types
import typing
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from mfdash.errors import InputError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"

Record = TypeVar("Record")
Place = str | os.PathLike[str]


@contextmanager
def replacing(path: Place) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    target = Path(path)
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Could not write {target.name}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def save(record: Any, path: Place) -> None:
    with replacing(path) as file:
        write(record, file)


def write(record: Any, file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        kind = type(record).__name__
        manifest = {
            "format": "mfdash",
            "version": FORMAT_VERSION,
            "kind": kind,
            "content": _pack(record, kind, archive),
        }
        archive.writestr(MANIFEST, json.dumps(manifest))


def load(source: Place | IO[bytes], kind: type[Record]) -> Record:
    name = Path(source).name if isinstance(source, str | os.PathLike) else "The file"
    try:
        with zipfile.ZipFile(source) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["version"] > FORMAT_VERSION:
                raise InputError(f"{name} was saved by a newer mfdash (format {manifest['version']}). Upgrade mfdash.")
            if manifest["kind"] != kind.__name__:
                raise InputError(f"{name} does not hold a saved {kind.__name__.lower()}.")
            return _unpack(manifest["content"], kind, archive)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Could not open {name}: {error.strerror}.") from error
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError) as error:
        raise InputError(f"{name} is damaged, cut off or not an mfdash file.") from error


def _pack(value: Any, name: str, archive: zipfile.ZipFile) -> Any:
    if dataclasses.is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__} | _pack(parts, name, archive)
    if isinstance(value, pd.Index):
        text = pa.array(value.to_list(), pa.large_string())
        _, ends, utf8 = text.buffers()
        parts = {"offsets": np.frombuffer(ends, np.int64, len(text) + 1), "utf8": np.frombuffer(utf8, np.uint8)}
        return _pack(parts, name, archive)
    if isinstance(value, np.ndarray):
        with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, value, allow_pickle=False)
        return f"{name}.npy"
    if isinstance(value, dict):
        return {key: _pack(part, f"{name}/{key}", archive) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_pack(part, f"{name}/{place}", archive) for place, part in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _unpack(packed: Any, kind: Any, archive: zipfile.ZipFile) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if packed is None:
        return None
    if origin in (types.UnionType, typing.Union):
        named = [one for one in arguments if dataclasses.is_dataclass(one) and one.__name__ == packed["type"]]  # type: ignore[union-attr]
        return _unpack(packed, (named or arguments)[0], archive)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind)
        return kind(**{key: _unpack(part, hints[key], archive) for key, part in packed.items() if key != "type"})
    if kind is pd.Index:
        ends, utf8 = (_unpack(packed[part], np.ndarray, archive) for part in ("offsets", "utf8"))
        text = pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(utf8))
        text.validate(full=True)
        return pd.Index(pd.array(text, dtype="str"))
    if kind is np.ndarray:
        with archive.open(packed) as member:
            return np.lib.format.read_array(member, allow_pickle=False)
    if origin is dict:
        return {key: _unpack(part, arguments[1], archive) for key, part in packed.items()}
    if origin in (list, tuple):
        return origin(_unpack(part, arguments[0], archive) for part in packed)
    return packed
