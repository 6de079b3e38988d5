import numpy as np
import pytest

from mfdash import parallel
from mfdash.api.forest_lesson import LEAF_SIZE, TREES, Lesson
from mfdash.models.linear import unit
from mfdash.search.forest import Forest
from mfdash.search.trees import LARGEST_LEAF


def below(forest, node):
    record = forest.records[node]
    if record["child"] < 0:
        return forest.members[record["first"] : record["second"]]
    return np.concatenate([below(forest, record["child"]), below(forest, record["child"] + 1)])


def test_each_node_splits_halfway_between_two_of_its_points_and_leaves_are_small(skewed):
    forest = Forest.grow(skewed, trees=3, leaf_size=20)
    directions = unit(forest.points)
    for tree in range(3):
        assert sorted(below(forest, tree)) == list(range(len(skewed)))
    for node, record in enumerate(forest.records):
        members = below(forest, node)
        assert record["reach"] == pytest.approx(np.linalg.norm(forest.points[members], axis=1).max(), rel=1e-5)
        if record["child"] < 0:
            assert 0 < len(members) <= 20
        elif record["inverse_gap"]:
            assert {record["first"], record["second"]} <= set(members)
            nearer_the_first = directions @ (directions[record["first"]] - directions[record["second"]])
            assert nearer_the_first[below(forest, record["child"])].min() > -0.02
            assert nearer_the_first[below(forest, record["child"] + 1)].max() < 0.02


@pytest.mark.parametrize("seed", range(12))
def test_without_a_limit_it_gives_the_exact_answer_for_any_shape(seed):
    random = np.random.default_rng(seed)
    count, dimensions = random.integers(1, 600), [1, 2, 13, 32, 33, 200][seed % 6]
    vectors = (random.normal(seed % 3, 1, (count, dimensions)) * random.lognormal(0, seed % 2, (count, 1))).astype("f4")
    queries, k = random.normal(size=(20, dimensions)).astype("f4"), min(count, 7)
    found = Forest.grow(vectors, trees=2, leaf_size=9).search(queries, k, 10**9)
    products = queries.astype(float) @ vectors.T
    np.testing.assert_allclose(np.take_along_axis(products, found, 1), -np.sort(-products)[:, :k], 1e-4, 1e-5)


def test_recall_never_falls_as_the_limit_rises_and_far_beats_chance():
    vectors = unit(np.random.default_rng(0).normal(size=(20_050, 16))).astype("f4")
    forest, queries, limits = Forest.grow(vectors[50:], trees=16), vectors[:50], np.array([100, 1000, 4000])
    true = np.argsort(-queries @ vectors[50:].T)[:, :10]
    recalls = np.array([(forest.search(queries, 10, one)[:, None] == true[..., None]).any(2).mean() for one in limits])
    by_chance = (limits + LARGEST_LEAF) / 20_000  # of so many points drawn blindly; a search ends on a whole leaf
    assert (np.diff(recalls) >= 0).all() and (recalls > 4 * by_chance).all() and recalls[-1] > 0.95


def test_a_search_stops_at_its_limit():
    vectors = unit(np.random.default_rng(0).normal(size=(2000, 16))).astype("f4")
    forest = Forest.grow(vectors, trees=4, leaf_size=40)
    leaves = [set(forest.ids[below(forest, node)]) for node in np.flatnonzero(forest.records["child"] < 0)]
    for found in forest.search(vectors[:20], 3, limit=1):
        assert any(set(found) <= leaf for leaf in leaves)


def test_one_seed_grows_one_forest_on_any_number_of_threads(skewed, monkeypatch):
    grown = []
    for threads in (1, 4):
        monkeypatch.setattr(parallel, "threads", lambda threads=threads: threads)
        grown.append(Forest.grow(skewed, trees=6))
    assert np.array_equal(grown[0].nodes, grown[1].nodes) and np.array_equal(grown[0].members, grown[1].members)
    assert not np.array_equal(Forest.grow(skewed, trees=6, seed=1).members, grown[0].members)


def test_the_drawn_cuts_lie_halfway_between_their_two_points():
    lesson = Lesson.draw()
    assert len(lesson.splits) >= len(lesson.points) // LEAF_SIZE
    for split in lesson.splits:
        distances = np.linalg.norm(split.line[:, None] - lesson.points[split.pair], axis=2)
        assert distances.shape == (2, 2) and np.abs(distances[:, 0] - distances[:, 1]).max() < 0.01


def test_in_the_lesson_more_trees_bring_more_candidates_and_fewer_misses():
    lesson = Lesson.draw()
    misses = np.zeros(2)
    for place, query in enumerate(lesson.points[:20]):
        few, many = lesson.candidates(query, 1), lesson.candidates(query, TREES)
        assert place in many and len(few) <= LEAF_SIZE and set(few) <= set(many)
        misses += [len(np.setdiff1d(lesson.neighbours(query), some)) for some in (few, many)]
    assert misses[1] < min(4, misses[0] / 10)
