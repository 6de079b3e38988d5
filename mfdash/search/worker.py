"""An object in a child process, on one thread.

There a library can compile, hang or crash without touching the dashboard, no two OpenMP runtimes meet, and Stop is
immediate.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from importlib import import_module
from multiprocessing.synchronize import Semaphore
from types import ModuleType
from typing import Any

from mfdash.errors import InputError

ONE_THREAD = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
POLL_SECONDS = 0.05
DIED = "Its process ended abruptly, perhaps for lack of memory."

_starting = threading.Lock()
_child: dict[str, Any] = {}


class Stopped(Exception):
    """The user asked to stop."""


class Failed(InputError):
    """The child refused the work, or died of it."""


class Worker:
    """Takes one call at a time."""

    def __init__(self, kind: type, stop: threading.Event) -> None:
        context = multiprocessing.get_context("spawn")
        self._stop, self._computing = stop, context.Semaphore(0)
        # The class goes by name, so that NumPy is not imported before its threads are limited.
        self._pool = ProcessPoolExecutor(1, context, _set_up, (kind.__module__, kind.__name__, self._computing))
        with _main_script_hidden():
            self._pid = self._pool.submit(os.getpid)
        self._reply: Future[Any] = self._pid

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, method: str, *arguments: Any) -> None:
        """Start a call, whose result `receive` waits for."""
        try:
            self._reply = self._pool.submit(_call, method, *arguments)
        except BrokenExecutor:
            raise Failed(DIED) from None

    def answers_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (self._reply.done() or self._stop.is_set()) and time.monotonic() < deadline:
            wait([self._reply], POLL_SECONDS)
        return self._reply.done()

    def receive(self) -> Any:
        self.answers_within(float("inf"))
        if self._stop.is_set():
            raise Stopped
        try:
            return self._reply.result()
        except BrokenExecutor:
            raise Failed(DIED) from None
        except Exception as error:
            raise Failed(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}") from error

    def call(self, method: str, *arguments: Any) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def close(self) -> None:
        """Kill the child while it computes or idles. In the middle of a message, that would hang the pool."""
        while not (self._reply.done() or self._computing.acquire(timeout=POLL_SECONDS)):
            pass
        if not self._pid.exception():
            for process in multiprocessing.active_children():
                if process.pid == self._pid.result():
                    process.kill()
        self._pool.shutdown()


@contextmanager
def _main_script_hidden() -> Iterator[None]:
    """A spawned child runs its parent's main script again, and few scripts guard against that."""
    with _starting:
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main


def _set_up(module: str, name: str, computing: Semaphore) -> None:
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    for stream in (1, 2):  # what a library prints must not get into the parent's JSON
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _child.update(object=getattr(import_module(module), name)(), computing=computing)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(method: str, *arguments: Any) -> Any:
    _child["computing"].release()
    try:
        return getattr(_child["object"], method)(*arguments)
    finally:
        _child["computing"].acquire()
