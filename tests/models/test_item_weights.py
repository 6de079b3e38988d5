"""`neighbours` and `ease`, against dense NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mfdash
from mfdash.data.sample import generate
from mfdash.models import ease, inverse
from mfdash.models.nearest import nearest_items

RATINGS = generate(users=120, items=60, ratings=2500).data


def shrunk_cosines(columns, shrinkage):
    norms = np.linalg.norm(columns, axis=0)
    return columns.T @ columns / (np.outer(norms, norms) + shrinkage + 1e-12) * (1 - np.eye(len(norms)))


@pytest.mark.parametrize("density", [0.004, 0.03, 0.4])
@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("most", [1, 7, 1000])
def test_each_item_keeps_its_highest_positive_cosines(density, signed, most):
    rng = np.random.default_rng(most)
    columns = (rng.random((200, 300)) < density) * (rng.normal(size=(200, 300)) if signed else 1.0)
    found = nearest_items(sparse.csr_array(columns.astype(np.float32)), 0 if most == 1 else 2, most).toarray()
    truth = shrunk_cosines(columns, 0 if most == 1 else 2).clip(0)
    np.testing.assert_allclose(found[found > 0], truth[found > 0], atol=1e-5)
    np.testing.assert_allclose(np.sort(found)[:, -most:], np.sort(truth)[:, -most:], atol=1e-5)
    assert (found > 0).sum(axis=1).max() <= most


def test_a_prediction_is_the_biases_and_a_damped_mean_of_the_neighbours_surprises():
    model = mfdash.fit(RATINGS, "neighbours", regularization=10)
    weights, rated = model.model.rating, RATINGS.matrix().toarray() > 0
    left = (RATINGS.matrix(RATINGS.value).toarray() - weights.mean - weights.items.bias[:-1]) * rated
    bias = left.sum(axis=1, keepdims=True) / (rated.sum(axis=1, keepdims=True) + 5)
    surprises = (left - bias) * rated
    cosines = shrunk_cosines(surprises / weights.noise**0.5, 30).clip(0)
    truth = weights.mean + bias + weights.items.bias[:-1] + surprises @ cosines / (0.2 + rated @ cosines)
    pairs = pd.MultiIndex.from_product([RATINGS.users, RATINGS.items]).to_frame(index=False, name=["user", "item"])
    expected = truth.ravel().clip(RATINGS.value.min(), RATINGS.value.max())
    np.testing.assert_allclose(model.predict(pairs)["prediction"], expected, atol=1e-4)


@pytest.mark.parametrize("ranking", ["interest", "rating"])
def test_a_newcomer_with_a_users_ratings_gets_their_list_and_its_explanation_has_no_remainder(ranking):
    model, user = mfdash.fit(RATINGS, "neighbours", regularization=10, ranking=ranking), RATINGS.users[3]
    own = model.recommend(user, predictions=True)
    new = model.recommend_new(RATINGS.frame.query("user == @user").drop(columns="user"), predictions=True)
    pd.testing.assert_frame_equal(*(one[["item", "score", "prediction"]] for one in (own, new)), atol=1e-5)
    rows = model.explain(user, own["item"][0])
    sums = rows.groupby("of")["contribution"].sum()
    assert "not accounted for" not in set(rows["source"])
    assert [sums["rating"], sums[ranking]] == pytest.approx([own["prediction"][0], own["score"][0]], abs=1e-4)


@pytest.mark.parametrize("preset", ["neighbours", "ease"])
@pytest.mark.parametrize(("users", "items"), [(90, 40), (40, 90)])
def test_similar_items_are_those_with_the_highest_weights(preset, users, items):
    data = generate(users=users, items=items, ratings=900, kind="events").data
    touches, item = data.matrix().toarray().astype(float), data.item_counts.argmax()
    inverse = np.linalg.inv(touches.T @ touches + 20 * np.eye(items))
    truth = (shrunk_cosines(touches, 20) if preset == "neighbours" else np.eye(items) - inverse / np.diag(inverse))[
        item
    ]
    found = mfdash.fit(data, preset, regularization=20).similar(data.items[item], n=5)
    np.testing.assert_allclose(found["similarity"], np.sort(truth)[::-1][:5], atol=1e-5)
    np.testing.assert_allclose(found["similarity"], truth[data.items.get_indexer(found["item"])], atol=1e-5)


def test_the_baseline_makes_its_lists_from_touches_and_not_from_predicted_ratings():
    data = generate(users=300, items=200, ratings=12_000).data
    table = mfdash.compare(data, ["biases"]).table.set_index("model")
    assert table.ndcg["item neighbours"] == mfdash.train(data, "neighbours").metrics["ndcg"]
    assert table.rmse["item neighbours"] < table.rmse["biases alone"]


def test_the_inverse_by_blocks_is_the_inverse():
    rows = (np.random.default_rng(0).random((2 * inverse.BLOCK + 37, 400)) < 0.05).astype(np.float32)
    truth = np.linalg.inv(rows.astype(float) @ rows.T + 10 * np.eye(len(rows)))
    np.testing.assert_allclose(ease._inverse(sparse.csr_array(rows), 10), truth, atol=1e-6)
