"""The right answers of a comparison, and an index's marks against them."""

import numpy as np

from mfdash.models.model import Model
from mfdash.search.adapters.exact import PRUNED
from mfdash.search.bench import clock
from mfdash.search.index import along
from mfdash.search.names import FOR_USER
from mfdash.search.problem import Problem
from mfdash.search.recall import TrueNeighbours
from mfdash.search.serving import TrueLists, through
from mfdash.search.worker import Worker

SINGLE_LISTS = 15


class Judge:
    def __init__(self, problem: Problem, model: Model | None, axes: np.ndarray | None) -> None:
        measured = slice(problem.measured)
        self.axes, self.truth = axes, truth_of(problem, measured)
        self.fresh = truth_of(problem, slice(problem.measured, None))
        self.indexed = None if axes is None else truth_of(problem, measured, axes)
        self.lists = TrueLists(model, problem.askers[measured]) if model and problem.question == FOR_USER else None
        self.single_lists = [
            TrueLists(model, user) for user in problem.askers[:SINGLE_LISTS, None] if model and self.lists
        ]

    def marks(self, name: str, worker: Worker, effort: int, found: np.ndarray) -> dict[str, float]:
        """The four recalls of a `Measurement`, and its speeds at making lists."""
        recall = full = kept = self.truth.recalls(found).mean()
        fresh = self.fresh.recalls(worker.call("nearest", self.fresh.queries, self.fresh.asked, effort)[0]).mean()
        if self.indexed and name != "exact":
            candidates = worker.call("candidates", self.truth.queries, self.truth.asked, effort)
            recall = self.indexed.recalls(candidates).mean()
        speeds = {}
        if self.lists:
            searcher = None if (name, effort) == ("exact", PRUNED) else worker
            kept, seconds = _make_lists(self.lists, searcher, effort)
            each = np.median([_make_lists(one, searcher, effort)[1] for one in self.single_lists])
            speeds = {"lists_per_second": len(self.lists.users) / seconds, "single_lists_per_second": 1 / each}
        marks = {"recall": recall, "full_recall": full, "fresh_recall": fresh, "list_recall": kept}
        return {mark: round(float(value), 6) for mark, value in (marks | speeds).items()}


def truth_of(problem: Problem, queries: slice, axes: np.ndarray | None = None) -> TrueNeighbours:
    own = None if problem.own is None else problem.own[queries]
    return TrueNeighbours.of(along(axes, problem.vectors), along(axes, problem.queries[queries]), own)


def _make_lists(lists: TrueLists, worker: Worker | None, effort: int) -> tuple[float, float]:
    """List recall, and the seconds that it would take in one process. Without a worker, by `recommend`'s own search."""
    seconds = -clock()

    def nearest(queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        nonlocal seconds
        assert worker is not None
        sent = clock()
        ids, scores, searching = worker.call("nearest", queries, k, effort)
        seconds += searching - (clock() - sent)
        return ids, scores

    return lists.kept(through(lists.model, nearest) if worker else lists.model.ranker), seconds + clock()
