import numpy as np
import pandas as pd
import pytest

from mfdash import lanes
from mfdash.data.sample import generate
from mfdash.models import ials
from mfdash.models.als_kernels import OVERSHOOT, Entries, improve
from mfdash.models.als_sides import both_ways
from mfdash.models.histories import Histories
from mfdash.models.ratings import als
from mfdash.models.settings import Settings
from mfdash.models.weighting import Weighting
from mfdash.monitor import Monitor


def solve_ials(data, settings, weighting):
    recipe = {"count_power": weighting.count_power, "memory": weighting.memory, "disliked": 1.0}
    return ials.IalsLearner(data).solve(settings.but(confidence=True, **recipe), Monitor())


def conjugate_gradients(matrix, right, start, scaling, steps):
    solution, residual = start.copy(), right - matrix @ start
    direction = scaling * residual
    for _ in range(steps):
        slope = residual @ (scaling * residual)
        length = slope / (direction @ matrix @ direction)
        solution, residual = solution + length * direction, residual - length * matrix @ direction
        direction = scaling * residual + residual @ (scaling * residual) / slope * direction
    return solution


@pytest.mark.parametrize("steps", [1, 3, "one that overshoots", "to the end"])
@pytest.mark.parametrize("width", [16, 80])
def test_the_kernel_agrees_with_its_numpy_twin(toy, width, steps):
    rated, rng = toy.rated(), np.random.default_rng(0)
    own, others, priors = (rng.standard_normal((13, width), np.float32) / 3 for _ in range(3))
    columns = each_row, each_entry, learnable = rng.uniform(0.1, 0.5, (3, width)).astype(np.float32)
    learnable[:] = np.arange(width) != 1
    expected, misfit, penalty = own.astype(np.float64), 0, 0
    for user in set(rated.user):
        rows = rated.take(rated.user == user)
        vectors, ridge = others[rows.item].astype(np.float64), each_row + len(rows) * each_entry
        matrix = (vectors.T * rows.weight) @ vectors + np.diag(ridge)
        right = vectors.T @ (rows.weight * rows.value) + ridge * priors[user]
        if steps == "to the end":
            free = learnable > 0
            expected[user, free] += np.linalg.solve(matrix[free][:, free], (right - matrix @ expected[user])[free])
        elif steps == "one that overshoots":
            best = conjugate_gradients(matrix, right, expected[user], learnable / np.diag(matrix), 1)
            expected[user] += OVERSHOOT * (best - expected[user])
        else:
            expected[user] = conjugate_gradients(matrix, right, expected[user], learnable / np.diag(matrix), steps)
        misfit += rows.weight @ (rows.value - vectors @ expected[user]) ** 2
        penalty += ridge @ (expected[user] - priors[user]) ** 2

    entries = both_ways(rated, rated.value, rated.weight)[0].entries
    effort = {"to the end": (100, 0.0), "one that overshoots": (3, np.inf)}.get(steps, (steps, 0.0))
    sums = improve(0, 13, entries, own, others, priors, columns, lanes.width_of(own), *effort)
    np.testing.assert_allclose(own, expected, atol=2e-4)
    assert sums == pytest.approx((misfit, penalty), rel=1e-3)


@pytest.mark.parametrize("given", ["target", "confidence", "both", "neither"])
def test_both_sides_hold_the_same_entries(toy, given):
    rated, rng = toy.rated(), np.random.default_rng(0)
    columns = [rng.random(len(rated), np.float32) if given in (name, "both") else None for name in Entries._fields[2:]]
    expected = np.column_stack([rated.user, rated.item, *(np.ones(len(rated)) if c is None else c for c in columns)])
    for side, (entries, _) in enumerate(both_ways(rated, *columns)):
        ids = np.arange(len(entries.indptr) - 1).repeat(np.diff(entries.indptr)), entries.other
        found = np.column_stack([ids[side], ids[1 - side], entries.target, entries.confidence])
        assert sorted(found.tolist()) == sorted(expected.tolist())


def test_counts_are_weighed_against_each_users_median():
    data = generate(users=40, items=60, ratings=500, kind="events").data
    data = data.with_log(value=np.random.default_rng(0).lognormal(0, 3, len(data)).astype(np.float32))
    data = data.take(~np.isin(data.user, [0, 7, 39]))
    medians = pd.Series(data.value).groupby(data.user).transform("quantile", interpolation="higher")
    expected = np.log2(1 + data.value / medians)
    np.testing.assert_allclose(Weighting(count_power=1).weights(data.pairs), expected, atol=1e-5)


class RatingLoss:
    """What `als` minimises, from the weights that it yields, in the ratings' units."""

    def __init__(self, data, settings, weights):
        self.rated, self.settings, self.weights = data.rated(), settings, weights
        self.users, self.items = (
            np.column_stack([side.bias, side.factors])[:-1].astype(float) for side in (weights.users, weights.items)
        )
        self.tags = data.user_tags.matrix(len(data.users)).toarray()
        zeros = np.zeros((self.tags.shape[1], 1 + settings.factors))
        self.attributes = weights.users.features.get("attributes", zeros).astype(float)

    def ridge(self, counts):
        extra = np.append(als.BIAS_EXTRA, np.full(self.settings.factors, als.FACTOR_EXTRA))
        return (counts[:, None] + extra) * (counts[:, None] > 0) * self.weights.penalty

    def __call__(self):
        rated = self.rated
        users, items = self.users[rated.user], self.items[rated.item]
        errors = rated.value - self.weights.mean - users[:, 0] - items[:, 0] - np.vecdot(users[:, 1:], items[:, 1:])
        user_ridge = self.ridge(rated.user_counts)
        typical = user_ridge[rated.user_counts > 0].mean(axis=0)
        return (
            np.sum(errors**2 * (rated.weight if self.settings.confidence else 1))
            + np.sum(user_ridge * (self.users - self.tags @ self.attributes) ** 2)
            + np.sum(self.ridge(rated.item_counts) * self.items**2)
            + np.sum((als.EXTRA_HOLDERS * typical + als.EXTRA_SHARE * self.tags.T @ user_ridge) * self.attributes**2)
        )


@pytest.mark.parametrize("terms", [(), ("biases",), ("biases", "attributes", "confidence")], ids=str)
@pytest.mark.parametrize(("seed", "penalty"), [(0, 0), (1, 0.003), (2, 0.05), (3, 2)])
def test_a_sweep_never_raises_the_loss(seed, penalty, terms):
    data = generate(seed, users=80, items=60, ratings=1500).data
    data = data.with_log(weight=np.random.default_rng(seed).uniform(0.1, 5, len(data)).astype(np.float32))
    settings = Settings(factors=5, epochs=12, regularization=penalty, seed=seed, **dict.fromkeys(terms, True))
    losses = [RatingLoss(data, settings, epoch.weights())() for epoch in als.solve(data, settings)]
    assert np.diff(losses).max() <= 1e-5 * losses[-1]
    assert losses[-1] < losses[0]


def test_sweeps_end_where_the_gradient_by_finite_differences_is_zero(toy, slope):
    settings = Settings(factors=2, epochs=150, regularization=0.02, biases=True, attributes=True, confidence=True)
    epochs = als.solve(toy, settings)
    first = RatingLoss(toy, settings, next(epochs).weights())
    *_, final = epochs
    last = RatingLoss(toy, settings, final.weights())
    assert abs(slope(first, first.items)).max() > 1
    assert abs(last.items[:, 1:]).max() > 0.3
    for table in (last.users, last.items, last.attributes):
        assert abs(slope(last, table)).max() < 0.01


def test_an_epoch_reports_its_training_error(toy):
    rated = toy.rated()
    for epoch in als.solve(toy, Settings(factors=2, epochs=3, regularization=0.02, biases=True)):
        errors = epoch.weights().unclipped(rated.user, rated.item, None) - rated.value
        assert epoch.error == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)


def interest_loss(confidence, users, items, settings):
    """What `ials` minimises, over the dense matrix."""
    scores, touched = users @ items.T, confidence > 0
    ridges = (
        (touched.sum(axis=1) + settings.background * len(items)) @ np.sum(users**2, axis=1),
        (touched.sum(axis=0) + settings.background * len(users)) @ np.sum(items**2, axis=1),
    )
    misfit = np.sum(confidence * (1 - scores) ** 2) + settings.background * np.sum(scores**2)
    return misfit + settings.regularization * sum(ridges)


@pytest.mark.parametrize("weighting", [Weighting(), Weighting(count_power=1, memory=5)], ids=["even", "weighting"])
@pytest.mark.parametrize(("seed", "penalty", "background"), [(0, 0, 1), (1, 0.01, 0.1), (2, 0.1, 0.01)])
def test_an_ials_sweep_never_raises_the_loss(seed, penalty, background, weighting):
    data = generate(seed, users=80, items=60, ratings=1000, kind="events").data
    settings = Settings(factors=20, epochs=10, regularization=penalty, background=background, seed=seed)
    confidence = data.matrix(weighting.weights(data.pairs)).toarray().astype(float)
    fits = (epoch.weights() for epoch in solve_ials(data, settings, weighting))
    losses = [interest_loss(confidence, fit.user_factors, fit.item_vectors, settings) for fit in fits]
    assert np.diff(losses).max() <= 1e-5 * losses[-1]
    assert losses[-1] < losses[0]


def test_ials_ends_where_the_gradient_by_finite_differences_is_zero(toy, slope):
    settings = Settings(factors=3, epochs=200, regularization=0.05, background=0.3)
    *_, last = solve_ials(toy, settings, Weighting())
    interest, confidence = last.weights(), toy.matrix(toy.weight).toarray()
    users, items = interest.user_factors.astype(float), interest.item_vectors.astype(float)
    assert abs(users).max() > 0.3
    for table in (users, items):
        assert abs(slope(lambda: interest_loss(confidence, users, items, settings), table)).max() < 0.01
    newcomer = Histories.given(toy, Histories.of(toy, [4]).events_of(0))
    np.testing.assert_allclose(interest.queries(newcomer)[0], users[4], atol=1e-3)
