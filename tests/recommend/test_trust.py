import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.data.joining import joined
from mfdash.data.sample import generate
from mfdash.inspect import trust
from mfdash.inspect.trust.verdict import suspects_in


def flagged(data):
    return np.isin(np.arange(len(data.users)), suspects_in(data).index)


@pytest.mark.parametrize("seed", [0, 11, 12, 13])
@pytest.mark.parametrize("dated", [True, False])
def test_planted_cheats_are_found_and_honest_raters_are_not(seed, dated):
    sample = generate(seed)
    found = flagged(sample.data if dated else sample.data.with_log(time=None))
    assert found[sample.truth.cheats != ""].mean() >= (0.9 if dated else 0.75)
    assert found[sample.truth.cheats == ""].mean() < 0.01


def test_the_evidence_names_what_was_done(planted):
    table, truth, labels = suspects_in(planted.data), planted.truth, planted.data.labels
    for kind, suspicion, targets in (
        ("push", "pushing an item", truth.pushed),
        ("sink", "sinking an item", truth.sunk),
    ):
        rows = table.loc[np.flatnonzero(truth.cheats == kind)]
        assert set(rows["suspicion"]) == {suspicion}
        assert all(any(title in evidence for title in labels[targets]) for evidence in rows["evidence"])
    constant = table.loc[np.flatnonzero(truth.cheats == "constant")[0]]
    assert constant["evidence"].startswith(f"{constant['ratings']} of their {constant['ratings']} ratings are")


def test_the_scale_of_the_ratings_does_not_matter(planted):
    np.testing.assert_array_equal(flagged(planted.data), flagged(planted.data.with_log(value=planted.data.value * 20)))


def test_likes_and_dislikes_do_not_make_everyone_a_suspect():
    data = generate(cheats=0).data
    assert flagged(data.with_log(value=(data.value > 2.5).astype(np.float32))).mean() < 0.01


def test_tiny_data_has_no_suspects():
    rows = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "rating": [5, 3, 4], "time": [1, 2, 3]})
    assert suspects_in(mfdash.read(rows, kind="ratings")).empty


def test_retraining_undoes_pushing_and_sinking():
    sample = generate(cheats=60)
    data, truth = sample.data, sample.truth
    users = suspects_in(data).index.to_numpy()
    settings = {"factors": 8, "epochs": 10, "regularization": 0.1, "ranking": "rating"}
    before, after = (mfdash.fit(rows, "als", **settings).model for rows in (data, trust.distrusting(data, users)))
    moved = trust.moved(before, after, users)
    assert (moved.items["change"][truth.pushed] < -0.1).all()
    assert (moved.items["change"][truth.sunk] > 0.1).all()
    assert set(moved.items.index[:20]) >= {*truth.pushed, *truth.sunk}
    assert 0.5 < moved.lists_kept < 1


def test_distrust_sets_the_weights_and_never_piles_them_up(small, tmp_path):
    model = small("als", ranking="rating")
    own, (first, second, third) = model.model.data.frame, model.model.data.users[:3]
    model.distrust([first, second]).result.model.save(tmp_path / "once.mfdash")
    twice = mfdash.load(tmp_path / "once.mfdash").distrust([second, third]).result.model
    expected = own["weight"] * np.where(own["user"].isin([second, third]), 0.02, 1)
    assert np.allclose(twice.model.data.frame["weight"], expected)
    shown = twice.confidence().set_index("user")
    assert shown.index[shown["distrusted"]].to_list() == [second, third]
    assert np.allclose(shown["weight"], expected.groupby(own["user"]).mean()[shown.index])


def test_distrusted_cheats_are_shown_weighing_less_than_before():
    model = mfdash.fit(generate(users=150, items=120, ratings=4000, cheats=10).data, "bayes", factors=4, epochs=20)
    before, after = model.confidence(), model.distrust().result.model.confidence()
    assert set(after["user"][after["distrusted"]]) == set(model.suspects()["user"]) != set()
    assert (after["weight"] < before["weight"] / 2)[after["distrusted"]].all()


def test_newer_rows_of_a_distrusted_user_are_distrusted_too():
    data = generate(users=20, items=30, ratings=200).data
    newer = mfdash.read(data.frame.assign(time=np.datetime64("2025-01-01")), kind="ratings")
    both = joined(trust.distrusting(data, np.array([3])), newer).data
    assert np.allclose(both.log.weight, np.where(both.log.user == 3, 0.02, 1))
    assert np.allclose(trust.distrusting(both, np.array([], int)).log.weight, 1)
