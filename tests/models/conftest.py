import numpy as np
import pandas as pd
import pytest

from mfdash.data.dataset import Dataset
from mfdash.data.events import Events
from mfdash.data.tags import Tags


@pytest.fixture
def toy():
    """A dozen users with every kind of column: times, weights, attributes, unrated touches, and ids without rows."""
    rng = np.random.default_rng(0)
    user, item = np.nonzero(rng.random((12, 9)) < 0.6)
    time = rng.integers(0, 6, len(user)) * 20 * 86_400
    order = np.lexsort((time, user))
    value = np.where(rng.random(len(user)) < 0.1, np.nan, rng.integers(1, 6, len(user)))
    owner, tag = np.nonzero(rng.random((13, 3)) < 0.6)
    return Dataset(
        "ratings",
        pd.Index([f"u{number}" for number in range(13)]),
        pd.Index([f"i{number}" for number in range(10)]),
        Events(
            user[order].astype(np.int32),
            item[order].astype(np.int32),
            value.astype(np.float32),
            time[order],
            rng.uniform(0.5, 3, len(user)).astype(np.float32),
        ),
        user_tags=Tags(pd.Index(["a", "b", "c"]), owner.astype(np.int32), tag.astype(np.int32)),
    )


@pytest.fixture
def slope():
    """The gradient of a function of no arguments in an array that it reads, by central differences."""

    def differences(function, array, step=1e-5):
        gradient = np.zeros(array.shape)
        for place in np.ndindex(array.shape):
            middle = array[place]
            array[place] = middle + step
            above = function()
            array[place] = middle - step
            gradient[place] = (above - function()) / (2 * step)
            array[place] = middle
        return gradient

    return differences
