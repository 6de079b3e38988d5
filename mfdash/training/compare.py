"""Several models, or the rungs of the ladder, all judged on one split."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mfdash.data.dataset import Dataset
from mfdash.errors import InputError
from mfdash.evaluation.judging import FEWEST_TEST_ROWS, TestSet
from mfdash.evaluation.run import Entries, Entry
from mfdash.evaluation.splits import Split
from mfdash.models import ease
from mfdash.models.blend.learner import usable_signals
from mfdash.models.presets import PRESETS
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training.estimate import check_memory
from mfdash.training.plan import planned
from mfdash.training.train import assess, assess_baseline, baselines_for

LIST_LADDER = (
    "popular",
    "trend",
    "taste",
    "content",
    "follows",
    "next",
    "liking",
)  # again adds to no list of new items
USUAL_MODELS = {"ratings": ("blend", "svd++", "svd", "als"), "events": ("blend", "ridge-svd", "ials")}
COLUMNS = ("rmse", "mae", "precision", "recall", "ndcg", "own_ndcg", "repeat_ndcg", "coverage", "novelty")


def usable_test(data: Dataset, split: Split) -> TestSet:
    test = TestSet.of(data, split)
    if not test.usable:
        raise InputError(
            f"Comparing needs at least {FEWEST_TEST_ROWS} test rows, and this data gives {len(test.rated)}."
        )
    return test


def table(entries: list[Entry]) -> pd.DataFrame:
    """`lists` names what made a model's lists where that was a second model; `own_ndcg` is then that of its own."""
    rows = [
        {"model": entry.name, "baseline": entry.model is None, "lists": entry.lists}
        | {name: entry.scores.figures.get(name, np.nan) for name in COLUMNS}
        | {"seconds": entry.seconds, "megabytes": entry.size / 1e6}
        for entry in entries
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


def assess_baselines(test: TestSet, monitor: Monitor, entries: list[Entry] | None = None) -> Entries:
    """They go into `entries` as they arrive."""
    names, entries, notes = baselines_for(test), [] if entries is None else entries, []
    if "ease" in names and not ease.fits(test.train):
        names.remove("ease")
        notes.append(f"EASE is left out: a catalogue of over {ease.MOST_SIDE:,} items would not fit in memory.")
    for number, name in enumerate(names):
        shares = (number / len(names)) ** 4, ((number + 1) / len(names)) ** 4
        with monitor.part(*shares, subject=f"The baseline {PRESETS[name].baseline}"):
            entry = assess_baseline(test, name, monitor)
        if monitor.stopped:
            break
        entries.append(entry)
    return Entries(entries, notes)


def assess_all(
    test: TestSet, candidates: dict[str, Settings], monitor: Monitor, entries: list[Entry] | None = None
) -> list[Entry]:
    """An entry for each candidate that was not stopped. They go into `entries` as they arrive."""
    entries = [] if entries is None else entries
    for settings in candidates.values():
        check_memory(test.train, planned(settings, test.train))  # refuses before any time is spent
    for number, (name, settings) in enumerate(candidates.items()):
        with monitor.part(number / len(candidates), (number + 1) / len(candidates), subject=name):
            entry, _ = assess(test, settings, monitor, name)
        if monitor.stopped:
            break
        entries.append(entry)
    return entries


def rungs(data: Dataset, asked: Settings, of_lists: bool = False) -> dict[str, Settings]:
    """Each adds one thing to the one before. Those that the data can't support are left out.

    They are the terms of the rating model or, for events and `of_lists`, the signals of the blend.
    """
    if of_lists or data.kind == "events":
        return _list_rungs(data, replace(asked, model="blend", ranking="interest"))
    steps: list[tuple[str, bool, dict]] = [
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


def _list_rungs(data: Dataset, asked: Settings) -> dict[str, Settings]:
    usable = usable_signals(data, planned(asked, data))
    order = [name for name in LIST_LADDER if name in usable]
    return {
        f"+ {name}" if number else f"{name.capitalize()} alone": replace(
            asked, **dict.fromkeys(order[number + 1 :], False)
        )  # type: ignore[arg-type]
        for number, name in enumerate(order)
    }
