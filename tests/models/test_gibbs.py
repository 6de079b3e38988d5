"""The sampler's kernels against the exact Gaussian posterior, and the whole of it against planted weights."""

import numpy as np
import pytest
from scipy import sparse

from mfdash.data.sample import generate
from mfdash.evaluation.metrics import rmse
from mfdash.evaluation.splits import held_out
from mfdash.models.ratings import gibbs, gibbs_kernels
from mfdash.models.settings import Settings
from mfdash.training.plan import planned

ROWS, PARTNERS, FEATURES, WIDTH = 5, 6, 3, 3


@pytest.mark.parametrize("collapsed", [True, False])
@pytest.mark.parametrize("relax", [0, 0.7])
def test_draws_have_the_mean_and_covariance_of_the_exact_posterior(collapsed, relax):
    rng = np.random.default_rng(0)
    counts = np.array([1, 2, 2, 4, 6])
    owner = np.repeat(np.arange(ROWS), counts)
    other = np.concatenate([rng.permutation(PARTNERS)[:count] for count in counts]).astype(np.uint32)
    partners = rng.normal(size=(PARTNERS, WIDTH)).astype(np.float32)
    values, trust = rng.normal(size=len(owner)).astype(np.float32), rng.uniform(1, 3, len(owner)).astype(np.float32)
    dense = (rng.random((ROWS, FEATURES)) < 0.7) * rng.uniform(0.5, 1, (ROWS, FEATURES))
    precision, family = np.float32([2, 3, 4]), np.uint32([0, 1, 1])
    feature_precision = rng.uniform(1, 4, (WIDTH, 2)).astype(np.float32)

    design = np.zeros((len(owner), ROWS + FEATURES, WIDTH))
    design[np.arange(len(owner)), owner] = np.column_stack([np.ones(len(owner)), partners[other, 1:]])
    design, own_part = design.reshape(len(owner), -1), np.hstack([np.eye(ROWS), -dense])
    joint = design.T * trust @ design + np.kron(own_part.T @ own_part, np.diag(precision))
    joint += np.diag(np.concatenate([np.zeros(ROWS * WIDTH), feature_precision.T[family].ravel()]))
    covariance = np.linalg.inv(joint)

    columns = sparse.csc_array(dense.astype(np.float32))
    features = (columns.indptr.astype(np.uint32), columns.indices.astype(np.uint32), columns.data, family)
    ratings = (np.append(0, counts.cumsum()).astype(np.uint32), other, other, trust)
    order = "F" if collapsed else "C"
    table, prior = np.zeros((ROWS + FEATURES, WIDTH), np.float32, order), np.zeros((ROWS, WIDTH), np.float32, order)
    partners, residual, relax, draws = np.asarray(partners, order=order), values.copy(), np.float32(relax), []
    for key in rng.integers(2**62, size=80_000).tolist():
        if collapsed:
            tables = (partners.T, table.T, prior.T, precision, feature_precision)
            gibbs_kernels.draw_collapsed(0, ratings, features, residual, trust, *tables, relax, key)
        else:
            gibbs_kernels.draw_rows(0, ROWS, 0, ratings, residual, trust, partners, table, prior, precision, relax, key)
            gibbs_kernels.draw_features(0, features, table, prior, precision, feature_precision, relax, key + 999)
        draws.append(table.flatten())

    np.testing.assert_allclose(np.mean(draws, axis=0), covariance @ (design.T @ (trust * values)), atol=0.03)
    np.testing.assert_allclose(np.cov(np.transpose(draws)), covariance, atol=0.03)
    np.testing.assert_allclose(residual, values - design @ table.ravel(), atol=1e-3)
    np.testing.assert_allclose(prior, dense @ table[ROWS:], atol=1e-3)


def test_collapsed_draws_in_tiles_equal_those_of_plain_numpy():
    rng, rows, key = np.random.default_rng(0), 45, 11
    counts = np.sort(np.append(rng.integers(1, 9, rows - 3), [33, 48, 70]))
    owner, other = np.arange(rows).repeat(counts), rng.integers(PARTNERS, size=counts.sum()).astype(np.uint32)
    residual, trust = rng.normal(size=len(owner)).astype(np.float32), rng.uniform(1, 3, len(owner)).astype(np.float32)
    partners, dense = rng.normal(size=(WIDTH, PARTNERS)).astype(np.float32), rng.uniform(0.5, 1, (rows, 2))
    dense[::2, 1] = 0  # one feature that every row has, and one that half have

    expected, errors = np.zeros((WIDTH, rows + 2)), residual.astype(float)
    for column, drawn in enumerate(expected):
        noise = np.array([gibbs_kernels.normal(key + column * (rows + 2) + at) for at in range(rows + 2)])
        partner = partners[column, other] if column else 1
        curvature, slope = (np.bincount(owner, trust * partner * one) for one in (partner, errors))
        for at, feature in enumerate(dense.T, rows):
            weighted = feature * 2 / (curvature + 2)
            firm = 3 + weighted @ (curvature * feature)
            drawn[at] = weighted @ (slope - curvature * (dense @ drawn[rows:])) / firm + noise[at] / firm**0.5
        drawn[:rows] = (slope + 2 * dense @ drawn[rows:]) / (curvature + 2) + noise[:rows] / (curvature + 2) ** 0.5
        errors -= drawn[owner] * partner

    columns = sparse.csc_array(dense.astype(np.float32))
    features = (columns.indptr.astype(np.uint32), columns.indices.astype(np.uint32), columns.data, np.uint32([0, 0]))
    ratings = (np.append(0, counts.cumsum()).astype(np.uint32), other, other, trust)
    table, prior = np.zeros(expected.shape, np.float32), np.zeros((WIDTH, rows), np.float32)
    tables = partners, table, prior, np.full(WIDTH, 2, np.float32), np.full((WIDTH, 1), 3, np.float32)
    gibbs_kernels.draw_collapsed(0, ratings, features, residual, trust, *tables, np.float32(0), key)
    np.testing.assert_allclose(table, expected, atol=1e-4)
    np.testing.assert_allclose(residual, errors, atol=1e-4)


def test_group_biases_are_drawn_from_their_posterior():
    cells, values, trust = (
        np.uint32([0, 0, 1, 2, 2, 2]),
        np.float32([1, 2, -1, 0, 3, 3]),
        np.float32([1, 2, 1, 1, 1, 2]),
    )
    biases, residual, draws = np.zeros(3, np.float32), values.copy(), []
    for key in range(0, 200_000, 10):
        squares = gibbs_kernels.draw_biases(0, 6, cells, residual, trust, biases, np.float32(2), np.float32(0.4), key)
        draws.append(biases.copy())
    firmness = np.bincount(cells, trust) + 2
    np.testing.assert_allclose(np.mean(draws, axis=0), np.bincount(cells, trust * values) / firmness, atol=0.01)
    np.testing.assert_allclose(np.var(draws, axis=0), 1 / firmness, rtol=0.05)
    np.testing.assert_allclose(residual, values - biases[cells], atol=1e-3)
    assert squares == pytest.approx(biases @ biases)


def test_reweighing_matches_numpy():
    rng = np.random.default_rng(1)
    owner, other, source = np.array([0, 0, 1, 1, 1]), np.uint32([0, 2, 1, 0, 2]), np.uint32([3, 1, 4, 0, 2])
    weight, incoming, other_tau = (rng.uniform(0.5, 2, size).astype(np.float32) for size in (5, 5, 3))
    tau, residual, confidence, gammas = *(np.zeros(size, np.float32) for size in (2, 5, 5)), np.array([4.0, 900])
    ratings = (np.uint32([0, 2, 5]), other, source, weight)
    sums = gibbs_kernels.reweigh(0, 2, ratings, incoming, other_tau, 2.0, gammas, 3.0, tau, residual, confidence)
    squares = np.bincount(owner, other_tau[other] * weight * incoming[source] ** 2)
    np.testing.assert_allclose(tau, [4 / (3 + squares[0]), gibbs_kernels.MOST_CONFIDENCE], rtol=1e-5)
    np.testing.assert_allclose(confidence, 2 * tau[owner] * other_tau[other] * weight, rtol=1e-5)
    np.testing.assert_array_equal(residual, incoming[source])
    np.testing.assert_allclose(sums, [tau @ squares, incoming @ incoming], rtol=1e-5)


@pytest.mark.parametrize("collapsed", [True, False])
def test_the_saved_mean_predicts_as_the_chain_does_and_finds_what_was_planted(collapsed, monkeypatch):
    monkeypatch.setattr(gibbs, "worth_collapsing", lambda data: collapsed)
    sample = generate(users=300, items=200, ratings=15_000, cheats=0)
    held = held_out(sample.data, sample.data.pairs, "random", 0.2, seed=0)
    train, test = sample.data.take(~held), sample.data.take(held)
    for epoch in gibbs.solve(train, planned(Settings(factors=8, epochs=55), train), test):  # noqa: B007
        pass
    weights = epoch.weights()
    saved = weights.predict(test.user, test.item, test.time)
    assert rmse(saved, epoch.probe) < 0.03
    assert rmse(saved, test.value) < 0.8 * test.value.std()
    assert np.corrcoef(weights.users.confidence[:-1] ** -0.5, sample.truth.user_noise)[0, 1] > 0.6
