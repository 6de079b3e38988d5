"""Giving freed memory back to the system, which glibc does not do unasked."""

import ctypes
import gc
import platform

_M_ARENA_MAX = -8
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def use_one_heap() -> None:
    """Call before threads start. By default they get heaps of their own, whose ends `give_back` cannot reach."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)


def give_back() -> None:
    import pyarrow as pa

    gc.collect()
    pa.default_memory_pool().release_unused()
    if _glibc:
        _glibc.malloc_trim(0)
