import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.api.search import compare_indexes
from mfdash.data.sample import generate, generate_shop
from mfdash.data.source import Upload
from mfdash.models.presets import PRESETS
from mfdash.models.ratings import learners
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training import estimate
from mfdash.training.plan import planned

DATA = generate(users=4000, items=2500, ratings=250_000).data


@pytest.mark.parametrize("preset", [name for name, preset in PRESETS.items() if not preset.is_simple])
def test_the_estimate_of_memory_is_near_the_peak(preset):
    settings = {"factors": 32, "epochs": 10, "regularization": PRESETS[preset].defaults.get("regularization")}
    settings["ranking"] = "rating"
    mfdash.fit(DATA.take(slice(0, 500)), preset, **settings)  # compiling has its own memory
    tracemalloc.start()
    mfdash.fit(DATA, preset, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.6 < estimate.cost(DATA, planned(Settings(preset, **settings), DATA)).bytes / peak < 3


def test_the_estimate_for_a_blend_of_events_is_near_the_peak():
    data = generate_shop(events=60_000).data
    mfdash.fit(generate_shop(events=20_000).data, epochs=1)
    tracemalloc.start()
    mfdash.fit(data, epochs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.6 < estimate.cost(data, planned(Settings(epochs=1), data)).bytes / peak < 3


@pytest.mark.parametrize(("preset", "free"), [("bayes", 0.1), (None, 0.5)])
def test_a_job_that_cannot_fit_is_refused_and_the_remedy_works(preset, free, monkeypatch):
    monkeypatch.setattr(estimate, "free_memory", lambda: free * 1e9)
    with pytest.raises(mfdash.InputError, match=rf"would need about .* {free} GB is free") as refusal:
        mfdash.train(DATA, preset, factors=2048, epochs=1)
    factors = int(re.search(r"factors=(\d+)", str(refusal.value))[1])
    estimate.check_memory(DATA, planned(Settings(preset, factors=factors, epochs=1), DATA))
    if preset:  # the default's remedy, with more memory, is a fit of several minutes
        assert mfdash.fit(DATA, preset, factors=factors, epochs=1).model.settings.factors == factors


def test_a_file_or_a_comparison_of_indexes_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr("mfdash.data.reading.opening.files._KEPT_UNMEASURED", 10**6)
    for module in ("data.reading.opening.files", "search.comparison"):
        monkeypatch.setattr(f"mfdash.{module}.free_memory", lambda: 6e6)
    with pytest.raises(mfdash.InputError, match="What would fit: a file of 2 MB"):
        mfdash.read(Upload("large.csv", b"user,item\n" + b"1,2\n" * 10**6))
    with pytest.raises(mfdash.InputError, match="about 1,000 would fit"):
        compare_indexes(np.ones((5000, 100)))


def test_items_with_two_rows_each_start_from_few_factors_and_have_no_next_factors(monkeypatch):
    rng, item = np.random.default_rng(0), np.arange(3000).repeat(2)
    rows = {"user": item // 20 + rng.integers(5, size=len(item)), "item": item, "time": 1_600_000_000 + 3600 * item}
    data = mfdash.read(pd.DataFrame(rows | {"rating": rng.integers(1, 6, len(item))}))
    monkeypatch.setattr(learners, "MANY_IDS", 1000)
    monitor = Monitor()
    mfdash.fit(data, holdout="latest", monitor=monitor)
    assert [trial.settings["factors"] for trial in monitor.log.trials if trial.metric == "rmse"] == [4, 16]
    assert not monitor.log.next_points
    assert [one.status for one in monitor.log.worth if one.signal == "next"] == ["no gain"]
