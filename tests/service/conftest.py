from types import SimpleNamespace

import pytest

import mfdash
from mfdash.data.sample import generate_shop
from tests.live import Postgres


@pytest.fixture(scope="session")
def shop():
    """Order lines, their items, and a model of all but the last three weeks."""
    lines, items = generate_shop(events=30_000, items=300).frames()
    old = lines[lines["time"] < "2024-11-10"]
    return SimpleNamespace(lines=lines, old=old, items=items, model=mfdash.fit(mfdash.read(old, items)))


@pytest.fixture
def saved(shop, tmp_path):
    shop.model.save(tmp_path / "shop.mfdash")
    return tmp_path / "shop.mfdash"


@pytest.fixture(scope="session")
def postgres():
    cluster = Postgres()
    cluster.start()
    yield cluster
    cluster.stop()
    cluster.remove()


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_store(request):
    """Makes what to pass as --store."""
    return request.getfixturevalue("postgres").new_database if request.param == "postgresql" else lambda: None
