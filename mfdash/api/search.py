"""Nearest-neighbour indexes from Python: build, save and load one, or compare them all and take advice."""

import io
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any

import numpy as np
import pandas as pd

from mfdash import storage
from mfdash.api import given
from mfdash.api.recommender import Recommender
from mfdash.api.textbook import experiment, textbook_vectors
from mfdash.models.model import Model
from mfdash.monitor import Monitor
from mfdash.recommend.similar import directions
from mfdash.search.advice import Advice, best_trade_offs
from mfdash.search.bench import IndexTimer
from mfdash.search.comparison import IndexComparison, Measurement
from mfdash.search.index import Index, axes_for, known
from mfdash.search.names import (
    COSINE,
    FOR_USER,
    INDEXES,
    METRICS,
    QUESTIONS,
    SIMILAR_ITEMS,
    SIMILAR_USERS,
    USUAL_NEED,
    WITH_VECTORS,
    checked_recall,
)
from mfdash.search.problem import Problem, obstacle, user_queries
from mfdash.search.scaling import MOST_VECTORS, Scaling
from mfdash.search.serving import tuned
from mfdash.search.vectors import MOST_DIMENSIONS, as_vectors, read_vectors
from mfdash.search.worker import Stopped, Worker

__all__ = [
    "FOR_USER",
    "INDEXES",
    "METRICS",
    "MOST_DIMENSIONS",
    "QUESTIONS",
    "SIMILAR_ITEMS",
    "USUAL_NEED",
    "WITH_VECTORS",
    "Advice",
    "Index",
    "IndexComparison",
    "Measurement",
    "Scaling",
    "advise",
    "best_trade_offs",
    "build_index",
    "checked_recall",
    "compare_indexes",
    "load_index",
    "query_for",
    "read_vectors",
    "save_advised",
    "scale_up",
    "side_by_side",
    "textbook",
    "textbook_vectors",
    "why_no_index",
]


def build_index(
    source: Any, name: str, *, question: str | None = None, effort: int | None = None, dimensions: int | None = None
) -> Index:
    """An index of a model's vectors, for `recommend(index=)` or `similar(index=)`, or of an array of vectors.

    `question` is "items-for-user" (the default), "similar-items" or "similar-users" for a model, and "cosine" (the
    default) or "inner-product" for an array. Without `effort`, it takes the least that reaches a recall of 0.99.
    With `dimensions`, it indexes that many leading ones, and re-scores with all.
    """
    problem = problem_of(source, question)
    index = Index.build(problem, known(name), axes_for(problem, dimensions))
    return tuned(index, problem, _model_of(source)) if effort is None else index.at(effort)


def why_no_index(recommender: Recommender, question: str = FOR_USER) -> str:
    """Why no index can answer this question for this model, and what to do instead. Empty where one can."""
    return obstacle(recommender.model, question)


def query_for(recommender: Recommender, id: Any, question: str = FOR_USER) -> np.ndarray:
    """The vector with which a user or an item asks an index's own `search`."""
    model, data = recommender.model, recommender.model.data
    Problem.of_model(model, question)  # refuses a question that a model can't be asked
    if question == SIMILAR_ITEMS:
        return directions(model)[given.known_item(data, id)]
    user = given.known_user(data, id)
    if question == SIMILAR_USERS:
        return directions(model, "users")[user]
    return user_queries(model, np.array([user]))[0]


def load_index(path: storage.Place) -> Index:
    """What `index.save(path)` wrote."""
    return storage.load(path, Index, check=Index.check)


def compare_indexes(
    source: Any,
    names: Sequence[str] = tuple(INDEXES),
    *,
    question: str | None = None,
    dimensions: int | None = None,
    monitor: Monitor | None = None,
) -> IndexComparison:
    """Measure these indexes, and exact search, at every effort. See `.table` and `.failures` of the result."""
    comparison = comparison_of(source, names, question, dimensions)
    carry_out(comparison, monitor)
    return comparison


def advise(comparison: IndexComparison, recall: float = USUAL_NEED, *, single: bool = False) -> Advice:
    """The fastest index and setting that reaches this recall, for batches or for `single` queries."""
    return Advice.of(comparison.results, recall, single)


def save_advised(comparison: IndexComparison, advice: Advice, path: storage.Place) -> None:
    """Build the advised index at the advised effort, and save it for `load_index`."""
    saved = advised_file(comparison, advice)
    assert saved is not None
    with storage.replacing(path) as file:
        file.write(saved)


def hardest_queries(comparison: IndexComparison, results: Sequence[Measurement]) -> dict[int, str]:
    """Each measured query's number and who asks it, beginning with those on which these results missed most."""
    problem = comparison.problem
    misses = sum((1 - comparison.truth.recalls(result.found) for result in results), np.zeros(problem.measured))
    askers = _names(comparison, problem.askers, users=problem.question != SIMILAR_ITEMS)
    return {query: askers[query] for query in np.argsort(-misses, kind="stable").tolist()}


def side_by_side(comparison: IndexComparison, results: Sequence[Measurement], query: int) -> pd.DataFrame:
    """neighbour, score, and for each result's index "found", "missed" or "tied": a row for each true neighbour."""
    problem, truth = comparison.problem, comparison.truth
    neighbours = _names(comparison, problem.rows[truth.ids[query]], users=problem.question == SIMILAR_USERS)
    fates = {result.index: truth.fates(result.found, query) for result in results}
    return pd.DataFrame({"neighbour": neighbours, "score": truth.scores[query]} | fates)


def _names(comparison: IndexComparison, positions: np.ndarray, users: bool) -> list[str]:
    if comparison.model is None:
        return [f"Vector {position}" for position in positions]
    data = comparison.model.data
    return [f"User {user}" for user in data.users[positions]] if users else data.labels[positions].to_list()


def scale_up(
    comparison: IndexComparison, advice: Advice, *, most: int = MOST_VECTORS, monitor: Monitor | None = None
) -> Scaling:
    """At what size an index overtakes exact search, up to `most` vectors. See `.verdict` and `.table` of the result."""
    scaling = Scaling(comparison, advice, most)
    carry_out(scaling, monitor)
    return scaling


def textbook(monitor: Monitor | None = None) -> IndexComparison:
    """Our forest against exact search, on 100,000 Gaussian points."""
    comparison = experiment()
    carry_out(comparison, monitor)
    return comparison


def problem_of(source: Any, question: str | None) -> Problem:
    if isinstance(source, Recommender):
        return Problem.of_model(source.model, question or FOR_USER)
    return Problem.of_vectors(as_vectors(source), question or COSINE)


def comparison_of(source: Any, names: Sequence[str], question: str | None, dimensions: int | None) -> IndexComparison:
    """A comparison that has yet to be carried out."""
    names = [names] if isinstance(names, str) else names
    problem, model = problem_of(source, question), _model_of(source)
    return IndexComparison(problem if model else problem.held_out(), names, dimensions, model)


def _model_of(source: Any) -> Model | None:
    return source.model if isinstance(source, Recommender) else None


def carry_out(work: IndexComparison | Scaling, monitor: Monitor | None = None) -> None:
    """Run to the end, or until the monitor says stop."""
    monitor = monitor or Monitor()
    with suppress(Stopped), closing(work.run(monitor.stop)) as steps:
        for step in steps:
            if step.done is None:
                monitor.wait(step.stage)
            else:
                monitor.stage = step.stage
                monitor.advance(step.done)
        monitor.advance(1)


def advised_file(comparison: IndexComparison, advice: Advice, stop: threading.Event | None = None) -> bytes | None:
    """The bytes that `save_advised` writes. None if it was stopped."""
    choice = advice.choice
    return _index_file(comparison.problem, choice.index, choice.effort, advice.dimensions(comparison), stop)


def build_apart(model: Model, name: str, question: str, dimensions: int | None, stop: threading.Event) -> Index | None:
    """`build_index` for a server: a child process compiles and builds, and can be stopped. None if it was."""
    problem = Problem.of_model(model, question)
    saved = _index_file(problem, name, 1, dimensions, stop)
    return None if saved is None else tuned(storage.load(io.BytesIO(saved), Index), problem, model)


def _index_file(
    problem: Problem, name: str, effort: int, dimensions: int | None, stop: threading.Event | None
) -> bytes | None:
    problem = problem.whole or problem
    with suppress(Stopped), Worker(IndexTimer, stop or threading.Event()) as worker:
        return worker.call("saved", problem, name, axes_for(problem, dimensions), effort)
    return None
