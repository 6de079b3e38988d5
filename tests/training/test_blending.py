from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import mfdash
from mfdash import parallel
from mfdash.data.sample import generate, generate_shop
from mfdash.models.blend.weights import weighted_signals
from mfdash.models.mixing import Mix
from mfdash.models.presets import SIGNALS
from mfdash.models.scorer import Scorer
from mfdash.models.softmax import Contest, fit_softmax
from mfdash.monitor import Monitor

SHOP = generate_shop(events=30_000, items=400).data
QUICK = {"epochs": 2, "factors": 32}


@cache
def fitted():
    monitor = Monitor()
    return mfdash.fit(SHOP, monitor=monitor, next=True, **QUICK), monitor.log


def planted_contest(weights, users=600, each=20):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((users * each, len(weights))).astype(np.float32)
    utility = (features @ weights + rng.gumbel(size=len(features))).reshape(users, each)
    hit = (utility == utility.max(axis=1, keepdims=True)).ravel()
    return Contest(np.arange(users + 1) * each, features, hit, np.ones(users, int))


def test_the_softmax_finds_the_optimum_and_tells_a_useless_feature():
    contest, zeros = planted_contest([1.0, -0.5, 0.0]), np.zeros(3)

    def loss(weights):
        scores = contest.features @ weights
        return special.logsumexp(scores.reshape(600, -1), axis=1).sum() - scores[contest.hit].sum() + weights @ weights

    optimum = fit_softmax(contest, zeros, 2.0, np.ones(3, bool), zeros)
    np.testing.assert_allclose(optimum.weights, optimize.minimize(loss, zeros).x, atol=0.005)
    np.testing.assert_allclose(optimum.weights, [1, -0.5, 0], atol=0.12)
    assert [np.greater(*optimum.gain(group)) for group in np.eye(3, dtype=bool)] == [True, True, False]


def test_a_mix_learns_planted_weights_and_keeps_those_that_are_held():
    contest = planted_contest([1.0, -0.5, 0.7], users=3000)
    values, hits = np.sinh(contest.features.T).reshape(3, 3000, -1), contest.hit.reshape(3000, -1)
    mix = Mix(np.float32([1, 0, 0]), np.ones(3, np.float32)).learned(values, hits, slice(1, None))
    assert mix.weights[0] == 1
    np.testing.assert_allclose(mix.weights[1:], [-0.5, 0.7], atol=0.05)


def test_a_refit_and_a_saved_file_give_the_same_lists(tmp_path):
    model = fitted()[0]
    model.save(tmp_path / "shop.mfdash")
    for twin in model.refit(SHOP), mfdash.load(tmp_path / "shop.mfdash"):
        for seen in False, True:
            options = {"users": SHOP.users[:50], "seen": seen, "reasons": True}
            pd.testing.assert_frame_equal(twin.recommend(**options), model.recommend(**options))


def test_one_seed_gives_one_model_on_any_number_of_threads(monkeypatch):
    expected, other = fitted()[0], 1 if parallel.threads() > 1 else 3
    monkeypatch.setattr(parallel, "threads", lambda: other)
    model = mfdash.fit(SHOP, next=True, **QUICK)
    assert model.model.settings == expected.model.settings
    pd.testing.assert_frame_equal(model.recommend(), expected.recommend(), check_exact=True)


def test_the_log_says_what_each_signal_is_worth():
    model, log = fitted()
    worth = {one.signal: one for one in log.worth}
    assert tuple(worth) == SIGNALS
    assert {name for name in worth if worth[name].status == "used"} == weighted_signals(model.model.settings.recipe)
    assert worth["again"].repeats > 0.02
    assert worth["again"].new is None
    assert (worth["liking"].status, worth["liking"].why) == ("unsupported", "The data has no ratings.")
    assert [point.epoch for point in log.next_points[-2:]] == [1, 2]


@pytest.mark.parametrize("seen", [False, True, "only"])
def test_a_score_is_the_sum_of_its_signals_with_nothing_left_over(seen):
    model, had = fitted()[0], set(map(tuple, SHOP.frame[["user", "item"]].to_numpy()))
    lists = model.recommend(SHOP.users[:6], n=4, seen=seen)
    assert {(pick.user, pick.item) in had for pick in lists.itertuples()} == {bool(seen), seen == "only"}
    for pick in lists.itertuples():
        rows = model.explain(pick.user, pick.item, by="signal", seen=seen)
        assert set(rows["source"]) <= set(SIGNALS)
        assert rows["contribution"].sum() == pytest.approx(pick.score, abs=1e-4)


def test_a_signal_that_is_switched_off_adds_nothing():
    model = mfdash.fit(SHOP, trend=False, taste=False, next=False, **QUICK)
    pick = model.recommend(SHOP.users[0]).iloc[0]
    assert not {"trend", "taste", "next"} & set(model.explain(pick["user"], pick["item"], by="signal")["source"])
    assert len(model.similar(pick["item"])) == 10


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (dict.fromkeys(SIGNALS, False), "Every signal"),
        ({"liking": True}, "has no ratings"),
        ({"trend": True, "holdout": "next"}, "only holdout="),
        ({"model": "ials", "trend": False}, "signal of blend"),
    ],
)
def test_switches_that_cannot_be_obeyed_are_refused(settings, message):
    with pytest.raises(mfdash.InputError, match=message):
        mfdash.fit(SHOP, **settings)


@pytest.mark.parametrize("stage", ["Measuring the signals", "Learning what comes next", "Fitting on all rows"])
def test_stopping_leaves_a_model_that_works(stage):
    monitor = Monitor(lambda monitor: monitor.stage == stage and monitor.stop.set())
    model = mfdash.fit(SHOP, monitor=monitor, next=True, **QUICK)
    assert monitor.stopped
    assert np.isfinite(model.recommend(SHOP.users[:3], seen=True)["score"]).sum() == 30


def test_strangers_get_what_sells_now():
    lists, rows = fitted()[0].recommend("a stranger", n=5), SHOP.frame
    lately = rows[rows["time"] > rows["time"].max() - pd.Timedelta(days=fitted()[0].model.fallback.days)]
    assert set(lists["item"]) <= set(lately["item"].value_counts().index[:8])
    assert set(lists["item"]) != set(rows["item"].value_counts().index[:5])
    assert set(lists["note"]) == {"unknown user: trending items"}


def test_the_ladder_of_lists_adds_a_signal_a_rung():
    ladder = mfdash.compare(generate_shop(events=10_000, items=200).data, ladder=True, **QUICK)
    added = [name.lower().removeprefix("+ ").removesuffix(" alone") for name in ladder.results]
    for count, rung in enumerate(ladder.results.values(), 1):
        assert set(rung.model.signals().query("status == 'off'")["signal"]) == set(added[count:])
        pick = rung.model.recommend(rung.model.model.data.users[0]).iloc[0]
        assert set(rung.model.explain(pick["user"], pick["item"], by="signal")["source"]) <= set(added[:count])
    ndcg = ladder.table.set_index("model")["ndcg"]
    assert added[0] == "popular" and {"taste", "content", "follows"} <= set(added)
    assert ndcg.iloc[-1] > 1.2 * ndcg.iloc[0]


def test_on_thin_ratings_that_pile_up_at_the_ends_the_default_does_not_lose_to_biases():
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(9000), rng.geometric(1 / 1.3, 9000))
    item = (350 * rng.random(len(user)) ** 2).astype(int)
    mood = 0.8 + rng.normal(0, 0.6, 350)[item] + rng.normal(0, 0.7, 9000)[user] + rng.logistic(size=len(user))
    rows = pd.DataFrame({"user": user, "item": item, "rating": np.round(1 + 9 * special.expit(2.5 * mood))})
    rows = rows.drop_duplicates(["user", "item"])
    test = rows.sample(frac=0.2, random_state=0)
    data = mfdash.read(rows.drop(test.index))
    guesses = (mfdash.fit(data, name).predict(test[["user", "item"]])["prediction"] for name in (None, "biases"))
    default, biases = (np.sqrt(np.mean((one.to_numpy() - test["rating"]) ** 2)) for one in guesses)
    assert default < 1.003 * biases


@pytest.mark.parametrize("preset", ["bayes", "svd", "als"])
def test_one_huge_weight_does_not_ruin_a_model(preset):
    rows = generate(users=150, items=100, ratings=5000).data.frame.dropna().rename(columns={"value": "rating"})
    train, test, errors = rows.iloc[np.arange(len(rows)) % 5 > 0], rows.iloc[::5], []
    numbers = {"factors": 8, "epochs": 30} | ({} if preset == "bayes" else {"regularization": 0.08})
    for heaviest in 2, 10_000:
        data = mfdash.read(train.assign(weight=np.append(heaviest, np.ones(len(train) - 1))), weight="weight")
        guesses = mfdash.fit(data, preset, **numbers).predict(test[["user", "item", "time"]])["prediction"]
        errors.append(np.sqrt(np.mean((guesses.to_numpy() - test["rating"]) ** 2)))
    assert errors[1] < 1.02 * errors[0]


def test_a_short_chain_is_not_dropped_for_biases_that_the_whole_chain_beats():
    rng, users, items, rows = np.random.default_rng(0), 2500, 1000, 12_000
    user, item, day = rng.integers(users, size=rows), rng.integers(items, size=rows), rng.integers(2, size=rows)
    mood = rng.normal(0, 0.3, (users, 2))[user, day]
    rating = rng.normal(0, 0.4, users)[user] + rng.normal(0, 0.4, items)[item] + mood + rng.normal(3, 0.7, rows)
    time = 1_600_000_000 + 86_400 * (rng.integers(300, size=users)[user] + 40 * day)
    data = mfdash.read(pd.DataFrame({"user": user, "item": item, "rating": rating, "time": time}))
    assert not mfdash.fit(data, holdout="random").model.settings["biases_alone"]


def test_the_crowds_lists_for_many_are_those_of_scoring_every_item():
    data = generate(users=80, items=400, ratings=2500).data
    model = mfdash.fit(data, "bayes", factors=4, epochs=5).model
    people, allowed = model.histories([*range(40), -1]), data.item_counts > 0
    assert len(data.user_tags)
    expected = Scorer.candidates(model.fallback, people, 5, allowed)
    np.testing.assert_allclose(model.fallback.candidates(people, 5, allowed).scores, expected.scores, rtol=1e-4)
