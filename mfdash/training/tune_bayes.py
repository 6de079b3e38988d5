"""All that `bayes` leaves to choose is the number of factors. Short chains settle it."""

from dataclasses import replace

from mfdash.analysis.metrics import rmse
from mfdash.data.dataset import Dataset
from mfdash.model.rating import RatingWeights
from mfdash.model.settings import Settings
from mfdash.solvers import gibbs
from mfdash.training.loop import Outcome, drain
from mfdash.training.monitor import Monitor, Trial

FACTORS = (16, 32, 64)
SHORT_CHAIN = 50
WORTH_TAKING, WORTH_GOING_ON = 0.001, 0.004  # shares by which twice the factors lowered the error


def tune(
    train: Dataset, validation: Dataset, settings: Settings, monitor: Monitor
) -> tuple[Settings, Outcome[RatingWeights]]:
    sweeps = min(settings.epochs or SHORT_CHAIN, SHORT_CHAIN)
    ladder = (settings.factors,) if settings.factors else FACTORS
    best: tuple[int, Outcome[RatingWeights]] | None = None
    for rung, factors in enumerate(ladder):
        trial = replace(settings, factors=factors, epochs=sweeps)
        with monitor.part(*(1 - 0.5**rung, 1 - 0.5 ** (rung + 1)) if len(ladder) > 1 else (0, 1)):
            chain = gibbs.solve(train, trial, validation)
            outcome = drain(chain, sweeps, monitor, lambda epoch: rmse(epoch.probe, validation.value))  # type: ignore[arg-type]
        assert outcome.loss is not None
        monitor.log.trials.append(Trial.of("rmse", outcome.loss, trial))
        gain = 1.0 if best is None else 1 - outcome.loss / (best[1].loss or 1e-9)
        if gain > WORTH_TAKING:
            best = factors, outcome
        if gain < WORTH_GOING_ON or monitor.stopped:
            break
    assert best
    return replace(settings, factors=best[0]), best[1]
