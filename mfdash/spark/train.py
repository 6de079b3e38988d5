"""Honest training on Spark: tune and fit without the test rows, judge on them once, then refit on all rows."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from pyspark.sql import functions as F

from mfdash.data.dataset import Dataset, Totals
from mfdash.data.events import Events
from mfdash.data.reading.files import open_table
from mfdash.data.reading.side import Side, read_side, tags_of, titles_of
from mfdash.data.report import Report
from mfdash.data.source import LIMITS, Source
from mfdash.errors import InputError
from mfdash.model.fitted import Model
from mfdash.model.settings import Settings
from mfdash.spark import als
from mfdash.spark.exam import SparkExam
from mfdash.spark.reading import Reading
from mfdash.spark.rows import Rows
from mfdash.storage import array_bytes
from mfdash.training import tune_ials, tune_ratings, verdict
from mfdash.training.climb import Climb
from mfdash.training.exam import row_counts
from mfdash.training.loop import Outcome
from mfdash.training.monitor import Monitor, Trial
from mfdash.training.plan import is_spelled_out, tuning_rows, with_defaults
from mfdash.training.run import Run, Scores, Split
from mfdash.training.validation import FEWEST_TO_JUDGE, VALIDATION_SHARE

STARTS: dict[str, dict[str, float]] = {"als": {"factors": 16, "regularization": 0.1}, "ials": {"factors": 32}}
RANGES = {"als": {"regularization": (1.4, 0.01, 3), "factors": (2, 4, 128)}}
RANGES["ials"] = {"regularization": (2.5, 1e-5, 10), "background": (3, 1e-3, 10), "factors": (2, 8, 128)}
TRIALS = 8
PRICES = {"als": tune_ratings.PRICE_OF_DOUBLING, "ials": tune_ials.PRICE_OF_DOUBLING}


def train(
    reading: Reading, asked: Settings, plan: Settings, items: Source | None, monitor: Monitor
) -> tuple[Run, list[str]]:
    """The run, and sentences on what was done to the file."""
    assert plan.model and plan.holdout
    monitor.start_log(plan.model)
    split, usable = Split(plan.holdout, liked=plan.liked), reading.rows
    with monitor.part(0, 0.1, "Mapping ids and merging repeats"):
        usable = usable.filter(F.col("value").isNotNull()) if plan.model == "als" else usable
        marked = Rows.of(usable, reading.head.kind).with_held(plan.holdout, "test", split.share)
    with _cached(marked) as rows:
        exam = SparkExam.of(rows, plan.liked)
        if not _can_judge(exam, plan):
            raise InputError(f"{reading.head.name} has too few rows to test on. Train it without Spark.")
        report = Report(roles=reading.report.roles)
        data = _outline(rows, exam, reading, items, report)  # before training, so that a bad file of items costs little

        started = time.perf_counter()
        with monitor.part(0.1, 0.6, "Tuning"):
            settings, validation = _choose(exam, plan, monitor)
        with monitor.part(0.6, 0.8, "Fitting the model to test"):
            scores = _judge(exam, settings)
            seconds = time.perf_counter() - started
            is_explicit = plan.model == "als"
            rivals = {"biases": exam.predictions(exam.biases)} if is_explicit else {"popularity": exam.popular_lists()}
        with monitor.part(0.8, 1, "Refitting on all rows"):
            model = _refit(rows, Model(data, settings, metrics=scores.figures))
        size = array_bytes(model.rating, model.interest)
        counts = row_counts(exam.train, exam.test, validation)
        run = Run(model, asked, split, monitor.log, seconds, scores, rivals, counts, size=size)
        return run, [*_account(reading, len(rows), usable.count()), *report.notes]


@contextmanager
def _cached(rows: Rows) -> Iterator[Rows]:
    rows.table.persist()
    try:
        yield rows
    finally:
        rows.table.unpersist()


def _can_judge(exam: SparkExam, plan: Settings) -> bool:
    if min(len(exam.train), len(exam.test)) < FEWEST_TO_JUDGE:
        return False
    return plan.model == "als" or len(exam.wanted[0]) >= verdict.FEWEST_USERS


def _judge(exam: SparkExam, settings: Settings) -> Scores:
    if settings.model == "als":
        return exam.predictions(als.explicit(exam.train, exam.biases, settings))
    return exam.lists(als.implicit(exam.train, settings)[1])


def _refit(rows: Rows, model: Model) -> Model:
    if model.settings.model == "ials":
        return replace(model, interest=als.implicit(rows, model.settings)[0])
    weights = als.explicit(rows, als.biases(rows), model.settings)
    return replace(model, rating=replace(weights, noise=model.metrics["rmse"] ** 2))


def _choose(exam: SparkExam, plan: Settings, monitor: Monitor) -> tuple[Settings, int]:
    """Settings with every number chosen, and the number of validation rows. Large data is tuned on a sample."""
    model, holdout = str(plan.model), str(plan.holdout)
    given = plan.given()
    start = with_defaults(Settings.of(**STARTS[model] | given))
    moves = [partial(tune_ratings.move, name, steps) for name, steps in RANGES[model].items() if name not in given]
    if is_spelled_out(plan) or not moves:
        return start, 0
    share = tuning_rows(len(exam.train), len(exam.train.items)) / len(exam.train)
    sample = exam.train.where(F.pmod(F.hash("user"), 10**6) < 1e6 * share)
    with _cached(sample.with_held(holdout, "validation", VALIDATION_SHARE)) as rows:
        mock, metric = SparkExam.of(rows, exam.liked), "rmse" if model == "als" else "ndcg"
        if not _can_judge(mock, plan):
            return start, 0

        def attempt(candidate: Settings) -> Outcome[None]:
            scores = _judge(mock, candidate)
            monitor.log.trials.append(Trial.of(metric, scores.figures[metric], candidate))
            return Outcome(None, candidate.epochs or 1, -verdict.goodness(scores, metric))

        climb = Climb(attempt, lambda candidate: PRICES[model] * math.log2(candidate.factors or 1), monitor, start)
        climb.run(moves, TRIALS)
        return climb.best, len(mock.test)


def _outline(rows: Rows, exam: SparkExam, reading: Reading, items: Source | None, report: Report) -> Dataset:
    """Ids, titles, genres and counts."""
    sides = [] if items is None else [read_side(open_table(items, "item", LIMITS), "item", rows.items, report)]
    if "title" in report.roles:
        titled = reading.rows.filter(F.col("title") != "").groupBy("item").agg(F.mode("title", True).alias("title"))
        titles = titled.toArrow().to_pandas()
        sides.append(Side(pd.Index(titles["item"]), titles["title"]))
    likes = rows.sums("item", exam.is_hit)[0].astype(np.int64)
    nobody = np.empty(0, np.int32)
    return Dataset(
        reading.head.kind,
        rows.users,
        rows.items,
        Events(nobody, nobody, np.empty(0, np.float32)),
        titles=titles_of(rows.items, sides),
        item_tags=tags_of(rows.items, "item", sides, report),
        name=reading.head.name,
        totals=Totals(rows.user_counts[:-1], rows.item_counts[:-1], likes[:-1]),
    )


def _account(reading: Reading, kept: int, usable: int) -> list[str]:
    counts = f"{kept:,} kept, {usable - kept:,} merged, {reading.lines - usable:,} skipped for want of an id or a value"
    roles, guessed = reading.report.roles, reading.report.guessed
    columns = [f"{role} = {name}" + " (a guess)" * (role in guessed) for role, name in roles.items()]
    unused = [f"The column {roles[role]!r} plays no part on Spark." for role in ("weight", "event") if role in roles]
    return [
        f"Spark read {reading.lines:,} rows of {reading.head.name}, as {reading.head.kind}: {counts}.",
        f"Columns: {', '.join(columns)}.",
        *unused,
    ]
