"""What can be asked for on a data set, what a request comes to, and what it will cost. Forms are built from this."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY, first_time
from mfdash.data.times import as_seconds
from mfdash.errors import InputError
from mfdash.evaluation.method import HOLDOUTS, describe
from mfdash.evaluation.splits import GIVEN, Split, check_liked, default_holdout, holdout_for, split_for
from mfdash.models.blend.learner import obstacle
from mfdash.models.presets import PRESETS, SIGNALS, SOLVER_TERMS, TERMS, base_of, preset_on
from mfdash.models.settings import SPECS, Settings, Spec
from mfdash.training.compare import USUAL_MODELS
from mfdash.training.estimate import Cost, cost
from mfdash.training.plan import is_spelled_out, planned, why_not


@dataclass(frozen=True)
class Option:
    """A model, a holdout or a switch."""

    name: str
    label: str
    help: str
    is_default: bool
    obstacle: str | None = None  # why this data or model can't have it


@dataclass(frozen=True)
class ModelOptions:
    """What one model takes on one data set."""

    base: str  # the preset whose formula and numbers it has
    terms: list[Option]
    signals: list[Option]
    numbers: dict[str, float]  # with the values that serve when nothing is tuned
    predicts_ratings: bool
    is_baseline: bool


@dataclass(frozen=True)
class Plan:
    """A request that has been checked against the data."""

    asked: Settings
    settled: Settings  # with the model, the holdout and the terms decided
    split: Split
    cost: Cost  # of `train`

    @property
    def test_rows(self) -> str:
        return describe(self.split)


def checked(data: Any) -> Dataset:
    if not isinstance(data, Dataset):
        raise InputError(f"Expected the result of mfdash.read(...), not a {type(data).__name__}.")
    return data


def plan(data: Dataset, cut: Any = None, test: Dataset | None = None, **settings: Any) -> Plan:
    """Takes what `train` takes, and refuses what it would."""
    asked = Settings.of(**settings)
    return Plan(asked, planned(asked, checked(data)), split_at(data, asked, cut, test), estimate(data, [asked]))


def split_at(data: Dataset, settings: Settings, cut: Any = None, test: Dataset | None = None) -> Split:
    if test is None:
        return split_for(checked(data), settings, None if cut is None else int(as_seconds([cut], like=data)[0]))
    if cut is not None:
        raise InputError("Give either test rows or a cut, not both.")
    if checked(test).kind != checked(data).kind:
        raise InputError(f"The training rows hold {data.kind}, and the test rows {test.kind}. Read those with like=.")
    check_liked(data, settings.liked)
    return Split(GIVEN, liked=settings.liked, source=test.digest)


def estimate(data: Dataset, candidates: Iterable[Settings], fits: int = 2) -> Cost:
    """For tuning these one after another, and fitting each so many times."""
    costs = [cost(data, planned(settings, data), fits) for settings in candidates]
    return Cost(sum(one.seconds for one in costs), max((one.bytes for one in costs), default=0))


def models(data: Dataset, baselines: bool = False) -> list[Option]:
    """The presets that can learn from this data, the default first; or else the baselines that can."""
    default, found = planned(Settings(), data).model, []
    for name, preset in PRESETS.items():
        if preset.is_simple == baselines and _can_learn(name, data):
            found.append(Option(name, name, preset.advice, name == default))
    return sorted(found, key=lambda option: (not option.is_default, not PRESETS[option.name].predicts_ratings))


def usual_models(data: Dataset) -> tuple[str, ...]:
    """Those that `compare` judges unless it is told."""
    return USUAL_MODELS[data.kind]


def holdouts(data: Dataset) -> list[Option]:
    default, found = default_holdout(data), []
    for name, (label, meaning) in HOLDOUTS.items():
        why = None
        if data.log.time is None and name != "random":
            why = "The data has no times."
        elif name == "date" and not data.has_dates:
            why = "The data has no dates."
        found.append(Option(name, label, meaning, name == default, why))
    return found


def usual_horizon(data: Dataset) -> int | None:
    """The days that holdout="date" tests on."""
    return holdout_for(data, Settings(holdout="date"))[1]


def cut_range(data: Dataset) -> tuple[date, date]:
    """The first and last days that have rows on both sides of their midnight."""
    assert data.log.time is not None and data.now is not None
    first, last = np.array([min(first_time(data.log.time) + DAY, data.now), data.now], "datetime64[s]")
    return first.astype("datetime64[D]").item(), last.astype("datetime64[D]").item()


def options(data: Dataset, model: str, holdout: str | None = None) -> ModelOptions:
    usual, base = planned(Settings(model, holdout=holdout), data), base_of(model, data.kind)
    preset = preset_on(model, data.kind)
    terms = [_switch(name, bool(usual[name]), why_not(name, model, data)) for name in TERMS]
    numbers = {name: preset.defaults[name] for name in SPECS if name in preset.defaults}
    terms = [term for term in terms if term.name in SOLVER_TERMS[preset.solver]]
    signals = [_switch(name, True, obstacle(name, data, usual)) for name in SIGNALS if model == "blend"]
    return ModelOptions(base, terms, signals, numbers, preset.predicts_ratings, preset.is_simple)


def spec(name: str) -> Spec:
    """A setting's label, help, type and range."""
    return SPECS[name]


def is_tuned(model: str, given: Iterable[str]) -> bool:
    """False where these settings are enough for the model to be trained once."""
    return not is_spelled_out(Settings.of(model=model, **dict.fromkeys(given, 1)))


def on_split(split: Split, model: str) -> Settings:
    """The settings with which a model joins a comparison on this split."""
    return replace(split.applied_to(Settings()), model=model)


def _switch(name: str, usual: bool, why: str | None) -> Option:
    return Option(name, SPECS[name].label, SPECS[name].help, usual and not why, why)


def _can_learn(model: str, data: Dataset) -> bool:
    try:
        planned(Settings(model), data)
    except InputError:
        return False
    return True
