import os
import subprocess
import sys

WARM_UP = """
from mfdash.compiled import kernel

@kernel
def twice(number):
    return 2 * number

def warm_up():
    twice(1)
    print("server" if "mfdash.workspace.kernels" in __import__("sys").modules else "child", len(twice.stats.cache_hits))
"""
SERVER = "from mfdash.workspace import kernels; kernels.WARM_UP = 'tiny'; kernels.prepare()"


def test_a_child_compiles_when_the_cache_is_cold_and_only_then(tmp_path):
    (tmp_path / "tiny.py").write_text(WARM_UP)
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def start():
        return subprocess.check_output([sys.executable, "-c", SERVER], env=environment, text=True).splitlines()

    assert start() == ["child 0", "server 1"]
    assert start() == ["server 1"]
