import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.evaluation import verdict
from mfdash.evaluation.run import Entry, Scores
from mfdash.models.ratings import biases
from mfdash.recommend.lists import lists_for


def entry(name, errors, model="svd"):
    """One test rating a user."""
    tally = np.array([np.square(errors), np.ones(len(errors))])
    return Entry(name, Scores({"rmse": np.sqrt(tally[0].mean())}, {"rmse": tally}), 1.0, 1, model)


def test_verdicts_in_words():
    errors = np.ones(200)
    [clear] = verdict.on_comparison([entry("svd", errors), entry("svd++", errors - 0.012)])
    assert clear == "Predicted ratings: svd++ beats svd by 0.012 RMSE (0.012 to 0.012)."
    noisy = np.random.default_rng(0).normal(size=200)
    [tie] = verdict.on_comparison([entry("svd", noisy), entry("als", noisy[::-1])])
    assert "No clear difference" in tie
    [upset] = verdict.on_comparison([entry("svd", errors), entry("the mean", errors / 2, None)])
    assert "the mean beats svd by 0.500" in upset
    assert "A baseline wins" in upset


def test_equally_good_models_are_seldom_told_apart():
    rng = np.random.default_rng(0)
    pairs = ([entry("one", rng.normal(size=150)).scores for _ in range(2)] for _ in range(200))
    assert 0.01 < np.mean([verdict.Lead.of(*pair, "rmse").clear for pair in pairs]) < 0.1


def assert_best(lists, scores, touches):
    scores = np.where(touches > 0, 0, np.maximum(scores, 0))
    found = np.take_along_axis(np.pad(scores, ((0, 0), (0, 1))), lists.astype(int), 1)
    np.testing.assert_allclose(found, -np.sort(-scores)[:, :10], atol=1e-4)


@pytest.mark.parametrize(("users", "items"), [(90, 40), (40, 90)])
def test_list_baselines_match_dense_numpy(users, items):
    data = generate(users=users, items=items, ratings=900, kind="events").data
    active = np.flatnonzero(data.user_counts)
    touches = data.matrix().toarray().astype(float)[active]
    together = touches.T @ touches
    inverse = np.linalg.inv(together + 20 * np.eye(len(together)))

    def lists(preset, **settings):
        model = mfdash.fit(data, preset, **settings).model
        return lists_for(model.scorer, model.histories(active), 10, data.item_counts > 0).items

    cosines = together / (np.sqrt(np.outer(*[np.diag(together)] * 2)) + 3)
    assert_best(lists("ease", regularization=20), touches @ (-inverse / np.diag(inverse)), touches)
    assert_best(lists("neighbours", regularization=3), touches @ cosines, touches)
    assert_best(lists("popular"), np.tile(touches.sum(axis=0), (len(active), 1)), touches)


def test_biases_alone_find_the_planted_ones():
    sample = generate(users=300, items=100, ratings=12_000, cheats=0)
    weights = biases.fit(sample.data)
    assert np.corrcoef(weights.users.bias[:-1], sample.truth.user_bias)[0, 1] > 0.6
    assert np.corrcoef(weights.items.bias[:-1], sample.truth.item_bias)[0, 1] > 0.6


def test_a_comparison_has_every_baseline_and_agrees_with_train():
    data = generate(users=300, items=200, ratings=15_000).data
    table = mfdash.compare(data, ["svd"]).table.set_index("model")
    assert list(table.index) == ["svd", "the mean", "biases alone", "popularity", "item neighbours", "EASE"]
    assert table.rmse["svd"] < table.rmse["biases alone"] < table.rmse["the mean"]
    assert table.rmse["svd"] == mfdash.train(data, "svd").metrics["rmse"]


def test_each_rung_is_judged_on_its_own_model_and_each_planted_term_is_a_gain():
    past, future = mfdash.split(generate(users=300, items=200, ratings=12_000).data, "random")
    ladder, rows = mfdash.compare(past, ladder=True, test=future), future.frame
    guesses = {name: rung.model.predict(rows.drop(columns="value")) for name, rung in ladder.results.items()}
    errors = pd.Series({name: np.sqrt(np.mean((one.prediction - rows.value) ** 2)) for name, one in guesses.items()})
    assert ladder.table.set_index("model").rmse.to_dict() == pytest.approx(errors.to_dict())
    gains = -errors.diff().dropna()
    assert (gains[["+ implicit feedback (svd++)", "+ time (timesvd++)", "+ genres and user attributes"]] > 0).all()
    assert errors.iloc[-1] < 0.97 * errors.iloc[0]
    assert [sentence.partition(":")[0] for sentence in ladder.verdict] == list(gains.index)
    assert f"{gains.idxmax()}: gains {gains.max():.3f} RMSE" in " ".join(ladder.verdict)
