"""What this machine has to spare. psutil and os see the whole machine, so a container's limits are read apart."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def free_memory() -> float:
    """In bytes."""
    limits = [
        limit for folder in _groups("memory") for limit in _numbers(folder, "memory.max", "memory.limit_in_bytes")
    ]
    return min(psutil.virtual_memory().available, min(limits, default=math.inf) - psutil.Process().memory_info().rss)


@cache
def cores() -> int:
    """How many this process can keep busy."""
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _groups("cpu"):
        if len(share := _numbers(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")) == 2:
            counts.append(math.ceil(share[0] / share[1]))
    return min(counts)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of those above it, under cgroup v2 or v1."""
    for line in _text(MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root, path = CGROUPS / controller if controllers else CGROUPS, Path(group.lstrip("/"))
            yield from (root / part for part in (path, *path.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """The numbers in whichever of these files exist. No limit is written as "max" or -1, and gives none."""
    return [int(word) for name in names for word in _text(folder / name).split() if word.isdigit()]


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text()
    return ""
