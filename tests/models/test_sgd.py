from dataclasses import replace

import numpy as np
import pytest

from mfdash.data.sample import generate
from mfdash.models.ratings import sgd_schedule
from mfdash.models.ratings.sgd import BIAS_PACE, Descent, solve
from mfdash.models.ratings.sgd_schedule import Schedule
from mfdash.models.ratings.sgd_terms import SHARED_PENALTY
from mfdash.models.settings import Settings

PENALTY = 0.1
TERMS = {
    "factors alone": (),
    "biases": ("biases", "confidence"),
    "implicit": ("biases", "implicit"),
    "attributes": ("biases", "attributes"),
    "time": ("biases", "time"),
    "everything": ("biases", "implicit", "attributes", "time", "confidence"),
}


class Twin:
    """The model in float64, a rating at a time, starting from random weights that it shares with a `Descent`."""

    def __init__(self, data, terms, factors):
        settings = Settings(factors=factors, regularization=PENALTY, **dict.fromkeys(terms, True))
        self.descent = descent = Descent(data, settings)
        self.rated = rated = data.rated().log.take(descent.schedule.order)
        self.value = (rated.value - descent.tables.mean) / descent.tables.scale
        self.confidence = rated.weight / rated.weight.mean() if "confidence" in terms else np.ones(len(rated))
        self.pace = np.zeros((2, descent.tables.users.shape[1]))
        self.pace[:, 2 : 2 + factors] = 1
        self.pace[0, 0] = self.pace[1, 1] = BIAS_PACE * ("biases" in terms)

        touched = data.matrix().toarray()
        blocks = {
            "implicit": touched / np.sqrt(np.maximum(touched.sum(axis=1, keepdims=True), 1)),
            "attributes": data.user_tags.matrix(len(data.users)).toarray(),
        }
        self.features = np.hstack([np.empty((len(touched), 0)), *(blocks[term] for term in blocks if term in terms)])
        self.theirs = {"users": descent.tables.users, "items": descent.tables.items}
        if descent.features:
            self.theirs["shared"] = descent.features.shared.weights
        if descent.time:
            self.timing = descent.time.timing
            self.theirs |= {"slopes": self.timing.slopes, "cells": self.timing.biases}
        rng = np.random.default_rng(1)
        for name, table in self.theirs.items():
            table += 0.2 * rng.standard_normal(table.shape) * (self.paces(name) > 0)
        self.own = {name: table.astype(np.float64) for name, table in self.theirs.items()}

    def paces(self, name):
        if name == "shared":
            return np.outer(self.descent.features.shared.pace, self.pace[0])
        return np.ones(1) if name == "cells" else self.pace[int(name == "items")]

    def tastes(self, rows):
        user = self.rated.user[rows]
        tastes = self.own["users"][user]
        if "shared" in self.own:
            tastes = tastes + self.features[user] @ self.own["shared"]
        if "slopes" in self.own:
            tastes = tastes + self.timing.deviation[rows, None] * self.own["slopes"][user]
        return tastes

    def predictions(self, rows=slice(None)):
        total = np.vecdot(self.tastes(rows), self.own["items"][self.rated.item[rows]])
        return (
            total + self.own["cells"][self.timing.cells[rows]] @ self.timing.strength if "cells" in self.own else total
        )

    def loss(self):
        """Half of: the weighted squared error, plus for each rating the penalty on every weight that it uses."""
        own, user, item = self.own, self.rated.user, self.rated.item
        used = [own["users"][user], own["items"][item]]
        if "slopes" in own:
            used += [own["slopes"][user], own["cells"][self.timing.cells]]
        penalty = sum(np.sum(weights**2) for weights in used)
        if "shared" in own:
            penalty += SHARED_PENALTY * np.sum((self.features[user] > 0) @ own["shared"] ** 2)
        return (self.confidence @ (self.value - self.predictions()) ** 2 + PENALTY * penalty) / 2

    def epoch(self, rate):
        """Textbook steps, in which every rating moves every x_j. Only their penalty waits for the end of a visit."""
        own, users, errors = self.own, self.rated.user, []
        for row, (user, item) in enumerate(zip(users, self.rated.item, strict=True)):
            if "shared" in own and (row == 0 or users[row - 1] != user):
                before = own["shared"].copy()
            errors.append(self.value[row] - self.predictions(row))
            step, taste, other = self.confidence[row] * errors[-1], self.tastes(row).copy(), own["items"][item].copy()
            own["users"][user] += rate * self.pace[0] * (step * other - PENALTY * own["users"][user])
            own["items"][item] += rate * self.pace[1] * (step * taste - PENALTY * other)
            if "slopes" in own:
                cells, slopes = self.timing.cells[row], own["slopes"][user]
                slopes += rate * self.pace[0] * (step * self.timing.deviation[row] * other - PENALTY * slopes)
                own["cells"][cells] += rate * (step * np.array(self.timing.strength) - PENALTY * own["cells"][cells])
            if "shared" in own:
                paces = rate * self.paces("shared")
                own["shared"] += paces * step * np.outer(self.features[user], other)
                if row + 1 == len(users) or users[row + 1] != user:
                    wear = PENALTY * SHARED_PENALTY * np.sum(users == user) * (self.features[user] > 0)
                    own["shared"] -= paces * wear[:, None] * before
        return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("factors", [3, 40])
@pytest.mark.parametrize("terms", TERMS.values(), ids=TERMS)
def test_the_kernel_agrees_with_its_numpy_twin(toy, terms, factors):
    twin = Twin(toy, terms, factors)
    for rate in (0.02, 0.01):
        assert twin.descent.epoch(rate) == pytest.approx(twin.epoch(rate) * twin.descent.tables.scale, rel=1e-4)
    for name, table in twin.theirs.items():
        np.testing.assert_allclose(table, twin.own[name], atol=1e-5, err_msg=name)


@pytest.mark.parametrize("terms", TERMS.values(), ids=TERMS)
def test_small_steps_follow_the_gradient_by_finite_differences(toy, slope, terms):
    twin, rate = Twin(toy, terms, 3), 5e-5
    twin.descent.epoch(rate)
    for name, table in twin.theirs.items():
        expected = -twin.paces(name) * slope(twin.loss, twin.own[name])
        np.testing.assert_allclose((table - twin.own[name]) / rate, expected, atol=0.01 * abs(expected).max())


@pytest.mark.parametrize("terms", TERMS.values(), ids=TERMS)
def test_the_model_predicts_what_the_steps_were_fitting(toy, terms):
    twin = Twin(toy, terms, 3)
    rated, tables = twin.rated, twin.descent.tables
    predictions = twin.descent.weights(rated).unclipped(rated.user, rated.item, rated.time)
    np.testing.assert_allclose(predictions, tables.mean + tables.scale * twin.predictions(), atol=1e-4)


def test_the_step_size_decays_each_epoch(toy):
    settings = Settings(factors=3, epochs=3, regularization=PENALTY, learning_rate=0.1, decay=0.5, biases=True)
    by_hand = Descent(toy, settings)
    assert [epoch.error for epoch in solve(toy, settings)] == [by_hand.epoch(rate) for rate in (0.1, 0.05, 0.025)]


def test_one_huge_weight_does_not_make_steps_overshoot():
    data = generate(users=100, items=100, ratings=3000).data
    weight = np.ones(len(data), np.float32)
    weight[7] = 1e6
    settings = Settings(factors=4, epochs=10, regularization=0.05, learning_rate=0.05, decay=0.9, biases=True)
    errors = [epoch.error for epoch in solve(data.with_log(weight=weight), replace(settings, confidence=True))]
    assert max(errors) < 1.05 * data.value.std()


@pytest.mark.parametrize("seed", range(4))
def test_an_epoch_visits_each_rating_once_in_rounds_that_share_no_user_or_item(monkeypatch, seed):
    monkeypatch.setattr(sgd_schedule, "SMALLEST_CELL", 10)
    data, rng = generate(seed, users=60, items=80, ratings=300 * (seed + 1)).data, np.random.default_rng(seed)
    schedule = Schedule.of(data, False, rng)
    rounds = [[schedule.order[start:stop] for start, stop in cells] for cells in schedule.rounds(rng)]
    assert len(rounds) >= 4
    assert sorted(np.concatenate([rows for cells in rounds for rows in cells])) == list(range(len(data)))
    for cells in rounds:
        for column in (data.user, data.item):
            owners = np.concatenate([np.unique(column[rows]) for rows in cells])
            assert len(owners) == len(set(owners))


def test_users_who_share_weights_are_visited_whole():
    data = generate(users=60, items=80, ratings=900).data
    order = Schedule.of(data, True, np.random.default_rng(0)).order
    assert sorted(order) == list(range(len(data)))
    assert np.count_nonzero(np.diff(data.user[order])) == len(set(data.user)) - 1
