"""Gets the kernels ready while the server runs. Compiling holds the GIL, so it is left to a child process."""

import os
import subprocess
import sys
import threading
from importlib import import_module
from typing import Any

WARM_UP = "mfdash.training.warmup"

# The child takes our path, since a checkout may not be installed, and ends when the server does.
_CHILD = """
import os, signal, sys, threading
sys.path[:] = {path!r}
signal.signal(signal.SIGINT, signal.SIG_DFL)
import psutil
threading.Thread(target=lambda: (psutil.Process({server}).wait(), os._exit(1)), daemon=True).start()
from {module} import warm_up
warm_up()
"""

compiling = threading.Event()


class _NotCached(BaseException):
    pass


def prepare() -> None:
    """Load every kernel from the cache. At the first that is missing, have a child fill the cache, and start over."""
    from numba.core import event

    warm_up = import_module(WARM_UP).warm_up
    thread = threading.current_thread()

    class Alarm(event.Listener):
        def on_start(self, _: Any) -> None:
            if threading.current_thread() is thread:
                raise _NotCached

        def on_end(self, _: Any) -> None:
            pass

    try:
        with event.install_listener("numba:compile", Alarm()):
            warm_up()
    except _NotCached:
        compiling.set()
        try:
            _compile_elsewhere()
        finally:
            compiling.clear()
        warm_up()


def _compile_elsewhere() -> None:
    code = _CHILD.format(path=sys.path, server=os.getpid(), module=WARM_UP)
    subprocess.run([sys.executable, "-c", code], stdin=subprocess.DEVNULL, check=False)
