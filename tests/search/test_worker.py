"""The child process in which an index is built."""

import multiprocessing
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import mfdash
from mfdash.search.worker import Failed, Stopped, Worker


def test_stop_ends_a_call_that_would_never_return():
    with Worker(threading.Event, stop := threading.Event()) as worker:
        assert worker.call("is_set") is False
        threading.Timer(0.2, stop.set).start()
        with pytest.raises(Stopped):
            worker.call("wait")
    assert not multiprocessing.active_children()


def test_closing_in_the_middle_of_a_large_message_does_not_hang():
    with Worker(bytearray, threading.Event()) as worker:
        worker.call("extend", bytes(30_000_000))
        worker.send("copy")
    assert not multiprocessing.active_children()


def test_an_error_is_passed_on_and_the_child_goes_on():
    with Worker(list, threading.Event()) as worker:
        with pytest.raises(Failed, match="IndexError"):
            worker.call("pop")
        assert worker.call("copy") == []


def test_a_script_without_a_main_guard_runs_once_and_its_child_has_one_thread(tmp_path):
    (tmp_path / "probe.py").write_text(
        "import numpy, threadpoolctl\n"
        "class Probe:\n"
        "    def threads(self): return {pool['num_threads'] for pool in threadpoolctl.threadpool_info()}\n"
    )
    (script := tmp_path / "script.py").write_text(
        "import threading, probe\n"
        "from mfdash.search.worker import Worker\n"
        "print('started')\n"
        "with Worker(probe.Probe, threading.Event()) as worker: print(worker.call('threads'))\n"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(mfdash.__file__).parents[1])}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\n{1}\n", "")
