"""Test rows, and the scores that predictions and lists get on them."""

from typing import Protocol

import numpy as np

from mfdash.analysis.metrics import TOP, Wanted
from mfdash.analysis.ranking import Ranker
from mfdash.data.dataset import Dataset
from mfdash.data.splits import from_date, held_out
from mfdash.model.fitted import Model
from mfdash.training.run import Scores, Split
from mfdash.training.validation import hit_cut

FEWEST_TEST_ROWS = 10
BAND_STARTS = (1, 5, 20, 100, 500)
BANDS = ("unseen", "1 to 4", "5 to 19", "20 to 99", "100 to 499", "500 or more")
MOST_TALLIES = 4000  # past this, users are pooled at random: the bootstrap is as valid, and stays quick


class Counted(Protocol):
    """Rows, here or on a cluster."""

    @property
    def user_counts(self) -> np.ndarray: ...
    @property
    def item_counts(self) -> np.ndarray: ...
    def __len__(self) -> int: ...


class Exam:
    """One cut of a data set into rows to learn from and test rows. It depends on no model's seed."""

    def __init__(self, data: Dataset, split: Split) -> None:
        held = held_out(data, split.holdout, split.share, seed=0) if split.cut is None else from_date(data, split.cut)
        self.split = split
        self.train, self.test = data.take(~held), data.take(held)
        self.rated = self.test.rated()
        self.usable = min(len(self.train.rated()), len(self.rated)) >= FEWEST_TEST_ROWS
        self.wanted = Wanted.of(self.train, self.test, hit_cut(self.train, split.liked) if self.usable else None)

    def judge(self, model: Model) -> Scores:
        rated, lists = self.rated, Ranker(model).lists(self.wanted.users, TOP)[0]
        if model.rating is None:
            return self.score(lists=lists)
        predictions, low, high = model.rating.interval(rated.user, rated.item, rated.time)
        scores = self.score(predictions, lists)
        scores.figures["interval"] = float(np.mean((low <= rated.value) & (rated.value <= high)))
        return scores

    def score(self, predictions: np.ndarray | None = None, lists: np.ndarray | None = None) -> Scores:
        """Predictions are for `rated`, and lists for `wanted.users`."""
        scores = Scores({})
        if predictions is not None:
            self._score_predictions(predictions, scores)
        if lists is not None and len(lists):
            self._score_lists(lists, scores)
        return scores

    def _score_predictions(self, predictions: np.ndarray, scores: Scores) -> None:
        train, rated = self.train, self.rated
        errors = predictions.astype(np.float64) - rated.value
        squares = np.square(errors)
        scores.figures.update(rmse=float(np.sqrt(squares.mean())), mae=float(np.abs(errors).mean()))
        scores.tallies["rmse"] = self._tally(rated.user, squares)
        for side, counts in (("user", train.user_counts[rated.user]), ("item", train.item_counts[rated.item])):
            means, sizes = _by_band(counts, squares)
            scores.breakdowns[f"rmse by {side}"] = np.array([np.sqrt(means), sizes])

    def _score_lists(self, lists: np.ndarray, scores: Scores) -> None:
        train, wanted = self.train, self.wanted
        ndcg, listed = wanted.ndcg(lists), lists[lists >= 0]
        rarity = np.log2(train.active_users / train.item_counts[listed])
        scores.figures.update(
            ndcg=float(ndcg.mean()),
            precision=float(wanted.precision(lists).mean()),
            recall=float(wanted.recall(lists).mean()),
            coverage=float(len(np.unique(listed)) / train.active_items),
            novelty=float(rarity.sum() / max(len(listed), 1)),
        )
        scores.tallies["ndcg"] = self._tally(wanted.users, ndcg)
        scores.breakdowns["ndcg by user"] = _by_band(train.user_counts[wanted.users], ndcg)
        scores.breakdowns["recall by item"] = _by_band(
            train.item_counts[wanted.keys % wanted.items], wanted.found(lists)
        )

    def _tally(self, users: np.ndarray, values: np.ndarray) -> np.ndarray:
        pools = np.random.default_rng(0).permutation(len(self.train.users))[users] % MOST_TALLIES
        tally = np.array([np.bincount(pools, values), np.bincount(pools)])
        return tally[:, tally[1] > 0]


def row_counts(train: Counted, test: Counted, validation: int) -> dict[str, int]:
    return {
        "training": len(train) - validation,
        "validation": validation,
        "test": len(test),
        "unseen users": int(test.user_counts[train.user_counts == 0].sum()),
        "unseen items": int(test.item_counts[train.item_counts == 0].sum()),
    }


def _by_band(counts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of the values in each band of counts, and how many there are."""
    bands = np.searchsorted(BAND_STARTS, counts, "right")
    sizes = np.bincount(bands, minlength=len(BANDS))
    return np.array([np.bincount(bands, values, len(BANDS)) / np.maximum(sizes, 1), sizes])
