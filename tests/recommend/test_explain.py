import itertools

import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.api import given
from mfdash.inspect.by_factor import explain_by_factor
from mfdash.models.linear import ridge_solve
from mfdash.models.presets import PRESETS, SOLVER_TERMS, preset_on
from mfdash.models.ratings.als import FACTOR_EXTRA
from mfdash.models.scorer import UNACCOUNTED
from mfdash.recommend.explain import HISTORY, explain
from mfdash.recommend.steps import condensed


def variants():
    """Every preset as it comes, with each of its terms flipped, with all of them, and in each kind of order."""
    for name, preset in PRESETS.items():
        terms = SOLVER_TERMS[preset.solver]
        yield name, {}
        yield from ((name, {term: term not in preset.terms}) for term in terms)
        if preset.predicts_ratings or preset.rating_learner:
            yield name, {"ranking": "rating", **dict.fromkeys(terms, True)}
        if not preset.predicts_ratings:
            yield name, {"kind": "events"}


every_variant = pytest.mark.parametrize(("preset", "settings"), list(variants()), ids=str)


def sums(rows):
    return rows.groupby("of")["contribution"].sum()


@every_variant
def test_an_explanation_sums_to_the_figures_shown(small, preset, settings):
    model = small(preset, **settings)
    data = model.model.data
    users = [*np.random.default_rng(0).choice(data.users, 2), data.users[5], "nobody"]
    lists = model.recommend(users, len(data.items), seen=True).groupby("user").nth([0, 30, -1])
    predictions = model.predict(lists)["prediction"]
    for (entry, prediction), by in itertools.product(
        zip(lists.itertuples(), predictions, strict=True), ("history", "signal", "factor")
    ):
        total = sums(model.explain(entry.user, entry.item, by, seen=True))
        if preset_on(preset, data.kind).predicts_ratings:
            assert total["rating"] == pytest.approx(prediction, abs=1e-4)
        else:
            assert sums(model.explain(entry.user, entry.item, by))["interest"] == pytest.approx(prediction, abs=1e-4)
        if settings.get("ranking") != "rating" or entry.note:
            assert total["interest"] == pytest.approx(entry.score, abs=1e-4)


@every_variant
def test_an_unchanged_history_gives_the_same_list(small, preset, settings):
    model = small(preset, **settings)
    rows = model.model.data.frame.dropna().query("user == '3'")
    same = dict(zip(rows["item"], rows["value"], strict=True))
    for changes in ({}, same):
        options = {"predictions": True, "reasons": True}
        pd.testing.assert_frame_equal(
            model.what_if(3, changes, **options), model.recommend(3, **options), check_dtype=False
        )


@pytest.mark.parametrize("preset", PRESETS)
def test_edited_and_new_people_are_explained_exactly_too(small, preset):
    model = small(preset)
    fitted = model.model
    newcomer = given.newcomer(fitted, {"1": 5, "2": 1, "3": None}, fitted.data.user_tags.names[[0, 8]])[0]
    edited = model.person(3).edited({0: 5.0, 1: 0.5, int(model.person(3).pairs.item[0]): None})
    for person in (edited, newcomer):
        entry = model.list_for("someone", person, 1, predictions=True).iloc[0]
        for take_apart in (explain, explain_by_factor):
            total = sums(take_apart(fitted, person, fitted.data.items.get_loc(entry["item"])))
            assert total["interest"] == pytest.approx(entry["score"], abs=1e-4)
            assert total.get("rating") == pytest.approx(entry.get("prediction"), abs=1e-4)


@pytest.mark.parametrize("preset", ["ials", "bpr", "nmf", "als", "svd++", "timesvd++", "bayes"])
@pytest.mark.parametrize("who", ["a newcomer", "a known user without rows"])
def test_the_parts_of_someone_without_trained_rows_add_up_with_no_remainder(small, preset, who):
    model, ratings = small(preset).model, {0: 5.0, 1: 1.0, 2: 4.0, 3: 2.0}
    person = model.histories([5 if "known" in who else -1]).edited(ratings)
    scorer, pairs = model.predictor or model.scorer, (np.zeros(90, int), np.arange(90))
    parts = {part.term: part for part in scorer.parts(person, *pairs)}
    assert not parts.pop(UNACCOUNTED).amounts.any() and parts["taste"].shares.any()
    np.testing.assert_allclose(sum(part.amounts for part in parts.values()), scorer.scores(person, *pairs), atol=1e-4)


@pytest.mark.parametrize("preset", ["ials", "bpr"])
def test_a_vector_counts_for_nothing_once_its_users_rows_are_gone(small, preset):
    model = small(preset).model
    emptied, ratings = model.for_data(model.data.take(model.data.user != 3)), {0: 5.0, 1: 4.0}
    known, newcomer = (emptied.scorer.queries(emptied.histories([user]).edited(ratings)) for user in (3, -1))
    assert emptied.scorer.user_factors[3].any()
    np.testing.assert_array_equal(known, newcomer)


@pytest.mark.parametrize(("preset", "epochs", "share"), [("ials", 10, 0.02), ("als", 10, 0.1), ("nmf", 30, 0.1)])
def test_training_leaves_little_unaccounted_for(small, preset, epochs, share):
    model = small(preset, epochs=epochs).model
    people, pairs = model.histories(np.arange(6, 46)), (np.arange(40).repeat(90), np.tile(np.arange(90), 40))
    parts = {part.term: part.amounts for part in (model.predictor or model.scorer).parts(people, *pairs)}
    assert 0 < np.abs(parts[UNACCOUNTED]).mean() < share * np.abs(parts["taste"]).mean()


@pytest.mark.parametrize("preset", ["bayes", "svd", "ridge-svd"])
def test_an_unknown_item_is_explained_as_it_is_predicted(small, preset):
    model = small(preset)
    predicted = model.predict(pd.DataFrame({"user": ["3"], "item": ["nothing"]})).iloc[0]
    total = sums(model.explain("3", "nothing"))
    assert total.get("rating", total["interest"]) == pytest.approx(predicted["prediction"], abs=1e-4)
    assert predicted["note"] == "unknown item"


@pytest.mark.parametrize("rows", [0, 3, 20])
def test_the_ridge_solve_matches_a_plain_inverse(rows):
    random = np.random.default_rng(rows)
    vectors, right = random.normal(size=(rows, 6)), random.normal(size=(6, 2))
    confidence, penalty = random.uniform(0, 3, rows), random.uniform(0.1, 5, 6)
    plain = np.linalg.inv(vectors.T @ np.diag(confidence) @ vectors + np.diag(penalty)) @ right
    np.testing.assert_allclose(ridge_solve(vectors, confidence, penalty, right), plain)


def test_converged_als_is_explained_by_its_own_normal_equations(small):
    model = small("als", epochs=300, regularization=0.05, ranking="rating")
    rating, data = model.model.rating, model.model.data.rated()
    own = data.take(data.user == 2)
    vectors = rating.items.factors[own.item].astype(float)
    surprise = own.value - rating.mean - rating.items.bias[own.item] - rating.users.bias[2]
    inverse = np.linalg.inv(
        (vectors.T * own.weight) @ vectors + np.diag((len(own) + FACTOR_EXTRA) * rating.penalty[1:])
    )
    expected = rating.items.factors[0] @ inverse @ vectors.T * own.weight * surprise

    rows = model.explain(data.users[2], data.items[0])
    np.testing.assert_allclose(rows.set_index("item")["contribution"][data.items[own.item]], expected, atol=2e-3)
    assert abs(rows.set_index("source")["contribution"][UNACCOUNTED]) < 2e-3


def test_ials_shares_match_the_solve_with_its_background(small):
    model = small("ials", kind="events")
    interest, data = model.model.interest, model.model.data
    history, vectors = data.pairs.row(2), interest.item_vectors.astype(float)
    weighted = vectors[history.item].T * interest.weighting.weights(history)
    ridge = interest.regularization * (len(history) + interest.background * len(vectors)) * np.eye(len(weighted))
    gram = interest.background * vectors.T @ vectors + weighted @ vectors[history.item] + ridge
    expected = vectors[0] @ np.linalg.solve(gram, weighted)
    rows = model.explain(data.users[2], data.items[0]).set_index("item")["contribution"]
    np.testing.assert_allclose(rows[data.items[history.item]], expected, atol=1e-4)


def test_little_is_left_unaccounted_for_in_the_default_model(trained):
    lists = trained.recommend(trained.model.data.users[:60], 1)
    rows = pd.concat([trained.explain(entry.user, entry.item).assign(user=entry.user) for entry in lists.itertuples()])
    size = rows.query("of == 'rating'").groupby(["source", "user"])["contribution"].sum().abs().groupby("source").mean()
    assert size[UNACCOUNTED] < 0.05
    assert size[UNACCOUNTED] < 0.15 * size[HISTORY]


@pytest.mark.parametrize("settings", [{}, {"ranking": "rating"}], ids=str)
def test_removing_the_cited_item_lowers_the_score_more_than_removing_a_random_one(small, settings):
    model, random, falls = small("bayes", **settings), np.random.default_rng(0), []
    data = model.model.data
    for entry in model.recommend(data.users[10:50], 1, reasons=True).itertuples():
        history = model.person(entry.user).pairs.item
        cited = [item for item in history if data.labels[item] in entry.reason]
        first = min(cited, key=lambda item: entry.reason.index(data.labels[item]))
        removed = ({data.items[item]: None} for item in (first, random.choice(history)))
        falls.append([entry.score - model.what_if(entry.user, one, allow=entry.item)["score"][0] for one in removed])
    cited, other = np.transpose(falls)
    assert cited.mean() > 2 * abs(other.mean())
    assert np.mean(cited >= other) > 0.8


@pytest.mark.parametrize(
    ("preset", "settings", "of"),
    [("bayes", {}, "interest"), ("ials", {}, "interest"), ("svd", {"ranking": "rating"}, "rating")],
)
def test_a_batch_cites_the_largest_rows_of_each_explanation(small, preset, settings, of):
    model = small(preset, **settings)
    pairs = model.recommend(["9", "nobody", "2"], 2).sample(frac=1, random_state=0)
    cited = model.explain_many(pairs, 3)
    assert set(cited["user"]) == {"9", "2"}
    for (user, item), batch in cited.groupby(["user", "item"]):
        rows = model.explain(user, item).query("source == 'history' and contribution > 0")
        rows = rows[rows["of"] == of].head(3)
        assert batch["cited"].tolist() == rows["item"].tolist()
        np.testing.assert_allclose(batch["contribution"], rows["contribution"], atol=1e-5)


def test_a_reason_names_titles_and_ratings():
    fans = [(f"fan {n}", film, value) for n in range(20) for film, value in (("a", 5), ("b", 4), ("c", 5))]
    others = [(f"other {n}", film, 3) for n in range(20) for film in "xyz"]
    rows = pd.DataFrame([*fans, *others, ("me", "a", 5), ("me", "b", 4.5)], columns=["user", "item", "rating"])
    titles = pd.DataFrame({"item": list("abc"), "title": ["Alien", "Blade Runner", "Contact"]})
    model = mfdash.fit(mfdash.read(rows, items=titles), factors=2, epochs=10)
    entry = model.recommend("me", 1, reasons=True).iloc[0]
    assert entry["title"] == "Contact"
    assert entry["reason"].removeprefix("because you rated ").split(" and ") in (
        ["Alien 5", "Blade Runner 4.5"],
        ["Blade Runner 4.5", "Alien 5"],
    )
    assert model.recommend_new(["a"], 1, reasons=True)["reason"][0] == "because you chose Alien"


def test_condensing_keeps_the_sum_and_the_largest_rows(trained):
    rows = trained.explain("1", "2").query("of == 'rating'")
    short = condensed(rows, 3)
    assert short["contribution"].sum() == pytest.approx(rows["contribution"].sum())
    largest = rows.query("source == 'history'")["contribution"].abs().nlargest(3)
    assert set(short.query("source == 'history'").index) == set(largest.index)
