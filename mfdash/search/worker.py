"""An object in a child process, on one thread.

There a library can compile, hang or crash without touching the dashboard, no two OpenMP runtimes meet, and Stop is
immediate. `multiprocessing` would not do: it runs the caller's main script again.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import IO, Any

from mfdash.errors import InputError

ONE_THREAD = (
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_ENDED = object()


class Stopped(Exception):
    """The user asked to stop."""


class Failed(InputError):
    """The child refused the work, or died of it."""


class Worker:
    def __init__(self, kind: type, stop: threading.Event) -> None:
        self._stop = stop
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | dict.fromkeys(ONE_THREAD, "1") | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._replies: queue.SimpleQueue = queue.SimpleQueue()
        threading.Thread(target=_relay, args=[self._process.stdout, self._replies], daemon=True).start()
        self._write(kind)

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, method: str, *arguments: Any) -> None:
        """Start a call, whose result `receive` waits for."""
        self._write((method, arguments))

    def answers_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self._replies.empty() and time.monotonic() < deadline and not self._stop.wait(0.05):
            pass
        return not self._replies.empty()

    def receive(self) -> Any:
        while not self._stop.is_set():
            with suppress(queue.Empty):
                reply = self._replies.get(timeout=0.05)
                if reply is _ENDED:
                    self._replies.put(_ENDED)
                    raise Failed(f"Its process ended with code {self._process.wait()}, perhaps for lack of memory.")
                if isinstance(reply, Failed):
                    raise reply
                return reply
        raise Stopped

    def call(self, method: str, *arguments: Any) -> Any:
        self.send(method, *arguments)
        return self.receive()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()

    def _write(self, message: Any) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):  # `receive` reports a child that has died
            _post(message, self._process.stdin)


def _post(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _relay(pipe: IO[bytes], messages: queue.SimpleQueue) -> None:
    try:
        with pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(pipe))  # only ever from our own parent or child
    finally:
        messages.put(_ENDED)


def serve() -> None:
    """The child's side. It ends as soon as its parent does, even in the middle of a call."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the replies
    calls: queue.SimpleQueue = queue.SimpleQueue()

    def listen() -> None:
        try:
            _relay(sys.stdin.buffer, calls)
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    host = calls.get()()
    while True:
        method, arguments = calls.get()
        try:
            reply = getattr(host, method)(*arguments)
        except Exception as error:
            reply = Failed(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")
        _post(reply, replies)
