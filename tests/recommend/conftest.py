from functools import cache

import numpy as np
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.models.presets import PRESETS


@pytest.fixture(scope="session")
def planted():
    """The built-in sample."""
    return generate()


@pytest.fixture(scope="session")
def trained(planted):
    """The default model, on the built-in sample."""
    return mfdash.fit(planted.data, factors=16, epochs=60)


@pytest.fixture(scope="session")
def small():
    """Fits any preset on a little data that has every kind of row: weighted, unrated, dated and tagged."""

    @cache
    def fit(preset, kind="ratings", **settings):
        data = generate(1, users=120, items=90, ratings=3000, kind=kind).data
        random = np.random.default_rng(0)
        value = np.where(random.random(len(data)) < 0.05, np.nan, data.value) if kind == "ratings" else data.value
        data = data.with_log(value=value.astype(np.float32), weight=random.uniform(0.5, 2, len(data)).astype("f"))
        data = data.take((data.user != 5) & (data.item != 5))  # ids that are known only from a side file
        defaults = PRESETS[preset].defaults
        numbers = {"factors": 8, "epochs": 10, "regularization": defaults.get("regularization")}
        return mfdash.fit(data, preset, **{name: numbers[name] for name in numbers.keys() & defaults} | settings)

    return fit
