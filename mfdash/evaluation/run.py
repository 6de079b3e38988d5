"""The record of one honest training: the model to keep, and how its twin did on rows that it never saw."""

from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np

from mfdash import storage
from mfdash.evaluation.metrics import TOP
from mfdash.evaluation.splits import Split, split_for
from mfdash.evaluation.tested_lists import TestedLists
from mfdash.models.model import Model, load
from mfdash.models.settings import Settings
from mfdash.monitor import Log


@dataclass(frozen=True, eq=False)
class Scores:
    """One model's results on the test rows."""

    tag = "Scores"

    # Where they apply: rmse, mae and interval (the share inside it); for lists of new items, those of `list_metrics`,
    # coverage and own_ndcg (by predicted rating alone); for repeats, repeat_ndcg and repeat_precision.
    figures: dict[str, float]
    # For rmse, ndcg and repeat_ndcg: two rows, the sums (of squared errors, or of NDCG) and counts, a column a user.
    tallies: dict[str, np.ndarray] = field(default_factory=dict)
    # For "rmse by user", "rmse by item", "ndcg by user" and "recall by item": two rows, the figures and their counts,
    # a column for each band of training rows.
    breakdowns: dict[str, np.ndarray] = field(default_factory=dict)
    k: int = TOP  # the length of the lists


@dataclass(frozen=True, eq=False)
class Entry:
    """One line of a comparison."""

    name: str
    scores: Scores
    seconds: float
    size: int  # bytes of weights
    model: str | None = None  # the preset; None for a baseline or a rival
    lists: str | None = None  # the second model that made its lists, if one did
    is_rival: bool = False  # made by another tool, so its time and size are unknown
    is_stopped: bool = False
    notes: tuple[str, ...] = ()  # what is amiss with a rival's answers
    repetition: str | None = None  # which fold, window or seed, where there are several

    @property
    def is_baseline(self) -> bool:
        return self.model is None and not self.is_rival

    @classmethod
    def of(cls, name: str, settings: Settings, scores: Scores, seconds: float, size: int) -> "Entry":
        return cls(name, scores, seconds, size, settings.model, settings.second_model)


@dataclass(frozen=True, eq=False)
class EntryList:
    """Results that can be kept beside a data set."""

    tag = "Entries"

    entries: list[Entry]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Run:
    tag = "Run"

    model: Model  # refitted on all rows
    asked: Settings  # what the user set; model.settings has what was chosen
    split: Split
    log: Log
    seconds: float  # to tune and fit the model that was tested
    scores: Scores | None = None  # None if there were too few rows to test on
    baselines: dict[str, Scores] = field(default_factory=dict)  # the simple rules, by name
    rows: dict[str, int] = field(default_factory=dict)  # see TestSet.row_counts
    stopped: bool = False
    size: int = 0  # bytes of weights
    validation_from: int | None = None  # where the validation rows were the days before the cut, their first second
    tested_lists: TestedLists | None = None

    @classmethod
    def of_saved(cls, model: Model) -> "Run":
        """For a model that came without its run, and so has no curves."""
        settings = model.settings
        split = split_for(model.data, settings) if model.data.has_rows else Split(settings.holdout or "random")
        return cls(model, model.settings, split, Log(), seconds=0.0)

    def entry(self, name: str | None = None) -> Entry | None:
        settings = self.model.settings
        if self.scores is None:
            return None
        entry = Entry.of(name or str(settings.model), settings, self.scores, self.seconds, self.size)
        return replace(entry, is_stopped=self.stopped)


def load_run(source: storage.Place | IO[bytes], name: str | None = None) -> Run:
    """A model's file, with the curves and test results that `train` saved along with it."""
    model = load(source, name)
    return storage.load_appendix(source, Run, model, name) or Run.of_saved(model)
