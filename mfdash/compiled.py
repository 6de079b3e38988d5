"""The decorator for every numba kernel, and the few primitives that kernels in different files share."""

import os
import stat
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np

# numba's cache watches only a kernel's own file. Naming each kernel after the shared files makes it watch them too,
# so a kernel may call what is here, in lanes.py or in its own file, and nothing else.
_SHARED = (Path(__file__), Path(__file__).with_name("lanes.py"))
_STAMP = f"{zlib.crc32(b''.join(file.read_bytes() for file in _SHARED)):08x}"
# All of fastmath but the promise that nothing is infinite or NaN: divergence checks and top-N lists rely on those.
_FASTMATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def _can_cache() -> bool:
    try:
        numba.njit(cache=True)(_can_cache)
    except RuntimeError:
        return False
    return True


def _ensure_cache() -> bool:
    """In a read-only install without a home folder, cache among the temporary files. Child processes follow suit."""
    if not _can_cache() and os.name == "posix":
        with suppress(OSError):
            folder = Path(tempfile.gettempdir(), f"mfdash-kernels-{os.getuid()}")
            folder.mkdir(0o700, exist_ok=True)
            found = folder.lstat()
            if (found.st_uid, found.st_mode & ~stat.S_ISGID) != (os.getuid(), stat.S_IFDIR | 0o700):
                folder = Path(tempfile.mkdtemp())  # a cache holds code, so nobody else may be able to write to it
            os.environ["NUMBA_CACHE_DIR"] = numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
    return _can_cache()


_CACHE = _ensure_cache()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial function that releases the GIL. `mfdash.parallel` spreads it over the cores."""
    function.__qualname__ += _STAMP
    return numba.njit(nogil=True, cache=_CACHE, fastmath=_FASTMATH, error_model="numpy")(function)


@kernel
def dot(left: np.ndarray, right: np.ndarray) -> np.float32:
    total = np.float32(0)
    for at in range(len(left)):
        total += left[at] * right[at]
    return total


@kernel
def scramble(counter: int) -> np.uint64:
    """64 random bits that depend on the counter alone (SplitMix64), and so not on which thread asks."""
    bits = np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def admit(scores: np.ndarray, ids: np.ndarray, score: float, id: int) -> None:
    """Put an entry in place of the worst of a list that is kept as a heap, with its worst first."""
    at, child = 0, 1
    while child < len(scores):
        if child + 1 < len(scores):
            child += _is_worse(scores[child + 1], ids[child + 1], scores[child], ids[child])
        if not _is_worse(scores[child], ids[child], score, id):
            break
        scores[at], ids[at] = scores[child], ids[child]
        at, child = child, 2 * child + 1
    scores[at], ids[at] = score, id


@kernel
def put_best_first(scores: np.ndarray, ids: np.ndarray) -> None:
    """Sort the heap that `admit` keeps."""
    for last in range(len(scores) - 1, 0, -1):
        score, id = scores[last], ids[last]
        scores[last], ids[last] = scores[0], ids[0]
        admit(scores[:last], ids[:last], score, id)


@kernel
def _is_worse(score: float, id: int, other_score: float, other_id: int) -> bool:
    return (score < other_score) | ((score == other_score) & (id > other_id))
