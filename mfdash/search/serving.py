"""A model's lists and neighbours through any index. Seen items, filters and exact scores are handled here, once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mfdash.errors import InputError
from mfdash.memo import remembered
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.scorer import Part, Scorer
from mfdash.models.topn import Lists, top_n_of_pairs
from mfdash.models.vectors import VectorScorer
from mfdash.recommend import similar
from mfdash.recommend.lists import lists_for
from mfdash.search.index import Index, known
from mfdash.search.names import FOR_USER, SIMILAR_ITEMS, SIMILAR_USERS
from mfdash.search.problem import Problem
from mfdash.search.recall import K, TrueNeighbours, list_recall

DEFAULT_RECALL = 0.99
WIDER = 4
CANDIDATES_AT_ONCE = 2**21

Nearest = Callable[[np.ndarray, int], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Indexed(Scorer):
    """Takes its candidates from an index, and scores them as the exact scorer does.

    It asks for enough to cover the items that a user has seen, and asks again for more while a further one could still
    make the list. A user who would need the whole catalogue gets exact search.
    """

    exact: Scorer
    nearest: Nearest
    items: np.ndarray  # the item behind each of the index's vectors

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return self.exact.scores(histories, owner, item)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        return self.exact.parts(histories, owner, item)

    def answers(self, histories: Histories) -> np.ndarray:
        return self.exact.answers(histories)

    @property
    def vectors(self) -> VectorScorer:
        assert self.exact.vectors is not None
        return self.exact.vectors

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        items, scores = lists = Lists.empty(len(histories), n)
        seen, waiting = np.diff(histories.seen.indptr), np.arange(len(histories))
        widths = 2 ** np.ceil(np.log2(seen + 2 * n + 1)).astype(int)  # a few sizes, so that users go in batches
        while len(waiting) and (width := int(widths[waiting].min())) < allowed.sum():
            batch = waiting[widths[waiting] == width][: 1 + CANDIDATES_AT_ONCE // width]
            (items[batch], scores[batch]), settled = self._among_nearest(histories.take(batch), n, allowed, width)
            widths[batch] *= WIDER
            waiting = np.setdiff1d(waiting, batch[settled], assume_unique=True)
        if len(waiting):
            items[waiting], scores[waiting] = self.exact.candidates(histories.take(waiting), n, allowed)
        return lists

    def _among_nearest(self, histories: Histories, n: int, allowed: np.ndarray, width: int) -> tuple[Lists, np.ndarray]:
        """Lists, and for which users no weaker candidate could change them."""
        found, products = self.nearest(self.vectors.queries(histories), width)
        owner, place = np.nonzero((found >= 0) & allowed[self.items[found]])
        item = self.items[found[owner, place]]
        is_new = histories.is_new(owner, item)
        owner, item = owner[is_new], item[is_new]
        lists = top_n_of_pairs(owner, item, self.exact.scores(histories, owner, item), len(histories), n)
        worst = lists.scores[:, -1]
        return lists, np.isfinite(worst) & (worst >= self.exact.ceiling(histories, products[:, -1]))


def through(model: Model, nearest: Nearest) -> Scorer:
    """The model's ranker, searching this in place of all items."""
    return model.ranker.indexed(lambda exact: Indexed(exact, nearest, Problem.of_model(model).rows))


class TrueLists:
    """Some users' real top 10."""

    def __init__(self, model: Model, users: np.ndarray) -> None:
        self.model, self.users = model, users
        self._scores = self.made_by(model.ranker).scores

    def made_by(self, scorer: Scorer) -> Lists:
        return lists_for(scorer, self.model.histories(self.users), K, self.model.data.item_counts > 0)

    def kept(self, scorer: Scorer) -> float:
        """The share that another scorer's lists keep."""
        return list_recall(self.made_by(scorer).scores, self._scores)


def tuned(index: Index, problem: Problem, model: Model | None) -> Index:
    """The index at the least effort that keeps 99% of the true neighbours, and of a model's lists; else its highest."""
    if not problem.measured:
        return index.at(index.adapter.efforts()[-1])
    truth = TrueNeighbours.of(problem.vectors, problem.queries, problem.own)
    lists = TrueLists(model, problem.askers) if model and problem.question == FOR_USER else None
    for effort in index.adapter.efforts():
        index = index.at(effort)
        recall = truth.recalls(index.nearest(truth.queries, truth.asked)[0]).mean()
        if recall >= DEFAULT_RECALL and (
            not lists or lists.kept(through(lists.model, index.nearest)) >= DEFAULT_RECALL
        ):
            break
    return index


def ranker(model: Model, index: Any) -> Scorer:
    """`index` is a name, or an index built for this model."""
    return through(model, _resolve(model, index, FOR_USER).nearest)


def neighbours(
    model: Model, index: Any, position: int, n: int, allowed: np.ndarray, of: str = "items"
) -> tuple[np.ndarray, np.ndarray]:
    """As `similar.neighbours`, through an index. Weights from item to item are looked up, and need none."""
    built = _resolve(model, index, SIMILAR_USERS if of == "users" else SIMILAR_ITEMS)
    width, is_searched = n + 1, of == "users" or model.scorer.similarities(np.array([position])) is None
    while is_searched and width < allowed.sum():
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


@remembered
def _built(model: Model, name: str, question: str) -> Index:
    problem = Problem.of_model(model, question)
    return tuned(Index.build(problem, name), problem, model)
