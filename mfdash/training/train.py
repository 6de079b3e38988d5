"""Honest training: tune and fit without the test rows, judge on them once, then refit on all rows."""

import time
from dataclasses import replace

from mfdash.data.dataset import Dataset
from mfdash.evaluation.judging import TestSet
from mfdash.evaluation.run import Entry, Run, Scores
from mfdash.evaluation.splits import GIVEN, Split, split_for
from mfdash.evaluation.tested_lists import TestedLists
from mfdash.models.presets import PRESETS
from mfdash.models.settings import Settings
from mfdash.monitor import TESTING, Monitor
from mfdash.storage import array_bytes
from mfdash.training.estimate import check_memory
from mfdash.training.fit import fit, fit_tuned
from mfdash.training.plan import base_model, planned
from mfdash.training.tuning import Tuned, tune, tuning_share


def train(
    data: Dataset, settings: Settings, split: Split | TestSet | None = None, monitor: Monitor | None = None
) -> Run:
    """Where the test rows came in their own file, `data` has none of them, and the model that is tested is kept."""
    monitor = monitor or Monitor()
    check_memory(data, planned(settings, data))
    test = split if isinstance(split, TestSet) else TestSet.of(data, split or split_for(data, settings))
    split = test.split
    if not test.usable:
        started = time.perf_counter()
        model = fit(data, settings, monitor)
        return Run(model, settings, split, monitor.log, time.perf_counter() - started, stopped=monitor.stopped)

    tested = (1 + tuning_share(data, fits=2)) / 2
    with monitor.part(0, 0.95 * tested):
        entry, tuned = assess(test, settings, monitor)
    with monitor.part(0.95 * tested, tested, "Judging the simple rules"):
        rules = simple_rules(test)
    rows = test.row_counts(tuned.validation_rows)
    lists = TestedLists.of(test, tuned.draft) if tuned.draft else None
    del test  # the last fit needs its memory
    with monitor.part(tested, 1):
        kept = tuned.draft if split.holdout == GIVEN else fit_tuned(data, tuned, monitor, "Refitting on all rows")
    assert kept is not None
    kept = replace(kept, metrics=entry.scores.figures)
    judged = entry.scores, rules, rows, monitor.stopped, entry.size, tuned.validation_from
    return Run(kept, settings, split, monitor.log, entry.seconds, *judged, tested_lists=lists)


def assess(test: TestSet, settings: Settings, monitor: Monitor, name: str | None = None) -> tuple[Entry, Tuned]:
    """Tune and fit on what came before the test rows, and judge. The draft is the model that was judged."""
    plan = planned(test.split.applied_to(settings), test.train)
    monitor.start_log(base_model(plan, test.train))
    started, share = time.perf_counter(), 0.95 * tuning_share(test.train, fits=1)
    with monitor.part(0, share):
        tuned = tune(test.train, plan, monitor)
    with monitor.part(share, 0.95):
        model = fit_tuned(test.train, tuned, monitor, TESTING)
    seconds = time.perf_counter() - started
    with monitor.part(0.95, 1, "Judging on the test rows"):
        scores = test.judge(model)
    size = array_bytes(model.scorer, model.predictor)
    entry = Entry.of(name or str(plan.model), model.settings, scores, seconds, size)
    return entry, replace(tuned, settings=model.settings, draft=model)


def simple_rules(test: TestSet) -> dict[str, Scores]:
    """The baselines that cost next to nothing. Every run is set against the best of them."""
    names = [name for name in baselines_for(test) if PRESETS[name].is_simple and name != "mean"]
    return {entry.name: entry.scores for entry in (assess_baseline(test, name, Monitor()) for name in names)}


def baselines_for(test: TestSet) -> list[str]:
    """The presets that are baselines, and that these rows can judge."""
    has_lists, is_ratings = len(test.new.users) > 0, test.train.kind == "ratings"
    applies = {
        "mean": is_ratings,
        "biases": is_ratings,
        "trending": test.split.cut is not None and test.train.has_dates,  # it needs a "now" that everyone shares
        "favourites": test.repeats is not None,
    }
    return [name for name, preset in PRESETS.items() if preset.baseline and applies.get(name, has_lists)]


def assess_baseline(test: TestSet, name: str, monitor: Monitor) -> Entry:
    """It gets its settings from validation rows, as a model does."""
    preset, started = PRESETS[name], time.perf_counter()
    ranking = "rating" if preset.predicts_ratings else "interest"
    model = fit(test.train, test.split.applied_to(Settings(name, ranking=ranking)), monitor)
    seconds = time.perf_counter() - started
    scores = test.judge(model, lists=name != "mean")
    return Entry(str(preset.baseline), scores, seconds, array_bytes(model.scorer))
