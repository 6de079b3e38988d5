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
    errors: np.ndarray | None = None  # prediction less rating, for each test row that has a rating
    ndcg: np.ndarray | None = None  # for each user with a test hit to find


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
