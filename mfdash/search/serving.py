"""A model's lists and neighbours through any index. Seen items, filters and exact scores are handled here, once."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from mfdash.analysis import similar
from mfdash.analysis.memo import per_model
from mfdash.analysis.ranking import Ranker, Tastes
from mfdash.analysis.topn import Skip
from mfdash.errors import InputError
from mfdash.model.fitted import Model, discount
from mfdash.model.rating import pair_products
from mfdash.search.index import Index, known
from mfdash.search.names import FOR_USER, SIMILAR_ITEMS, SIMILAR_USERS
from mfdash.search.problem import Problem, user_queries
from mfdash.search.recall import K, Truth, list_recall

DEFAULT_RECALL = 0.99
WIDER = 4
CANDIDATES_AT_ONCE = 2**21

Nearest = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]


class IndexedRanker(Ranker):
    """Ranks an index's candidates as `Ranker` ranks all items.

    It asks for enough to cover the items that a user has seen, and asks again for more while a further one could still
    make the list. A user who would need the whole catalogue gets exact search.
    """

    def __init__(self, model: Model, nearest: Nearest, allowed: np.ndarray | None = None) -> None:
        super().__init__(model, allowed)
        self._nearest, self._items = nearest, Problem.of_model(model).rows

    def rank(self, tastes: Tastes, n: int) -> tuple[np.ndarray, np.ndarray]:
        count = len(user_queries(tastes))
        items, scores = np.empty((count, n), np.int32), np.empty((count, n), np.float32)
        seen = np.zeros(count) if tastes.seen is None else np.diff(tastes.seen.indptr)
        widths = 2 ** np.ceil(np.log2(seen + 2 * n + 1)).astype(int)  # a few sizes, so that users go in batches
        waiting = np.arange(count)
        while len(waiting) and (width := int(widths[waiting].min())) < self.allowed.sum():
            batch = waiting[widths[waiting] == width][: 1 + CANDIDATES_AT_ONCE // width]
            items[batch], scores[batch], settled = self._among_candidates(_some(tastes, batch), n, width)
            widths[batch] *= WIDER
            waiting = np.setdiff1d(waiting, batch[settled], assume_unique=True)
        if len(waiting):
            items[waiting], scores[waiting] = super().rank(_some(tastes, waiting), n)
        return items, scores

    def _among_candidates(self, tastes: Tastes, n: int, width: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Lists, their scores, and for which users no weaker candidate could change them."""
        found, scores = self._nearest(user_queries(tastes), width)
        items, ceiling = self._items[found], scores[:, -1].copy()
        usable = (found >= 0) & self.allowed[items]
        if tastes.seen is not None:
            keys = np.arange(len(items)) * len(self.allowed)
            usable &= ~np.isin(keys[:, None] + items, np.repeat(keys, np.diff(tastes.seen.indptr)) + tastes.seen.ids)
        if tastes.interest is None:
            rating = self.model.rating
            assert rating is not None and tastes.offset is not None
            moved = rating.item_bias_at(tastes.time) - rating.items.bias
            scores += moved[items] + tastes.offset[:, None]
            ceiling += moved.max() + tastes.offset
        elif odds := self.odds(tastes):
            row, place = np.nonzero(usable & (scores > 0))
            item = items[row, place]
            rating_part = pair_products(odds.users, odds.items, row, item) + odds.bias[item]
            scores[row, place] *= discount(odds.offset[row] + odds.steepness[row] * rating_part, odds.power)
        scores[~usable] = -np.inf
        best = np.argsort(-scores, axis=1, kind="stable")[:, :n]
        items, scores = (np.take_along_axis(part, best, axis=1) for part in (items, scores))
        return items, scores, np.asarray((np.isfinite(scores) & (scores >= ceiling[:, None])).all(axis=1))


def _some(tastes: Tastes, rows: np.ndarray) -> Tastes:
    parts = {name: part[rows] for name, part in vars(tastes).items() if isinstance(part, np.ndarray)}
    if tastes.seen is None:
        return replace(tastes, **parts)
    indptr, ids = tastes.seen
    seen = sparse.csr_array((np.ones(len(ids), bool), ids, indptr), (len(indptr) - 1, ids.max(initial=0) + 1))[rows]
    return replace(tastes, **parts, seen=Skip(seen.indptr, seen.indices))


class TrueLists:
    """Some users' real top 10."""

    def __init__(self, model: Model, users: np.ndarray) -> None:
        self.model, self.users = model, users
        self._scores = Ranker(model).lists(users, K)[1]

    def kept(self, ranker: Ranker) -> float:
        """The share that another ranker's lists keep."""
        return list_recall(ranker.lists(self.users, K)[1], self._scores)


def tuned(index: Index, problem: Problem, model: Model | None) -> Index:
    """The index at the least effort that keeps 99% of the true neighbours, and of a model's lists; else its highest."""
    if not problem.measured:
        return index.at(index.adapter.efforts()[-1])
    truth = Truth.of(problem.vectors, problem.queries, problem.own)
    lists = TrueLists(model, problem.askers) if model and problem.question == FOR_USER else None
    for effort in index.adapter.efforts():
        index = index.at(effort)
        recall = truth.recalls(index.nearest(truth.queries, truth.asked)[0]).mean()
        if recall >= DEFAULT_RECALL and (
            not lists or lists.kept(IndexedRanker(lists.model, index.nearest)) >= DEFAULT_RECALL
        ):
            break
    return index


def ranker(model: Model, index: Any, allowed: np.ndarray | None = None) -> Ranker:
    """`index` is a name, or an index built for this model."""
    return IndexedRanker(model, _resolve(model, index, FOR_USER).nearest, allowed)


def neighbours(
    model: Model, index: Any, position: int, n: int, allowed: np.ndarray, of: str = "items"
) -> tuple[np.ndarray, np.ndarray]:
    """As `similar.neighbours`, through an index."""
    built = _resolve(model, index, SIMILAR_USERS if of == "users" else SIMILAR_ITEMS)
    width = n + 1
    while width < allowed.sum():
        (ids,), (cosines,) = built.search(similar.directions(model, of)[position], width)
        usable = (ids >= 0) & (ids != position) & allowed[ids]
        if usable.sum() >= n:
            return ids[usable][:n], np.clip(cosines[usable][:n], -1, 1)
        width *= WIDER
    return similar.neighbours(model, position, n, allowed, of)


def _resolve(model: Model, index: Any, question: str) -> Index:
    if not isinstance(index, Index):
        return _built(model, known(index), question)
    if index.question != question:
        raise InputError(f"This index answers {index.question}. Build one with question={question!r}.")
    problem = Problem.of_model(model, question)
    sample = slice(None, None, 1 + len(problem.rows) // 100)
    if not (
        index.vectors.shape == problem.vectors.shape
        and np.array_equal(index.rows, problem.rows)
        and np.allclose(index.vectors[sample], problem.vectors[sample], 1e-4, 1e-6)
    ):
        raise InputError("This index was built for another model. Build one for this model.")
    return index


@per_model
def _built(model: Model, name: str, question: str) -> Index:
    problem = Problem.of_model(model, question)
    return tuned(Index.build(problem, name), problem, model)
