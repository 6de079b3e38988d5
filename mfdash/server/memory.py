"""Giving freed memory back to the system, which glibc does not do unasked."""

import ctypes
import gc
import os
import platform

_M_ARENA_MAX = -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def use_one_heap() -> None:
    """Call before threads start or Arrow is imported: each would get heaps that `give_back` cannot empty."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def give_back() -> None:
    import pyarrow as pa

    gc.collect()
    pa.default_memory_pool().release_unused()
    if _glibc:
        _glibc.malloc_trim(0)
