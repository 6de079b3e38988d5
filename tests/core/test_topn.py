import numpy as np
import pytest
from scipy import sparse

from mfdash.analysis.topn import Catalogue, Odds, Skip, top_n, top_n_of_rows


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
        parts = [rng.normal(size=size).astype(np.float32) for size in ((users, 3), users, users, (items, 3), items)]
        odds = Odds(*parts, 0.5)
        lean = odds.offset[:, None] + odds.steepness[:, None] * (odds.users @ odds.items.T + odds.bias)
        truth = np.where(truth > 0, truth * (1 + np.exp(-lean)) ** -0.5, truth)
    truth[seen.toarray() | ~allowed] = -np.inf
    truth = np.pad(truth, ((0, 0), (0, n)), constant_values=-np.inf)

    ids, scores = top_n(queries, Catalogue.of(vectors, allowed), n, Skip(seen.indptr, seen.indices), odds)

    np.testing.assert_allclose(scores, -np.sort(-truth)[:, :n], rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(np.take_along_axis(truth, ids.astype(int), 1), scores, rtol=1e-4, atol=1e-4)


def test_the_largest_of_sparse_rows():
    ids, values = top_n_of_rows(sparse.csr_array(np.float32([[1, 0, 3, 2], [0, -5, 0, 4]])), 2)
    assert ids.tolist() == [[2, 3], [3, -1]]
    assert values.tolist() == [[3, 2], [4, 0]]
