"""Rows on the cluster: one for each pair, with ids as positions. Only tables of users and items reach the driver."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from mfdash.data.dataset import Kind


@dataclass(frozen=True, eq=False)
class ClusterRows:
    table: DataFrame  # user and item (positions), value, time, and two uniform draws
    users: pd.Index
    items: pd.Index
    kind: Kind

    @classmethod
    def of(cls, read: DataFrame, kind: Kind) -> "ClusterRows":
        """A pair's events add up, returns included. Its latest rating stands, and beats a touch."""
        users, items = (_vocabulary(read, side) for side in ("user", "item"))
        standing = F.max(F.struct(F.col("value").isNotNull().alias("rated"), "time", "line", "value"))
        summed = F.struct(F.sum("value").alias("value"), F.max(F.when(F.col("value") > 0, F.col("time"))).alias("time"))
        table = read.groupBy("user", "item").agg((summed if kind == "events" else standing).alias("last"))
        table = table.select(
            "user", "item", "last.value", "last.time", F.md5(F.concat_ws("\t", "user", "item")).alias("md5")
        )
        for side, ids in (("user", users), ("item", items)):
            places = pa.table(
                {side: pa.array(ids.to_list(), pa.string()), "place": np.arange(len(ids), dtype=np.int32)}
            )
            table = table.join(F.broadcast(read.sparkSession.createDataFrame(places)), side)
            table = table.drop(side).withColumnRenamed("place", side)
        draws = {
            name: F.conv(F.substring("md5", 1 + 8 * at, 8), 16, 10).cast("double") / 2**32
            for at, name in enumerate(("test", "validation"))
        }
        return cls(table.withColumns(draws).drop("md5"), users, items, kind)

    @property
    def evidence(self) -> "ClusterRows":
        """Without what was returned in full."""
        return self.where(F.col("value") > 0) if self.kind == "events" else self

    def weighted(self, count_power: float) -> DataFrame:
        """The table with `weight`, as `Weighting.weights` gives it."""
        if not count_power:
            return self.table.withColumn("weight", F.lit(1.0))
        median = F.sort_array(F.collect_list("value"))[F.floor(F.count("*") / 2).cast("int")]
        table = self.table.join(self.table.groupBy("user").agg(median.alias("median")), "user")
        return table.withColumn("weight", F.log2(1 + F.col("value") / F.col("median")) ** count_power)

    def where(self, condition: Column) -> "ClusterRows":
        return replace(self, table=self.table.filter(condition))

    def with_held(self, holdout: str, draw: str, share: float) -> "ClusterRows":
        """Adds `held`, as `splits.held_out` would. A pair's draw hangs on its ids alone, never on its value."""
        held = F.col(draw) < share
        if holdout == "latest":
            theirs = Window.partitionBy("user").orderBy(F.asc_nulls_first("time"), *[draw] * (self.kind == "ratings"))
            earlier, so_far = F.rank().over(theirs) - 1, F.count("*").over(theirs)
            count = F.count("*").over(Window.partitionBy("user"))
            chance = F.pmod(F.xxhash64("user", F.lit(draw)), 10**6) / 1e6
            held = (earlier + chance * (so_far - earlier) > (1 - share) * count) & (earlier > 0)
        return replace(self, table=self.table.withColumn("held", held))

    def sums(self, side: str, *columns: Column, table: DataFrame | None = None) -> np.ndarray:
        """A row for each column: its sum for every user or item, then a zero for the unknown one."""
        named = [F.sum(column.cast("double")).alias(f"sum{at}") for at, column in enumerate(columns)]
        found = (self.table if table is None else table).groupBy(side).agg(*named).fillna(0).toArrow()
        sums = np.zeros((len(columns), 1 + len(self.users if side == "user" else self.items)))
        sums[:, found[side].to_numpy()] = [column.to_numpy() for column in found.columns[1:]]
        return sums

    def beside(self, table: DataFrame, side: str, **columns: np.ndarray) -> DataFrame:
        """`table`, with a number or a vector for each user or item joined to its rows."""
        places = np.arange(len(next(iter(columns.values()))), dtype=np.int32)
        arrays = {side: places} | {name: _arrow(column) for name, column in columns.items()}
        return table.join(F.broadcast(table.sparkSession.createDataFrame(pa.table(arrays))), side)

    @cached_property
    def user_counts(self) -> np.ndarray:
        return self.sums("user", F.lit(1))[0].astype(np.int64)

    @cached_property
    def item_counts(self) -> np.ndarray:
        return self.sums("item", F.lit(1))[0].astype(np.int64)

    def __len__(self) -> int:
        return int(self.item_counts.sum())

    @cached_property
    def scale(self) -> tuple[float, float, float, float]:
        """The mean, the standard deviation, and the lowest and highest value."""
        return tuple(
            self.table.agg(F.mean("value"), F.stddev_pop("value"), F.min("value"), F.max("value")).collect()[0]
        )


def _vocabulary(read: DataFrame, side: str) -> pd.Index:
    ids = pd.Index(pd.array(read.select(side).distinct().toArrow()[side], dtype="str")).sort_values()
    return ids[np.argsort(ids.str.len(), kind="stable")]  # 2 before 10


def _arrow(column: np.ndarray) -> pa.Array:
    if column.ndim == 1:
        return pa.array(column)
    return pa.ListArray.from_arrays(np.arange(0, column.size + 1, column.shape[1], dtype=np.int32), column.ravel())
