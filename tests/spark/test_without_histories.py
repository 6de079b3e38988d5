"""A model whose rows stayed on a cluster answers as its twin with rows does, or says that it can't. Needs no Spark."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.cli import main
from mfdash.data.dataset import Totals
from mfdash.spark import session
from tests.twins import twins


@pytest.fixture(params=["als", "ials"])
def pair(request, tmp_path):
    whole, bare = twins(request.param)
    bare.save(tmp_path / "bare.mfdash")
    return whole, mfdash.load(tmp_path / "bare.mfdash")


def test_what_needs_no_history_is_as_with_one(pair):
    whole, bare = pair
    users, items = whole.model.data.users, whole.model.data.items
    pairs = pd.DataFrame({"user": [*users[:20], "stranger"], "item": items[:21]})
    for ask in (
        lambda model: model.predict(pairs),
        lambda model: model.recommend(),
        lambda model: model.recommend(seen=True),
        lambda model: model.recommend("stranger"),
        lambda model: model.similar(items[0]),
        lambda model: model.similar_users(users[0]),
        lambda model: model.factors(),
    ):
        pd.testing.assert_frame_equal(ask(bare), ask(whole), atol=1e-5)


def test_a_list_that_outruns_the_shortlist_is_cut_short_and_says_so(pair):
    whole, bare = pair
    lists = bare.recommend(n=60)
    assert lists["rank"].max() == 40 and lists["note"].str.contains("that Spark kept").all()
    assert lists.merge(whole.model.data.frame, on=["user", "item"]).empty


def test_a_model_from_before_shortlists_says_that_seen_items_are_not_left_out(pair, tmp_path):
    bare = mfdash.Recommender(replace(pair[1].model, shortlists=None))
    assert bare.recommend()["note"].str.contains("may have it already").all()
    mfdash.write_bundle(bare, tmp_path / "bundle.zip")
    assert json.loads(zipfile.ZipFile(tmp_path / "bundle.zip").read("model.json"))["skips_seen"] is False
    mfdash.write_report(bare, tmp_path / "report.html", users=True)
    assert "stayed on the Spark cluster" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_newcomer_with_a_users_history_gets_nearly_that_users_list(pair):
    whole, bare = pair
    rows, shared = whole.model.data.frame, []
    for user in whole.model.data.users[:20]:
        new = bare.recommend_new(rows[rows["user"] == user], reasons=True)
        assert new["reason"].str.startswith("because").any()
        shared.append(new["item"].isin(whole.recommend(user)["item"]).mean())
    assert np.mean(shared) > 0.7


def test_what_needs_a_history_says_so(pair):
    _, bare = pair
    data = bare.model.data
    user, item = data.users[0], data.items[0]
    for ask in (
        lambda: bare.explain(user, item),
        lambda: bare.explain_many(bare.recommend(user)),
        lambda: bare.recommend(user, reasons=True),
        lambda: bare.recommend(user, seen="only"),
        lambda: bare.what_if(user, {item: 1}),
        lambda: bare.why_not(user, item),
        lambda: bare.best_users(item),
        lambda: data.frame,
        lambda: mfdash.fit(data),
        lambda: mfdash.train(data),
        lambda: mfdash.compare(data),
        lambda: mfdash.as_code(bare),
        *[bare.suspects] * (data.kind == "ratings"),
    ):
        with pytest.raises(mfdash.InputError, match="stayed on the Spark cluster"):
            ask()


def test_totals_that_do_not_fit_are_refused(pair, tmp_path):
    model = pair[1].model
    totals = Totals(*(counts[1:] for counts in vars(model.data.totals).values()))
    mfdash.Recommender(replace(model, data=replace(model.data, totals=totals))).save(tmp_path / "odd.mfdash")
    with pytest.raises(mfdash.InputError, match="damaged"):
        mfdash.load(tmp_path / "odd.mfdash")


def test_a_missing_pyspark_is_named(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(session, "find_spec", lambda name: None)
    assert main(["train", "ratings.csv", "--spark", "local", "--out", str(tmp_path / "m")]) == 2
    assert 'pip install "mfdash[spark]"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("version", "said"), [(None, "none is in"), ("1.8.0_392", "is Java 8"), ("11.0.2", "is Java 11")]
)
def test_a_missing_or_old_java_is_named(version, said, monkeypatch, tmp_path):
    monkeypatch.setattr(session, "find_spec", lambda name: True)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    if version:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/java").write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2\n")
        (tmp_path / "bin/java").chmod(0o755)
    with pytest.raises(mfdash.InputError, match=f"needs Java 17 or later, and .*{said}"):
        mfdash.train_on_spark("ratings.csv", "local")


@pytest.mark.parametrize("options", [{"model": "bayes"}, {"users": "users.csv"}, {"cut": "2020"}, {"factors": 0}])
def test_what_spark_cannot_take_is_refused_before_it_starts(options, monkeypatch):
    monkeypatch.setattr(session, "lacking", lambda: pytest.fail("Spark was started."))
    with pytest.raises(mfdash.InputError, match=r"bayes|users|cut|factors"):
        mfdash.train_on_spark("ratings.csv", "local", **options)
