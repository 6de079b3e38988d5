import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash import InputError
from mfdash.data.sample import generate
from mfdash.recommend.similar import directions


def fitted(rows, **settings):
    return mfdash.fit(mfdash.read(pd.DataFrame(rows, columns=["user", "item", "rating"])), **settings)


def plain_scores(model, user):
    """Every item's score, written out from the formulas."""
    data, interest, rating, liking = model.data, model.interest, model.rating, model.scorer
    weights = data.matrix(interest.weighting.weights(data.pairs))[[user]].toarray()[0]
    links = (interest.basis * interest.damping[:, None]).astype(float) @ interest.item_vectors.T
    np.fill_diagonal(links, 0)
    wanted, users = weights @ links, np.full(len(data.items), user)
    predicted = rating.unclipped(users, np.arange(len(users)), model.histories(users).times)
    likes = 1 / (1 + np.exp(-1.5 * (predicted - liking.cut) / np.sqrt(rating.user_noise(users))))
    return np.where(wanted > 0, wanted * likes**liking.power, wanted)


def test_ids_are_text_and_unknown_users_are_labelled():
    big = ["9007199254740992", "9007199254740993"]
    model = fitted(
        [("7", "a", 5), ("7", "b", 1), ("007", big[0], 4), ("007", "a", 2), ("NA", big[1], 3), ("NA", "b", 5)]
    )
    assert set(model.recommend()["user"]) == {"7", "007", "NA"}
    assert set(model.recommend(7)["item"]) == set(big)
    assert set(model.recommend(7)["note"]) == {""}
    assert model.recommend(999)["note"].str.startswith("unknown user").tolist() == [True] * 4
    notes = model.predict(pd.DataFrame({"user": [7, 999], "item": [int(big[1]), 1]}))["note"]
    assert notes.tolist() == ["", "unknown user and item"]


def test_opposite_tastes_get_different_lists():
    random = np.random.default_rng(0)
    rows = [
        (f"{'ab'[user % 2]}{user}", f"{'ab'[item % 2]}{item}", 5 if user % 2 == item % 2 else 1)
        for user in range(60)
        for item in random.choice(40, 22, replace=False)
    ]
    lists = fitted(rows).recommend(n=3)
    assert (lists["user"].str[0] == lists["item"].str[0]).mean() > 0.9


@pytest.mark.parametrize("ranking", ["interest", "rating"])
def test_two_hundred_good_ratings_beat_a_single_five(ranking):
    random = np.random.default_rng(0)
    rows = [
        (user, f"film {item}", random.integers(1, 6)) for user in range(230) for item in random.choice(30, 8, False)
    ]
    rows += [(user, "loved", 5 if user % 5 < 3 else 4) for user in range(200)] + [(0, "lucky", 5)]
    model = fitted(rows, ranking=ranking)
    assert model.recommend([*range(200, 230), "nobody"], 1, allow=["loved", "lucky"])["item"].eq("loved").all()


def test_short_and_empty_lists_do_not_stop_a_batch():
    rows = [("some", item, 4) for item in "abc"] + [("all", item, n + 1) for n, item in enumerate("abcde")]
    lists = fitted(rows).recommend(["all", "some"], 10, reasons=True, predictions=True, variety=0.5)
    assert sorted(zip(lists["user"], lists["item"], strict=True)) == [("some", "d"), ("some", "e")]
    assert lists.attrs["empty"] == {"all": "They already have every item that qualifies."}


def test_lists_for_fifty_thousand_users_need_little_memory():
    data = generate(users=50_000, items=20_000, ratings=400_000, kind="events").data
    model = mfdash.fit(data, factors=16, regularization=1)
    tracemalloc.start()
    lists = model.recommend()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(lists) == 500_000
    assert peak < 200e6  # all scores at once would take 4 GB


def test_a_saved_model_gives_the_same_lists_in_a_new_process(small, tmp_path):
    model, path = small("bayes"), tmp_path / "films.mfdash"
    model.save(path)
    code = "import mfdash, sys; print(mfdash.load(sys.argv[1]).recommend(reasons=True).to_json())"
    printed = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == model.recommend(reasons=True).to_json()
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match="cut off"):
        mfdash.load(path)


@pytest.mark.parametrize("seed", range(8))
def test_filtered_lists_are_the_best_items_that_qualify(small, seed):
    model, random = small("bayes"), np.random.default_rng(seed)
    data, user, seen = model.model.data, 10 + seed, bool(seed % 2)
    genres, allow, block = random.choice(12, 5), random.choice(90, 70), random.choice(90, 8)
    filters = {"genres": data.item_tags.names[genres], "allow": data.items[allow], "block": data.items[block]}
    filters |= {"min_ratings": 12, "seen": seen}
    qualify = set(data.item_tags.owner[np.isin(data.item_tags.tag, genres)]) & set(allow) - set(block)
    qualify -= set(np.flatnonzero(data.item_counts < 12)) | set([] if seen else data.item[data.user == user])
    scores = plain_scores(model.model, user)
    expected = sorted(qualify, key=lambda item: -scores[item])[:10]

    for found in (model.recommend(data.users[user], **filters), model.what_if(data.users[user], {}, **filters)):
        assert found["item"].tolist() == data.items[expected].tolist()
        np.testing.assert_allclose(found["score"], scores[expected], atol=1e-5)
    standing = model.why_not(data.users[user], data.items[expected[2]], **filters)
    assert (standing.rank, standing.among, standing.barred) == (3, len(qualify), [])


def test_why_not_says_what_bars_an_item(trained):
    had = trained.model.data.frame.query("user == '1'")["item"].iloc[0]
    assert trained.why_not("1", had, block=[had]).barred == ["It is blocked.", "They already have it."]


def test_variety_makes_lists_less_alike_and_keeps_their_length_and_first_item(trained):
    data, vectors = trained.model.data, directions(trained.model)

    def likeness(lists):
        rows = vectors[data.items.get_indexer(lists["item"])].reshape(-1, 10, vectors.shape[1])
        return (rows @ rows.mT).mean()

    plain, some, most = (trained.recommend(data.users[:50], variety=variety) for variety in (0, 0.5, 1))
    assert likeness(plain) > likeness(some) > likeness(most)
    assert most["item"][::10].tolist() == plain["item"][::10].tolist()
    assert not most.duplicated(["user", "item"]).any()


def test_best_users_are_those_who_would_score_the_item_highest(small):
    model = small("bayes")
    scores = model.recommend(n=1, allow="7", predictions=True).query("note == ''").nlargest(5, "score")
    best = model.best_users("7", 5)
    assert best["user"].tolist() == scores["user"].tolist()
    np.testing.assert_allclose(best[["score", "prediction"]], scores[["score", "prediction"]], atol=1e-5)


def test_neighbours_share_their_planted_taste(planted):
    data, truth = planted.data, planted.truth
    bare = mfdash.fit(mfdash.read(data.frame, kind="ratings"), factors=16, epochs=30)  # no genres to lean on

    def mean_cosine(vectors, ids, find, column):
        unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.mean([unit[ids.get_indexer(find(ids[at], 5)[column])] @ unit[at] for at in range(30)])

    assert mean_cosine(truth.item_factors, data.items, bare.similar, "item") > 0.6
    assert mean_cosine(truth.user_factors, data.users, bare.similar_users, "user") > 0.6
    similar = bare.similar("1", 7)
    assert similar.columns.tolist() == ["rank", "item", "title", "similarity"]
    assert similar["similarity"].is_monotonic_decreasing
    assert "1" not in similar["item"].tolist()


def test_predict_keeps_rows_and_reads_times(small):
    model = small("timesvd++")
    last = model.model.data.frame.query("user == '3'")["time"].max()
    pairs = pd.DataFrame({"user": "3", "item": "2", "time": [str(last), None, "2018-02-01"]}, index=[9, 4, 9])
    found = model.predict(pairs)
    pd.testing.assert_frame_equal(found[pairs.columns], pairs)
    at_last, undated, early = found["prediction"]
    assert at_last == undated != early
    assert (found["low"] < found["high"]).all()
    assert model.predict(pairs[:0]).empty


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: model.recommend(n=0), "n must be"),
        (lambda model: model.recommend(genres="Polka"), "no genre called 'Polka'"),
        (lambda model: model.recommend(genre="Action"), "no filter called genre"),
        (lambda model: model.recommend(variety=2), "variety must be"),
        (lambda model: model.predict(pd.DataFrame({"user": [1]})), "no column called item"),
        (lambda model: model.predict([(1, 2)]), "must be a DataFrame"),
        (lambda model: model.similar("nothing"), "no item with the id or title"),
        (lambda model: model.with_items(pd.DataFrame({"item": ["x"]})).similar("x"), "learned nothing"),
        (lambda model: model.explain([1, 2], 3), "one user"),
        (lambda model: model.what_if(1, {"2": 50}), "off this model's scale"),
        (lambda model: model.recommend_new({"2": "good"}), "must be numbers"),
        (lambda model: model.recommend_new(attributes={"hair": "red"}), "no attribute called"),
        (lambda model: model.export("factors.xlsx"), "must end in"),
    ],
)
def test_bad_input_is_refused_with_its_cause(small, call, cause):
    with pytest.raises(InputError, match=cause):
        call(small("bayes"))


def test_an_index_serves_the_same_filtered_lists(small):
    model = small("bayes")
    for call in (
        partial(model.recommend, [3, "nobody"], seen=True),
        partial(model.recommend_new, [1]),
        partial(model.similar, 1),
    ):
        assert call(block=[2], index="kdtree")["item"].tolist() == call(block=[2])["item"].tolist()
