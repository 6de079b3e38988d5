"""The one epoch loop: progress, validation, early stopping, divergence and cancelling, for every solver."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic

from mfdash import parallel
from mfdash.errors import InputError
from mfdash.models.learner import Epoch, Weights
from mfdash.monitor import Monitor, Point

BLOW_UP = 10  # an error this many times the first epoch's has diverged


class DivergedError(InputError):
    def __init__(self, errors: Sequence[float] = ()) -> None:
        cause = f"Training diverged: the error ran away in epoch {len(errors) + 1}."
        super().__init__(f"{cause} Use a smaller step size (learning_rate).")
        self.errors = errors  # of the epochs before it


@dataclass(frozen=True)
class Outcome(Generic[Weights]):
    weights: Weights
    epochs: int  # those behind these weights
    loss: float | None  # on the validation rows
    trial: int | None = None  # that of its points in the log


def drain(
    epochs: Iterator[Epoch[Weights]],
    total: int,
    monitor: Monitor,
    judge: Callable[[Epoch[Weights]], float] | None = None,
    patience: int | None = None,
    draw: bool = True,
) -> Outcome[Weights]:
    """Run a solver to its last epoch, or with `patience` to the one that `judge` gives the lowest loss.

    Stopping keeps the best epoch that was judged, or else the last. Divergence raises, unless `patience` kept one.
    """
    best: Outcome[Weights] | None = None
    trial = monitor.log.next_trial
    ceiling, errors = math.inf, []
    with parallel.serial_blas():
        for number, epoch in enumerate(epochs, 1):
            if epoch.error is None:  # fitted in one step, with no curve to draw
                return Outcome(epoch.weights(), 1, judge(epoch) if judge else None)
            loss = judge(epoch) if judge and epoch.error < ceiling else None
            if not epoch.error < ceiling or not math.isfinite(loss or 0):
                best = best if patience else None
                break
            if number == 1 and not epoch.sampled:
                ceiling = BLOW_UP * epoch.error + 1e-3
            errors.append(epoch.error)
            if draw:
                points = monitor.log.next_points if epoch.of_next else monitor.log.points
                points.append(Point(monitor.stage, trial, number, epoch.error, loss))
            monitor.advance(number / total)
            finished = number == total or monitor.stopped
            if loss is None or (patience is None and (epoch.sampled or number == total)):
                best = Outcome(epoch.weights(), number, loss, trial) if finished else None
            elif best is None or loss < (best.loss or 0):
                best = Outcome(epoch.weights(), number, loss, trial)
            elif patience and number - best.epochs >= patience:
                break
            if finished:
                break
    if best is None:
        raise DivergedError(errors)
    return best
