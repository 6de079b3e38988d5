"""Several models, or the rungs of the ladder, all judged on one split."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.errors import InputError
from mfdash.model.settings import Settings
from mfdash.training.estimate import check_memory
from mfdash.training.evaluate import assess
from mfdash.training.exam import FEWEST_TEST_ROWS, Exam
from mfdash.training.monitor import Monitor
from mfdash.training.plan import planned
from mfdash.training.run import Entry, Split

USUAL_MODELS = {"ratings": ("bayes", "svd++", "svd", "als"), "events": ("ridge-svd", "ials")}
COLUMNS = ("rmse", "mae", "precision", "recall", "ndcg", "coverage", "novelty")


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
