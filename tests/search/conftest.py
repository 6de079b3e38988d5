import numpy as np
import pytest

import mfdash
from mfdash.data.sample import generate


@pytest.fixture(scope="session")
def skewed():
    """Clustered vectors whose norms vary widely, as a recommender's do."""
    random = np.random.default_rng(1)
    vectors = random.normal(size=(12, 40))[random.integers(12, size=1500)] + random.normal(size=(1500, 40))
    return (vectors * random.lognormal(0, 0.6, (1500, 1))).astype(np.float32)


@pytest.fixture(scope="session")
def films():
    return generate(users=240, items=700, ratings=8000).data


@pytest.fixture(scope="session")
def film_model(films):
    return mfdash.fit(films, factors=6, epochs=10)


@pytest.fixture(scope="session")
def rating_model(films):
    return mfdash.fit(films, factors=6, epochs=10, ranking="rating")
