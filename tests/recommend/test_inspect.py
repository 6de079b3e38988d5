import gc
import weakref
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.inspect import attributes, biases, factors, item_map, timeline
from mfdash.inspect.export import arrays
from mfdash.models.presets import PRESETS


def correlation(left, right):
    return np.corrcoef(left, right)[0, 1]


def test_named_factors_match_the_planted_tastes(trained, planted):
    names, loadings = trained.factors()["name"], factors.readable(trained.model, "rating").loadings
    for taste, (high, low) in enumerate(planted.truth.tastes):
        (place,) = np.flatnonzero(names.isin([f"{high} vs {low}", f"{low} vs {high}"]))
        sign = 1 if names[place].startswith(high) else -1
        assert sign * correlation(loadings[:, place], planted.truth.item_factors[:, taste]) > 0.85


def test_factors_are_in_order_and_thinly_rated_items_stay_out_of_their_ends(trained):
    table, data = trained.factors(), trained.model.data
    assert table["variance"].is_monotonic_decreasing
    assert 0.9 < table["variance"].sum() <= 1
    ends = data.labels.get_indexer(pd.concat([table["high"], table["low"]]).explode())
    assert data.item_counts[ends].min() > np.median(data.item_counts)


@pytest.mark.parametrize("preset", [name for name, preset in PRESETS.items() if "factors" in preset.defaults])
def test_rotation_changes_no_prediction(small, preset):
    model = small(preset).model
    turned = arrays(model)
    if model.rating is not None:
        users, items = np.divmod(np.arange(120 * 90), 90)
        rebuilt = turned["mean"] + turned["user_bias"][:, None] + turned["item_bias"]
        rebuilt += turned["user_factors"] @ turned["item_factors"].T
        np.testing.assert_allclose(rebuilt.ravel(), model.rating.unclipped(users, items, None), atol=1e-4)
    interest = model.interest.queries(model.histories(np.arange(120))) @ model.interest.item_vectors.T
    np.testing.assert_allclose(turned["user_interest"] @ turned["item_interest"].T, interest, atol=1e-4)


def test_exports_keep_ids_exact_and_titles_inert(small, tmp_path):
    model = small("svd").model
    items = pd.Index(["9007199254740992", "9007199254740993", *model.data.items[2:]])
    titles = pd.Index(["=1+1", *model.data.labels[1:]])
    recommender = mfdash.Recommender(replace(model, data=replace(model.data, items=items, titles=titles)))
    recommender.export(tmp_path / "out.npz")
    recommender.export(tmp_path / "out.zip")
    saved = np.load(tmp_path / "out.npz")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        table, users = (pd.read_csv(archive.open(name), dtype={"item": str}) for name in ("items.csv", "users.csv"))
    assert table["item"].tolist() == saved["item_ids"].tolist() == items.tolist()
    assert table["title"][0] == "'=1+1"
    np.testing.assert_allclose(table.filter(like="factor_"), saved["item_factors"], atol=1e-6)
    np.testing.assert_allclose(users["bias"], model.rating.users.bias[:-1], atol=1e-6)
    assert not [name for name in arrays(model, users=False) if "user" in name]


def test_biases_recover_the_planted_ones_and_shares_sum_to_one(trained, planted):
    table = biases.bias_table(trained.model, "items")
    averages = planted.data.frame.groupby("item")["value"].mean()[planted.data.items[table.index]]
    np.testing.assert_allclose(table["average"], averages)
    assert correlation(table["bias"], planted.truth.item_bias[table.index]) > 0.75
    shares = biases.variance_shares(trained.model)
    assert shares.sum() == pytest.approx(1, abs=1e-4)
    assert shares.drop("left unexplained").idxmax() == "tastes"


def test_the_items_that_rose_and_fell_are_those_planted(trained, planted):
    movers, drift = timeline.movers(trained.model).query("ratings > 80"), planted.truth.item_drift
    assert correlation(movers["change"], (drift[:, 6:].mean(axis=1) - drift[:, :6].mean(axis=1))[movers.index]) > 0.7
    line = timeline.item_timeline(trained.model, movers.index[-1])["level"].to_numpy()
    later = (len(line) + 1) // 2
    assert line[later:].mean() - line[:later].mean() == pytest.approx(movers["change"].iloc[-1], abs=1e-5)


def test_drift_follows_the_planted_one(planted):
    model = mfdash.fit(planted.data, "timesvd++", factors=8, epochs=20, regularization=0.05, ranking="rating").model
    busy = np.argsort(-planted.data.user_counts)[:60]
    levels = [timeline.user_timeline(model, user)["level"].to_numpy() for user in busy]
    assert (
        correlation([level[-10:].mean() - level[:10].mean() for level in levels], planted.truth.user_drift[busy]) > 0.6
    )
    path = timeline.taste_drift(model, busy[0]).set_index("time")
    assert path.index.is_monotonic_increasing
    assert (path.iloc[0] != path.iloc[-1]).all()


def test_planted_attributes_matter_and_noise_does_not(trained, planted):
    found, tags = attributes.effects(trained.model, "users"), planted.data.user_tags
    size = pd.Series(np.abs(found.leaning).max(axis=1), tags.names)
    assert size.filter(like="region").max() < size.filter(like="occupation").median() / 2
    planted_bias = np.bincount(tags.tag, planted.truth.attribute_bias[tags.owner]) / found.owners
    assert correlation(found.bias, planted_bias) > 0.8


def test_the_embedding_keeps_a_taste_together_even_beyond_its_landmarks(trained, planted, monkeypatch):
    monkeypatch.setattr(item_map, "LANDMARKS", 200)
    points, taste = item_map.embedding(trained.model), planted.truth.item_factors
    genre = np.hstack([taste, -taste]).argmax(axis=1)
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(len(points))
    assert np.mean(genre[distances.argmin(axis=1)] == genre) > 0.7  # one in twelve by chance


def test_what_was_worked_out_does_not_keep_a_model_alive(small):
    model = mfdash.Recommender(replace(small("bayes").model))
    model.explain(1, 2, by="factor"), model.similar(1), model.best_users(1), model.suspects()
    model.recommend([1, "nobody"], reasons=True, variety=1), model.what_if(1, {2: 5})
    alive = weakref.ref(model.model)
    del model
    gc.collect()
    assert alive() is None


def test_without_genres_factors_are_named_from_their_titles():
    random, goods = np.random.default_rng(0), ("JUMBO BAG", "TEACUP", "LANTERN")
    rows = [(user, f"{goods[user % 3]} {item}") for user in range(150) for item in random.choice(20, 9, replace=False)]
    model = mfdash.fit(mfdash.read(pd.DataFrame(rows, columns=["user", "item"])), factors=3, regularization=1)
    assert {side for name in model.factors()["name"] for side in name.split(" vs ")} == {good.title() for good in goods}
