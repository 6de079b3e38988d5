"""Test rows, and the scores that predictions and lists get on them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.evaluation.metrics import (
    FEWEST_TO_JUDGE,
    TOP,
    GroundTruth,
    coverage,
    error_metrics,
    list_metrics,
    positions_in,
)
from mfdash.evaluation.run import Scores
from mfdash.evaluation.splits import Split
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.scorer import Scorer
from mfdash.recommend.lists import Seen, lists_for

FEWEST_TEST_ROWS = 10
BAND_STARTS = (1, 5, 20, 100, 500)
BANDS = ("unseen", "1 to 4", "5 to 19", "20 to 99", "100 to 499", "500 or more")
MOST_TALLIES = 4000  # past this, users are pooled at random: the bootstrap is as valid, and stays quick


class Answers(NamedTuple):
    """What a recommender says about a test set."""

    predictions: np.ndarray | None = None  # one for each of `rated`
    lists: np.ndarray | None = None  # a row for each of `new.users`, with -1 in an empty place
    notes: tuple[str, ...] = ()


class TestSet:
    """Held-out rows beside those that a model learned from. The two need not share their ids."""

    __test__ = False  # for pytest, which goes by the name

    def __init__(
        self, train: Dataset, held: Dataset, split: Split, k: int = TOP, fewest: int = FEWEST_TEST_ROWS
    ) -> None:
        self.train, self.held, self.split, self.rated = train, held, split, held.rated()
        self.k = k
        self.usable = min(len(train.rated()), len(self.rated)) >= fewest
        if self.usable:
            self.new = GroundTruth.of(train, held, split.liked)
            repeats = GroundTruth.of(train, held, repeats=True) if train.kind == "events" else None
            self.repeats = repeats if repeats and len(repeats.users) >= FEWEST_TO_JUDGE else None
            # The user and item of each rating, as the model knows them.
            self.user = positions_in(train.users, held.users)[self.rated.user]
            self.item = positions_in(train.items, held.items)[self.rated.item]

    @classmethod
    def of(cls, data: Dataset, split: Split) -> "TestSet":
        """It depends on no model's seed."""
        return cls(*cls.rows_of(data, split), split)

    @staticmethod
    def rows_of(data: Dataset, split: Split, seed: int = 0) -> tuple[Dataset, Dataset]:
        """After a cut at a date, even the ids of the future are hidden."""
        train, held = split.apart(data, seed)
        return train if split.cut is None else train.without_unused_ids(), held

    def judge(self, model: Model, lists: bool = True, exact: bool = False) -> Scores:
        """For a model that learned from `train`. See `list_metrics` for `exact`."""
        scores = Scores({}, k=self.k)
        if model.rating is not None:
            predictions, low, high = model.rating.interval(self.user, self.item, self.rated.time)
            self._score_predictions(predictions, scores)
            scores.figures["interval"] = float(np.mean((low <= self.rated.value) & (self.rated.value <= high)))
        if lists and len(self.new.users):
            self._score_lists(self.lists_of(model.ranker), scores, exact)
            if model.predictor is not None and model.scorer is not model.predictor:
                scores.figures["own_ndcg"] = float(self.new.ndcg(self.lists_of(model.predictor)).mean())
        if lists and self.repeats is not None:
            found = self.lists_of(model.ranker, self.repeats, seen="only")
            ndcg, precision = self.repeats.ndcg(found), self.repeats.precision(found)
            scores.figures.update(repeat_ndcg=float(ndcg.mean()), repeat_precision=float(precision.mean()))
            scores.tallies["repeat_ndcg"] = _tally(self.repeats.users, len(self.train.users), ndcg)
        return scores

    def answers_of(self, model: Model) -> Answers:
        predictions = None if model.rating is None else model.rating.predict(self.user, self.item, self.rated.time)
        return Answers(predictions, self.lists_of(model.ranker))

    def lists_of(self, scorer: Scorer, truth: GroundTruth | None = None, seen: Seen = False) -> np.ndarray:
        histories = Histories.of(self.train, (truth or self.new).users)
        return lists_for(scorer, histories, self.k, self.train.item_counts > 0, seen).items

    def score(self, answers: Answers) -> Scores:
        scores = Scores({}, k=self.k)
        if answers.predictions is not None:
            self._score_predictions(answers.predictions, scores)
        if answers.lists is not None and len(answers.lists):
            self._score_lists(answers.lists, scores, exact=True)
        return scores

    def by_user(self, answers: Answers) -> pd.DataFrame:
        """A row for each user who is judged, and a column for each figure that a single user has."""
        parts = []
        if answers.predictions is not None:
            users, owner = np.unique(self.rated.user, return_inverse=True)
            errors = error_metrics(answers.predictions.astype(np.float64) - self.rated.value, owner)
            parts.append(pd.DataFrame({"ratings": np.bincount(owner)} | errors, self.held.users[users]))
        if answers.lists is not None and len(answers.lists):
            figures = {"to_find": self.new.counts} | list_metrics(self.new, self.train, answers.lists)
            parts.append(pd.DataFrame(figures, self.train.users[self.new.users]))
        return pd.concat(parts or [pd.DataFrame()], axis="columns").rename_axis("user").reset_index()

    def row_counts(self, validation: int) -> dict[str, int]:
        train, held = self.train, self.held
        user_counts = np.append(train.user_counts, 0)[np.append(positions_in(train.users, held.users), -1)]
        item_counts = np.append(train.item_counts, 0)[positions_in(train.items, held.items)]
        return {
            "training": len(train.log) - validation,
            "validation": validation,
            "test": len(held.log),
            "unseen users": int(np.count_nonzero(user_counts[held.log.user] == 0)),
            "unseen items": int(np.count_nonzero(item_counts[held.log.item] == 0)),
            "users judged": len(self.new.users),
            "users with repeats": len(self.repeats.users) if self.repeats else 0,
        }

    def _score_predictions(self, predictions: np.ndarray, scores: Scores) -> None:
        train, errors = self.train, predictions.astype(np.float64) - self.rated.value
        squares = np.square(errors)
        scores.figures.update(rmse=float(np.sqrt(squares.mean())), mae=float(np.abs(errors).mean()))
        scores.tallies["rmse"] = _tally(self.rated.user, len(self.held.users), squares)
        for side, counts, places in (("user", train.user_counts, self.user), ("item", train.item_counts, self.item)):
            means, sizes = _by_band(np.append(counts, 0)[places], squares)
            scores.breakdowns[f"rmse by {side}"] = np.array([np.sqrt(means), sizes])

    def _score_lists(self, lists: np.ndarray, scores: Scores, exact: bool) -> None:
        train, truth = self.train, self.new
        by_user = list_metrics(truth, train, lists, exact)
        means = {name: float(np.nanmean(own)) for name, own in by_user.items() if not np.isnan(own).all()}
        scores.figures.update(means, coverage=float(coverage(train, lists)))
        ndcg = by_user["ndcg"]
        scores.tallies["ndcg"] = _tally(truth.users, len(train.users), ndcg)
        scores.breakdowns["ndcg by user"] = _by_band(train.user_counts[truth.users], ndcg)
        counts = np.pad(train.item_counts, (0, truth.items - len(train.items)))
        scores.breakdowns["recall by item"] = _by_band(counts[truth.keys % truth.items], truth.found(lists))


def _tally(users: np.ndarray, everyone: int, values: np.ndarray) -> np.ndarray:
    pools = np.random.default_rng(0).permutation(everyone)[users] % MOST_TALLIES
    tally = np.array([np.bincount(pools, values), np.bincount(pools)])
    return tally[:, tally[1] > 0]


def _by_band(counts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of the values in each band of counts, and how many there are."""
    bands = np.searchsorted(BAND_STARTS, counts, "right")
    sizes = np.bincount(bands, minlength=len(BANDS))
    return np.array([np.bincount(bands, values, len(BANDS)) / np.maximum(sizes, 1), sizes])
