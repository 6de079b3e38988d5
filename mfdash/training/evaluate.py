"""Honest training: tune and fit without the test rows, judge on them once, then refit on all rows."""

import time
from dataclasses import replace

from mfdash.data.dataset import Dataset
from mfdash.model.settings import Settings
from mfdash.storage import array_bytes
from mfdash.training import rivals
from mfdash.training.choose import Choice, choose, tuning_share
from mfdash.training.estimate import check_memory
from mfdash.training.exam import Exam, row_counts
from mfdash.training.fit import fit, fit_chosen
from mfdash.training.monitor import Monitor
from mfdash.training.plan import planned
from mfdash.training.run import Entry, Run, Split


def split_for(data: Dataset, settings: Settings, cut: int | None = None) -> Split:
    """The split that these settings imply."""
    holdout = planned(Settings(holdout=settings.holdout), data).holdout
    assert holdout
    return Split(holdout, cut, liked=settings.liked)


def assess(exam: Exam, settings: Settings, monitor: Monitor, name: str | None = None) -> tuple[Entry, Choice]:
    """Tune and fit on the exam's training rows, and judge. The choice's draft is the model that was judged."""
    plan = planned(replace(settings, holdout=exam.split.holdout, liked=exam.split.liked), exam.train)
    monitor.start_log(plan.model)
    started, tuned = time.perf_counter(), 0.95 * tuning_share(exam.train, fits=1)
    with monitor.part(0, tuned):
        choice = choose(exam.train, plan, monitor)
    with monitor.part(tuned, 0.95):
        model = fit_chosen(exam.train, choice, monitor, "Fitting the model to test")
    seconds = time.perf_counter() - started
    with monitor.part(0.95, 1, "Judging on the test rows"):
        scores = exam.judge(model)
    entry = Entry(name or str(plan.model), scores, seconds, array_bytes(model.rating, model.interest), plan.model)
    return entry, replace(choice, draft=model)


def train(data: Dataset, settings: Settings, split: Split | None = None, monitor: Monitor | None = None) -> Run:
    monitor = monitor or Monitor()
    split = split or split_for(data, settings)
    check_memory(data, planned(settings, data))
    exam = Exam(data, split)
    if not exam.usable:
        started = time.perf_counter()
        model = fit(data, settings, monitor)
        return Run(model, settings, split, monitor.log, time.perf_counter() - started, stopped=monitor.stopped)

    tested = (1 + tuning_share(data, fits=2)) / 2
    with monitor.part(0, tested):
        entry, choice = assess(exam, settings, monitor)
        simple, rows = rivals.simplest(exam), row_counts(exam.train, exam.test, choice.validation_rows)
    del exam  # the last fit needs its memory
    with monitor.part(tested, 1):
        kept = replace(fit_chosen(data, choice, monitor, "Refitting on all rows"), metrics=entry.scores.figures)
    return Run(
        kept, settings, split, monitor.log, entry.seconds, entry.scores, simple, rows, monitor.stopped, entry.size
    )
