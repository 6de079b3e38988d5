"""Explicit and implicit ALS on MLlib, as our own weights. Executors need Java alone: no Python runs on rows."""

from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from pyspark.ml.recommendation import ALS, ALSModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from mfdash.errors import InputError
from mfdash.models.ials import Ials
from mfdash.models.ratings.weights import RatingWeights, Side
from mfdash.models.settings import Settings
from mfdash.models.weighting import Weighting
from mfdash.spark.rows import ClusterRows

BIAS_ROUNDS = 2
BIAS_EXTRA = 3  # a bias is the mean of its residuals and of this many zeros
LIFT = 2.0  # in standard deviations
FACTOR_EXTRA = 5  # MLlib's penalty only grows with the count, so a row of n ratings is then shrunk by n / (n + this)
ROWS_A_BLOCK = 2_000_000
EPOCHS_UNCHECKPOINTED = 20  # past this, the lineage of MLlib's factors can overflow Java's stack


def biases(rows: ClusterRows) -> RatingWeights:
    """mean + b_u + b_i."""
    mean, spread, lowest, highest = rows.scale
    users, items = [
        Side(np.zeros(len(counts), np.float32), np.zeros((len(counts), 1), np.float32))
        for counts in (rows.user_counts, rows.item_counts)
    ]
    left = rows.table.withColumn("left", F.col("value") - mean)
    return _with_biases(RatingWeights(mean, users, items, spread**2, lowest, highest), rows, left)


def explicit(rows: ClusterRows, start: RatingWeights, settings: Settings) -> RatingWeights:
    """`start` holds these rows' biases alone.

    MLlib has no biases, and biases fitted alone absorb some taste, since people rate what they like. So the residuals
    are lifted by a constant: one extra factor then comes out nearly level on both sides, and lets the biases move with
    the tastes. That factor is projected out again, and the biases are refitted to what the others leave.
    """
    assert settings.factors and settings.regularization is not None
    spread = rows.scale[1] or 1.0
    lifted = predicted(rows, start).withColumn("target", (F.col("value") - F.col("prediction")) / spread + LIFT)
    users, items = _factors(
        _fit(rows, lifted, settings, rank=settings.factors + 1, regParam=settings.regularization), rows
    )
    across = np.linalg.svd((rows.user_counts @ users)[None])[2][1:].T
    users, items = (
        (factors @ across * (spread**0.5 * counts / (counts + FACTOR_EXTRA))[:, None]).astype(np.float32)
        for factors, counts in ((users, rows.user_counts), (items, rows.item_counts))
    )
    tastes = replace(start, mean=0.0, users=Side(0 * start.users.bias, users), items=Side(0 * start.items.bias, items))
    left = (
        predicted(rows, tastes).select("user", "item", (F.col("value") - F.col("prediction")).alias("left")).persist()
    )
    try:
        mean = left.agg(F.mean("left")).collect()[0][0]
        weights = replace(tastes, mean=mean, users=Side(start.users.bias, users))
        return _with_biases(weights, rows, left.withColumn("left", F.col("left") - mean))
    finally:
        left.unpersist()


def implicit(rows: ClusterRows, settings: Settings) -> tuple[Ials, ALSModel]:
    """MLlib's ridge has no fixed part, so it is set to match `ials` on an average row."""
    background, penalty = settings.background, settings.regularization
    assert background and penalty is not None
    pairs = np.count_nonzero(rows.user_counts) * len(rows.items)
    options = {"alpha": 1 / background, "regParam": penalty * (1 / background + pairs / len(rows))}
    weighting = Weighting(settings["count_power"] or 0.0, weighted=False)
    touches = rows.weighted(weighting.count_power).withColumnRenamed("weight", "target")
    fitted = _fit(rows, touches, settings, rank=settings.factors, implicitPrefs=True, **options)
    users, items = _factors(fitted, rows)
    # MLlib weighs a touch by 1 + alpha, where we would by alpha.
    return Ials(users[:-1] / np.float32(1 + background), items[:-1], penalty, weighting, background), fitted


def predicted(rows: ClusterRows, weights: RatingWeights) -> DataFrame:
    """The rows, with their `prediction` before clipping."""
    table = rows.beside(rows.table, "user", b_u=weights.users.bias, p=weights.users.factors)
    table = rows.beside(table, "item", b_i=weights.items.bias, q=weights.items.factors)
    products = [F.col("p")[at] * F.col("q")[at] for at in range(weights.users.factors.shape[1])]
    while len(products) > 1:  # a shallow tree, since Spark walks expressions by recursion
        products = [reduce(add, products[at : at + 8]) for at in range(0, len(products), 8)]
    prediction = F.col("b_u") + F.col("b_i") + products[0] + weights.mean
    return table.withColumn("prediction", prediction).drop("b_u", "b_i", "p", "q")


def _with_biases(weights: RatingWeights, rows: ClusterRows, left: DataFrame) -> RatingWeights:
    """Fits them to the column `left`, starting from the users' biases that `weights` has."""
    sides = {"user": weights.users, "item": weights.items}
    for side, other, counts in [("item", "user", rows.item_counts), ("user", "item", rows.user_counts)] * BIAS_ROUNDS:
        sums = rows.sums(side, F.col("left") - F.col("bias"), table=rows.beside(left, other, bias=sides[other].bias))[0]
        bias = (sums / (counts + BIAS_EXTRA)).astype(np.float32)
        doubt = np.where(counts > 0, 0, bias[counts > 0].var()).astype(np.float32)
        sides[side] = replace(sides[side], bias=bias, variance=doubt)
    return replace(weights, users=sides["user"], items=sides["item"])


def _fit(rows: ClusterRows, table: DataFrame, settings: Settings, **options: Any) -> ALSModel:
    assert settings.epochs
    context = table.sparkSession.sparkContext
    if settings.epochs > EPOCHS_UNCHECKPOINTED and context.getCheckpointDir() is None:
        raise InputError(f"Over {EPOCHS_UNCHECKPOINTED} epochs need spark.checkpoint.dir set to a shared folder.")
    als = ALS(ratingCol="target", maxIter=settings.epochs, seed=settings.seed, **options)
    return als.setNumBlocks(max(context.defaultParallelism, len(rows) // ROWS_A_BLOCK)).fit(
        table.select("user", "item", "target")
    )


def _factors(fitted: ALSModel, rows: ClusterRows) -> list[np.ndarray]:
    """Users' and items', with zeros for ids without rows and for the unknown one."""
    tables = []
    for learned, ids in ((fitted.userFactors, rows.users), (fitted.itemFactors, rows.items)):
        found, table = learned.toArrow(), np.zeros((len(ids) + 1, fitted.rank), np.float32)
        table[found["id"].to_numpy()] = found["features"].combine_chunks().flatten().to_numpy().reshape(-1, fitted.rank)
        tables.append(table)
    if not all(np.isfinite(table).all() for table in tables):
        raise InputError("The factors did not stay finite. Raise regularization.")
    return tables
