"""Serial kernels on every core. numba's own `parallel=True` can abort a process in which two jobs run at once."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from mfdash import machine

Task = TypeVar("Task")
Result = TypeVar("Result")


def threads() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS where that is set."""
    asked = os.environ.get("NUMBA_NUM_THREADS", "")
    return max(int(asked), 1) if asked.isdecimal() else machine.cores()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(4 * (os.cpu_count() or 1), thread_name_prefix="mfdash")


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy's BLAS, which numba calls, must be loaded to be found

    return ThreadpoolController()


_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_holders = 0


def _after_fork() -> None:
    """The child has none of the pool's threads, and one of them may have held the lock."""
    global _blas_lock
    _pool.cache_clear()
    _blas_lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, so that sums keep one order on any machine. The last job to leave restores it."""
    global _blas_holders
    with _blas_lock:
        if not _blas_holders:
            _blas_limit.enter_context(_blas().limit(limits=1, user_api="blas"))
        _blas_holders += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders -= 1
            if not _blas_holders:
                _blas_limit.close()


def each(work: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    """`work` of every task, in order. The caller works too, so calls can nest and a busy pool only slows them."""
    pending = list(enumerate(tasks))
    if len(pending) == 1:
        with serial_blas():
            return [work(pending[0][1])]
    results: list[Any] = [None] * len(pending)
    queue = iter(pending)

    def drain() -> None:
        for place, task in queue:
            results[place] = work(task)

    with serial_blas():
        helpers = [_pool().submit(drain) for _ in range(min(threads(), len(pending)) - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def over(bounds: Iterable[int], work: Callable[..., Result], *arguments: Any) -> list[Result]:
    """`work(start, stop, *arguments)` for each pair of neighbouring bounds."""
    return each(lambda span: work(*span, *arguments), pairwise(bounds))


def blocks(count: int, size: int) -> list[int]:
    """Bounds that cut `count` rows into blocks of `size`. They never depend on the number of threads."""
    return [*range(0, count, size), count]


def balanced(indptr: np.ndarray, row_cost: int = 8, grain: int = 50_000) -> list[int]:
    """Bounds that cut sparse rows into an even number of blocks of like work, whatever the number of threads."""
    work = indptr + row_cost * np.arange(len(indptr))
    parts = 1 if work[-1] < grain // 5 else 2 * min(64, 1 + int(work[-1]) // (2 * grain))
    cuts = np.searchsorted(work, np.linspace(0, work[-1], parts + 1)[1:-1])
    return sorted({0, *cuts.tolist(), len(indptr) - 1})


def product(left: Any, right: np.ndarray, rows: int = 1024) -> np.ndarray:
    """`left @ right` in float32, for a dense or CSR `left`, by blocks of rows."""
    result = np.empty((left.shape[0], right.shape[1]), np.float32)
    if not isinstance(left, np.ndarray):
        right = np.ascontiguousarray(right)

    def fill(start: int, stop: int) -> None:
        result[start:stop] = left[start:stop] @ right

    over(blocks(left.shape[0], rows), fill)
    return result
