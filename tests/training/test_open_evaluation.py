"""`split`, `folds`, `evaluate`, rivals, spreads and exports."""

import io
import json
import warnings
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.cli import main
from mfdash.data.sample import generate, generate_shop
from mfdash.evaluation import metrics, tables
from mfdash.evaluation.run import Entry, Scores
from tests.training import peer_figures

FILMS = generate(users=150, items=100, ratings=4000).data
QUICK = {"factors": 4, "epochs": 3, "regularization": 0.1}
PAST, FUTURE = mfdash.split(FILMS, holdout="random")
MODEL = mfdash.fit(PAST, "svd", **QUICK)
LISTS = MODEL.recommend()[["user", "item", "rank"]]
PREDICTIONS = MODEL.predict(FUTURE.frame[["user", "item", "time"]])[["user", "item", "prediction"]]


@pytest.fixture(scope="module")
def shop():
    return generate_shop(events=40_000, items=150).data


def pairs(data):
    return set(zip(data.frame.user, data.frame.item, strict=True))


@pytest.mark.parametrize("k", peer_figures.LENGTHS)
def test_every_metric_agrees_with_rectools_and_lenskit_overall_and_for_each_user(k):
    theirs = json.loads(peer_figures.FIGURES.read_text())[str(k)]
    train, test, lists = peer_figures.case()
    past = mfdash.read(train, kind="ratings")
    arguments = [lists, test.drop(columns="rating")], past, mfdash.read(test.drop(columns="prediction"), like=past), k
    with warnings.catch_warnings(action="ignore"):  # the lists hold items without training rows
        overall = mfdash.evaluate(*arguments, liked=peer_figures.LIKED)
        by_user = mfdash.evaluate(*arguments, liked=peer_figures.LIKED, per_user=True).set_index("user")
    assert overall == pytest.approx(theirs["overall"], abs=1e-6)
    expected = pd.DataFrame(theirs["by user"], theirs["users"])
    np.testing.assert_allclose(by_user.loc[expected.index, expected.columns], expected, atol=1e-6)


def test_diversity_is_the_same_in_blocks_and_a_run_measures_it_on_one(monkeypatch):
    lists = np.random.default_rng(0).random((50, 100)).argsort()[:, :10]
    whole = metrics.diversity(PAST, lists)
    monkeypatch.setattr(metrics, "ENTRIES_A_BLOCK", 4000)
    np.testing.assert_allclose(metrics.diversity(PAST, lists), whole, atol=1e-6)
    sampled = metrics.diversity(PAST, lists, exact=False)
    assert 0 < np.isfinite(sampled).sum() < 25
    np.testing.assert_allclose(sampled[np.isfinite(sampled)], whole[np.isfinite(sampled)], atol=1e-6)


def test_a_split_parts_the_rows_and_follows_its_share_and_seed():
    assert pairs(PAST) | pairs(FUTURE) == pairs(FILMS)
    assert not pairs(PAST) & pairs(FUTURE)
    assert len(mfdash.split(FILMS, "random", 0.5)[1]) == pytest.approx(len(FILMS) / 2, rel=0.06)
    assert pairs(mfdash.split(FILMS, "random", seed=1)[1]) != pairs(FUTURE) == pairs(mfdash.split(FILMS, "random")[1])
    past, future = mfdash.split(FILMS, cut=(day := FILMS.frame.time.median().normalize()))
    assert past.events.time.max() < day <= future.events.time.min()


def test_evaluate_on_the_default_split_gives_what_train_reports(shop):
    past, future = mfdash.split(shop)
    model = mfdash.fit(past, "trending")
    figures = mfdash.evaluate(model, past, future)
    assert figures == pytest.approx(mfdash.train(shop, "trending").metrics)
    assert mfdash.evaluate(model.recommend(), past, future)["ndcg"] == figures["ndcg"]


def test_folds_hold_each_row_out_once_and_windows_follow_each_other(shop):
    folds = mfdash.folds(FILMS, 4)
    assert sorted(pair for _, future in folds for pair in pairs(future)) == sorted(pairs(FILMS))
    assert all(pairs(past) == pairs(FILMS) - pairs(future) for past, future in folds)
    windows = mfdash.folds(shop, 3, horizon=10)
    assert [len(past.events) + len(future.events) for past, future in windows] == [
        *(len(past.events) for past, _ in windows[1:]),
        len(shop.events),
    ]
    assert all(past.events.time.max() < future.events.time.min() for past, future in windows)
    assert {future.events.time.dt.date.nunique() for _, future in windows} == {10}


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: mfdash.split(FILMS, share=1), "between 0 and 1"),
        (lambda: mfdash.split(FILMS, "next", 0.5), "takes no share"),
        (lambda: mfdash.folds(FILMS, 1), "from 2 to"),
        (lambda: mfdash.folds(FILMS, 3, "latest"), "gives one split"),
        (lambda: mfdash.folds(FILMS, 99, horizon=300), "nothing to learn from"),
        (lambda: mfdash.evaluate(LISTS, PAST, FUTURE, k=0), "k must be"),
        (lambda: mfdash.evaluate(LISTS, PAST, FUTURE, liked=6), "highest rating is 5"),
        (lambda: mfdash.evaluate(3, PAST, FUTURE), "Can't judge"),
        (lambda: mfdash.evaluate(mfdash.fit(FILMS, "popular"), PAST, FUTURE), f"from {len(FUTURE)} of the test rows"),
        (lambda: mfdash.compare(FILMS, {"theirs": LISTS}, folds=2), "theirs is for one split"),
        (lambda: mfdash.compare(FILMS, [LISTS, LISTS]), "Two of the models are called rival"),
        (lambda: mfdash.compare(FILMS, [{"model": "svd", "holdout": "next"}]), "share one test"),
        (lambda: mfdash.train(PAST, test=FUTURE, cut="2020-01-01"), "not both"),
    ],
)
def test_what_cannot_be_judged_is_refused(attempt, message):
    with pytest.raises(mfdash.InputError, match=message):
        attempt()


def test_a_model_and_its_own_tables_get_the_same_figures():
    figures = mfdash.evaluate(MODEL, PAST, FUTURE)
    assert mfdash.evaluate([LISTS, PREDICTIONS], PAST, FUTURE).items() <= figures.items()
    errors = PREDICTIONS.prediction - FUTURE.frame.value
    assert figures["rmse"] == pytest.approx(np.sqrt((errors**2).mean()))
    scored = LISTS.assign(score=-LISTS["rank"]).drop(columns="rank").sample(frac=1, random_state=0)
    theirs = scored.rename(columns={"user": "userId", "item": "item_id"})
    assert mfdash.evaluate(theirs, PAST, FUTURE)["ndcg"] == figures["ndcg"]
    assert mfdash.evaluate(MODEL, PAST, FUTURE, per_user=True).ndcg.mean() == pytest.approx(figures["ndcg"])


def test_any_object_with_scores_is_a_rival():
    class Sellers:
        def scores(self, histories, owner, item):
            return histories.trained.item_counts[item] - 10_000  # the sign of a score means nothing

    table = mfdash.compare(FILMS, [Sellers()]).table.set_index("model")
    assert table.ndcg["Sellers"] == pytest.approx(table.ndcg["popularity"], abs=0.003)
    assert table.rival.sum() == table.rival["Sellers"] == 1


def from_another_split():
    return MODEL.predict(mfdash.split(FILMS, "random", seed=1)[1].frame[["user", "item"]])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (lambda: LISTS.rename(columns={"item": "thing"}), "no column for the item: the columns are 'user', 'thing'"),
        (lambda: LISTS[["user", "item"]], "no column for the rank"),
        (lambda: LISTS[:0], "no rows"),
        (lambda: LISTS.astype({"rank": str}).replace({"rank": {"3": "third"}}), "Row 3 has 'third' for its rank"),
        (lambda: PREDICTIONS.assign(prediction=np.nan), "Row 1 has 'nan' for its prediction"),
        (lambda: LISTS.assign(user=LISTS.user.mask(LISTS.index == 4)), "Row 5 has no user"),
        (lambda: pd.concat([LISTS[:2], LISTS]), "Row 3 repeats item"),
        (lambda: LISTS.assign(item="x" + LISTS.item), "items are not in this data.*not renumbered"),
        (from_another_split, "rows are training rows. It seems to come from another split"),
    ],
)
def test_a_malformed_rival_is_told_the_cause(table, message):
    with pytest.raises(mfdash.InputError, match=message):
        mfdash.evaluate(table(), PAST, FUTURE)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (lambda: MODEL.recommend(seen=True), "picks are in that user's training rows"),
        (lambda: mfdash.fit(mfdash.split(FILMS, "random", seed=1)[0], "popular").recommend(), "another split"),
        (lambda: mfdash.fit(FILMS, "popular").recommend(), "Not one pick is a hit"),
        (lambda: LISTS[:300], r"no list for \d+ of the \d+ users"),
        (lambda: LISTS[LISTS["rank"] < 6], "fewer than 10 items"),
        (lambda: PREDICTIONS[5:], "no prediction for 5 of"),
    ],
)
def test_a_doubtful_rival_is_pointed_out(table, message):
    with pytest.warns(UserWarning, match=message):
        mfdash.evaluate(table(), PAST, FUTURE)


def test_users_without_a_list_score_nothing():
    by_user = mfdash.evaluate(LISTS, PAST, FUTURE, per_user=True)
    with pytest.warns(UserWarning, match="no list"):
        part = mfdash.evaluate(LISTS[:300], PAST, FUTURE)
    assert part["ndcg"] == pytest.approx((by_user.ndcg * by_user.user.isin(LISTS.user[:300])).mean())


def test_own_test_rows_are_never_learned_from():
    past = mfdash.read(PAST.frame.rename(columns={"value": "rating"}))
    future = mfdash.read(FUTURE.frame.rename(columns={"value": "rating"}), like=past)
    result = mfdash.train(past, "svd", test=future, **QUICK)
    errors = result.model.predict(future.frame[["user", "item", "time"]]).prediction - future.frame.value
    assert result.metrics["rmse"] == pytest.approx(np.sqrt((errors**2).mean()))
    assert pairs(result.model.model.data) == pairs(PAST)
    with pytest.warns(UserWarning, match="test ratings are in the training rows too"):
        mfdash.evaluate(PREDICTIONS, FILMS, FUTURE)


def test_one_model_at_two_settings_and_a_rival_in_one_comparison_at_any_k():
    models = [{"model": "svd", "factors": 2}, {"model": "svd", "factors": 6}, LISTS]
    comparison = mfdash.compare(FILMS, models, holdout="random", k=5, epochs=3, regularization=0.1)
    assert list(comparison.table.model[:3]) == ["svd (factors 2)", "svd (factors 6)", "rival"]
    assert comparison.table.ndcg[2] == mfdash.evaluate(LISTS, PAST, FUTURE, 5)["ndcg"]
    assert comparison.table.rmse[0] != comparison.table.rmse[1]
    assert "Of 5 new picks" in comparison.verdict[0]
    assert "NDCG@5" in comparison.verdict[0]
    assert "rival" in comparison.verdict[0]


def test_folds_and_seeds_give_means_and_their_spread():
    def sellers(past, future):
        return mfdash.fit(past, "popular").recommend()

    comparison = mfdash.compare(FILMS, ["svd", sellers], folds=3, seeds=2, **QUICK)
    table, details = comparison.table.set_index("model"), comparison.details
    by_hand = [mfdash.evaluate(sellers(*pair), *pair)["ndcg"] for pair in mfdash.folds(FILMS, 3)]
    assert table.ndcg["sellers"] == pytest.approx(np.mean(by_hand))
    errors = details.rmse[details.model == "svd"]
    assert errors.nunique() == 6
    assert table.rmse_std["svd"] == pytest.approx(errors.std())
    assert "3 random folds, with 2 seeds" in comparison.tested_on
    assert " of 6, by " in comparison.verdict[0]


def test_the_ladder_says_whether_its_gains_hold_over_seeds():
    def verdict(**errors):
        rungs = [
            Entry(name, Scores({"rmse": error}, {"rmse": np.ones((2, 1))}), 0, 0, "svd", repetition=str(seed))
            for name, own in errors.items()
            for seed, error in enumerate(own)
        ]
        return tables.on_ladder_spread(rungs)

    steady = verdict(base=[1, 1], big=[0.9, 0.9], small=[0.89, 0.88])
    assert steady[1] == "small: a gain in all 2, by 0.0150 RMSE on average (0.0100 to 0.0200)."
    assert steady[2] == "Order: the gains keep their order in all 2."
    shaky = verdict(base=[1, 1], big=[0.9, 1.01], small=[0.89, 0.98])
    assert shaky[0].startswith("big: not steady: a gain in 1 of 2")
    assert shaky[2] == "Order: these gains change places: “big” and “small”."


def test_exports_carry_the_split_and_the_versions_and_keep_names_as_text(tmp_path):
    comparison = mfdash.compare(FILMS, {r"=50% a_b|\input{x}": LISTS}, holdout="random")
    written = {suffix: comparison.as_file(f"table.{suffix}").decode() for suffix in ("csv", "md", "tex")}
    assert all(f"mfdash {version('mfdash')}" in text and "tested on a random 20" in text for text in written.values())
    np.testing.assert_allclose(pd.read_csv(io.StringIO(written["csv"])).ndcg, comparison.table.ndcg)
    assert "'=50%" in written["csv"]
    assert r"| =50% a\_b\|\\input{x} |" in written["md"]
    assert f"**{comparison.table.ndcg.max():.4f}**" in written["md"]
    assert r"=50\% a\_b\textbar{}\textbackslash{}input\{x\} &" in written["tex"]
    with pytest.raises(mfdash.InputError, match="End its name in"):
        comparison.export(tmp_path / "table.doc")


@pytest.mark.parametrize("kind", ["ratings", "shop", "words"])
def test_the_commands_split_a_file_and_judge_what_another_tool_makes_of_it(kind, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = generate(users=150, items=100, ratings=4000).frames()[0]
    if kind == "shop":
        rows = generate_shop(events=20_000, items=100).frames()[0]
    if kind == "words":
        rows = FILMS.frame.assign(event=np.resize(["view", "purchase", "view", "dislike"], len(FILMS))).drop(
            columns="value"
        )
    rows.to_csv("all.csv", index=False)
    assert main(["split", "all.csv", "--into", "parts"]) == 0
    assert main(["split", "all.csv", "--into", "parts"]) == 2
    past, future = mfdash.split(mfdash.read("all.csv"))
    pd.testing.assert_frame_equal(
        *(
            data.frame.sort_values(["user", "item"], ignore_index=True)
            for data in (mfdash.read("parts/train.csv"), past)
        )
    )
    (lists := mfdash.fit(past, "popular").recommend()).to_csv("theirs.csv", index=False)
    expected = mfdash.evaluate(lists, past, future, 5)["ndcg"]

    def printed(*arguments):
        capsys.readouterr()
        assert main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    files = "parts/train.csv", "parts/test.csv"
    assert printed("evaluate", *files, "theirs.csv", "-k", "5", "--out", "users.csv")["ndcg"] == pytest.approx(expected)
    assert pd.read_csv("users.csv").ndcg.mean() == pytest.approx(expected)
    more = "--models", "ials:factors=2,epochs=2,regularization=1", "--rivals", "theirs.csv", "-k", "5", "--out", "t.md"
    table = pd.DataFrame(printed("compare", files[0], "--test", files[1], *more)["models"]).set_index("model")
    assert table.ndcg["theirs"] == pytest.approx(expected)
    assert "ials (factors 2, epochs 2, penalty 1)" in (tmp_path / "t.md").read_text()
    assert printed("train", files[0], "--test", files[1], "--model", "popular")["rows"]["test"] == len(future.events)
