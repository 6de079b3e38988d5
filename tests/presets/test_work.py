"""N(u) must cost time in proportion to a history. Work is counted, as lines run by the uncompiled kernels."""

import sys

import numpy as np
import pandas as pd
import pytest
from numba.extending import is_jitted

import mfdash
from mfdash import parallel
from mfdash.lanes import LANES
from mfdash.models.presets import PRESETS
from mfdash.models.ratings import gibbs_kernels, sgd, sgd_kernels

PLAIN_LANES = {
    "load": lambda rows, row, at: rows[row, at : at + LANES].copy(),
    "store": lambda rows, row, at, values: rows[row, at : at + LANES].__setitem__(..., values),
    "prefetch": lambda rows, row, at: None,
    "prefetch_flat": lambda array, place: None,
    "splat": np.float32,
    "total": np.sum,
}


@pytest.fixture
def uncompiled(monkeypatch):
    monkeypatch.setattr(parallel, "threads", lambda: 1)
    for module in (gibbs_kernels, sgd_kernels, sgd):
        for name, value in list(vars(module).items()):
            if name in PLAIN_LANES:
                monkeypatch.setattr(module, name, PLAIN_LANES[name])
            elif is_jitted(value) and value.__module__.endswith("_kernels"):
                monkeypatch.setattr(module, name, value.py_func)


def lines_run(preset, ratings):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "user": ["heavy"] * ratings + list("abcde"),
            "item": [*range(ratings), *range(5)],
            "rating": rng.integers(1, 6, ratings + 5),
        }
    )
    data, lines = mfdash.read(rows, kind="ratings"), 0

    def count(frame, event, argument):
        nonlocal lines
        lines += 1
        return count

    settings = {"factors": 1, "epochs": 1, "regularization": PRESETS[preset].defaults.get("regularization")}
    before = sys.gettrace()
    sys.settrace(lambda frame, *_: count if frame.f_code.co_filename.endswith("_kernels.py") else None)
    try:
        mfdash.fit(data, preset, ranking="rating", **settings)
    finally:
        sys.settrace(before)
    return lines


@pytest.mark.parametrize("preset", [name for name, preset in PRESETS.items() if "implicit" in preset.terms])
def test_twice_the_history_is_twice_the_work(uncompiled, preset):
    short, long = lines_run(preset, 5_000), lines_run(preset, 10_000)
    assert short > 10 * 5_000
    assert long / short == pytest.approx(2, abs=0.1)
