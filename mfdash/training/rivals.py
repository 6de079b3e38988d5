"""The baselines, fitted and judged on an exam as the models are."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from mfdash.analysis.metrics import Wanted
from mfdash.model.fitted import Model
from mfdash.model.settings import Settings
from mfdash.solvers.ridge_svd import shorter_side
from mfdash.storage import array_bytes
from mfdash.training import baselines
from mfdash.training.exam import Exam
from mfdash.training.monitor import Monitor
from mfdash.training.neighbours import EASE_SIDE, Ease, Neighbours
from mfdash.training.run import Entries, Entry, Scores
from mfdash.training.validation import hit_cut, validation_cut

EASE_TUNING_ITEMS = 4500  # the most popular: each trial takes time in the cube of their number


def baselines_for(exam: Exam, monitor: Monitor, entries: list[Entry] | None = None) -> Entries:
    """The mean, biases alone, popularity, item-to-item neighbours and EASE. They go into `entries` as they arrive."""
    train, entries = exam.train, [] if entries is None else entries
    makers: dict[str, Callable[[str], Entry]] = {}
    if train.kind == "ratings":
        makers |= {"the mean": partial(_mean, exam), "biases alone": partial(_biases, exam)}
    notes = []
    if len(exam.wanted.users):
        makers |= {
            "popularity": partial(_popularity, exam),
            "item neighbours": partial(_tuned, exam, Neighbours, monitor),
        }
        if Ease.fits(train):
            makers["EASE"] = partial(_tuned, exam, Ease, monitor)
        else:
            notes.append(f"EASE is left out: a catalogue of over {EASE_SIDE:,} items would not fit in memory.")
    for number, (name, make) in enumerate(makers.items()):
        with monitor.part(
            (number / len(makers)) ** 4, ((number + 1) / len(makers)) ** 4, f"Fitting the baseline: {name}"
        ):
            if not monitor.stopped:
                entries.append(make(name))
    return Entries(entries, notes)


def simplest(exam: Exam) -> dict[str, Scores]:
    """Those that every run is set against."""
    makers = {"popularity": _popularity} | ({"biases": _biases} if exam.train.kind == "ratings" else {})
    return {name: make(exam, name).scores for name, make in makers.items()}


def _mean(exam: Exam, name: str) -> Entry:
    started = time.perf_counter()
    mean = exam.train.rated().value.mean(dtype=np.float64)
    seconds = time.perf_counter() - started
    return Entry(name, exam.score(np.full(len(exam.rated), mean)), seconds, mean.nbytes)


def _biases(exam: Exam, name: str) -> Entry:
    started = time.perf_counter()
    model = Model(exam.train, Settings(ranking="rating"), baselines.biases(exam.train))
    seconds = time.perf_counter() - started
    return Entry(name, exam.judge(model), seconds, array_bytes(model.rating))


def _popularity(exam: Exam, name: str) -> Entry:
    started = time.perf_counter()
    counts = np.bincount(exam.train.item)
    seconds = time.perf_counter() - started
    return Entry(name, exam.score(lists=baselines.popular_lists(exam.train, exam.wanted.users)), seconds, counts.nbytes)


def _tuned(exam: Exam, kind: type[Neighbours] | type[Ease], monitor: Monitor, name: str) -> Entry:
    """A baseline gets its strength from validation rows, as the models do."""
    started = time.perf_counter()
    train, validation = validation_cut(exam.train, exam.split.holdout, seed=0)
    if kind is Ease and shorter_side(train) > EASE_TUNING_ITEMS:
        train = train.take(np.isin(train.item, np.argsort(-train.item_counts, kind="stable")[:EASE_TUNING_ITEMS]))
    wanted = Wanted.of(train, validation, hit_cut(exam.train, exam.split.liked), most=3000)
    best, best_score = kind.STRENGTHS[1], -1.0
    for tried, strength in enumerate(kind.STRENGTHS if len(wanted.users) else (), 1):
        score = wanted.ndcg(kind(train, strength).lists(wanted.users)).mean()
        monitor.advance(tried / (len(kind.STRENGTHS) + 1))
        if score < best_score or monitor.stopped:
            break
        best, best_score = strength, score
    model = kind(exam.train, best)
    seconds = time.perf_counter() - started
    return Entry(name, exam.score(lists=model.lists(exam.wanted.users)), seconds, model.size)
