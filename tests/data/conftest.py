import numpy as np
import pandas as pd
import pytest

from mfdash.data.source import Upload


@pytest.fixture
def upload():
    def make(text, name="ratings.csv", encoding="utf-8"):
        return Upload(name, text if isinstance(text, bytes) else text.encode(encoding))

    return make


@pytest.fixture
def ratings():
    """Makes a clean table of distinct pairs, with whole-number ids, stars and epoch seconds."""

    def make(rows=600, users=40, items=60, seed=0, levels=(1, 2, 3, 4, 5), shares=None):
        rng = np.random.default_rng(seed)
        pairs = rng.choice(users * items, rows, replace=False)
        stars = rng.choice(levels, rows, p=None if shares is None else np.divide(shares, sum(shares)))
        time = rng.integers(1_400_000_000, 1_700_000_000, rows)
        return pd.DataFrame({"user": pairs // items + 1, "item": pairs % items + 101, "rating": stars, "time": time})

    return make


@pytest.fixture
def triples():
    """{(user, item): value} of a data set, or of the first three columns of a DataFrame. None stands for NaN."""

    def make(rows):
        frame = rows if isinstance(rows, pd.DataFrame) else rows.frame
        found = frame.iloc[:, :3].itertuples(index=False)
        return {(str(user), str(item)): None if np.isnan(value) else float(value) for user, item, value in found}

    return make
