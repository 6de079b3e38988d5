import numpy as np
import pytest
from scipy import sparse

from mfdash.models.topn import Catalogue, Odds, Skip, top_n, top_n_of_pairs, top_n_of_sums, top_n_of_table
from mfdash.models.topn_kernels import LONGEST_SORTED


@pytest.mark.parametrize("seed", range(12))
def test_pruned_lists_are_those_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    users, items, width, n = rng.integers(1, 400), rng.integers(1, 900), rng.integers(1, 20), rng.integers(1, 15)
    queries = rng.normal(size=(users, width)).astype(np.float32)
    vectors = (rng.normal(size=(items, width)) * rng.lognormal(size=(items, 1))).astype(np.float32)
    if seed % 3 == 0:  # every score is negative
        queries, vectors = -np.abs(queries), np.abs(vectors)
    seen, allowed = sparse.csr_array(rng.random((users, items)) < 0.2), rng.random(items) < 0.8
    truth, odds = queries.astype(float) @ vectors.T, None
    if seed % 2:
        parts = [
            rng.normal(size=size).astype(np.float32) for size in ((users, 3), users, users, (items, 3), (2, items))
        ]
        odds = Odds(*parts[:3], rng.integers(2, size=users), *parts[3:], 0.5)
        lean = odds.offset[:, None] + odds.steepness[:, None] * (odds.users @ odds.items.T + odds.bias[odds.period])
        truth = np.where(truth > 0, truth * (1 + np.exp(-lean)) ** -0.5, truth)
    truth[seen.toarray() | ~allowed] = -np.inf
    truth = np.pad(truth, ((0, 0), (0, n)), constant_values=-np.inf)

    ids, scores = top_n(queries, Catalogue.of(vectors, allowed), n, Skip(seen.indptr, seen.indices), odds)

    np.testing.assert_allclose(scores, -np.sort(-truth)[:, :n], rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(np.take_along_axis(truth, ids.astype(int), 1), scores, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("size", [1e-15, 1, 1e15])
@pytest.mark.parametrize("width", [1, 7, 300])
def test_rounding_loses_no_item_among_scores_closer_than_it_can_tell(width, size):
    rng = np.random.default_rng(width)
    queries = (size * rng.normal(size=(70, width))).astype(np.float32)
    vectors = (size * (rng.normal(size=width) + 1e-4 * rng.normal(size=(640, width)))).astype(np.float32)
    truth = queries.astype(float) @ vectors.T
    found = np.take_along_axis(truth, top_n(queries, Catalogue.of(vectors), 5).items.astype(int), 1)
    reach = np.linalg.norm(queries.astype(float), axis=1, keepdims=True) * np.linalg.norm(vectors[0].astype(float))
    np.testing.assert_allclose(found / reach, -np.sort(-truth)[:, :5] / reach, atol=2e-7)


@pytest.mark.parametrize("n", [LONGEST_SORTED, LONGEST_SORTED + 1, 700])
def test_long_lists_are_in_order_and_ties_go_to_the_longer_vector_then_the_lower_id(n):
    rng = np.random.default_rng(0)
    queries, vectors = (rng.integers(-2, 3, (count, 3)).astype(np.float32) for count in (40, 600))
    queries[0] = 0
    lengths, items = np.square(vectors).sum(axis=1), top_n(queries, Catalogue.of(vectors), n).items
    for query, found in zip(queries, items, strict=True):
        expected = np.append(np.lexsort((-lengths, -vectors @ query)), [-1] * n)
        assert found.tolist() == expected[:n].tolist()


def test_the_largest_of_some_pairs():
    ids, values = top_n_of_pairs([0, 1, 0, 0], [0, 3, 2, 3], [1, -4, 3, 2], 2, 2)
    assert ids.tolist() == [[2, 3], [3, -1]]
    assert values.tolist() == [[3, 2], [-4, -np.inf]]


@pytest.mark.parametrize("seed", range(3))
def test_sums_of_sparse_rows_and_tables_give_the_lists_of_brute_force(seed):
    rng = np.random.default_rng(seed)
    had, rows = (sparse.random_array((size, 60), density=0.05, rng=rng, dtype="f", format="csr") for size in (40, 60))
    base, allowed, skip = rng.random(60, np.float32), rng.random(60) < 0.8, Skip(had.indptr, had.indices)
    table = (had @ rows).toarray() + base
    truth = np.argsort(-np.where((had.toarray() > 0) | ~allowed, -np.inf, table))[:, :5]
    assert (top_n_of_sums(had, rows, base, allowed, 5, skip).items == truth).all()
    assert (top_n_of_table(table[:, allowed], np.flatnonzero(allowed), 60, 5, skip).items == truth).all()
