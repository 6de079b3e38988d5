"""Several models, the baselines, or the rungs of the ladder, all judged on one split."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from mfdash.analysis.metrics import Wanted
from mfdash.data.dataset import Dataset
from mfdash.errors import InputError
from mfdash.model.fitted import Model
from mfdash.model.settings import Settings
from mfdash.training import baselines
from mfdash.training.estimate import check_memory
from mfdash.training.evaluate import assess
from mfdash.training.exam import FEWEST_TEST_ROWS, Exam, weight_bytes
from mfdash.training.fit import hit_cut, validation_cut
from mfdash.training.monitor import Monitor
from mfdash.training.neighbours import EASE_SIDE, Ease, Neighbours
from mfdash.training.plan import planned
from mfdash.training.run import Entry, Split

USUAL_MODELS = {"ratings": ("bayes", "svd++", "svd", "als"), "events": ("ridge-svd", "ials")}
COLUMNS = ("rmse", "mae", "precision", "recall", "ndcg", "coverage", "novelty")


@dataclass(frozen=True, eq=False)
class Entries:
    """Results that can be kept beside a data set."""

    entries: list[Entry]
    notes: list[str]


def exam_for(data: Dataset, split: Split) -> Exam:
    exam = Exam(data, split)
    if not exam.usable:
        raise InputError(
            f"Comparing needs at least {FEWEST_TEST_ROWS} test rows, and this data gives {len(exam.rated)}."
        )
    return exam


def table(entries: list[Entry]) -> pd.DataFrame:
    rows = [
        {"model": entry.name, "baseline": entry.model is None}
        | {name: entry.scores.figures.get(name, np.nan) for name in COLUMNS}
        | {"seconds": entry.seconds, "megabytes": entry.size / 1e6}
        for entry in entries
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


def assess_all(
    exam: Exam, candidates: dict[str, Settings], monitor: Monitor, entries: list[Entry] | None = None
) -> list[Entry]:
    """An entry for each candidate that was not stopped. They go into `entries` as they arrive."""
    entries = [] if entries is None else entries
    for settings in candidates.values():
        check_memory(exam.train, planned(settings, exam.train))  # refuses before any time is spent
    for number, (name, settings) in enumerate(candidates.items()):
        with monitor.part(number / len(candidates), (number + 1) / len(candidates), subject=name):
            entry, _ = assess(exam, settings, monitor, name)
        if monitor.stopped:
            break
        entries.append(entry)
    return entries


def rungs(data: Dataset, asked: Settings) -> dict[str, Settings]:
    """Each adds one thing to the one before. Those that the data can't support are left out."""
    if data.kind == "events":
        steps: list[tuple[str, bool, dict]] = [
            ("Factors alone (ials)", True, {"model": "ials", "confidence": False}),
            ("+ confidence from counts", bool(np.ptp(data.value)) or data.weight is not None, {"confidence": True}),
            ("+ item-to-item fit (ridge-svd)", True, {"model": "ridge-svd"}),
        ]
    else:
        steps = [
            ("Factors alone (lfm)", True, {"model": "lfm", "confidence": False, "ranking": "rating"}),
            ("+ biases (svd)", True, {"model": "svd"}),
            ("+ implicit feedback (svd++)", True, {"model": "svd++"}),
            ("+ user attributes", len(data.user_tags) > 0, {"attributes": True}),
            ("+ time (timesvd++)", data.time is not None, {"model": "timesvd++"}),
            ("+ given weights", data.weight is not None, {"confidence": True}),
            ("+ learned priors (bayes)", True, {"model": "bayes", "attributes": None}),
            ("+ learned confidence", data.weight is None, {"confidence": True}),
        ]
    ladder = {}
    for name, supported, change in steps:
        if supported:
            ladder[name] = asked = replace(asked, **change)
    return ladder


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


def _mean(exam: Exam, name: str) -> Entry:
    started = time.perf_counter()
    mean = exam.train.rated().value.mean(dtype=np.float64)
    seconds = time.perf_counter() - started
    return Entry(name, exam.score(np.full(len(exam.rated), mean)), seconds, mean.nbytes)


def _biases(exam: Exam, name: str) -> Entry:
    started = time.perf_counter()
    model = Model(exam.train, Settings(ranking="rating"), baselines.biases(exam.train))
    seconds = time.perf_counter() - started
    return Entry(name, exam.judge(model), seconds, weight_bytes(model.rating))


def _popularity(exam: Exam, name: str) -> Entry:
    started = time.perf_counter()
    counts = np.bincount(exam.train.item)
    seconds = time.perf_counter() - started
    return Entry(name, exam.score(lists=baselines.popular_lists(exam.train, exam.wanted.users)), seconds, counts.nbytes)


def _tuned(exam: Exam, kind: type[Neighbours] | type[Ease], monitor: Monitor, name: str) -> Entry:
    """A baseline gets its strength from validation rows, as the models do."""
    started = time.perf_counter()
    train, validation = validation_cut(exam.train, exam.split.holdout, seed=0)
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
