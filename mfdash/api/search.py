"""Nearest-neighbour indexes from Python: build, save and load one, or compare them all and take advice."""

import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any

import numpy as np

from mfdash import storage
from mfdash.api import given
from mfdash.api.recommender import Recommender
from mfdash.models.model import Model
from mfdash.monitor import Monitor
from mfdash.recommend.similar import directions
from mfdash.search.advice import Advice
from mfdash.search.bench import IndexTimer
from mfdash.search.comparison import IndexComparison
from mfdash.search.index import Index, axes_for, known
from mfdash.search.names import COSINE, FOR_USER, INDEXES, SIMILAR_ITEMS, SIMILAR_USERS, USUAL_NEED
from mfdash.search.problem import Problem, user_queries
from mfdash.search.scaling import MOST_VECTORS, Scaling
from mfdash.search.serving import tuned
from mfdash.search.textbook import experiment, textbook_vectors
from mfdash.search.vectors import as_vectors, read_vectors
from mfdash.search.worker import Stopped, Worker

__all__ = [
    "advise",
    "build_index",
    "compare_indexes",
    "load_index",
    "query_for",
    "read_vectors",
    "scale_up",
    "textbook",
    "textbook_vectors",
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


def index_file(
    problem: Problem, name: str, effort: int, dimensions: int | None, stop: threading.Event | None = None
) -> bytes | None:
    """The bytes of a saved index, built in a child process. None if it was stopped."""
    problem = problem.whole or problem
    with suppress(Stopped), Worker(IndexTimer, stop or threading.Event()) as worker:
        return worker.call("saved", problem, name, axes_for(problem, dimensions), effort)
    return None
