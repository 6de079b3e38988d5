import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import mfdash
from mfdash import lanes
from mfdash.data.sample import generate
from mfdash.models.bpr_kernels import rank_epoch

DATA = generate(users=300, items=150, ratings=9000, kind="events").data


@pytest.fixture(scope="module")
def model():
    return mfdash.fit(DATA, "bpr", factors=12, epochs=200, regularization=0.02, learning_rate=0.05)


def test_a_step_is_the_gradient_of_its_triple():
    """Of two items, the one that a user has not touched is their only rival. The second user's steps weigh nothing."""
    data = mfdash.read(pd.DataFrame({"user": ["a", "b"], "item": ["x", "y"]}), kind="events")
    rng, (users, items) = np.random.default_rng(0), (lanes.table(2, 20), lanes.table(2, 20))
    users[:, :20], items[:, :20] = rng.normal(0, 0.4, (2, 2, 20))
    taste, (good, bad) = users[0].astype(float), items.astype(float)
    rank_epoch(data, np.float32([2, 0]), users, items, tuple(np.float32([0.05, 0.5, 0.3])), rng)
    wrong = expit(-taste @ (good - bad))
    np.testing.assert_allclose(users[0], taste + 0.1 * (wrong * (good - bad) - 0.3 * taste), atol=1e-6)
    np.testing.assert_allclose(items[0], good + 0.1 * (wrong * taste - 0.3 * good), atol=1e-6)
    np.testing.assert_allclose(items[1], bad + 0.1 * (-wrong * taste - 0.3 * bad), atol=1e-6)


def test_planted_groups_are_found_on_data_that_is_cut_into_blocks():
    rng = np.random.default_rng(0)
    own = np.arange(2500)[:, None] % 8 == np.arange(400) % 8
    user, item = np.nonzero(rng.random(own.shape) < np.where(own, 0.4, 0.01))
    data = mfdash.read(pd.DataFrame({"user": user, "item": item}), kind="events")
    lists = mfdash.fit(data, "bpr", factors=16, epochs=20, regularization=0.01).recommend(n=5)
    assert len(data) > 48_000 and own[lists["user"].astype(int), lists["item"].astype(int)].mean() > 0.99


def test_a_newcomer_gets_the_vector_with_the_least_loss(model):
    had, items = DATA.pairs.row(5).item, model.model.scorer.item_factors.astype(float)
    others = np.setdiff1d(np.flatnonzero(DATA.item_counts), had)

    def loss(vector):
        scores = items @ vector
        return np.logaddexp(0, scores[others] - scores[had, None]).mean() + 0.01 * vector @ vector

    best = items @ minimize(loss, np.zeros(12)).x
    found = model.recommend_new(pd.DataFrame({"item": DATA.items[had]}))
    np.testing.assert_allclose(found["score"], np.sort(best[others])[::-1][:10], atol=5e-3)


def test_each_touchs_share_is_that_of_a_newton_step_on_its_own_pairs(model):
    had, scorer = DATA.pairs.row(5).item, model.model.scorer
    vector, items = scorer.user_factors[5].astype(float), scorer.item_factors.astype(float)
    others = np.setdiff1d(np.flatnonzero(DATA.item_counts), had)
    gaps = items[had, None] - items[others]
    wrong = expit(-gaps @ vector)
    slopes = np.einsum("jk,jkf->jf", wrong, gaps) / len(others)
    bends = np.einsum("jk,jkf,jkg->jfg", wrong * (1 - wrong), gaps, gaps) / len(others)
    shares = (slopes + bends @ vector) @ np.linalg.solve(bends.sum(axis=0) + 0.02 * len(had) * np.eye(12), items[0])
    rows = model.explain(DATA.users[5], DATA.items[0]).set_index("item")["contribution"]
    np.testing.assert_allclose(rows[DATA.items[had]], shares, atol=1e-5)


def test_the_history_accounts_for_nearly_all_of_a_score(model):
    top = model.recommend(DATA.users[:40], n=1)
    rows = pd.concat([model.explain(user, item) for user, item in zip(top["user"], top["item"], strict=True)])
    assert rows["contribution"].sum() == pytest.approx(top["score"].sum(), rel=1e-4)
    assert rows.loc[rows["source"] != "history", "contribution"].abs().sum() < 0.1 * top["score"].sum()
