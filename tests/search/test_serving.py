import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash import InputError
from mfdash.api.search import build_index, why_no_index
from mfdash.data.sample import generate
from mfdash.models.presets import PRESETS
from mfdash.search.names import INDEXES
from mfdash.search.serving import TrueLists, through


def same_lists(left, right):
    pd.testing.assert_frame_equal(left, right, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("model", ["film_model", "rating_model"])
@pytest.mark.parametrize("filters", [{}, {"min_ratings": 15}, {"seen": True}, {"genres": ["Comedy"]}])
def test_an_index_that_never_misses_gives_the_models_own_lists(model, filters, request):
    model = request.getfixturevalue(model)
    same_lists(model.recommend(index="kdtree", **filters), model.recommend(**filters))


@pytest.mark.parametrize("name", INDEXES)
def test_lists_through_any_index_are_nearly_the_real_ones_and_hold_nothing_seen(name, film_model, films):
    real, served = film_model.recommend(), film_model.recommend(index=name)
    both = real.merge(served, on=["user", "item"])
    assert len(served) == len(real) and len(both) > 0.95 * len(real)
    np.testing.assert_allclose(both["score_x"], both["score_y"], 1e-4, 1e-6)
    assert served.merge(films.frame, on=["user", "item"]).empty


def test_lists_hold_only_what_the_index_offers(films):
    film_model = mfdash.fit(films, "bayes", factors=6, epochs=10)  # in a blend, other signals propose items too
    index = build_index(film_model, "exact")

    def odd_only(queries, k):
        ids, scores = index.nearest(queries, k)
        return np.where(ids % 2, ids, -1), scores

    model = film_model.model
    items = TrueLists(model, np.argsort(model.data.user_counts)[:50]).made_by(through(model, odd_only)).items[:, :3]
    assert np.isin(items, index.rows[1::2]).all()


def test_newcomers_unknown_users_and_narrow_filters_are_served_in_full(film_model, films):
    history = pd.DataFrame({"item": films.items[films.item[:6]], "value": 5})
    same_lists(film_model.recommend_new(history, index="kdtree"), film_model.recommend_new(history))
    users, few = [films.users[0], "nobody"], list(films.items[films.item_counts > 0][:8])
    same_lists(film_model.recommend(users, index="annoy", allow=few), film_model.recommend(users, allow=few))
    same_lists(film_model.recommend("nobody", index="hnsw"), film_model.recommend("nobody"))


def test_similar_items_and_users_through_an_index(film_model, films):
    item, user = films.items[films.item_counts.argmax()], films.users[3]
    index = build_index(film_model, "annoy", question="similar-items", effort=10_000)
    same_lists(film_model.similar(item, index=index), film_model.similar(item))
    same_lists(film_model.similar(item, index=index, min_ratings=20), film_model.similar(item, min_ratings=20))
    same_lists(film_model.similar_users(user, index="kdtree"), film_model.similar_users(user))


def test_an_index_for_another_model_or_question_is_refused(film_model, films):
    index = build_index(film_model, "annoy")
    with pytest.raises(InputError, match="question='similar-items'"):
        film_model.similar(films.items[films.item[0]], index=index)
    factors = index.vectors.shape[1]
    with pytest.raises(InputError, match="another model"):
        mfdash.fit(films, "ials", factors=factors, epochs=1, regularization=0.1).recommend(index=index)
    with pytest.raises(InputError, match="no index called"):
        film_model.recommend(index="fast")


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_is_served_through_an_index_or_says_why_not(preset):
    data = generate(users=60, items=80, ratings=1500).data
    spelled = {"factors": 4, "epochs": 3, "regularization": 0.1}
    model = mfdash.fit(data, preset, **{name: spelled[name] for name in spelled if name in PRESETS[preset].defaults})
    item, user = data.items[data.item_counts.argmax()], data.users[0]
    for ask, id in ((model.similar, item), (model.similar_users, user)):
        np.testing.assert_allclose(ask(id, index="kdtree")["similarity"], ask(id)["similarity"], atol=1e-4)
    if why_no_index(model):
        with pytest.raises(InputError, match=r"without vectors.*similar-items.*train ridge-svd"):
            model.recommend(index="kdtree")
    else:
        np.testing.assert_allclose(model.recommend(index="kdtree")["score"], model.recommend()["score"], 1e-4, 1e-6)
