"""Test rows, and the scores that predictions and lists get on them."""

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.evaluation.metrics import FEWEST_TO_JUDGE, TOP, GroundTruth, positions_in
from mfdash.evaluation.run import Scores
from mfdash.evaluation.splits import Split
from mfdash.models.model import Model
from mfdash.models.scorer import Scorer
from mfdash.recommend.lists import Seen, lists_for

FEWEST_TEST_ROWS = 10
BAND_STARTS = (1, 5, 20, 100, 500)
BANDS = ("unseen", "1 to 4", "5 to 19", "20 to 99", "100 to 499", "500 or more")
MOST_TALLIES = 4000  # past this, users are pooled at random: the bootstrap is as valid, and stays quick


class TestSet:
    """Held-out rows beside those that a model learned from. The two need not share their ids."""

    __test__ = False  # for pytest, which goes by the name

    def __init__(self, train: Dataset, held: Dataset, split: Split) -> None:
        self.train, self.held, self.split, self.rated = train, held, split, held.rated()
        self.usable = min(len(train.rated()), len(self.rated)) >= FEWEST_TEST_ROWS
        if self.usable:
            self.new = GroundTruth.of(train, held, split.liked)
            repeats = GroundTruth.of(train, held, repeats=True) if train.kind == "events" else None
            self.repeats = repeats if repeats and len(repeats.users) >= FEWEST_TO_JUDGE else None
            # The user and item of each rating, as the model knows them.
            self.user = positions_in(train.users, held.users)[self.rated.user]
            self.item = positions_in(train.items, held.items)[self.rated.item]

    @classmethod
    def of(cls, data: Dataset, split: Split) -> "TestSet":
        """It depends on no model's seed. After a cut at a date, even the ids of the future are hidden."""
        train, held = split.apart(data)
        return cls(train if split.cut is None else train.without_unused_ids(), held, split)

    def judge(self, model: Model, lists: bool = True) -> Scores:
        scores = Scores({})
        if model.rating is not None:
            predictions, low, high = model.rating.interval(self.user, self.item, self.rated.time)
            scores = self.score(predictions)
            scores.figures["interval"] = float(np.mean((low <= self.rated.value) & (self.rated.value <= high)))
        if lists and len(self.new.users):
            self._score_lists(self._lists(model, model.ranker, self.new), scores)
            if model.predictor is not None and model.scorer is not model.predictor:
                scores.figures["own_ndcg"] = float(self.new.ndcg(self._lists(model, model.predictor, self.new)).mean())
        if lists and self.repeats is not None:
            found = self._lists(model, model.ranker, self.repeats, seen="only")
            ndcg, precision = self.repeats.ndcg(found), self.repeats.precision(found)
            scores.figures.update(repeat_ndcg=float(ndcg.mean()), repeat_precision=float(precision.mean()))
            scores.tallies["repeat_ndcg"] = _tally(self.repeats.users, len(self.train.users), ndcg)
        return scores

    def score(self, predictions: np.ndarray | None = None, lists: np.ndarray | None = None) -> Scores:
        """Predictions are for `rated`, and lists for `new.users`."""
        scores = Scores({})
        if predictions is not None:
            self._score_predictions(predictions, scores)
        if lists is not None and len(lists):
            self._score_lists(lists, scores)
        return scores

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

    def _lists(self, model: Model, scorer: Scorer, truth: GroundTruth, seen: Seen = False) -> np.ndarray:
        return lists_for(scorer, model.histories(truth.users), TOP, self.train.item_counts > 0, seen).items

    def _score_predictions(self, predictions: np.ndarray, scores: Scores) -> None:
        train, errors = self.train, predictions.astype(np.float64) - self.rated.value
        squares = np.square(errors)
        scores.figures.update(rmse=float(np.sqrt(squares.mean())), mae=float(np.abs(errors).mean()))
        scores.tallies["rmse"] = _tally(self.rated.user, len(self.held.users), squares)
        for side, counts, places in (("user", train.user_counts, self.user), ("item", train.item_counts, self.item)):
            means, sizes = _by_band(np.append(counts, 0)[places], squares)
            scores.breakdowns[f"rmse by {side}"] = np.array([np.sqrt(means), sizes])

    def _score_lists(self, lists: np.ndarray, scores: Scores) -> None:
        train, truth = self.train, self.new
        ndcg, listed = truth.ndcg(lists), lists[lists >= 0]
        rarity = np.log2(train.active_users / train.item_counts[listed])
        scores.figures.update(
            ndcg=float(ndcg.mean()),
            precision=float(truth.precision(lists).mean()),
            recall=float(truth.recall(lists).mean()),
            coverage=float(len(np.unique(listed)) / train.active_items),
            novelty=float(rarity.sum() / max(len(listed), 1)),
        )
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
