import numpy as np
import pytest

from mfdash.data.read import read
from mfdash.data.sample import generate
from mfdash.data.sample.choices import FIRST, LAST


@pytest.fixture(scope="module")
def sample():
    return generate()


@pytest.mark.parametrize(
    ("users", "items", "rows"), [(10, 10, 100), (300, 20, 900), (5, 4000, 9000), (900, 900, 250_000)]
)
@pytest.mark.parametrize("kind", ["ratings", "events"])
def test_any_shape_gives_the_data_set_that_its_files_would(users, items, rows, kind):
    sample = generate(1, users, items, rows, kind)
    assert len(sample.data) == rows
    assert read(*sample.frames()).digest == sample.data.digest


def test_one_seed_gives_one_sample(sample):
    assert generate().data.digest == sample.data.digest != generate(1).data.digest
    assert "Generated" in sample.data.name
    assert sample.data.titles.is_unique


def test_honest_ratings_follow_the_planted_formula(sample):
    data, truth = sample.data, sample.truth
    user, item = data.user, data.item
    days = (data.time - (np.bincount(user, data.time) / data.user_counts)[user]) / 86_400
    dev = np.sign(days) * np.abs(days) ** 0.4
    period = (data.time - FIRST) * truth.item_drift.shape[1] // (LAST - FIRST)
    taste = truth.user_factors[user] + truth.taste_drift[user] * dev[:, None]
    expected = truth.mean + truth.user_bias[user] + truth.user_drift[user] * dev + truth.item_bias[item]
    expected += truth.item_drift[item, period] + (taste * truth.item_factors[item]).sum(axis=1)
    unclipped = (truth.cheats[user] == "") & (expected > 2) & (expected < 3.5)
    errors = ((data.value - expected) / np.sqrt(truth.user_noise[user] ** 2 + 0.5**2 / 12))[unclipped]
    assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=0.03)


def test_people_watch_what_suits_them_and_what_is_popular(sample):
    data, truth = sample.data, sample.truth
    watched = data.matrix() @ truth.item_factors / data.user_counts[:, None]
    assert np.corrcoef(watched.ravel(), truth.user_factors.ravel())[0, 1] > 0.4
    assert np.sort(data.item_counts)[-120:].sum() > 0.4 * len(data)


def test_pushers_all_give_their_targets_five_stars(sample):
    data, truth = sample.data, sample.truth
    aimed = (truth.cheats[data.user] == "push") & np.isin(data.item, truth.pushed)
    assert data.value[aimed].tolist() == [5] * (np.sum(truth.cheats == "push") * len(truth.pushed)) != []
