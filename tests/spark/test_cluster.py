"""On a real cluster of two executors, on loopback."""

import hashlib
import ipaddress

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.spark.session import session
from tests.needs import require_spark

CLUSTER = "local-cluster[2,1,1024]"


@pytest.fixture(scope="module")
def spark():
    require_spark()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")  # quicker, on jobs this short
        with session(CLUSTER) as running:
            yield running


def cut(rows):
    """Training and test rows, by the rule that docs/spark.md gives."""
    digests = (hashlib.md5(f"{user}\t{item}".encode()).hexdigest() for user, item in rows[["user", "item"]].to_numpy())
    held = np.array([int(digest[:8], 16) / 2**32 < 0.2 for digest in digests])
    return rows[~held], rows[held]


def rmse(model, rows):
    return np.sqrt(np.mean((model.predict(rows)["prediction"] - rows["value"]) ** 2))


@pytest.fixture(scope="module")
def explicit(spark, tmp_path_factory):
    """The sample, with an outdated rating for some pairs further down, and a few unusable rows."""
    folder, sample = tmp_path_factory.mktemp("spark"), generate()
    ratings, items, _ = sample.frames()
    outdated = ratings[::100].assign(rating=1.0, time=pd.Timestamp("2001-01-01"))
    spoiled = ratings[:3].assign(user=[None, "1", "1"], rating=[3, None, 450])
    pd.concat([ratings, outdated, spoiled]).to_csv(folder / "ratings.csv", sep=";", index=False)
    options = {"factors": 8, "epochs": 8, "holdout": "random"}
    result = mfdash.train_on_spark(folder / "ratings.csv", spark, items=items, **options)
    result.model.save(folder / "spark.mfdash")
    return sample.data, result, mfdash.load(folder / "spark.mfdash")


def test_its_test_rmse_is_within_a_percent_of_tuned_als_on_the_same_rows(explicit):
    data, result, saved = explicit
    train, test = cut(data.frame)
    assert result.run.rows["test"] == len(test)
    als = mfdash.fit(mfdash.read(train), "als", holdout="random", ranking="rating")
    assert result.metrics["rmse"] < 1.01 * rmse(als, test)
    assert rmse(saved, test) < 0.97 * result.metrics["rmse"]  # the saved model has seen those rows, and the tested not


def test_the_penalty_is_the_best_of_those_tried_on_validation_rows(explicit):
    run = explicit[1].run
    best = min(run.log.trials, key=lambda trial: trial.score)
    assert len(run.log.trials) >= 3 and run.model.settings.regularization == best.settings["regularization"]
    assert {trial.settings["factors"] for trial in run.log.trials} == {8}
    assert run.rows["validation"] == pytest.approx(0.25 * run.rows["training"], rel=0.05)


def test_it_reads_what_the_ordinary_reader_does_and_keeps_no_row(explicit):
    data, result, saved = explicit
    kept = saved.model.data
    assert f"{len(data):,} kept, {len(data) // 100:,} merged, 3 skipped" in result.notes[0]
    assert len(kept.user) == 0 and len(kept) == len(data)
    places = data.items.get_indexer(kept.items)
    assert kept.item_counts.tolist() == data.item_counts[places].tolist()
    assert kept.labels.equals(data.labels[places])
    liked = data.item[data.value > cut(data.frame)[0]["value"].mean()]
    assert kept.totals.item_likes.tolist() == np.bincount(liked, minlength=len(data.items))[places].tolist()


def test_two_executors_work_and_nothing_listens_beyond_loopback(spark, explicit):
    javas = [child for child in psutil.Process().children(recursive=True) if child.name() == "java"]
    assert sum("CoarseGrainedExecutorBackend" in " ".join(java.cmdline()) for java in javas) == 2
    listening = [one.laddr.ip for java in javas for one in java.net_connections() if one.status == psutil.CONN_LISTEN]
    assert listening and all(ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback for ip in listening)


def test_implicit_als_from_parquet_lists_as_well_as_ials(spark, tmp_path):
    rows = generate(kind="events", users=500, items=300, ratings=15_000).data.frame
    rows.astype({"user": float}).rename(columns={"value": "count"}).to_parquet(tmp_path / "plays.parquet")
    settings = {"factors": 8, "epochs": 5, "regularization": 0.01, "holdout": "random"}
    result = mfdash.train_on_spark(tmp_path / "plays.parquet", spark, **settings)
    train, test = cut(rows)

    def ndcg(lists):
        wanted = test[test["user"].isin(train["user"])]
        hits, counts = lists.merge(wanted, on=["user", "item"]), wanted.groupby("user").size().clip(upper=10)
        gains = (1 / np.log2(1 + hits["rank"])).groupby(hits["user"]).sum().reindex(counts.index, fill_value=0)
        return (gains / np.cumsum(1 / np.log2(np.arange(2, 12)))[counts - 1]).mean()

    chart = train[["user"]].drop_duplicates().merge(train["item"].value_counts().reset_index(), "cross")
    chart = chart.merge(train, "left", ["user", "item"]).query("value.isna()")[["user", "item"]]
    popular = chart.assign(rank=chart.groupby("user").cumcount() + 1).query("rank <= 10")
    assert result.run.baselines["popularity"].figures["ndcg"] == pytest.approx(ndcg(popular), rel=0.02)
    ials = mfdash.fit(mfdash.read(train.assign(value=1), kind="events"), "ials", **settings)
    assert result.metrics["ndcg"] == pytest.approx(ndcg(ials.recommend()), rel=0.08)

    theirs = rows[rows["user"] == rows["user"][0]]
    own = result.model.recommend(rows["user"][0], block=theirs["item"])
    assert own["item"].isin(result.model.recommend_new(theirs)["item"]).mean() >= 0.7


def test_the_latest_rows_are_held_out_and_everyone_keeps_one(spark):
    from mfdash.spark.rows import ClusterRows

    times = {"many": range(20), "one": [5], "baskets": [1] * 8 + [2] * 2, "one basket": [3] * 10}
    lines = [(user, f"item {at}", 3.0, float(time), at) for user, own in times.items() for at, time in enumerate(own)]
    table = pd.DataFrame(lines, columns=["user", "item", "value", "time", "line"])
    rows = ClusterRows.of(spark.createDataFrame(pa.Table.from_pandas(table)), "events").with_held("latest", "test", 0.2)
    held = rows.table.filter("held").collect()
    expected = [("baskets", 2)] * 2 + [("many", time) for time in range(16, 20)]
    assert sorted((rows.users[row.user], row.time) for row in held) == expected


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("{0};{1};{2},5;2020-01-01", "mfdash can use 200 and Spark 0"),
        ("{0};{1};{2};31/01/2020", "can't read the times"),
    ],
)
def test_a_file_that_spark_would_misread_is_refused(line, said, spark, tmp_path):
    lines = [line.format(row // 10, row % 37, 1 + row % 4) for row in range(200)]
    (tmp_path / "odd.csv").write_text("\n".join(["user;item;rating;time", *lines]))
    with pytest.raises(mfdash.InputError, match=said):
        mfdash.train_on_spark(tmp_path / "odd.csv", spark)


def test_a_missing_file_and_a_second_session_are_refused(spark, tmp_path):
    with pytest.raises(mfdash.InputError, match="does not exist"):
        mfdash.train_on_spark(tmp_path / "none.csv", spark)
    with pytest.raises(mfdash.InputError, match="running already"):
        mfdash.train_on_spark(tmp_path / "none.csv", "local")
