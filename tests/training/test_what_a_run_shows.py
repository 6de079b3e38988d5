"""Curves, chosen numbers, the time line and the ladder say what really happened."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.api import planning
from mfdash.api.comparing import Experiment
from mfdash.data.sample import generate, generate_shop
from mfdash.evaluation.periods import AFTER, LEARNED, TESTED, TUNED
from mfdash.figures import curves, standings
from mfdash.handover.report import report_html
from mfdash.models.presets import TERMS
from mfdash.monitor import TESTING, Monitor
from mfdash.training.plan import planned

DATA = generate(users=200, items=150, ratings=6000).data
OVERFITS = {"factors": 60, "regularization": 0.0, "decay": 1.0, "ranking": "rating"}


def lines(log, live=False):
    return {trace.name: trace for trace in curves.epochs_chart(log, live).data}


@pytest.mark.parametrize("seed", range(3))
def test_the_bold_curve_is_that_of_the_chosen_settings(seed):
    run = mfdash.train(DATA, "svd", factors=50, epochs=40, ranking="rating", seed=seed).run
    chosen = next(trial for trial in run.log.trials if trial.settings == run.model.settings.numbers())
    drawn = lines(run.log)
    assert drawn["validation, in tuning"].y[-1] == chosen.score
    assert (drawn["training"].x[-1], drawn["training"].y[-1]) == (40, run.log.points[-1].training)


def test_the_curve_moves_through_the_last_fits_and_ends_at_the_runs_epochs():
    seen = []

    def watch(monitor):
        if monitor.log.points and (point := monitor.log.points[-1]).validation is None and point.epoch % 40 == 0:
            seen.append((point.epoch, lines(monitor.log, live=True)["training"].x[-1]))

    run = mfdash.train(DATA, "bayes", ranking="rating", monitor=Monitor(watch)).run
    assert set(seen) == {(40, 40), (80, 80), (120, 120)}
    assert lines(run.log)["training"].x[-1] == run.model.settings.epochs == 120


def test_a_stop_keeps_the_best_epoch_and_says_so():
    monitor = Monitor(lambda monitor: len(monitor.log.points) == 60 and monitor.stop.set())
    result = mfdash.train(DATA, "svd", epochs=3000, monitor=monitor, **OVERFITS)
    errors = [point.validation for point in result.run.log.points]
    best = 1 + int(np.argmin(errors))
    assert (len(errors), result.run.model.settings.epochs) == (60, best)
    assert best < 20
    rows = mfdash.split(mfdash.split(DATA)[0])[1].frame  # the validation rows
    misses = result.model.predict(rows[["user", "item", "time"]]).prediction - rows.value
    assert np.sqrt((misses**2).mean()) == pytest.approx(min(errors), abs=1e-5)
    assert min(errors) < errors[-1] - 0.005
    assert f"the best model that tuning had found, after {best} epoch" in result.stopped
    assert ("Epochs", str(best), "you set 3000") in result.chosen
    assert result.run.entry().is_stopped


@pytest.mark.parametrize(("stage", "kept"), [(TESTING, "tuning had found"), ("Refitting", "the model that was tested")])
def test_a_later_stop_names_the_last_model_that_was_fitted_in_full(stage, kept):
    monitor = Monitor(lambda monitor: stage in monitor.stage and monitor.stop.set())
    assert f"{kept}, after 8 epochs" in mfdash.train(DATA, "svd", epochs=8, monitor=monitor, **OVERFITS).stopped


def test_stopping_is_obeyed_when_all_else_is_given_and_is_told_apart_from_what_was_asked():
    result = mfdash.train(DATA, "svd", epochs=25, patience=2, **OVERFITS)
    ran = result.run.model.settings.epochs
    assert len(result.run.log.chosen_fit()) == ran + 2 < 25
    assert {("Epochs", str(ran), "you set 25"), ("Stopping", "2", "yours")} <= set(result.chosen)
    assert mfdash.fit(DATA, "svd", epochs=25, patience=2, **OVERFITS).model.settings.epochs < 25
    assert result.model.refit(DATA).model.settings.epochs == ran
    chosen = mfdash.train(DATA, "svd", epochs=25, **OVERFITS).chosen
    assert ("Epochs", "25", "yours") in chosen
    assert "Stopping" not in [label for label, *_ in chosen]


def test_each_rung_adds_one_term_and_genres_have_their_own():
    rungs = Experiment.of(DATA).rungs()
    terms = {name: {term for term in TERMS if planned(asked, DATA)[term]} for name, asked in rungs.items()}
    added = [after - before for before, after in zip(terms.values(), list(terms.values())[1:], strict=False)]
    assert dict(zip(list(terms)[1:], added, strict=True)) == {
        "+ biases (svd)": {"biases"},
        "+ implicit feedback (svd++)": {"implicit"},
        "+ time (timesvd++)": {"time"},
        "+ learned priors (bayes)": set(),
        "+ genres and user attributes": {"attributes"},
        "+ learned confidence": {"confidence"},
    }


def test_factors_alone_are_also_tried_with_many_factors_and_a_light_penalty():
    first, second, *_ = mfdash.train(DATA, "lfm", ranking="rating").run.log.trials
    assert second.settings["factors"] == 8 * first.settings["factors"]
    assert second.settings["regularization"] < first.settings["regularization"] / 2


def test_the_words_for_purchases_are_true_of_the_rows():
    data = generate_shop(events=20_000, items=100).data
    result, (past, future) = mfdash.train(data, "popular", holdout="latest"), mfdash.split(data, "latest")
    bought = future.events.query("value > 0").merge(past.events[["user", "item"]], how="left", indicator=True)
    judged = bought.query("_merge == 'left_only'").user.nunique()
    assert f"{len(future.events):,} rows, or {len(future.events) / len(data.events):.1%}" in result.how_judged
    assert f"for the {judged:,} known customers who bought something new" in result.how_judged
    assert "like" not in result.how_judged + " ".join(one.meaning for one in result.headlines["Lists"])


def test_the_time_line_counts_every_row_once_by_its_use():
    data = generate_shop(events=40_000, items=100).data
    cut, time = pd.Timestamp(data.dates[1]).normalize() - pd.Timedelta(days=40), data.events.time
    result = mfdash.train(data, cut=cut, horizon=20, next=False)
    sentence, found = result.periods()
    tuned_from, end = pd.Timestamp(result.run.validation_from, unit="s"), cut + pd.Timedelta(days=20)
    uses = pd.cut(time, [time.min(), tuned_from, cut, end, end + pd.Timedelta(days=99)], right=False)
    assert [found.counts[role].sum() for role in (LEARNED, TUNED, TESTED, AFTER)] == list(uses.value_counts(sort=False))
    assert found.counts[TUNED].sum() == result.run.rows["validation"]
    assert f"tested on {time[time >= cut].min():%Y-%m-%d}" in sentence
    assert sentence in report_html(result.run)

    result = mfdash.train(DATA, holdout="latest", next=False)
    sentence, found = result.periods()
    assert [counts.sum() for counts in found.counts.values()] == list(result.run.rows.values())[:3]
    assert "lie among" in sentence


def test_many_runs_each_get_a_row_with_their_figure_and_no_legend():
    entry = mfdash.train(DATA, "svd", factors=4, epochs=2, regularization=0.1).run.entry()
    chart = standings.ranking([replace(entry, name=f"<b>run {number}") for number in range(12)], "ndcg")
    assert not chart.layout.showlegend
    assert chart.layout.height > 12 * 35
    figures = entry.scores.figures
    said = f"<b>{figures['ndcg']:.3f}</b> (own {figures['own_ndcg']:.3f})  &lt;b&gt;run 11"
    assert chart.layout.annotations[11].text == said


@pytest.mark.parametrize("model", ["bayes", "als", "ials"])
def test_the_estimate_grows_with_the_cube_of_the_factors(model):
    data = generate(users=100, items=80, ratings=2400).data
    half, whole = (planning.plan(data, model=model, factors=factors).cost.seconds for factors in (512, 1024))
    assert whole > 5 * half
