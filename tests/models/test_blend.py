"""Each signal against a slow twin, written from the formulas."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.events import DAY
from mfdash.models.blend import next_solver
from mfdash.models.blend.learner import KINDS, BlendLearner
from mfdash.models.blend.next_factors import NextSignal
from mfdash.models.blend.profiles import MEMORY_DECAYS, EvidenceRules, profiles
from mfdash.models.blend.signal import Pairs
from mfdash.models.histories import Histories
from mfdash.models.settings import Settings
from mfdash.models.tfidf import item_terms
from mfdash.monitor import Monitor

RULES = EvidenceRules(None, None, weighted=True, ordered=True)
RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {"user": RNG.integers(0, 25, 600), "item": RNG.integers(0, 30, 600), "day": RNG.integers(0, 20, 600)}
)
ROWS["time"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(ROWS.pop("day") * 3, "D")
WORDS = ["red", "blue", "mug", "tin", "lamp", "small"]
TITLES = pd.DataFrame(
    {"item": range(30), "title": [" ".join(RNG.choice(WORDS, 2, False)) + f" no{n}" for n in range(30)]}
)
DATA = mfdash.read(ROWS, items=TITLES)
ITEMS, EVERYONE = len(DATA.items), Histories.of(DATA, np.arange(len(DATA.users)))


def baskets(user):
    """The latest first, as (time, items)."""
    events = DATA.evidence.row(user)
    return [(time, set(events.item[events.time == time])) for time in np.unique(events.time)[::-1]]


def views(user):
    table = np.zeros((4, ITEMS))
    pairs = DATA.pairs.row(user)
    table[0, pairs.item], table[1, pairs.item] = 1, np.log2(1 + pairs.value / np.median(pairs.value))
    for back, (_, items) in enumerate(baskets(user)):
        table[2:, list(items)] += np.array([[1 / (1 + back / 2)], [0.4**back]]) / np.sqrt(len(items))
    return table / np.linalg.norm(table, axis=1, keepdims=True)


def values(signal, user):
    person, pairs = EVERYONE.take(np.array([user])), Pairs(np.array([0, ITEMS]), np.arange(ITEMS, dtype=np.int32))
    return signal.values(person, pairs, person.pairs.find(pairs.owner, pairs.item))


def built(name):
    if name == "next":
        return list(NextSignal.solve(DATA, RULES, epochs=2, seed=0))[-1].weights()
    if name == "taste":
        settings = Settings("blend", holdout="next", confidence=True)
        learner = BlendLearner(DATA)
        return learner.counted(settings.but(**learner.taste.defaults(settings)), set(), Monitor()).taste
    return KINDS[name].of(DATA, RULES)


def test_follows_counts_what_came_after_and_beside():
    links, counts = np.zeros((2, ITEMS, ITEMS)), np.full(ITEMS, 10.0)
    for user in range(len(DATA.users)):
        steps = [items for _, items in baskets(user)[::-1]]
        for at, firsts in enumerate(steps):
            counts[list(firsts)] += 1
            for other, seconds in enumerate(steps):
                if abs(other - at) <= 10:
                    weight = 1 / max(abs(other - at), 1) / np.sqrt(len(firsts) * len(seconds))
                    links[int(other <= at)][np.ix_(list(firsts), list(seconds))] += weight
    links *= (1 - np.eye(ITEMS)) / np.outer(counts**0.75, counts**0.25)
    expected = np.hstack([(views(3) @ side).T for side in links])
    np.testing.assert_allclose(values(built("follows"), 3), expected, atol=1e-5)


def test_trend_counts_each_user_item_and_moment_once():
    rows = DATA.events.drop_duplicates(["user", "item", "time"])
    age = (rows["time"].max() - rows["time"]) / pd.Timedelta(days=1)
    found = pd.DataFrame(values(built("trend"), 0), DATA.items, KINDS["trend"].columns)
    is_first = ~rows.sort_values("time").duplicated(["user", "item"])
    for column, weights in ("4_days", 0.5 ** (age / 4)), ("first_time_12_days", 0.5 ** (age / 12) * is_first):
        counts = weights.groupby(rows["item"]).sum()[DATA.items]
        np.testing.assert_allclose(found[column], counts / counts.mean(), rtol=1e-5)
    np.testing.assert_allclose(found["newness"], 1 / (1 + age.groupby(rows["item"]).max()[DATA.items] / 7), rtol=1e-5)


def test_again_is_the_share_of_baskets_that_held_the_item():
    steps, expected = baskets(4), np.zeros((ITEMS, 4))
    weights = np.array([[1, 0.8**b, 0.3**b, 0.5 ** ((steps[0][0] - t) / 30 / DAY)] for b, (t, _) in enumerate(steps)])
    for weight, (_, items) in zip(weights / weights.sum(axis=0), steps, strict=True):
        expected[list(items)] += weight
    found = values(built("again"), 4)
    np.testing.assert_allclose(found[:, :4], expected, atol=1e-5)
    assert Counter(item for _, items in steps for item in items) == {
        i: n + 1 for i, n in enumerate(found[:, 5]) if found[i, 6]
    }


def test_content_is_the_cosine_of_tfidf_without_the_item_itself():
    holders = defaultdict(list)
    for place, title in enumerate(DATA.titles):
        for word in title.split()[:2]:
            holders[word].append(place)
    table = np.zeros((ITEMS, len(holders)))
    for column, places in enumerate(holders.values()):
        table[places, column] = np.log(ITEMS / len(places))
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    assert set(item_terms(DATA).names) == set(WORDS)
    np.testing.assert_allclose(values(built("content"), 5), (views(5) @ (table @ table.T - np.eye(ITEMS))).T, atol=1e-5)


def test_taste_asks_ridge_svd_with_each_view():
    signal = built("taste")
    links = (signal.vectors.basis * signal.vectors.damping[:, None]) @ signal.vectors.item_vectors.T
    np.testing.assert_allclose(values(signal, 6), (views(6) @ (links * (1 - np.eye(ITEMS)))).T, atol=1e-5)


@pytest.mark.parametrize("name", ["taste", "again", "follows", "next", "content"])
def test_a_signal_is_a_scorer_whose_shares_add_up(name):
    signal, owner, item = built(name), RNG.integers(0, len(EVERYONE), 200), RNG.integers(0, ITEMS, 200)
    (part,) = signal.parts(EVERYONE, owner, item)
    sums = np.add.reduceat(part.shares, EVERYONE.pairs.entries_of(owner)[1][:-1])
    assert np.abs(sums).max() > 0.01
    np.testing.assert_allclose(sums, signal.scores(EVERYONE, owner, item), atol=1e-4)
    lists = signal.candidates(EVERYONE, 3, np.ones(ITEMS, bool))
    row, place = np.nonzero(lists.items >= 0)
    assert (EVERYONE.pairs.find(row, lists.items[row, place]) < 0).all()
    np.testing.assert_allclose(
        lists.scores[row, place], signal.scores(EVERYONE, row, lists.items[row, place]), atol=1e-4
    )


def test_a_dislike_is_no_evidence():
    data = mfdash.read(pd.DataFrame({"user": "u", "item": list("abcd"), "rating": [5, 3, 4, 1], "time": range(4)}))
    rules = EvidenceRules.of(data, Settings())
    whole = profiles(Histories.of(data, [0]), rules)
    without = profiles(Histories.of(data, [0]).edited({3: None}), rules)
    assert not whole.views[3].any()
    np.testing.assert_allclose(whole.views[:3, [0, 2, 3]], without.views[:, [0, 2, 3]], rtol=1e-6)
    np.testing.assert_allclose(whole.memories[:3], without.memories, rtol=1e-6)


def test_the_gradients_of_the_next_factors_are_those_of_their_loss():
    item, baskets = np.arange(8, 20, dtype=np.int32), np.arange(13)
    vectors = RNG.standard_normal((20, next_solver.FACTORS)).astype(np.float32) / 10
    mixer = RNG.standard_normal((len(MEMORY_DECAYS) * next_solver.FACTORS, next_solver.FACTORS)).astype(np.float32)
    stretches, slots, draws = np.array([[0, 2, 7], [7, 8, 12]]), np.arange(20, dtype=np.int32), np.arange(1, 9)

    def slopes(vectors, mixer):
        return next_solver._gradients(0, 2, stretches, baskets, item, slots, vectors, draws, mixer, 7)

    _, by_item, by_mixer = slopes(vectors, mixer)
    for moves in (
        (1e-3 * by_item / np.abs(by_item).max(), 0 * mixer),
        (0 * vectors, 1e-2 * by_mixer / np.abs(by_mixer).max()),
    ):
        change = slopes(vectors + moves[0], mixer + moves[1])[0] - slopes(vectors - moves[0], mixer - moves[1])[0]
        assert change / 2 == pytest.approx(np.sum(moves[0] * by_item) + np.sum(moves[1] * by_mixer), rel=0.02)


def test_the_next_factors_learn_a_planted_order():
    steps = pd.DataFrame({"user": np.arange(400).repeat(6), "time": np.tile(np.arange(6), 400)})
    data = mfdash.read(steps.assign(item=(RNG.integers(0, 50, 400).repeat(6) + 7 * steps["time"]) % 50))
    epochs = [replace(epoch, weights=epoch.weights()) for epoch in NextSignal.solve(data, RULES, epochs=6, seed=0)]
    assert epochs[-1].error < epochs[0].error / 2
    everyone = Histories.of(data, np.arange(400))
    picks = epochs[-1].weights.proposals(everyone, 1, np.ones(50, bool))[:, 0]
    last = data.items[data.item[data.indptr[1:] - 1]].astype(int)
    assert np.mean(data.items[picks].astype(int) == (last + 7) % 50) > 0.9
