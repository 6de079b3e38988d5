import os
import pickle
import subprocess
import sys
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

from mfdash import InputError
from mfdash.api.search import build_index, load_index
from mfdash.search.geometry import best_of
from mfdash.search.names import INDEXES
from mfdash.search.recall import TrueNeighbours, list_recall

each_index = pytest.mark.parametrize("name", INDEXES)
NEEDED = {"exact": 1, "kdtree": 1, "pynndescent": 0.95, "hnsw": 0.95, "annoy": 0.95, "opq": 0.9, "lsh": 0.9}


def share_found(found, scores):
    true = np.argsort(-scores)[:, :10]
    return np.mean([np.isin(row, ids).mean() for row, ids in zip(true, found, strict=True)])


@each_index
@pytest.mark.parametrize("question", ["inner-product", "cosine"])
def test_every_index_finds_the_true_neighbours_and_scores_them_exactly(name, question, skewed):
    vectors, queries = skewed[:-50], skewed[-50:]
    scores = queries.astype(float) @ vectors.T
    if question == "cosine":
        scores /= np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(vectors, axis=1))
    found, reported = build_index(vectors, name, question=question).search(queries)
    assert share_found(found, scores) >= NEEDED[name]
    np.testing.assert_allclose(reported, np.take_along_axis(scores, found, 1), 1e-4)


@each_index
def test_inner_product_is_no_distance_whatever_the_biases_and_signs(name):
    random = np.random.default_rng(0)
    worse = np.column_stack([random.uniform(-2, 0, 60), random.normal(size=60), np.zeros(60)])

    def order(first_bias, all_biases=0):
        items = np.vstack([[1, 0, first_bias], [3, 3, 0], worse]) + np.array([0, 0, all_biases])
        ids, scores = build_index(items, name, question="inner-product", effort=128).search([1, 0, 1], 2)
        return ids[0].tolist(), scores[0].tolist()

    assert order(0) == ([1, 0], [3, 1])
    assert order(3) == ([0, 1], [4, 3])
    assert order(3, -10) == ([0, 1], [-6, -7])


@pytest.mark.parametrize("name", [name for name in INDEXES if name != "opq"])
def test_five_items_give_five_real_and_distinct_ids(name, skewed):
    ids, scores = build_index(skewed[:5], name).search(skewed[5:8], 10)
    assert (np.sort(ids[:, :5]) == np.arange(5)).all() and (ids[:, 5:] == -1).all() and np.isneginf(scores[:, 5:]).all()


@each_index
@pytest.mark.parametrize("question", ["inner-product", "cosine"])
def test_every_index_finishes_on_copies_and_zero_rows(name, question, skewed):
    vectors = np.vstack([np.repeat(skewed[:5], 100, axis=0), np.zeros((20, 40))])
    ids, scores = build_index(vectors, name, question=question).search(vectors[[0, 250, -1]])
    for row in ids:
        assert len(set(row[row >= 0])) == (row >= 0).sum() > 0
    assert np.isfinite(scores[ids >= 0]).all() and (scores[-1][ids[-1] >= 0] == 0).all()


def test_opq_adapts_to_an_odd_shape_or_says_why_it_cannot(skewed):
    vectors = skewed[:111, :13]
    found = build_index(vectors, "opq", question="inner-product").search(vectors)[0]
    assert share_found(found, vectors @ vectors.T) > 0.95
    with pytest.raises(InputError, match="at least 16 vectors"):
        build_index(vectors[:5], "opq")


def test_recall_forgives_ties_but_not_repeats_or_empty_places():
    vectors = np.float32([[2, 0]] + 30 * [[1, 0]] + 5 * [[0, 1]])
    truth = TrueNeighbours.of(vectors, np.float32([[1, 0]]))
    other_ties = np.array([[0, *range(22, 31)]])
    assert truth.recalls(other_ties) == 1
    assert truth.recalls(np.zeros((1, 10), int)) == 0.1
    assert truth.recalls(np.array([[0, 1, 2, *7 * [-1]]])) == 0.3
    assert truth.recalls(np.full((1, 10), -1)) == 0
    assert truth.recalls(np.array([[*range(8), 33, 34]])) == 0.8
    assert list(truth.fates(np.array([[*range(22, 31), 33]]), 0)) == ["missed"] + 9 * ["tied"]


def test_a_query_gets_no_credit_for_finding_itself(skewed):
    truth = TrueNeighbours.of(skewed[:5], skewed[:1], own=np.array([0]))
    assert sorted(truth.ids[0]) == [1, 2, 3, 4] and truth.recalls(np.array([[0, 1, -1, -1, -1]])) == 0.25


def test_list_recall_counts_the_places_of_real_lists():
    true = np.array([[5, 4, 3], [2, -np.inf, -np.inf]])
    assert list_recall(true, true) == 1
    assert list_recall(np.array([[5, 3, 1], [-np.inf] * 3]), true) == 0.5


def test_rescoring_matches_numpy_on_candidates_with_repeats_and_gaps(skewed):
    candidates = np.random.default_rng(0).integers(-1, 30, (40, 25))
    for query, row, ids in zip(skewed, candidates, best_of(skewed, skewed[:40], candidates, 6)[0], strict=False):
        distinct = np.unique(row[row >= 0])
        assert list(ids) == list(distinct[np.argsort(-skewed[distinct] @ query)][:6])


def test_leading_dimensions_are_found_in_any_rotation_and_scores_use_them_all():
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.normal(size=(60, 60)))[0]
    vectors = (random.normal(size=(900, 60)) * np.where(np.arange(60) < 8, 1, 0.1)) @ rotation
    index = build_index(vectors, "annoy", question="inner-product", dimensions=8)
    found, scores = index.search(vectors[:300])
    products = vectors[:300] @ vectors.T
    assert index.adapter.forest.points.shape == (900, 8) and share_found(found, products) > 0.98
    np.testing.assert_allclose(scores, np.take_along_axis(products, found, 1), 1e-4)


@each_index
def test_a_saved_index_answers_alike_without_pickle(name, skewed, tmp_path, monkeypatch):
    index = build_index(skewed, name, effort=32, dimensions=24)
    index.save(path := tmp_path / "saved.index")
    with monkeypatch.context() as patch:
        for function in ("load", "loads", "Unpickler"):
            patch.delattr(pickle, function)
        loaded = load_index(path)
    assert repr(loaded) == repr(index)
    assert np.array_equal(loaded.search(skewed[:30])[0], index.search(skewed[:30])[0])
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(InputError, match="cut off"):
        load_index(path)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda vectors: build_index(vectors, "hnws"), "no index called 'hnws'"),
        (lambda vectors: build_index(vectors, "annoy", effort=0), "effort must be"),
        (lambda vectors: build_index(vectors, "annoy", dimensions=-1), "dimensions must be"),
        (lambda vectors: build_index(vectors, "annoy", question="similar-items"), "cosine or inner-product"),
        (lambda vectors: build_index(vectors[0], "annoy"), "one vector a row"),
        (lambda vectors: build_index(vectors, "annoy").search(vectors[:, :3]), "have 3 dimensions"),
        (lambda vectors: build_index(vectors, "annoy").search(np.full(40, np.nan)), "missing"),
        (lambda vectors: build_index(vectors, "annoy").search(vectors, 0), "k must be"),
    ],
)
def test_bad_arguments_are_refused_by_name(call, cause, skewed):
    with pytest.raises(InputError, match=cause):
        call(skewed[:50])


def test_two_visitors_train_and_build_indexes_at_once_under_the_workqueue_layer():
    script = """
import numba, mfdash
from concurrent.futures import ThreadPoolExecutor
from mfdash.api.search import build_index
from mfdash.data.sample import generate
data = generate(users=300, items=3000, ratings=20_000).data
def visit(seed):
    model = mfdash.fit(data, factors=8, epochs=3, ranking="rating", seed=seed)
    indexes = [build_index(model, name, effort=64) for name in 2 * ["pynndescent", "hnsw"]]
    return [len(model.recommend(data.users[0], index=index)) for index in indexes]
print(list(ThreadPoolExecutor(2).map(visit, range(2))), numba.threading_layer())
"""
    layer = {"NUMBA_THREADING_LAYER": "workqueue", "NUMBA_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", script], env=os.environ | layer, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, f"{2 * [4 * [10]]} workqueue"), done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="Servers fork their workers on Linux.")
def test_an_index_answers_in_a_child_that_was_forked_after_its_use():
    script = """
import multiprocessing, numpy
from mfdash.api.search import build_index
vectors = numpy.random.default_rng(0).normal(size=(2000, 16))
indexes = [build_index(vectors, name, effort=64) for name in ("hnsw", "opq", "lsh", "annoy")]
def answers():
    return [index.search(vectors[:count])[0].tolist() for index in indexes for count in (100, 600)]
before = answers()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(answers).get(20) == before)
"""
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.strip() == "True", done.stderr


def arrays_in(part):
    if isinstance(part, np.ndarray):
        yield part
    elif is_dataclass(part):
        yield from arrays_in([getattr(part, field.name) for field in fields(part)])
    elif isinstance(part, dict | list):
        for one in part.values() if isinstance(part, dict) else part:
            yield from arrays_in(one)


@each_index
def test_a_saved_index_whose_parts_do_not_fit_is_refused_on_loading(name, skewed, tmp_path):
    def refused(index):
        index.save(tmp_path / "saved.index")
        with pytest.raises(InputError, match="damaged"):
            load_index(tmp_path / "saved.index")

    index = build_index(skewed[:400], name, question="inner-product", effort=32)
    refused(replace(index, vectors=index.vectors[:300], rows=index.rows[:300]))
    refused(replace(index, vectors=index.vectors[:, :30]))
    for positions in arrays_in(index.adapter):
        if positions.dtype in (np.int32, np.int64) and len(positions) > 3:  # three numbers are a random state
            kept, positions.flat[1] = positions.flat[1], 10**8
            refused(index)
            positions.flat[1] = kept


def test_a_link_that_leads_out_of_a_saved_graph_is_refused(skewed, tmp_path):
    import faiss

    index = build_index(skewed[:400], "hnsw", effort=32)
    graph = faiss.deserialize_index(index.adapter.serialised)
    faiss.copy_array_to_vector(faiss.vector_to_array(graph.hnsw.neighbors) + 400, graph.hnsw.neighbors)
    replace(index, adapter=replace(index.adapter, serialised=faiss.serialize_index(graph))).save(tmp_path / "saved")
    with pytest.raises(InputError, match="damaged"):
        load_index(tmp_path / "saved")
