import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.api import given
from mfdash.evaluation.metrics import GroundTruth
from mfdash.evaluation.splits import held_out
from mfdash.models.presets import PRESETS


@pytest.fixture(scope="module")
def left_out(planted):
    """Models with and without a tenth of the users, those users' training rows, and all test rows."""
    held = held_out(planted.data, planted.data.pairs, "random", 0.2, 0)
    train, test = planted.data.take(~held), planted.data.take(held)
    new = train.user % 10 == 0
    models = [mfdash.fit(rows, factors=16, epochs=40, holdout="random") for rows in (train, train.take(~new))]
    return *models, train.take(new), test


def test_folded_in_users_get_lists_as_good_as_trained_in_ones(left_out):
    whole, without, rows, test = left_out
    truth, histories = GroundTruth.of(rows, test), rows.frame.groupby("user")
    users = rows.users[truth.users]
    folded = pd.concat([without.recommend_new(histories.get_group(user)) for user in users])
    new, known = (
        truth.ndcg(rows.items.get_indexer(one["item"]).reshape(-1, 10)) for one in (folded, whole.recommend(users))
    )
    assert new.mean() > 0.95 * known.mean()


def test_folded_in_users_get_ratings_nearly_as_good(left_out):
    whole, without, rows, test = left_out
    errors = []
    for user, history in rows.frame.groupby("user"):
        theirs = test.take(test.user == rows.users.get_loc(user))
        newcomer = given.newcomer(without.model, history, rows.user_tags.names[whole.person(user).tags_of(0)])[0]
        errors.append(
            [
                model.model.predictor.interval(one, np.zeros(len(theirs), int), theirs.item)[0] - theirs.value
                for one, model in ((newcomer, without), (whole.person(user), whole))
            ]
        )
    new, known = np.sqrt(np.mean(np.hstack(errors) ** 2, axis=1))
    assert new < 1.05 * known


def test_with_nothing_a_newcomer_gets_popular_and_well_liked_items(trained):
    rows = trained.model.data.frame.groupby("item")["value"].agg(["size", "mean"])
    found = trained.recommend_new(reasons=True)
    assert (rows["size"][found["item"]] > rows["size"].quantile(0.95)).all()
    assert rows["mean"][found["item"]].mean() > rows.nlargest(10, "size")["mean"].mean()
    assert set(found["reason"]) == {"popular and well liked"}
    assert found["note"].str.contains("popular and well-liked").all()
    assert found["item"].tolist() == trained.recommend("nobody")["item"].tolist()


def test_attributes_alone_lean_the_way_that_was_planted(trained, planted):
    def leaning(age):
        items = planted.data.items.get_indexer(trained.recommend_new(attributes={"age": age}, n=20)["item"])
        return planted.truth.item_factors[items, :2].mean()

    assert leaning("18 to 24") > leaning("65 or over") + 0.2  # the young lean to action and horror


def test_unknown_items_in_a_history_are_left_out_and_counted(trained):
    found = trained.recommend_new(pd.DataFrame({"item": ["1", "no such", "1"], "value": [1, 5, 5]}))
    assert set(found["note"]) == {"unknown items left out: 1 ('no such')"}
    assert found["item"].tolist() == trained.recommend_new({"1": 5})["item"].tolist()


@pytest.mark.parametrize(
    "preset", [name for name, preset in PRESETS.items() if preset.predicts_ratings and name != "mean"]
)
def test_what_if_a_rating_were_higher(small, preset):
    model = small(preset, ranking="rating")
    item = model.recommend(3, 1)["item"][0]
    low, high = (model.what_if(3, {item: value}, allow=item, seen=True)["score"][0] for value in (0.5, 5))
    assert high > low
    assert item not in model.what_if(3, {item: 5})["item"].tolist()


def test_what_if_matches_a_newcomer_with_that_history(small):
    model = small("ridge-svd", kind="events", confidence=False)
    rows = model.model.data.frame.query("user == '3'")
    added = model.recommend(3, 1)["item"][0]
    later = pd.DataFrame({"item": [added], "value": [4], "time": [rows["time"].max() + pd.Timedelta("1h")]})
    edited = model.what_if(3, {rows["item"].iloc[0]: None, added: 4})
    expected = model.recommend_new(pd.concat([rows[1:], later]))
    pd.testing.assert_frame_equal(edited.drop(columns="user"), expected.drop(columns="user"))


def test_dropping_a_whole_history_leaves_the_crowds_list(trained):
    items = trained.model.data.frame.query("user == '3'")["item"]
    assert trained.what_if(3, dict.fromkeys(items))["note"].str.startswith("no history").all()
