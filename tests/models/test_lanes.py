import numba
import numpy as np
import pytest

from mfdash.lanes import LANES, load, load_row, prefetch, splat, store, table, total, width_of


@pytest.mark.parametrize(("columns", "width"), [(1, 16), (16, 16), (17, 32), (102, 112)])
def test_a_table_is_zeros_in_whole_aligned_lanes(columns, width):
    rows = table(5, columns)
    assert rows.shape == (5, width)
    assert rows.ctypes.data % 64 == 0
    assert not rows.any()


def test_lanes_compute_what_numpy_does():
    @numba.njit
    def mix(rows):
        prefetch(rows, 1, LANES)
        result = load(rows, 0, 0) * load(rows, 1, LANES) - splat(2.5)
        result += load(rows, 2, 0) + load(rows, 2, LANES)
        store(rows, 1, 0, result)
        return total(result)

    rows = np.random.default_rng(0).standard_normal((3, 2 * LANES), np.float32)
    expected = rows.copy()
    expected[1, :LANES] = rows[0, :LANES] * rows[1, LANES:] - 2.5 + rows[2, :LANES] + rows[2, LANES:]
    assert mix(rows) == pytest.approx(expected[1, :LANES].sum(), rel=1e-5)
    np.testing.assert_allclose(rows, expected, atol=1e-5)


@pytest.mark.parametrize("columns", [16, 48])
def test_whole_rows_compute_what_numpy_does(columns):
    @numba.njit
    def mix(rows, width):
        result = np.float32(3) * load_row(rows, 0, width) - load_row(rows, 1, width) / load_row(rows, 2, width)
        store(rows, 1, 0, result)
        return total(result)

    rows = np.random.default_rng(0).uniform(1, 2, (3, columns)).astype(np.float32)
    expected = np.array([rows[0], 3 * rows[0] - rows[1] / rows[2], rows[2]])
    assert mix(rows, width_of(rows)) == pytest.approx(expected[1].sum(), rel=1e-5)
    np.testing.assert_allclose(rows, expected, atol=1e-5)
