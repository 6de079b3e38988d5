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
    ials = mfdash.fit(mfdash.read(train, kind="events"), "ials", **settings)
    assert result.metrics["ndcg"] == pytest.approx(ndcg(ials.recommend()), rel=0.08)

    theirs = rows[rows["user"] == rows["user"][0]]
    own = result.model.recommend(rows["user"][0])
    assert own["item"].isin(result.model.recommend_new(theirs)["item"]).mean() >= 0.7


def test_lists_are_the_best_of_what_each_user_does_not_have(explicit):
    data, _, saved = explicit
    users = data.users[np.argsort(data.user_counts)[[0, 1, len(data.users) // 2, -2, -1]]]
    assert saved.recommend(n=100).merge(data.frame, on=["user", "item"]).empty
    every = saved.recommend(users, n=len(data.items), seen=True)
    new = every.merge(data.frame, "left", ["user", "item"]).query("value.isna()").groupby("user").head(100)
    np.testing.assert_allclose(saved.recommend(users, n=100)["score"], new["score"], atol=1e-5)


def test_a_folder_is_read_by_column_name_and_counts_and_returns_count(spark, tmp_path, monkeypatch):
    """Everyone has items of both shelves, and only the quantities tell which shelf is theirs."""
    random, lines = np.random.default_rng(0), []
    for user in range(400):
        for item in random.choice(40, 14, replace=False):
            lines += [(f"u{user}", f"i{item}", 20 if item % 2 == user % 2 else 1)] * (1 + (item % 2 == user % 2))
    lines += [
        ("u0", "sent back", 2),
        ("u0", "sent back", -2),
        *((f"u{user}", "sent back", 9) for user in range(1, 400)),
    ]
    rows = pd.DataFrame(lines, columns=["user", "item", "quantity"])
    rows[::2].to_csv(tmp_path / "a.csv", index=False)
    rows[1::2].assign(shop="x")[["item", "shop", "quantity", "user"]].to_csv(tmp_path / "b.csv", index=False)
    monkeypatch.setattr("mfdash.spark.lists.PROPOSALS_A_ROUND", 6000)
    model = mfdash.train_on_spark(tmp_path, spark, kind="events", factors=3, epochs=6, regularization=0.01).model
    data, lists = model.model.data, model.recommend(n=5)
    assert set(data.users) == set(rows["user"]) and set(data.items) == set(rows["item"])
    assert len(data) == 400 * 14 + 399 and len(lists) == 400 * 5 and lists.merge(rows, on=["user", "item"]).empty
    assert (lists["user"].str[1:].astype(int) % 2 == lists["item"].str[1:].astype(int) % 2).mean() > 0.8

    rows[:9].drop(columns="item").to_csv(tmp_path / "c.csv", index=False)
    with pytest.raises(mfdash.InputError, match=r"c\.csv has no column 'item'"):
        mfdash.train_on_spark(tmp_path, spark, kind="events")


def test_kinds_of_event_count_as_the_ordinary_reader_counts_them(spark, tmp_path, monkeypatch):
    from mfdash.spark import reading
    from mfdash.spark.rows import ClusterRows

    stories = [
        [("view", 0), ("View", None)],
        [("view", 0), ("purchase", 2)],
        [("purchase", 3), ("refund", 1)],
        [("purchase", 2), ("refund", 2)],
        [("purchase", 9), ("dislike", None)],
        [("poke", None)],
    ]
    lines = [(f"u{user}", f"i{item}", *line) for user in range(9) for item, own in enumerate(stories) for line in own]
    lines += [("u0", "beyond the head", "add_to_cart", 1), ("u1", "beyond the head", "hide", None)]
    pd.DataFrame(lines, columns=["user", "item", "event", "quantity"]).to_csv(path := tmp_path / "log.csv", index=False)
    monkeypatch.setattr(reading, "HEAD_ROWS", 100)
    rows = ClusterRows.of(reading.read(spark, str(path), {"event_weights": {"poke": 2}}).rows, "events")
    found = {(rows.users[row.user], rows.items[row.item]): row.value for row in rows.evidence.table.collect()}
    data = mfdash.read(path, event_weights={"poke": 2})
    assert found == data.frame.set_index(["user", "item"])["value"].to_dict()
    assert len(rows) == len(data.pairs) + len(data.rejected) == 9 * 6 + 2  # none of these is ever offered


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
