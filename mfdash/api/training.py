"""`fit`, `train` and `compare`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import pandas as pd

from mfdash.api.recommender import Recommender
from mfdash.data.dataset import Dataset
from mfdash.data.times import as_seconds
from mfdash.errors import InputError
from mfdash.evaluation import verdict
from mfdash.evaluation.run import Run
from mfdash.evaluation.splits import Split, split_for
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training import compare as comparing
from mfdash.training import fit as fitting
from mfdash.training import train as training


@dataclass(frozen=True)
class Result:
    """What `train` returns."""

    run: Run

    @cached_property
    def model(self) -> Recommender:
        """Refitted on all rows."""
        return Recommender(self.run.model, self.run)

    @property
    def metrics(self) -> dict[str, float]:
        """On the test rows."""
        return self.run.model.metrics

    @property
    def verdict(self) -> list[str]:
        return verdict.on_run(self.run)


@dataclass(frozen=True)
class Comparison:
    """What `compare` returns."""

    table: pd.DataFrame  # a row for each model and baseline
    verdict: list[str]


def fit(data: Dataset, model: str | None = None, *, monitor: Monitor | None = None, **settings: Any) -> Recommender:
    """Learn from every row. Settings that are not given are chosen on a validation slice."""
    return Recommender(fitting.fit(checked(data), Settings.of(model=model, **settings), monitor))


def train(
    data: Dataset, model: str | None = None, *, cut: Any = None, monitor: Monitor | None = None, **settings: Any
) -> Result:
    """Like `fit`, but first judge the model on test rows: those of `holdout`, or those from the date `cut` on."""
    asked = Settings.of(model=model, **settings)
    return Result(training.train(data, asked, split_at(data, asked, cut), monitor))


def compare(
    data: Dataset,
    models: Sequence[str] | None = None,
    *,
    ladder: bool | Literal["lists"] = False,
    cut: Any = None,
    monitor: Monitor | None = None,
    **settings: Any,
) -> Comparison:
    """Judge these models and the baselines on one split. With `ladder`, add one term at a time instead.

    On events, and with ladder="lists" on ratings, those terms are the signals of the blend.
    """
    if ladder not in (True, False, "lists"):
        raise InputError(f'ladder must be True, False or "lists", not {ladder!r}.')
    asked, monitor = Settings.of(**settings), monitor or Monitor()
    test = comparing.usable_test(data, split_at(data, asked, cut))
    if ladder:
        rungs = comparing.assess_all(test, comparing.rungs(data, asked, ladder == "lists"), monitor)
        return Comparison(comparing.table(rungs), verdict.on_ladder(rungs))
    names = [models] if isinstance(models, str) else models or comparing.USUAL_MODELS[data.kind]
    with monitor.part(0, 0.85):
        entries = comparing.assess_all(test, {name: replace(asked, model=name) for name in names}, monitor)
    with monitor.part(0.85, 1):
        baselines = comparing.assess_baselines(test, monitor)
    entries += baselines.entries
    sentences = [*verdict.on_comparison(entries), *verdict.on_scope(data, test.split), *baselines.notes]
    return Comparison(comparing.table(entries), sentences)


def split_at(data: Dataset, settings: Settings, cut: Any) -> Split:
    return split_for(checked(data), settings, None if cut is None else int(as_seconds([cut], like=data)[0]))


def checked(data: Any) -> Dataset:
    if not isinstance(data, Dataset):
        raise InputError(f"Expected the result of mfdash.read(...), not a {type(data).__name__}.")
    return data
