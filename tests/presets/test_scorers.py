"""What every scorer promises, and how little a new one has to write."""

from dataclasses import dataclass
from functools import cache
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.joining import joined
from mfdash.data.sample import generate
from mfdash.models.model import Model
from mfdash.models.presets import PRESETS
from mfdash.models.scorer import Scorer, total
from mfdash.models.settings import Settings

DATA = {kind: generate(users=90, items=70, ratings=2000, kind=kind).data for kind in ("ratings", "events")}
every_preset = pytest.mark.parametrize("preset", PRESETS)


@cache
def tuned(preset):
    return mfdash.fit(DATA["ratings" if PRESETS[preset].predicts_ratings else "events"], preset)


@every_preset
def test_candidates_scores_and_parts_agree_for_known_and_unknown_people(preset):
    model = tuned(preset).model
    histories, allowed = model.histories([3, -1, 40, 7]), np.arange(70) % 5 > 0
    owner, item = np.divmod(np.arange(4 * 70), 70)
    scores = model.ranker.scores(histories, owner, item)
    np.testing.assert_allclose(total(model.ranker.parts(histories, owner, item)), scores, atol=1e-4)

    lists, table = model.ranker.candidates(histories, 5, allowed), scores.reshape(4, 70)
    np.testing.assert_allclose(np.take_along_axis(table, lists.items.astype(int), 1), lists.scores, atol=1e-4)
    table[histories.pairs.owner, histories.pairs.item] = table[:, ~allowed] = -np.inf
    np.testing.assert_allclose(lists.scores, -np.sort(-table)[:, :5], atol=1e-4)


@every_preset
def test_the_saved_settings_give_the_same_model_with_no_tuning(preset, tmp_path):
    model, data = tuned(preset), tuned(preset).model.data
    model.save(tmp_path / "model.mfdash")
    loaded, lists = mfdash.load(tmp_path / "model.mfdash"), model.recommend(predictions=True)
    for again in (loaded.refit(data), mfdash.fit(data, **loaded.model.settings.given())):
        pd.testing.assert_frame_equal(again.recommend(predictions=True), lists)
        assert again.model.settings == model.model.settings


@every_preset
def test_weights_carry_over_to_a_data_set_with_more_ids(preset):
    model = tuned(preset)
    data = model.model.data
    row = pd.DataFrame({"user": ["new"], "item": "newer", "value": 3, "time": data.dates[0]})
    grown = model.model._renumbered(joined(data, mfdash.read(row, kind=data.kind, value="value")).data)
    grown.check()
    after = mfdash.Recommender(grown).recommend(data.users[:20], block="newer")
    pd.testing.assert_frame_equal(after, model.recommend(data.users[:20]), atol=1e-5)


@dataclass(frozen=True, eq=False)
class Longest(Scorer):
    tag = "longest title"
    shapes: ClassVar = {"length": ("items",)}

    length: np.ndarray

    def scores(self, histories, owner, item):
        return self.length[item]


def test_a_scorer_that_writes_only_its_scores_is_listed_explained_and_saved(tmp_path):
    data = DATA["events"]
    scorer = Longest(data.labels.str.len().to_numpy(np.float32))
    mfdash.Recommender(Model.of(data, Settings("popular"), scorer)).save(tmp_path / "model.mfdash")
    model, user = mfdash.load(tmp_path / "model.mfdash"), data.users[0]
    best = model.recommend(user, n=1, reasons=True).iloc[0]
    assert best["score"] == len(best["title"]) == np.delete(scorer.length, data.pairs.row(0).item).max()
    assert model.explain(user, best["item"])[["source", "contribution"]].values.tolist() == [
        [scorer.tag, best["score"]]
    ]


def test_a_comparison_names_what_made_the_lists_and_gives_each_models_own():
    comparison = mfdash.compare(DATA["ratings"], ["svd", "als"])
    table = comparison.table.set_index("model")
    own = mfdash.compare(DATA["ratings"], "svd", ranking="rating").table.set_index("model")
    assert table.loc["svd", "lists"] == "ridge-svd" and "lists" not in own
    assert table.loc["svd", "own_ndcg"] == own.loc["svd", "ndcg"] < table.loc["svd", "ndcg"]
    assert "The lists of als and svd are ridge-svd's" in comparison.verdict[0]
