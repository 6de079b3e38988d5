"""Honest training: tune and fit without the test rows, judge on them once, then refit on all rows."""

import time
from dataclasses import replace

import numpy as np

from mfdash.analysis.metrics import TOP, Wanted
from mfdash.analysis.ranking import Ranker
from mfdash.data.dataset import Dataset
from mfdash.data.splits import from_date, held_out
from mfdash.model.fitted import Model
from mfdash.model.settings import Settings
from mfdash.training import baselines
from mfdash.training.fit import choose, fit, fit_chosen, hit_cut, tuning_share
from mfdash.training.monitor import Monitor
from mfdash.training.plan import planned
from mfdash.training.run import Run, Scores, Split

FEWEST_TEST_ROWS = 10


class Exam:
    """One cut of a data set into rows to learn from and test rows. It depends on no model's seed."""

    def __init__(self, data: Dataset, split: Split) -> None:
        held = held_out(data, split.holdout, split.share, seed=0) if split.cut is None else from_date(data, split.cut)
        self.train, self.test = data.take(~held), data.take(held)
        self.rated = self.test.rated()
        self.usable = min(len(self.train.rated()), len(self.rated)) >= FEWEST_TEST_ROWS
        self.cut = hit_cut(self.train if self.usable else data, split.liked)
        self.wanted = Wanted.of(self.train, self.test, self.cut)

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
        figures, errors, ndcg = {}, None, None
        if predictions is not None:
            errors = (predictions - self.rated.value).astype(np.float32)
            figures["rmse"] = np.sqrt(np.square(errors).mean(dtype=np.float64))
            figures["mae"] = np.abs(errors).mean(dtype=np.float64)
        if lists is not None and len(lists):
            ndcg = self.wanted.ndcg(lists).astype(np.float32)
            counts, listed = self.train.item_counts, lists[lists >= 0]
            figures["ndcg"] = ndcg.mean(dtype=np.float64)
            figures["precision"] = self.wanted.precision(lists).mean()
            figures["recall"] = self.wanted.recall(lists).mean()
            figures["coverage"] = len(np.unique(listed)) / np.count_nonzero(counts)
            rarity = np.log2(np.count_nonzero(self.train.user_counts) / counts[listed])
            figures["novelty"] = rarity.sum() / max(len(listed), 1)
        return Scores({name: float(figure) for name, figure in figures.items()}, errors, ndcg)

    def simple_baselines(self) -> dict[str, Scores]:
        scores = {"popularity": self.score(lists=baselines.popular_lists(self.train, self.wanted.users))}
        if self.train.kind == "ratings":
            scores["biases"] = self.judge(Model(self.train, Settings(ranking="rating"), baselines.biases(self.train)))
        return scores

    def row_counts(self, validation: int) -> dict[str, int]:
        return {
            "training": len(self.train) - validation,
            "validation": validation,
            "test": len(self.test),
            "unseen users": int(np.count_nonzero(self.train.user_counts[self.test.user] == 0)),
            "unseen items": int(np.count_nonzero(self.train.item_counts[self.test.item] == 0)),
        }


def split_for(data: Dataset, settings: Settings, cut: int | None = None) -> Split:
    """The split that these settings imply. A cut at one date tunes for what comes next."""
    holdout = planned(Settings(holdout=settings.holdout), data).holdout
    assert holdout
    return Split(holdout, cut, liked=settings.liked)


def train(data: Dataset, settings: Settings, split: Split | None = None, monitor: Monitor | None = None) -> Run:
    monitor = monitor or Monitor()
    split = split or split_for(data, settings)
    plan = planned(replace(settings, holdout=split.holdout, liked=split.liked), data)
    started = time.perf_counter()
    exam = Exam(data, split)
    if not exam.usable:
        model = fit(data, plan, monitor)
        return Run(model, settings, split, monitor.log, time.perf_counter() - started, stopped=monitor.stopped)

    tuned = tuning_share(data, fits=2)
    tested = (1 + tuned) / 2
    with monitor.part(0, tuned):
        choice = choose(exam.train, plan, monitor)
    with monitor.part(tuned, tested - 0.03):
        model = fit_chosen(exam.train, choice, monitor, "Fitting the model to test")
    choice = replace(choice, draft=model)
    run = Run(replace(model, data=data), settings, split, monitor.log, time.perf_counter() - started)
    with monitor.part(tested - 0.03, tested, "Judging on the test rows"):
        scores = exam.judge(model)
        run = replace(
            run, scores=scores, baselines=exam.simple_baselines(), rows=exam.row_counts(choice.validation_rows)
        )
    del exam, model  # the last fit needs their memory
    with monitor.part(tested, 1):
        kept = fit_chosen(data, choice, monitor, "Refitting on all rows")
    return replace(run, model=replace(kept, metrics=scores.figures), stopped=monitor.stopped)
