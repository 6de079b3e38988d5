"""The record of one honest training: the model to keep, and how its twin did on rows that it never saw."""

from dataclasses import dataclass, field

import numpy as np

from mfdash.model.fitted import Model
from mfdash.model.settings import Settings
from mfdash.training.monitor import Log


@dataclass(frozen=True)
class Split:
    """How the test rows were cut. Runs on one data set with equal splits can be compared row by row."""

    holdout: str
    cut: int | None = None  # seconds since 1970; where given, the test rows are all those from then on
    share: float = 0.2
    liked: float | None = None  # the lowest rating that is a hit; by default, any above the mean


@dataclass(frozen=True, eq=False)
class Scores:
    """One model's results on the test rows."""

    # Where they apply: rmse, mae, interval (the share inside it), ndcg, precision, recall, coverage, novelty.
    figures: dict[str, float]
    # For "rmse" and "ndcg": two rows, the sums of squared errors (or of NDCG) and their counts, a column a user.
    tallies: dict[str, np.ndarray] = field(default_factory=dict)
    # For "rmse by user", "rmse by item", "ndcg by user" and "recall by item": two rows, the figures and their counts,
    # a column for each band of training rows.
    breakdowns: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Entry:
    """One line of a comparison."""

    name: str
    scores: Scores
    seconds: float
    size: int  # bytes of weights
    model: str | None = None  # the preset; None for a baseline


@dataclass(frozen=True, eq=False)
class Entries:
    """Results that can be kept beside a data set."""

    entries: list[Entry]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Run:
    model: Model  # refitted on all rows
    asked: Settings  # what the user set; model.settings has what was chosen
    split: Split
    log: Log
    seconds: float  # to tune and fit the model that was tested
    scores: Scores | None = None  # None if there were too few rows to test on
    baselines: dict[str, Scores] = field(default_factory=dict)  # "biases" (for ratings) and "popularity"
    rows: dict[str, int] = field(default_factory=dict)  # training, validation, test, unseen users, unseen items
    stopped: bool = False
    size: int = 0  # bytes of weights

    @classmethod
    def of_saved(cls, model: Model) -> "Run":
        """For a model that was trained elsewhere, and so has no curves."""
        split = Split(model.settings.holdout or "random", liked=model.settings.liked)
        return cls(model, model.settings, split, Log(), seconds=0.0)

    def entry(self, name: str | None = None) -> Entry | None:
        model = self.model.settings.model
        return Entry(name or str(model), self.scores, self.seconds, self.size, model) if self.scores else None
