"""A verdict comes true: `train` reports what a model of the past alone really scores, as plain pandas sees it."""

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.evaluation.judging import TestSet
from mfdash.evaluation.splits import split_for
from mfdash.models.presets import PRESETS
from mfdash.models.settings import Settings
from mfdash.monitor import Monitor

CUT, PAIR = pd.Timestamp("2024-06-17"), ["user", "item"]


def shop(seed=0, lines=14_000):
    """Half a year of orders, with tastes, favourites, a moving fashion, late arrivals, guests and returns."""
    rng = np.random.default_rng(seed)
    day = rng.integers(0, 182, lines)
    user = rng.integers(0, 300 + day)
    usual, fashion = (user * 7 + rng.integers(0, 3, lines)) % 200, 200 + day // 3 + rng.integers(0, 6, lines)
    item = np.choose(rng.integers(0, 3, lines), [usual, fashion, user % 4 * 50 + rng.integers(0, 50, lines)])
    rows = pd.DataFrame({"user": [f"u{one}" for one in user], "item": [f"i{one}" for one in item]})
    rows = rows.assign(quantity=rng.integers(1, 5, lines), date=pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"))
    returns = rows.sample(600, random_state=seed).eval("quantity = -quantity")
    returns["date"] += pd.to_timedelta(rng.integers(0, 30, 600), "D")
    rows.loc[rng.random(lines) < 0.1, "user"] = None
    return pd.concat([rows, returns[returns.date <= rows.date.max()]], ignore_index=True)


LINES = shop()


def bought(lines):
    return lines.query("quantity > 0").dropna()[PAIR].drop_duplicates()


def scored(lists, hits):
    """NDCG@10 and precision."""
    found, wanted = lists.merge(hits), hits.groupby("user").size()
    gain = (1 / np.log2(1 + found["rank"])).groupby(found.user).sum().reindex(wanted.index, fill_value=0)
    ideal = np.cumsum(1 / np.log2(np.arange(2, 12)))[wanted.clip(upper=10) - 1]
    return (gain / ideal).mean(), len(found) / len(wanted) / 10


@pytest.mark.parametrize("preset", [None, "ridge-svd", "ials", "trending"])
def test_a_cut_gives_what_a_fit_on_the_earlier_lines_scores(preset):
    past, future = LINES[LINES.date < CUT], LINES[LINES.date >= CUT]
    model = mfdash.fit(mfdash.read(past), preset)
    later = bought(future[future.user.isin(bought(past).user)]).merge(bought(past), "left", indicator="had")
    new, repeats = later.query("had == 'left_only'")[PAIR], later[PAIR].merge(model.model.data.frame[PAIR])

    result = mfdash.train(mfdash.read(LINES), preset, cut=CUT)

    figures, users = result.metrics, later.user.unique()
    assert (figures["ndcg"], figures["precision"]) == pytest.approx(scored(model.recommend(users), new))
    again = model.recommend(users, seen="only")
    assert (figures["repeat_ndcg"], figures["repeat_precision"]) == pytest.approx(scored(again, repeats))
    assert result.run.rows["users judged"] == new.user.nunique()
    assert f"chose {10 * figures['precision']:.2f} in the next 14 days" in result.verdict[0]


def test_nothing_after_the_cut_changes_what_was_learned(monkeypatch):
    judged, judge = [], TestSet.judge
    monkeypatch.setattr(TestSet, "judge", lambda test, model, **how: judged.append(model) or judge(test, model, **how))
    other = shop(seed=1).assign(item=lambda rows: rows.item.str.replace("i1", "a"))
    refunds = LINES[LINES.date < CUT].head(2000).assign(quantity=-9, date=CUT)
    changed = pd.concat([LINES[LINES.date < CUT], other[other.date >= CUT], refunds])
    runs = [mfdash.train(mfdash.read(lines), cut=CUT).run for lines in (LINES, changed)]
    one, another = (model for model in judged if model.settings.model == runs[0].model.settings.model)
    assert one.settings == another.settings and one.data.digest == another.data.digest
    pd.testing.assert_frame_equal(*(mfdash.Recommender(model).recommend(seen=True) for model in (one, another)))
    assert runs[0].scores.figures != runs[1].scores.figures


def test_dates_make_a_backtest_the_default_and_the_verdict_is_against_the_best_rule():
    result = mfdash.train(mfdash.read(LINES), "ridge-svd")
    run = result.run
    assert (run.split.holdout, run.split.horizon, run.split.cut) == ("date", 14, CUT.timestamp())
    assert run.validation_from == (CUT - pd.Timedelta(days=14)).timestamp()
    assert "best simple rule, trending" in result.verdict[0] and "The simple rule wins here." in result.verdict[0]
    assert result.verdict[1].startswith("Repeats:") and "best simple rule, favourites" in result.verdict[1]
    assert not any("no forecast" in sentence for sentence in result.verdict)


def test_the_horizon_follows_the_pace_of_the_log():
    def split(lines):
        found = split_for(mfdash.read(lines), Settings())
        return found.holdout, found.horizon

    start = LINES.date.min()
    assert split(LINES.assign(date=start + (LINES.date - start) / 14)) == ("date", 1)
    assert split(LINES.assign(date=start + (LINES.date - start) * 10)) == ("date", 56)
    assert split(LINES[LINES.user.str.endswith("7", na=False)]) == ("latest", None)
    assert split(LINES.drop(columns="date")) == ("random", None)


def test_the_next_step_is_each_users_last_basket():
    data = mfdash.read(LINES.query("quantity > 0").dropna())
    past, future = split_for(data, Settings(holdout="next")).apart(data)
    times = data.events.groupby("user").time
    last = data.events[(data.events.time == times.transform("max")) & (times.transform("nunique") > 1)]
    pd.testing.assert_frame_equal(future.events, last.reset_index(drop=True))
    assert len(past.log) + len(future.log) == len(data.log)
    assert "no forecast of going live" in mfdash.train(data, "popular", holdout="next").verdict[-1]


@pytest.mark.parametrize(("column", "whole", "before"), [("rating", 5, 2), ("quantity", 7, 2)])
def test_a_cut_between_two_events_of_a_pair_trains_on_the_first(column, whole, before):
    rows = pd.DataFrame({"user": "u1", "item": "a", column: [2, 5], "date": ["2024-01-15", "2024-02-15"]})
    data = mfdash.read(rows, kind="ratings" if column == "rating" else "events")
    past, _ = split_for(data, Settings(), int(pd.Timestamp("2024-02-01").timestamp())).apart(data)
    assert (len(data.events), data.frame.value.tolist(), past.frame.value.tolist()) == (2, [whole], [before])


@pytest.mark.parametrize("preset", [name for name, preset in PRESETS.items() if not preset.predicts_ratings])
def test_what_was_returned_in_full_is_never_offered_nor_a_reason(preset):
    jars = pd.DataFrame({"user": "u5", "item": "i255", "quantity": [74_215, -74_215], "date": LINES.date.max()})
    lines = LINES.query("not (user == 'u5' and item == 'i255')")
    with_jars, without = (mfdash.fit(mfdash.read(rows), preset) for rows in (pd.concat([lines, jars]), lines))
    lists = with_jars.recommend("u5", n=1000, seen=True, reasons=True)
    assert "i255" not in set(lists.item) and not lists.reason.str.contains("i255").any()
    expected = without.recommend("u5", n=11, seen=True).query("item != 'i255'").item[:10]
    assert lists.item[:10].tolist() == expected.tolist()
    assert "returned" in with_jars.why_not("u5", "i255").barred[0]


def test_a_run_that_is_stopped_after_its_test_still_knows_every_row():
    monitor = Monitor(lambda monitor: monitor.stage.startswith("Judging") and monitor.stop.set())
    data = mfdash.read(LINES)
    model = mfdash.train(data, "ials", factors=4, epochs=2, monitor=monitor).model
    assert model.model.data is data and model.recommend().merge(data.frame, on=PAIR).empty
