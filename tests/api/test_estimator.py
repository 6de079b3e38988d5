import pickle

import numpy as np
import pytest
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

import mfdash
from mfdash.data.sample import generate

ROWS = generate(users=150, items=100, ratings=6000).data.frame
X, Y = ROWS[["user", "item", "time"]], ROWS["value"]
ONCE = {"factors": 8, "epochs": 10, "regularization": 0.05}
FOLDS = KFold(3, shuffle=True, random_state=0)


def test_cross_validation_gives_the_errors_of_fits_made_by_hand():
    estimator = mfdash.Estimator("timesvd++", **ONCE)
    scores = cross_val_score(estimator, X, Y, cv=FOLDS, scoring="neg_mean_squared_error")
    for score, (train, test) in zip(scores, FOLDS.split(X), strict=True):
        model = mfdash.fit(mfdash.read(ROWS.iloc[train], kind="ratings"), "timesvd++", **ONCE)
        assert -score == pytest.approx(np.mean((model.predict(X.iloc[test])["prediction"] - Y.iloc[test]) ** 2))


def test_a_grid_search_sets_what_the_estimator_was_not_given():
    grid = {"model": ["mean", "neighbours"], "seed": [3]}
    best = GridSearchCV(mfdash.Estimator(), grid, cv=FOLDS).fit(X, Y).best_estimator_
    assert repr(best) == "Estimator(model='neighbours', seed=3)" and best.recommender_.model.settings.seed == 3


def test_a_clone_is_unfitted_and_a_pickle_predicts_the_same():
    fitted = mfdash.Estimator("svd", **ONCE).fit(X, Y)
    assert is_regressor(fitted) and clone(fitted).get_params() == fitted.get_params()
    assert (pickle.loads(pickle.dumps(fitted)).predict(X) == fitted.predict(X)).all()
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)


@pytest.mark.parametrize("kind", [int, float, str])
def test_an_array_serves_as_a_table_does(kind):
    pairs, estimator = X[["user", "item"]], mfdash.Estimator("als", **ONCE)
    array = pairs.to_numpy().astype(kind)
    np.testing.assert_allclose(
        estimator.fit(array, Y.to_numpy()).predict(array), estimator.fit(pairs, Y).predict(pairs)
    )


def test_rows_that_weigh_nothing_teach_nothing():
    wrong = np.arange(len(Y)) % 3 == 0
    spoiled, estimator = Y.where(~wrong, 1), mfdash.Estimator("als", **ONCE)
    assert estimator.fit(X, spoiled, np.where(wrong, 1e-3, 1)).score(X, Y) > 0.2 > estimator.fit(X, spoiled).score(X, Y)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mfdash.Estimator(factor=3), "Did you mean factors"),
        (lambda: mfdash.Estimator("bpr").fit(X, Y), "predicts no ratings"),
        (lambda: mfdash.Estimator().fit(X[["user"]], Y), "item"),
        (lambda: mfdash.Estimator().fit(np.zeros((4, 5)), np.zeros(4)), "shape"),
        (lambda: mfdash.Estimator().fit(X, Y[:5]), "for each of"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(mfdash.InputError, match=cause):
        call()
