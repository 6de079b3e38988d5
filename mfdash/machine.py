"""What this machine has to spare."""

import math
from pathlib import Path

import psutil

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> float:
    """psutil sees the machine, so a container's limit is read apart."""
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    in_container = int(limit) - psutil.Process().memory_info().rss if limit.isdigit() else math.inf
    return min(psutil.virtual_memory().available, in_container)
