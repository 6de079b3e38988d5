import pytest

from mfdash.data.sample import generate
from mfdash.models.settings import Settings
from mfdash.training.train import train


@pytest.fixture(scope="session")
def small():
    return generate(users=50, items=60, ratings=900).data


@pytest.fixture(scope="session")
def small_run(small):
    return train(small, Settings(factors=3, epochs=6))
