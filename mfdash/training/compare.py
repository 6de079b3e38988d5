"""Several models, or the rungs of the ladder, all judged on one split."""

from collections.abc import Iterable
from dataclasses import replace

from mfdash.data.dataset import Dataset
from mfdash.evaluation.judging import TestSet
from mfdash.evaluation.run import Entry, EntryList
from mfdash.models import ease
from mfdash.models.blend.learner import usable_signals
from mfdash.models.presets import PRESETS
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor
from mfdash.training.estimate import check_memory
from mfdash.training.plan import planned
from mfdash.training.train import assess_baseline, baselines_for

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


def assess_baselines(test: TestSet, monitor: Monitor, entries: list[Entry] | None = None) -> EntryList:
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
    return EntryList(entries, notes)


def check_all(data: Dataset, candidates: Iterable[Settings]) -> None:
    """Refuses before any time is spent."""
    for settings in candidates:
        check_memory(data, planned(settings, data))


def rungs(data: Dataset, asked: Settings, of_lists: bool = False) -> dict[str, Settings]:
    """Each adds one thing to the one before. Those that the data can't support are left out.

    They are the terms of the rating model or, for events and `of_lists`, the signals of the blend.
    """
    if of_lists or data.kind == "events":
        return _list_rungs(data, replace(asked, model="blend", ranking="interest"))
    has_genres = len(data.item_tags) > 0  # only bayes takes them, and one switch lets in both kinds of attribute
    steps: list[tuple[str, bool, dict]] = [
        ("Factors alone (lfm)", True, {"model": "lfm", "attributes": False, "confidence": False, "ranking": "rating"}),
        ("+ biases (svd)", True, {"model": "svd"}),
        ("+ implicit feedback (svd++)", True, {"model": "svd++"}),
        ("+ user attributes", len(data.user_tags) > 0 and not has_genres, {"attributes": True}),
        ("+ time (timesvd++)", data.time is not None, {"model": "timesvd++"}),
        ("+ given weights", data.weight is not None, {"confidence": True}),
        ("+ learned priors (bayes)", True, {"model": "bayes"}),
        ("+ genres" + " and user attributes" * (len(data.user_tags) > 0), has_genres, {"attributes": True}),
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
    names = [f"{order[0].capitalize()} alone", *(f"+ {name}" for name in order[1:])]
    offs: list[dict] = [dict.fromkeys(order[number + 1 :], False) for number in range(len(order))]
    return {name: replace(asked, **off) for name, off in zip(names, offs, strict=True)}
