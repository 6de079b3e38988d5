"""Our forest against the `annoy` package: the time to build, and queries a second at equal recall.

    python -m benchmarks.forest                                      the textbook experiment
    python -m benchmarks.forest --data FOLDER --sets movielens       the default model's vectors on a real set

Both get the same vectors, the same number of trees, one thread, and one query at a time. For each of annoy's limits
on candidates, ours is the lowest whose recall is at least as high.
"""

import os

os.environ |= {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

from bisect import bisect_left
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import annoy
import numpy as np
import pandas as pd

import mfdash
from benchmarks import common
from mfdash.api import textbook
from mfdash.search.adapters.annoy import TREES
from mfdash.search.index import Index
from mfdash.search.names import FOR_USER, SIMILAR_ITEMS
from mfdash.search.problem import Problem
from mfdash.search.recall import TrueNeighbours

REAL_LIMITS = (1000, 10_000, 50_000)
OUR_LIMITS = np.geomspace(10, 500_000, 300).astype(int).tolist()


def sweep(
    search: Callable[[Any, int], Any], queries: Sequence, truth: TrueNeighbours, limit: int
) -> tuple[float, float]:
    """Recall, and queries a second in the quickest of three passes."""
    answers, seconds = common.timed(lambda: [search(query, limit) for query in queries], repeats=3)
    found = np.full((len(answers), truth.asked), -1)
    for row, answer in zip(found, answers, strict=True):
        row[: len(answer)] = answer
    return truth.recalls(found).mean(), len(answers) / seconds


def race(name: str, problem: Problem, trees: int, limits: Sequence[int]) -> None:
    part = slice(problem.measured)
    truth = TrueNeighbours.of(
        problem.vectors, problem.queries[part], None if problem.own is None else problem.own[part]
    )
    theirs = annoy.AnnoyIndex(problem.vectors.shape[1], "dot" if problem.question == FOR_USER else "angular")
    for row, vector in enumerate(problem.vectors):
        theirs.add_item(row, vector.tolist())
    _, their_build = common.timed(lambda: theirs.build(trees, n_jobs=1))
    Index.build(problem, "annoy", trees=1).nearest(truth.queries[:1], 1)  # loads the compiled code
    ours, our_build = common.timed(lambda: Index.build(problem, "annoy", trees=trees))

    def ask_theirs(query: list[float], limit: int) -> list[int]:
        return theirs.get_nns_by_vector(query, truth.asked, limit)

    def ask_ours(query: np.ndarray, limit: int) -> np.ndarray:
        return ours.nearest(query, truth.asked, limit)[0][0]

    def our_recall_at(limit: int) -> float:
        return truth.recalls(ours.nearest(truth.queries, truth.asked, limit)[0]).mean()

    rows = []
    for limit in limits:
        recall, speed = sweep(ask_theirs, truth.queries.tolist(), truth, limit)
        our_limit = OUR_LIMITS[bisect_left(OUR_LIMITS, recall, hi=len(OUR_LIMITS) - 1, key=our_recall_at)]
        our_recall, our_speed = sweep(ask_ours, list(truth.queries[:, None]), truth, our_limit)
        rows.append((limit, recall, round(speed), our_limit, our_recall, round(our_speed), our_speed / speed))
    columns = ["annoy's limit", "recall", "a second", "our limit", "recall", "a second", "times as fast"]
    count, dimensions = problem.vectors.shape
    print(f"\n{name}: {count:,} vectors, {dimensions} dimensions, {trees} trees")
    print(f"build: annoy {their_build:.2f} s, ours {our_build:.3f} s, {their_build / our_build:.1f} times as fast")
    print(pd.DataFrame(rows, columns=columns).round(3).to_string(index=False), flush=True)


def main() -> None:
    parser = common.arguments(__doc__)
    parser.add_argument("--models", nargs="+", type=Path, default=[], help="run on these saved models")
    args = parser.parse_args()
    if not args.sets and not args.models:
        race("textbook", textbook.experiment().problem, textbook.TREES, textbook.LIMITS)
    for name in [*(args.sets or (common.REAL if args.data else [])), *args.models]:
        model = mfdash.load(name) if isinstance(name, Path) else mfdash.fit(common.load(name, args.data).data)
        for question in (FOR_USER, SIMILAR_ITEMS):
            race(f"{name}, {question}", Problem.of_model(model.model, question), TREES, REAL_LIMITS)


if __name__ == "__main__":
    main()
