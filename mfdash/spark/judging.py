"""Held-out rows on the cluster, and the scores on them. Only sums by user come back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from pyspark.ml.recommendation import ALSModel
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from mfdash.evaluation.judging import MOST_TALLIES
from mfdash.evaluation.metrics import TOP
from mfdash.evaluation.run import Scores
from mfdash.models.ratings.weights import RatingWeights
from mfdash.spark import als
from mfdash.spark.rows import ClusterRows

USERS_JUDGED = 2000  # lists are scored for a sample of this many


@dataclass(frozen=True, eq=False)
class SparkTest:
    train: ClusterRows
    held: ClusterRows
    liked: float | None

    @classmethod
    def of(cls, rows: ClusterRows, liked: float | None) -> "SparkTest":
        """From rows that have the column `held`."""
        return cls(rows.where(~F.col("held")), rows.where(F.col("held")), liked)

    @property
    def is_hit(self) -> Column:
        if self.train.kind == "events":
            return F.lit(True)
        return (
            F.col("value") > self.train.scale[0]
            if self.liked is None
            else F.col("value") >= float(np.float32(self.liked))
        )

    @cached_property
    def biases(self) -> RatingWeights:
        return als.biases(self.train)

    def predictions(self, weights: RatingWeights) -> Scores:
        error = F.least(F.greatest("prediction", F.lit(weights.lowest)), F.lit(weights.highest)) - F.col("value")
        table = als.predicted(self.held, weights)
        squares, sizes, counts = self.held.sums("user", error * error, F.abs(error), F.lit(1), table=table)
        pools = np.random.default_rng(0).permutation(len(counts)) % MOST_TALLIES
        tally = np.array([np.bincount(pools, squares), np.bincount(pools, counts)])
        figures = {"rmse": float(np.sqrt(squares.sum() / counts.sum())), "mae": float(sizes.sum() / counts.sum())}
        return Scores(figures, {"rmse": tally[:, tally[1] > 0]})

    @cached_property
    def truth(self) -> tuple[np.ndarray, np.ndarray]:
        """The users whose lists are judged, and how many held-out hits each has."""
        hits = self.held.sums("user", self.is_hit)[0]
        users = np.random.default_rng(0).permutation(np.flatnonzero(hits * self.train.user_counts))[:USERS_JUDGED]
        return users.astype(np.int32), hits[users].astype(int)

    def lists(self, fitted: ALSModel) -> Scores:
        """Over the whole catalogue, less each user's training items."""
        found = fitted.recommendForUserSubset(self._judged, self._depth)
        return self._score(found.select("user", F.posexplode("recommendations.item").alias("place", "item")))

    def popular_lists(self) -> Scores:
        items = np.argsort(-self.train.item_counts, kind="stable")[: self._depth].astype(np.int32)
        chart = self.train.table.sparkSession.createDataFrame(pa.table({"item": items, "place": np.arange(len(items))}))
        return self._score(self._judged.crossJoin(chart))

    @cached_property
    def _judged(self) -> DataFrame:
        return self.train.table.sparkSession.createDataFrame(pa.table({"user": self.truth[0]}))

    @property
    def _depth(self) -> int:
        """Enough candidates to leave a full list to the user who has the most."""
        return TOP + int(self.train.user_counts[self.truth[0]].max())

    def _score(self, candidates: DataFrame) -> Scores:
        pair, (users, hits) = ["user", "item"], self.truth
        needed = self.train.beside(candidates, "user", has=self.train.user_counts).filter(
            F.col("place") < F.col("has") + TOP
        )
        unseen = needed.join(self.train.table.join(F.broadcast(self._judged), "user"), pair, "anti")
        ranked = unseen.withColumn("rank", F.row_number().over(Window.partitionBy("user").orderBy("place")))
        found = ranked.filter(F.col("rank") <= TOP).join(self.held.table.filter(self.is_hit), pair, "semi")
        gains, counts = self.held.sums("user", 1 / F.log2(F.col("rank") + 1), F.lit(1), table=found)[:, users]
        ndcg = gains / np.cumsum(1 / np.log2(np.arange(2, TOP + 2)))[np.minimum(hits, TOP) - 1]
        figures = {"ndcg": ndcg.mean(), "precision": counts.mean() / TOP, "recall": np.mean(counts / hits)}
        return Scores(
            {name: float(one) for name, one in figures.items()}, {"ndcg": np.array([ndcg, np.ones(len(ndcg))])}
        )
