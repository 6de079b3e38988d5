"""Honest training on Spark: tune and fit without the test rows, judge on them once, then refit on all rows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
from pyspark.sql import functions as F

from mfdash.data.dataset import Dataset, Totals
from mfdash.data.events import Events
from mfdash.data.reading.opening.files import open_table
from mfdash.data.reading.side import SideFacts, read_side, tags_of, titles_of
from mfdash.data.report import Report
from mfdash.data.source import LIMITS, Source
from mfdash.errors import InputError
from mfdash.evaluation import verdict
from mfdash.evaluation.metrics import FEWEST_TO_JUDGE
from mfdash.evaluation.run import Run, Scores
from mfdash.evaluation.splits import SHARE, Split
from mfdash.models import ials
from mfdash.models.learner import Dimension, Space, Stage, price_of_doubling, tuning_rows
from mfdash.models.model import Model
from mfdash.models.presets import PRESETS
from mfdash.models.ratings import learners
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor, Trial
from mfdash.spark import als
from mfdash.spark.judging import SparkTest
from mfdash.spark.lists import shortlists
from mfdash.spark.reading import Reading
from mfdash.spark.rows import ClusterRows
from mfdash.storage import array_bytes
from mfdash.training.loop import Outcome
from mfdash.training.plan import is_spelled_out
from mfdash.training.search import Search

STARTS: dict[str, dict[str, float]] = {"als": {"factors": 16, "regularization": 0.1}, "ials": {"factors": 32}}
DIMENSIONS = {
    "als": (Dimension("regularization", ratio=1.4, bounds=(0.01, 3)), Dimension("factors", ratio=2, bounds=(4, 128))),
    "ials": (
        Dimension("regularization", ratio=2.5, bounds=(1e-5, 10)),
        Dimension("background", ratio=3, bounds=(1e-3, 10)),
        Dimension("factors", ratio=2, bounds=(8, 128)),
    ),
}
USUAL_COUNT_POWER = 0.5
COUNT_POWER = Dimension("count_power", ials.LEVELS["count_power"])
TRIALS = 8
PRICES = {"als": learners.PRICE_OF_DOUBLING, "ials": ials.PRICE_OF_DOUBLING}


def train(
    reading: Reading, asked: Settings, plan: Settings, items: Source | None, monitor: Monitor
) -> tuple[Run, list[str]]:
    """The run, and sentences on what was done to the file."""
    assert plan.model and plan.holdout
    monitor.start_log(plan.model)
    split = Split(plan.holdout, liked=plan.liked)
    with monitor.part(0, 0.1, "Mapping ids and merging repeats"):
        pairs = ClusterRows.of(reading.rows, reading.head.kind)
        learned = pairs.where(F.col("value").isNotNull()) if plan.model == "als" else pairs.evidence
    with _cached(pairs), _cached(learned.with_held(plan.holdout, "test", split.share)) as rows:
        test = SparkTest.of(rows, plan.liked)
        if not _can_judge(test, plan):
            raise InputError(f"{reading.head.name} has too few rows to test on. Train it without Spark.")
        report = Report(schema=reading.report.schema)
        data = _outline(rows, test, reading, items, report)  # before training, so that a bad file of items costs little

        started = time.perf_counter()
        with monitor.part(0.1, 0.6, "Tuning"):
            settings, validation = _choose(test, plan, monitor)
        with monitor.part(0.6, 0.8, "Fitting the model to test"):
            scores = _judge(test, settings)
            seconds = time.perf_counter() - started
            is_explicit = plan.model == "als"
            rules = (
                {"biases alone": test.predictions(test.biases)} if is_explicit else {"popularity": test.popular_lists()}
            )
        with monitor.part(0.8, 0.9, "Refitting on all rows"):
            model = _refit(rows, data, settings, scores.figures)
        with monitor.part(0.9, 1, "Making lists"):
            model = replace(model, shortlists=shortlists(model, pairs, monitor))
        size = array_bytes(model.scorer)
        counts = _row_counts(test, validation)
        run = Run(model, asked, split, monitor.log, seconds, scores, rules, counts, size=size)
        return run, [*_account(reading, len(pairs), reading.rows.count()), *report.notes]


@contextmanager
def _cached(rows: ClusterRows) -> Iterator[ClusterRows]:
    rows.table.persist()
    try:
        yield rows
    finally:
        rows.table.unpersist()


def _can_judge(test: SparkTest, plan: Settings) -> bool:
    if min(len(test.train), len(test.held)) < FEWEST_TO_JUDGE:
        return False
    return plan.model == "als" or len(test.truth[0]) >= verdict.FEWEST_USERS


def _judge(test: SparkTest, settings: Settings) -> Scores:
    if settings.model == "als":
        return test.predictions(als.explicit(test.train, test.biases, settings))
    return test.lists(als.implicit(test.train, settings)[1])


def _refit(rows: ClusterRows, data: Dataset, settings: Settings, figures: dict[str, float]) -> Model:
    if settings.model == "ials":
        return replace(Model.of(data, settings, als.implicit(rows, settings)[0]), metrics=figures)
    weights = replace(als.explicit(rows, als.biases(rows), settings), noise=figures["rmse"] ** 2)
    return replace(Model.of(data, settings, None, weights), metrics=figures)


def _row_counts(test: SparkTest, validation: int) -> dict[str, int]:
    train, held = test.train, test.held
    return {
        "training": len(train) - validation,
        "validation": validation,
        "test": len(held),
        "unseen users": int(held.user_counts[train.user_counts == 0].sum()),
        "unseen items": int(held.item_counts[train.item_counts == 0].sum()),
    }


def _choose(test: SparkTest, plan: Settings, monitor: Monitor) -> tuple[Settings, int]:
    """Settings with every number chosen, and the number of validation rows. Large data is tuned on a sample."""
    model, holdout = str(plan.model), str(plan.holdout)
    start = Settings.of(**PRESETS[model].defaults | STARTS[model] | plan.given())
    dimensions = DIMENSIONS[model]
    if plan.confidence and test.train.scale[1] > 0:
        start, dimensions = start.but(count_power=USUAL_COUNT_POWER), (COUNT_POWER, *dimensions)
    if is_spelled_out(plan):
        return start, 0
    share = tuning_rows(len(test.train), len(test.train.items)) / len(test.train)
    sample = test.train.where(F.pmod(F.hash("user"), 10**6) < 1e6 * share)
    with _cached(sample.with_held(holdout, "validation", SHARE)) as rows:
        mock, metric = SparkTest.of(rows, test.liked), "rmse" if model == "als" else "ndcg"
        if not _can_judge(mock, plan):
            return start, 0

        def attempt(candidate: Settings) -> Outcome[None]:
            scores = _judge(mock, candidate)
            monitor.log.trials.append(Trial(metric, scores.figures[metric], candidate.numbers()))
            return Outcome(None, candidate.epochs or 1, -verdict.goodness(scores, metric))

        space = Space(
            (Stage(dimensions, TRIALS + 2 * (COUNT_POWER in dimensions)),), price_of_doubling(PRICES[model], "factors")
        )
        return Search(attempt, space, plan, monitor).run(start)[0], len(mock.held)


def _outline(rows: ClusterRows, test: SparkTest, reading: Reading, items: Source | None, report: Report) -> Dataset:
    """Ids, titles, genres and counts."""
    sides = [] if items is None else [read_side(open_table(items, "item", LIMITS), "item", rows.items, report)]
    if "title" in report.roles:
        titled = reading.rows.filter(F.col("title") != "").groupBy("item").agg(F.mode("title", True).alias("title"))
        titles = titled.toArrow().to_pandas()
        sides.append(SideFacts(pd.Index(titles["item"]), titles["title"]))
    likes = rows.sums("item", test.is_hit)[0].astype(np.int64)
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
    roles, guessed = reading.report.roles, reading.report.schema.guessed
    columns = [f"{role} = {name}" + " (a guess)" * (role in guessed) for role, name in roles.items()]
    ignored = ("weight", "clock", "status", "cancelled") + ("event",) * (reading.head.kind == "ratings")
    unused = [f"The column {roles[role]!r} plays no part on Spark." for role in ignored if role in roles]
    return [
        f"Spark read {reading.lines:,} rows of {reading.head.name}, as {reading.head.kind}: {counts}.",
        f"Columns: {', '.join(columns)}.",
        *unused,
    ]
