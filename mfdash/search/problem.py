"""What is to be searched, and the queries to measure and to learn from."""

from dataclasses import dataclass, replace

import numpy as np

from mfdash.errors import InputError
from mfdash.memo import remembered
from mfdash.models.linear import unit
from mfdash.models.model import Model
from mfdash.models.vectors import VectorScorer
from mfdash.recommend.similar import directions
from mfdash.search.names import (
    COSINE,
    FOR_USER,
    INNER_PRODUCT,
    METRICS,
    QUESTIONS,
    SIMILAR_ITEMS,
    SIMILAR_USERS,
    WITH_VECTORS,
)

QUERIES = 200  # to measure with, and as many again to check the advice
EXAMPLES = 4000
FEWEST_TO_HOLD_OUT = 2000


@dataclass(frozen=True, eq=False)
class Problem:
    """Always a search by inner product: for cosine, the vectors have length 1."""

    question: str  # one of QUESTIONS for a model, or of METRICS for plain vectors
    vectors: np.ndarray
    rows: np.ndarray  # each vector's position among the model's items or users, or in the file
    queries: np.ndarray
    askers: np.ndarray  # the position of the user, item or row behind each query
    measured: int  # the first queries are measured; the rest are kept fresh
    own: np.ndarray | None = None  # for queries that are among the vectors: which, so that it is not counted as found
    examples: np.ndarray | None = None  # other queries, where they are unlike the vectors
    whole: "Problem | None" = None  # where the queries were taken out of the vectors: the problem with them in

    def held_out(self) -> "Problem":
        """Without the queries among the vectors. A graph finds its way to a stored vector more easily than to a new."""
        if self.own is None or len(self.vectors) < FEWEST_TO_HOLD_OUT:
            return self
        vectors, rows = (np.delete(part, self.own, axis=0) for part in (self.vectors, self.rows))
        return replace(self, vectors=vectors, rows=rows, own=None, whole=self)

    @classmethod
    def of_vectors(cls, vectors: np.ndarray, metric: str = COSINE) -> "Problem":
        if metric not in METRICS:
            raise InputError(f"Plain vectors are searched by {' or '.join(METRICS)}, not by {metric!r}.")
        return _among(metric, unit(vectors) if metric == COSINE else vectors, np.arange(len(vectors)))

    @classmethod
    def of_model(cls, model: Model, question: str = FOR_USER) -> "Problem":
        if question not in QUESTIONS:
            raise InputError(f"A model can be asked for {', '.join(QUESTIONS)}, but not for {question!r}.")
        return _of_model(model, question)


def user_queries(model: Model, users: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(_vectors(model).queries(model.histories(users)), np.float32)


def obstacle(model: Model, question: str) -> str:
    """Any model has vectors that say which items or users are alike, but not every one makes its lists from vectors."""
    if question != FOR_USER or model.scorer.vectors is not None:
        return ""
    return (
        f"{model.settings.model} makes its lists without vectors, so no index can speed them up. Ask for "
        f"{SIMILAR_ITEMS} or {SIMILAR_USERS}, which any model can answer, or train {WITH_VECTORS}."
    )


def _vectors(model: Model) -> VectorScorer:
    if (vectors := model.scorer.vectors) is None:
        raise InputError(obstacle(model, FOR_USER))
    return vectors


@remembered
def _of_model(model: Model, question: str) -> Problem:
    data = model.data
    rows = np.flatnonzero(data.user_counts if question == SIMILAR_USERS else data.item_counts)
    if question != FOR_USER:
        return _among(question, directions(model, "users" if question == SIMILAR_USERS else "items")[rows], rows)
    vectors = _vectors(model).item_vectors
    everyone = np.flatnonzero(data.user_counts)
    asked, others = _draw(len(everyone))
    queries, examples = (user_queries(model, everyone[part]) for part in (asked, others))
    vectors = np.ascontiguousarray(vectors[rows], np.float32)
    return Problem(question, vectors, rows, queries, everyone[asked], len(asked) // 2, examples=examples)


def _among(question: str, vectors: np.ndarray, rows: np.ndarray) -> Problem:
    asked, others = _draw(len(vectors))
    examples = vectors[others] if question == INNER_PRODUCT else None
    return Problem(question, vectors, rows, vectors[asked], rows[asked], len(asked) // 2, asked, examples)


def _draw(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Those who ask, and others for an index to learn from. No index is measured on queries that it has seen."""
    order, asked = np.random.default_rng(0).permutation(count), 2 * min(QUERIES, count // 3)
    return order[:asked], order[asked : asked + EXAMPLES]
