import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import mfdash
from mfdash.api import given
from mfdash.data.sample import generate
from mfdash.models.linear import non_negative_solve


@pytest.mark.parametrize("biases", [False, True])
@pytest.mark.parametrize("shift", [0, -5])
def test_planted_parts_are_found_and_no_factor_is_negative(shift, biases):
    rng = np.random.default_rng(0)
    users, items = (rng.random((count, 3)) * (rng.random((count, 3)) < 0.6) * 2 for count in (300, 120))
    truth, (user, item) = users @ items.T + shift, np.nonzero(rng.random((300, 120)) < 0.4)
    rows = pd.DataFrame({"user": user, "item": item, "rating": truth[user, item] + rng.normal(0, 0.05, len(user))})
    settings = {"factors": 3, "epochs": 60, "regularization": 0.002, "decay": 0.97, "ranking": "rating"}
    model = mfdash.fit(mfdash.read(rows, kind="ratings"), "nmf", biases=biases, **settings)
    weights = model.model.rating
    assert weights.users.factors.min() == weights.items.factors.min() == 0
    user, item = np.divmod(np.arange(truth.size), 120)
    errors = model.predict(pd.DataFrame({"user": user, "item": item}))["prediction"] - truth.ravel()
    assert np.sqrt(np.mean(errors**2)) < 0.1 * truth.std()
    found = weights.items.factors[model.model.data.items.get_indexer(np.arange(120).astype(str))]
    assert np.corrcoef(items.T, found.T)[:3, 3:].max(axis=1).min() > 0.9


@pytest.mark.parametrize("rows", [0, 3, 20])
def test_the_non_negative_solve_finds_what_a_general_optimiser_does(rows):
    rng = np.random.default_rng(rows)
    vectors, right = rng.normal(size=(rows, 6)), np.array([-9, 2, -3, 1, -2, 4.0])
    confidence, penalty = rng.uniform(0, 3, rows), rng.uniform(0.1, 5, 6)

    def loss(row):
        return confidence @ (vectors @ row) ** 2 + penalty @ row**2 - 2 * right @ row

    best = minimize(loss, np.zeros(6), bounds=[(None, None)] + [(0, None)] * 5, tol=1e-14).x
    assert best[0] < 0 == best[1:].min()
    np.testing.assert_allclose(non_negative_solve(vectors, confidence, penalty, right), best, atol=1e-5)


@pytest.mark.parametrize("biases", [False, True])
def test_no_newcomer_edit_or_update_gets_a_negative_factor(biases, tmp_path):
    data, rng = generate(users=150, items=80, ratings=4000).data, np.random.default_rng(0)
    mfdash.fit(data, "nmf", factors=8, epochs=30, regularization=0.02, biases=biases).save(tmp_path / "nmf.mfdash")
    model = mfdash.load(tmp_path / "nmf.mfdash")
    extremes = [dict(zip(data.items, rng.choice([1.0, 1.0, 5.0], 80), strict=True)) for _ in range(5)]
    newcomers = [given.newcomer(model.model, ratings, None)[0] for ratings in extremes]
    edited = [model.edited(user, ratings) for user, ratings in zip(data.users, extremes, strict=False)]
    for people in (newcomers, edited):
        assert np.min([model.model.predictor.people(person)[1] for person in people]) == 0
    for person in newcomers:
        parts = model.model.predictor.parts(person, np.zeros(80, int), np.arange(80))
        scores = model.model.predictor.scores(person, np.zeros(80, int), np.arange(80))
        np.testing.assert_allclose(sum(part.amounts for part in parts), scores, atol=1e-4)

    users, items = [*data.users[:40], "new user"], [*data.items[-20:], "new item"]
    rows = pd.MultiIndex.from_product([users, items], names=["user", "item"]).to_frame(index=False)
    rows = rows.assign(value=rng.choice([1.0, 1.0, 5.0], len(rows)), time=pd.Timestamp("2040-01-01"))
    weights = model.update(rows).model.rating
    assert weights.users.factors.min() == weights.items.factors.min() == 0
