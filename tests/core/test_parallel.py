import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from mfdash import parallel

TWO_AT_ONCE = """
from concurrent.futures import ThreadPoolExecutor
import mfdash
from mfdash.data.sample import generate

data = generate(users=300, items=200, ratings=12_000).data
def lists(name):
    return mfdash.fit(data, name, factors=8, epochs=10).recommend()
names = ["bayes", "bayes", "svd++", "als"]
together = list(ThreadPoolExecutor(4).map(lists, names))
assert all(found.equals(lists(name)) for found, name in zip(together, names))
"""


def test_jobs_at_once_finish_with_their_own_results_under_the_workqueue_layer():
    environment = os.environ | {"NUMBA_THREADING_LAYER": "workqueue"}
    subprocess.run([sys.executable, "-c", TWO_AT_ONCE], env=environment, check=True)


def test_nested_calls_keep_their_order_and_pass_on_errors():
    assert parallel.each(lambda n: sum(parallel.each(abs, range(n))), range(50)) == [sum(range(n)) for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        parallel.each(lambda n: 1 / n, range(-20, 20))


@pytest.mark.skipif(sys.platform == "darwin", reason="There, NumPy and SciPy use Accelerate.")
def test_blas_gets_its_threads_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "scipy_openblas" in pool["filepath"]}

    parallel.each(abs, [0])  # loads SciPy's BLAS
    with threadpool_limits(2, "blas"):
        with parallel.serial_blas():
            parallel.each(abs, [0])
            assert threads() == {1}
        assert threads() == {2}


def test_products_by_blocks():
    rng = np.random.default_rng(0)
    left, right = rng.random((70, 9)) * (rng.random((70, 9)) < 0.3), rng.random((9, 4))
    for form in (left, sparse.csr_array(left)):
        np.testing.assert_allclose(parallel.product(form, right, rows=16), left @ right, rtol=1e-5)
