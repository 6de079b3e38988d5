"""The code that is shown is run, and must give the very same model."""

import io
import subprocess
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import mfdash
from mfdash import storage
from mfdash.cli import main
from mfdash.data.read import read_with_report
from mfdash.data.report import Report
from mfdash.data.sample import generate
from mfdash.handover.code import OUT, SAVED, code_for

FILE, COLUMN = '-it\'s $(echo) "my" file.csv', "-who's `there`"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def words_of(command):
    """What a real shell hands to mfdash."""
    script = "mfdash() { printf '%s\\0' \"$@\"; }\n" + command
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout.split("\0")[:-1]


def assert_reproduces(code, result):
    for run in (lambda: exec(code.python, {}), lambda: main(words_of(code.command))):
        Path(OUT).unlink(missing_ok=True)
        run()
        again = mfdash.load(OUT)
        assert again.model.data.digest == result.run.model.data.digest
        assert (again.model.settings, again.model.metrics) == (result.run.model.settings, result.metrics)
        pd.testing.assert_frame_equal(again.recommend(predictions=True), result.model.recommend(predictions=True))


def saved_and_opened(report):
    storage.write(report, file := io.BytesIO())
    return storage.load(file, Report)


def test_the_code_repeats_the_read_options_the_split_and_the_tuning():
    ratings, items, _ = generate(2, users=120, items=90, ratings=3000).frames()
    ratings.loc[::40, "rating"] = -1
    ratings.rename(columns={"user": COLUMN}).to_csv(FILE, index=False)
    items.to_csv("the items.csv", index=False)
    since, cut = ratings["time"].quantile([0.05, 0.8])
    options = {
        "user": COLUMN,
        "unrated": [-1, float("nan")],
        "min_item_rows": 5,
        "since": since.date(),
        "weight": False,
    }
    data, report = read_with_report(FILE, items="the items.csv", **options)
    result = mfdash.train(data, "als", epochs=3, seed=7, liked=4, biases=False, cut=cut)
    code = mfdash.as_code(result, saved_and_opened(report))
    assert not code.caveat and not code.from_saved
    assert_reproduces(code, result)


def test_the_code_repeats_event_weights_and_columns_given_by_position():
    events = generate(2, users=120, items=90, ratings=3000, kind="events").frames()[0].iloc[:, :2]
    events.assign(event=["view", "it's bought"] * (len(events) // 2) + ["view"] * (len(events) % 2)).to_csv("log.csv")
    data, report = read_with_report("log.csv", user=2, item=1, event="event", event_weights={"it's bought": 7})
    result = mfdash.train(data, factors=8)
    assert_reproduces(mfdash.as_code(result, saved_and_opened(report)), result)


def test_rows_without_a_file_come_from_the_saved_model(little):
    data, report = read_with_report(little().frame)
    result = mfdash.train(data, epochs=10, holdout="random", ranking="rating")
    code = mfdash.as_code(result, report)
    assert code.from_saved
    result.model.save(SAVED)
    assert_reproduces(code, result)


def test_the_code_says_when_it_cannot_promise_the_same_model(result):
    assert "stopped early" in code_for(replace(result.run, stopped=True)).caveat


def test_the_code_for_a_saved_model_repeats_all_that_was_chosen(result):
    code = mfdash.as_code(mfdash.Recommender(result.model.model))
    assert not code.caveat
    result.model.save(SAVED)
    exec(code.python, names := {})
    again = names["result"]
    assert "--recipe" in code.command and again.run.asked == result.run.model.settings
    pd.testing.assert_frame_equal(again.model.recommend(predictions=True), result.model.recommend(predictions=True))
