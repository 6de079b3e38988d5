"""What each signal is worth, a score taken apart by signal, and what happened next."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.api import hindsight, signals
from mfdash.api.explaining import Explanation, Steps
from mfdash.cli import main
from mfdash.data.sample import generate, generate_shop
from mfdash.evaluation import tested_lists
from mfdash.workspace.private import without_users

CUT = "2024-11-01"


@pytest.fixture(scope="module")
def files():
    return generate_shop(events=15_000, items=160).frames()


@pytest.fixture(scope="module")
def result(files):
    return mfdash.train(mfdash.read(*files), cut=CUT)


@pytest.fixture(scope="module")
def saved(result, tmp_path_factory):
    result.model.save(path := tmp_path_factory.mktemp("signals") / "shop.mfdash")
    return str(path)


def test_the_sentence_names_the_signal_that_is_worth_most(result, tmp_path):
    worth = signals.worth(result.model)
    best = max((one for one in result.run.log.worth if one.new is not None), key=lambda one: one.new)
    assert f"“{best.signal}” matters most" in worth.sentences[0] and f"{best.new:.1%}" in worth.sentences[0]
    mfdash.write_report(result, tmp_path / "report.html")
    assert f"“{best.signal}” matters most" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_model_without_its_run_tells_only_which_signals_it_uses(result):
    with_run, bare = (signals.worth(model) for model in (result.model, mfdash.Recommender(result.run.model)))
    assert set(bare.left_out["signal"]) == set(with_run.left_out["signal"])
    assert bare.measured.empty and "not measured" in bare.sentences[0]


@pytest.mark.parametrize("seen", [False, True])
def test_signals_and_their_items_add_up_to_the_score_as_shown(result, seen):
    model = result.model
    for pick in model.recommend(["3", "4"], n=3, seen=seen).itertuples():
        explanation = Explanation(model.model, model.person(pick.user), model.model.data.items.get_loc(pick.item), seen)
        rows = explanation.figures(explanation.ways[0])["interest"]
        assert set(rows["source"]) <= set(signals.MEANINGS)
        assert rows["contribution"].sum() == pytest.approx(pick.score, abs=1e-4)
        assert Steps.of_signals(rows).rounded(1).sum() == pytest.approx(round(rows["contribution"].sum(), 1))


def test_the_command_prints_signals_that_add_up_to_the_score(result, saved, capsys):
    pick = result.model.recommend("3", n=1).iloc[0]
    main(["explain", saved, "3", pick["item"]])
    printed = capsys.readouterr().out
    terms = [float(term) for term in re.findall(r"^ {0,2}([+-]\d+\.\d+)  \w+: ", printed, re.MULTILINE)]
    assert f"Score: {sum(terms):.3f}" in printed and sum(terms) == pytest.approx(pick["score"], abs=1e-3)


def test_what_happened_is_the_list_of_a_fit_on_the_past_beside_the_later_lines(result, saved, files):
    lines, items = files
    before, after = lines[lines["time"] < CUT], lines[(lines["time"] >= CUT) & (lines["quantity"] > 0)]
    past, reopened = mfdash.fit(mfdash.read(before, items)), mfdash.load(saved)
    differs = False
    for user in after["user"][after["user"].isin(before["user"].dropna())].unique()[:12]:
        rows = reopened.what_happened(user)
        for name, seen in (("new", False), ("repeats", "only")):
            picks = rows[(rows["list"] == name) & rows["rank"].notna()]
            assert picks["item"].to_list() == past.recommend(user, seen=seen)["item"].to_list()
        differs |= rows["item"][:10].to_list() != reopened.recommend(user)["item"].to_list()
        bought = after[after["user"] == user].groupby("item").agg(value=("quantity", "sum"), time=("time", "min"))
        assert rows[rows["taken"]].set_index("item")[["value", "time"]].to_dict() == bought.to_dict()
        assert (rows["hit"] == (rows["taken"] & rows["rank"].notna())).all()
    assert differs


@pytest.mark.parametrize("holdout", ["latest", "random"])
def test_the_hits_that_are_shown_are_those_of_the_verdict(result, holdout):
    rated = mfdash.train(generate(users=100, items=80, ratings=2500).data, "popular", holdout=holdout)
    for one in (result, rated):
        judged = hindsight.tested_users(one.model).query("wanted > 0")
        assert judged["hits"].mean() / 10 == pytest.approx(one.metrics["precision"])
    rows = pd.concat(rated.model.what_happened(user) for user in judged["user"])
    assert rows["hit"].sum() == judged["hits"].sum() < (rows["taken"] & rows["rank"].notna()).sum()


def test_of_many_users_those_who_came_back_are_kept(files, monkeypatch):
    monkeypatch.setattr(tested_lists, "MOST_USERS", 20)
    users = hindsight.tested_users(mfdash.train(mfdash.read(*files), "popular", cut=CUT).model)
    assert len(users) == 20 and np.all(users["taken"] > 0)


def test_a_run_without_users_has_no_tested_lists_and_no_figure_of_a_few_users(result):
    run = without_users(result.run)
    private = mfdash.Recommender(run.model, run)
    assert run.tested_lists is None
    with pytest.raises(mfdash.InputError, match="private"):
        private.what_happened("3")
    assert private.inspect.sequences()["users"].min() >= 10 > result.model.inspect.sequences()["users"].min()
    assert private.inspect.repeats()["came_back"].min() >= 10 > result.model.inspect.repeats()["came_back"].min()


def test_what_happened_says_why_it_has_nothing(result):
    for model, user, why in (
        (result.model, "nobody", "no user with the id"),
        (mfdash.Recommender(result.run.model), "3", "never tested"),
        (mfdash.Recommender(result.run.model, replace(result.run, tested_lists=None)), "3", "Train it again"),
    ):
        with pytest.raises(mfdash.InputError, match=why):
            model.what_happened(user)


@pytest.mark.parametrize(
    ("words", "column"),
    [
        (["signals"], "meaning"),
        (["trends", "--by", "genre"], "change"),
        (["demand", "--item", "7"], "until"),
        (["sequences"], "next_title"),
        (["repeats"], "gap"),
        (["item-map", "--axes", "1", "2"], "genre"),
        (["what-happened", "--user", "3"], "hit"),
    ],
)
def test_the_command_prints_each_view(saved, capsys, words, column):
    assert not main(["inspect", saved, *words])
    assert column in capsys.readouterr().out.splitlines()[0]
