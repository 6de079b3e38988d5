"""The experiment by which Annoy is usually introduced: how precision grows with the limit on candidates."""

from dataclasses import replace

import numpy as np

from mfdash.search.comparison import IndexComparison
from mfdash.search.problem import Problem

POINTS, DIMENSIONS, TREES, QUERIES = 100_000, 40, 80, 100
LIMITS = (10, 100, 1000, 10_000)


def textbook_vectors(points: int = POINTS) -> np.ndarray:
    """Gaussian points in 40 dimensions, the same on every call."""
    return np.random.default_rng(0).standard_normal((points, DIMENSIONS), np.float32)


def experiment(points: int = POINTS) -> IndexComparison:
    """As is the custom, each query counts among its own ten neighbours."""
    problem = replace(Problem.of_vectors(textbook_vectors(points)), measured=QUERIES, own=None)
    limits = {limit: f"limit {limit:,}" for limit in LIMITS}
    return IndexComparison(problem, ["annoy"], efforts={"annoy": limits}, options={"annoy": {"trees": TREES}})
