from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate
from mfdash.evaluation.judging import BANDS
from mfdash.evaluation.metrics import GroundTruth
from mfdash.evaluation.splits import held_out
from mfdash.models import learner
from mfdash.monitor import Monitor

DATA = generate(users=200, items=150, ratings=6000).data


def test_latest_rows_are_each_users_last_and_everyone_keeps_one():
    held = held_out(DATA, DATA.pairs, "latest", 0.2, seed=0)
    rows = DATA.frame.assign(held=held)
    first_held, last_kept = rows[held].groupby("user").time.min(), rows[~held].groupby("user").time.max()
    assert (first_held >= last_kept[first_held.index]).all()
    assert len(last_kept) == rows.user.nunique()
    assert held.mean() == pytest.approx(0.2, abs=0.01)


def test_a_basket_is_held_out_whole_or_not_at_all():
    baskets = replace(DATA, kind="events").with_log(time=DATA.time // (90 * 86_400))
    rows = baskets.frame.assign(held=held_out(baskets, baskets.pairs, "latest", 0.2, seed=0))
    assert rows.groupby(["user", "time"])["held"].nunique().max() == 1
    assert not rows.groupby("user")["held"].first().any()
    assert rows["held"].mean() == pytest.approx(0.2, abs=0.03)


def test_times_that_order_nobodys_rows_leave_the_holdout_random():
    one_visit_each = DATA.with_log(time=DATA.last_times[DATA.user])
    assert mfdash.train(one_visit_each, factors=4, epochs=5).run.split.holdout == "random"
    assert mfdash.train(DATA, factors=4, epochs=5).run.split.holdout == "latest"


def test_a_cut_at_one_date_tests_on_all_later_rows():
    day = DATA.frame.time.quantile(0.8).normalize()
    run = mfdash.train(DATA, "svd", factors=4, epochs=3, regularization=0.1, cut=str(day.date())).run
    assert run.rows["test"] == (DATA.frame.time >= day).sum()
    with pytest.raises(mfdash.InputError, match="both sides"):
        mfdash.train(DATA, cut="1901-01-01")


def test_two_held_out_items_with_one_in_the_top_ten():
    data = mfdash.read(pd.DataFrame({"user": "u", "item": [f"{n:02}" for n in range(14)]}), user="user", item="item")
    wanted = GroundTruth.of(data.take(data.item == 0), data.take(np.isin(data.item, [3, 13])), None)
    lists = np.arange(1, 11)[None]
    assert wanted.precision(lists) == pytest.approx([0.1])
    assert wanted.recall(lists) == pytest.approx([0.5])
    assert wanted.ndcg(lists) == pytest.approx([(1 / np.log2(4)) / (1 + 1 / np.log2(3))])


def test_users_and_items_only_in_the_test_rows_are_scored_and_counted():
    rows = DATA.frame
    late = rows.time.max() + pd.Timedelta(days=2)
    extra = rows.head(30).assign(time=late, user=["new"] * 10 + list(rows.user[10:30]))
    extra["item"] = [*rows.item.unique()[:10], *(f"new{n}" for n in range(20))]
    run = mfdash.train(mfdash.read(pd.concat([rows, extra])), factors=4, epochs=10, cut=str(late.date())).run
    assert (run.rows["test"], run.rows["unseen users"], run.rows["unseen items"]) == (30, 10, 20)
    assert run.scores.tallies["rmse"][1].sum() == 30
    assert run.scores.breakdowns["rmse by item"][1, BANDS.index("unseen")] == 20
    assert 0 < run.scores.figures["rmse"] < 2


@pytest.mark.parametrize("preset", ["bayes", "svd", "ials"])
def test_test_ratings_change_neither_the_judged_model_nor_its_settings(preset, monkeypatch):
    judged = []
    judge = mfdash.evaluation.judging.TestSet.judge
    monkeypatch.setattr(
        mfdash.evaluation.judging.TestSet,
        "judge",
        lambda test, model, **options: judged.append(model) or judge(test, model, **options),
    )
    test = held_out(DATA, DATA.pairs, "latest", 0.2, seed=0)
    flipped = DATA.with_log(value=np.where(test, 6 - DATA.value, DATA.value).astype(np.float32))
    runs = [mfdash.train(data, preset).run for data in (DATA, flipped)]
    one, other = (mfdash.Recommender(model) for model in judged if model.settings.model == preset)
    assert runs[0].model.settings == runs[1].model.settings
    assert runs[0].log.trials == runs[1].log.trials
    pd.testing.assert_frame_equal(one.recommend(), other.recommend())
    assert runs[0].scores.figures != runs[1].scores.figures


def test_the_default_beats_both_baselines_and_is_refitted_on_all_rows():
    result = mfdash.train(DATA)
    assert "blend beats biases alone" in result.verdict[1]
    assert result.metrics["ndcg"] > result.run.baselines["popularity"].figures["ndcg"]
    assert result.metrics["interval"] == pytest.approx(0.9, abs=0.03)
    assert result.model.recommend().merge(DATA.frame, on=["user", "item"]).empty


@pytest.mark.parametrize("fraction", [0.02, 0.25, 0.5, 0.9])
def test_stopping_at_any_moment_keeps_a_good_model(fraction):
    monitor = Monitor(lambda monitor: monitor.fraction > fraction and monitor.stop.set())
    result = mfdash.train(DATA, monitor=monitor)
    assert result.run.stopped
    assert result.metrics["rmse"] < result.run.baselines["biases alone"].figures["rmse"]
    lists = result.model.recommend(n=5)
    assert len(lists) == 5 * np.count_nonzero(DATA.user_counts)
    assert lists.merge(DATA.frame, on=["user", "item"]).empty


def test_large_data_is_tuned_on_a_sample_and_fitted_on_everyone(monkeypatch):
    monkeypatch.setattr(learner, "TUNING_ROWS", (2000, 2000))
    result = mfdash.train(DATA, "bayes")
    assert result.run.rows["validation"] == pytest.approx(400, abs=60)
    assert result.metrics["rmse"] < 0.9 * result.run.baselines["biases alone"].figures["rmse"]


def test_too_few_rows_to_test_still_give_a_model():
    result = mfdash.train(DATA.take(np.arange(0, 6000, 400)))
    assert result.metrics == {}
    assert "too few rows" in result.verdict[0]
    assert len(result.model.recommend(n=1))


@pytest.mark.parametrize(
    ("rows", "items", "sample"),
    [
        (100_000, 50, 100_000),
        (10**6, 100, 300_000),
        (10**6, 1000, 500_000),
        (10**6, 4000, 10**6),
        (10**7, 10**4, 1_500_000),
    ],
)
def test_a_small_catalogue_needs_a_smaller_sample(rows, items, sample):
    assert learner.tuning_rows(rows, items) == sample
