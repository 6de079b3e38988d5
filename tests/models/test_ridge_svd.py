import numpy as np
import pytest

from mfdash.data.interactions import Interactions
from mfdash.data.sample import generate
from mfdash.models import spectrum
from mfdash.models.histories import Histories
from mfdash.models.ridge_svd import RidgeSvd
from mfdash.models.weighting import Weighting


def scores(data, rank, penalty=0.3, damping=0.0, boost=0.0):
    scorer = RidgeSvd.of(spectrum.decompose(data, rank, damping, Weighting(), 0), rank, penalty, boost, Weighting())
    return scorer.queries(Histories.of(data, np.arange(len(data.users)))) @ scorer.item_vectors.T


@pytest.mark.parametrize(("users", "items"), [(90, 40), (40, 90)])
def test_at_full_rank_it_is_ease_on_the_scaled_touches(users, items):
    data = generate(users=users, items=items, ratings=900, kind="events").data
    touches = data.matrix().toarray().astype(float)
    popularity = touches.sum(axis=0) + 2
    scaled = touches * np.maximum(touches.sum(axis=1), 1)[:, None] ** -0.25 * popularity**-0.25
    strengths = np.linalg.svd(scaled, compute_uv=False)
    strengths = strengths[strengths**2 > 1e-5 * strengths[0] ** 2]
    inverse = np.linalg.inv(scaled.T @ scaled + 0.5 * strengths[0] * strengths[-1] * np.eye(len(popularity)))
    ease = (touches * popularity**-0.25) @ (-inverse / np.diag(inverse)) * popularity**0.35
    found = scores(data, rank=100, penalty=0.5, damping=0.25, boost=0.1)
    np.testing.assert_allclose(found[touches == 0], ease[touches == 0], atol=5e-3)


def test_the_randomised_decomposition_agrees_with_the_exact_one(monkeypatch):
    data = generate(users=700, items=500, ratings=25_000, kind="events").data
    exact = scores(data, rank=8)
    monkeypatch.setattr(spectrum, "EXACT_SIDE", 0)
    rough = scores(data, rank=8)
    assert 0 < np.abs(rough - exact).max() < 0.02 * np.abs(exact).max()


def test_a_row_without_weight_teaches_nobody():
    data = generate(users=60, items=40, ratings=800, kind="events").data
    others = data.user > 0
    muted = data.with_log(weight=others.astype(np.float32))
    change = np.abs(scores(muted, 5) - scores(data.take(others), 5))[1:].max()
    assert change < 1e-3 < np.abs(scores(data, 5) - scores(data.take(others), 5))[1:].max()


def test_weighting_by_count_by_age_and_by_dislike():
    pairs = Interactions(np.array([0, 3, 4]), np.arange(4), np.float32([1, 3, 9, 7]), np.array([10, 20, 20, 5]))
    np.testing.assert_allclose(Weighting(count_power=1).weights(pairs), [np.log2(4 / 3), 1, 2, 1], 1e-6)
    np.testing.assert_allclose(Weighting(memory=2).weights(pairs), [0.5, 1, 1, 1])
    np.testing.assert_allclose(Weighting(disliked=0.25, cut=5).weights(pairs), [0.25, 0.25, 1, 1])
