"""Containers' limits, and machines on which nothing can be cached."""

import os
import subprocess
import sys

import psutil
import pytest

from mfdash import machine, parallel

GB = 2**30
V1 = "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n"
LAYOUTS = {
    "v2": ("0::/\n", {"memory.max": 3 * GB, "cpu.max": "250000 100000"}),
    "v2, limited from above": (
        "0::/a/b\n",
        {"a/memory.max": 3 * GB, "a/b/memory.max": "max", "a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"},
    ),
    "v1": (V1, {"memory/memory.limit_in_bytes": 3 * GB, "cpu/cpu.cfs_quota_us": 150, "cpu/cpu.cfs_period_us": 50}),
}


@pytest.fixture
def contain(tmp_path, monkeypatch):
    """A machine of 64 cores and 100 GB, with these files about its control groups."""

    def write(membership, files):
        for name, text in (files | {"membership": membership}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}")

    memory = psutil.virtual_memory()._replace(available=100 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    machine.cores.cache_clear()
    yield write
    machine.cores.cache_clear()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_containers_limits_are_seen(contain, layout):
    contain(*LAYOUTS[layout])
    assert parallel.threads() == 3
    assert machine.free_memory() == pytest.approx(3 * GB - psutil.Process().memory_info().rss, abs=GB / 50)


def test_no_limit_is_not_taken_for_one(contain):
    contain(V1, {"memory/memory.limit_in_bytes": 2**63 - 4096, "cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 50})
    assert (parallel.threads(), machine.free_memory()) == (64, 100 * GB)


@pytest.mark.parametrize("temporary", [True, False])
def test_kernels_run_where_no_usual_cache_can_be_written(temporary, tmp_path):
    script = """
import os, sys, tempfile, numpy
make = os.makedirs
def read_only(path, *arguments, **options):
    if not str(path).startswith(sys.argv[1]):
        raise PermissionError(path)
    make(path, *arguments, **options)
os.makedirs, tempfile.tempdir = read_only, sys.argv[1]
from mfdash.compiled import dot
print(dot(*numpy.ones((2, 3), "f")))
"""
    folder = tmp_path if temporary else tmp_path / "missing"
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True)
    assert done.stdout.strip() == "3.0", done.stderr
    assert any(tmp_path.rglob("*.nbi")) == temporary
