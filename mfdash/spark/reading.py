"""CSV or Parquet, as a Spark table of usable rows. The ordinary reader sees a small head, to tell the columns apart."""

import csv
from dataclasses import dataclass
from functools import reduce
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import Column, DataFrame, SparkSession, types
from pyspark.sql import functions as F

from mfdash.data.dataset import Dataset
from mfdash.data.events import ANONYMOUS, EventWord
from mfdash.data.ids import SPACES
from mfdash.data.read import read_with_report
from mfdash.data.reading.inferring import event_words, scales
from mfdash.data.reading.opening.files import open_table
from mfdash.data.reading.opening.separators import separator_of
from mfdash.data.reading.table import Table
from mfdash.data.report import Report
from mfdash.data.source import LIMITS, Source, Upload
from mfdash.errors import InputError

HEAD_ROWS = 10_000
MOST_LEVELS = 10_000  # of a rating scale; past this the values are taken as they are
REJECTED = -1e30  # as a count, it outweighs all else that the user did with the item
PLAINLY = "Spark needs UTF-8 CSV or Parquet, with a row for each rating, numbers such as 4.5, and no lines above it."


@dataclass(frozen=True, eq=False)
class Reading:
    rows: DataFrame  # user and item as text, value (null for "seen but not rated"), time, title, line
    head: Dataset
    report: Report  # of the head
    lines: int  # all that the file has, usable or not


def read(spark: SparkSession, path: str, options: dict[str, Any]) -> Reading:
    name = PurePosixPath(path).name
    whole, source = _open(spark, path, name)
    # The head can't settle what the whole file's values mean; and Spark takes no date whose day could come first.
    head, report = read_with_report(source, **options | {"unrated": [], "day_first": True})
    table = open_table(source, "main", LIMITS)
    if report.schema.layout != "long":
        raise InputError(f"{name} is a matrix, or has a list of items on each line. {PLAINLY}")
    raw = whole if whole is not None else _csv(spark, path, table, source, list(report.roles.values()))
    columns = {role: _column(raw, raw.columns[table.places[name]]) for role, name in report.roles.items()}
    value = _number(columns["value"][0]) if "value" in columns else F.lit(1.0)
    if head.kind == "events" and "event" in columns:
        value = _weighed(raw, value, columns["event"][0], head.words)
    parsed = raw.select(
        _id(*columns["user"]).alias("user"),
        _id(*columns["item"]).alias("item"),
        value.cast("float").alias("value"),
        (_moment(*columns["time"]) if "time" in columns else F.lit(None).cast("double")).alias("time"),
        (F.trim(columns["title"][0].cast("string")) if "title" in columns else F.lit("")).alias("title"),
        F.monotonically_increasing_id().alias("line"),
    )
    usable = (F.col("user") != "") & (F.col("item") != "")
    usable &= F.col("value") != 0 if head.kind == "events" else F.col("value").isNotNull()
    for side in report.schema.placeholders.keys() & {"user", "item"}:
        usable &= ~F.col(side).isin(report.schema.placeholders[side])
    _compare_heads(parsed.limit(report.rows_read).filter(usable), head, report, name)

    garbled = F.concat("user", "item").contains("\ufffd")
    lines, spoiled = parsed.agg(F.count("*"), F.count_if(garbled)).collect()[0]
    if spoiled:
        raise InputError(f"{spoiled:,} rows of {name} have an id that is not UTF-8. {PLAINLY}")
    rows = parsed.filter(usable)
    return Reading(_on_scale(rows, options.get("unrated")) if head.kind == "ratings" else rows, head, report, lines)


def _open(spark: SparkSession, path: str, name: str) -> tuple[DataFrame | None, Source]:
    """The whole table if it is Parquet, and the head."""
    text = spark.read.text(path)
    if not (files := sorted(text.inputFiles())) or (first := text.first()) is None:
        raise InputError(f"{name} is empty.")
    if first[0].startswith("PAR1"):
        whole = spark.read.parquet(path)
        return whole, whole.limit(HEAD_ROWS).toArrow().to_pandas()
    lines = spark.read.text(path if len(files) == 1 else _largest(spark, path)).limit(HEAD_ROWS).collect()
    return None, Upload(name, "".join(f"{line[0]}\n" for line in lines).encode())


def _largest(spark: SparkSession, path: str) -> str:
    return spark.read.format("binaryFile").load(path).select("path", "length").orderBy(F.desc("length")).collect()[0][0]


def _csv(spark: SparkSession, path: str, table: Table, head: Source, needed: list[str]) -> DataFrame:
    """With the head's columns, in its order. Each file's are found by the names in its own first line."""
    assert isinstance(head, Upload)
    separator = separator_of(head.content.decode()) or ","

    def files(columns: int) -> DataFrame:
        schema = ", ".join(f"c{place} string" for place in range(columns))
        return spark.read.csv(path, schema, separator, header=bool(table.header), escape='"')

    if not table.header or len(spark.read.text(path).inputFiles()) == 1:
        return files(table.cells.num_columns)
    ours, parts = list(map(_plain, table.header)), []
    for first, paths in _files_by_first_line(spark, path).items():
        one_mark = first.lstrip("\ufeff").replace(separator, "\x1f")  # csv takes no separator such as ::
        theirs = list(map(_plain, next(csv.reader([one_mark], delimiter="\x1f"))))
        places = range(len(ours)) if theirs == ours else [theirs.index(one) if one in theirs else None for one in ours]
        if missing := [name for name in needed if places[table.places[name]] is None]:
            raise InputError(f"{PurePosixPath(paths[0]).name} has no column {missing[0]!r}, as the other files have.")
        columns = [F.lit(None).cast("string") if at is None else F.col(f"c{at}") for at in places]
        own = files(len(theirs)).filter(F.col("_metadata.file_path").isin(paths))
        parts.append(own.select([column.alias(f"c{place}") for place, column in enumerate(columns)]))
    return reduce(lambda some, more: some.union(more), parts)


def _files_by_first_line(spark: SparkSession, path: str) -> dict[str, list[str]]:
    lines = spark.read.text(path).filter((F.col("_metadata.file_block_start") == 0) & (F.trim("value") != ""))
    lines = lines.withColumns({"file": F.col("_metadata.file_path"), "at": F.monotonically_increasing_id()})
    firsts = lines.groupBy("file").agg(F.min_by("value", "at").alias("first"))
    return dict(sorted(map(tuple, firsts.groupBy("first").agg(F.sort_array(F.collect_list("file"))).collect())))


def _plain(name: str) -> str:
    return name.strip(SPACES + '"').casefold()


def _column(raw: DataFrame, name: str) -> tuple[Column, types.DataType]:
    return raw[f"`{name.replace('`', '``')}`"], raw.schema[name].dataType


def _id(column: Column, kind: types.DataType) -> Column:
    """As `data.ids.as_text` spells it."""
    if isinstance(kind, types.FractionalType):  # or Spark would write 12345678.0 as 1.2345678E7
        whole = column.try_cast("long")
        return F.when(whole == column, whole.cast("string")).when(~F.isnan(column), column.cast("string"))
    return F.regexp_replace(F.btrim(column.cast("string"), F.lit(" \t\xa0\ufeff")), r"^(-?\d+)[.,]00?$", "$1")


def _number(column: Column) -> Column:
    number = column.try_cast("double")
    return F.when(F.abs(number) < 1e30, number)


def _weighed(raw: DataFrame, quantity: Column, event: Column, settled: tuple[EventWord, ...]) -> Column:
    """Each quantity times its word's weight. Words that the head lacks are taken as newer rows' would be."""
    spelling = F.trim(event.cast("string"))
    tally = raw.groupBy(spelling).count().dropna().limit(MOST_LEVELS).collect()
    counts = pd.Series([row[1] for row in tally], pd.Index([row[0] for row in tally], dtype="str"))
    value = F.coalesce(quantity, F.lit(1.0))
    weighed = value
    for word in event_words.weigh(counts, {}, settled)[0]:
        if word.effect == "rejection":
            own = F.lit(REJECTED)
        elif word.effect in ("purchase", "return"):
            own = (value if word.weight > 0 else F.abs(value)) * word.weight
        else:  # a view has no quantity, which logs write as a blank or as 0
            own = F.when(value != 0, value).otherwise(1.0) * word.weight
        weighed = F.when(F.lower(spelling) == word.name, own).otherwise(weighed)
    return weighed


def _moment(column: Column, kind: types.DataType) -> Column:
    """A number in the order of time, which is all that merging and holding out need."""
    if isinstance(kind, types.NumericType):
        return _number(column)
    seconds = column.try_cast("timestamp").cast("double")
    return F.coalesce(_number(column), seconds) if isinstance(kind, types.StringType) else seconds


def _compare_heads(rows: DataFrame, head: Dataset, report: Report, name: str) -> None:
    """Spark knows fewer spellings than the ordinary reader. Refuse a file of which it would make something else."""
    log, rejections = head.log, [at for at, word in enumerate(head.words) if word.effect == "rejection"]
    counts = (log.value != 0) | (head.kind == "ratings") | (log.word is not None and np.isin(log.word, rejections))
    ours = np.count_nonzero((log.user != ANONYMOUS) & counts)
    theirs, timed = rows.agg(F.count("*"), F.count("time")).collect()[0]
    if abs(ours - theirs) > 1 + 0.01 * ours:
        raise InputError(f"Of the first rows of {name}, mfdash can use {ours:,} and Spark {theirs:,}. {PLAINLY}")
    if head.time is not None and timed < 0.9 * theirs:
        raise InputError(
            f"Spark can't read the times in {report.roles['time']!r}. Write them as numbers or as 2024-01-31 12:00:00, "
            "or leave them out with time=False (--time-column none)."
        )


def _on_scale(rows: DataFrame, unrated: Any) -> DataFrame:
    """The ordinary reader's judgement of placeholders and strays, on the tally of the whole file."""
    tally = np.array(sorted(rows.groupBy("value").count().limit(MOST_LEVELS + 1).collect()))
    marks, bounds = np.atleast_1d([] if unrated is None else unrated), []
    if len(tally) <= MOST_LEVELS:
        marks = np.array(scales.unrated_marks(*tally.T)) if unrated is None else marks
        bounds = scales.bounds(*tally[~np.isin(tally[:, 0], np.float32(marks))].T)
    value = F.col("value")
    rows = rows.withColumn("value", F.when(~value.isin(np.float32(marks).tolist()), value))
    return rows.filter(value.isNull() | ((value > bounds[0]) & (value < bounds[1]))) if bounds else rows
