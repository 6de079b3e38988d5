import math
from dataclasses import replace

import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.models.learner import Epoch
from mfdash.models.ratings import sgd
from mfdash.models.ratings.sgd import solve
from mfdash.monitor import Monitor
from mfdash.training.loop import DivergedError, drain


def solver(errors):
    """Its weights are the epoch's number."""
    return (Epoch(lambda number=number: number, error) for number, error in enumerate(errors, 1))


def test_patience_keeps_the_best_epoch_and_stops_early():
    losses, monitor = [5, 3, 4, 4, 1], Monitor()
    outcome = drain(solver([1] * 5), 5, monitor, lambda epoch: losses[epoch.weights() - 1], patience=2)
    assert (outcome.weights, outcome.loss, len(monitor.log.points)) == (2, 3, 4)


@pytest.mark.parametrize("blown", [math.nan, math.inf, 1e6])
def test_divergence_keeps_the_last_good_epoch_or_says_so(blown):
    assert drain(solver([1, 0.9, blown]), 3, Monitor(), lambda epoch: epoch.error, patience=9).weights == 2
    with pytest.raises(DivergedError, match="step size"):
        drain(solver([1, 0.9, blown]), 3, Monitor())


def test_a_fit_that_diverges_late_keeps_its_last_good_epoch(monkeypatch):
    def unstable(*arguments):
        for number, epoch in enumerate(solve(*arguments), 1):
            yield epoch if number < 4 else replace(epoch, error=math.nan)

    data, settings = generate(users=60, items=40, ratings=900).data, {"factors": 4, "regularization": 0.05}
    expected = mfdash.fit(data, "svd", epochs=3, **settings)
    monkeypatch.setattr(sgd, "solve", unstable)
    with pytest.warns(UserWarning, match="diverged.*epoch 3 was kept"):
        kept = mfdash.fit(data, "svd", epochs=20, **settings)
    assert kept.model.settings == expected.model.settings
    assert kept.recommend(predictions=True).equals(expected.recommend(predictions=True))


def test_parts_nest_and_name_their_subject():
    monitor = Monitor()
    with monitor.part(0.5, 1, subject="svd"), monitor.part(0, 0.5, "Tuning"):
        monitor.advance(0.5)
        assert (monitor.fraction, monitor.stage) == (0.625, "svd: Tuning")
    assert monitor.fraction == 1
