"""Similar items and users, by cosine."""

import numpy as np

from mfdash import parallel
from mfdash.analysis.history import all_histories
from mfdash.analysis.memo import per_model
from mfdash.analysis.norms import unit
from mfdash.model.fitted import Model
from mfdash.model.interest import RidgeInterest

LEADING = 64  # of `ridge-svd`'s factors: the later ones tell single items apart, and say little about kinship
GENRE_WEIGHT = 0.7  # gives genres, where there are any, a third of the say in which items are alike
MOST_GENRES = 32


@per_model
def interest_space(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Users' and items' interest vectors; under `ridge-svd`, their leading factors."""
    interest, users = model.interest, np.arange(len(model.data.users))
    assert interest is not None
    if isinstance(interest, RidgeInterest):
        added = interest.damping[:, None] * interest.basis[:, :LEADING]
        return parallel.product(all_histories(model), added), interest.item_vectors[:, :LEADING]
    return interest.user_factors[users], interest.item_vectors


def directions(model: Model, of: str = "items") -> np.ndarray:
    """The unit vectors whose cosine is the similarity: a row for each id, of zeros for an id without rows."""
    return _directions(model, of)


@per_model
def _directions(model: Model, of: str) -> np.ndarray:
    learned, tags = learned_directions(model, of), model.data.item_tags
    if of == "users" or not len(tags):
        return learned
    sizes = np.bincount(tags.tag, minlength=len(tags))
    common = np.argsort(-sizes, kind="stable")[:MOST_GENRES]
    genres = tags.matrix(len(learned))[:, common].toarray() * np.log1p(
        len(learned) / (1 + sizes[common]), dtype=np.float32
    )
    return unit(np.hstack([learned, GENRE_WEIGHT * unit(genres) * (model.data.item_counts > 0)[:, None]]))


@per_model
def learned_directions(model: Model, of: str) -> np.ndarray:
    """Interest and rating vectors side by side, with an equal say."""
    counts, side = (model.data.user_counts, 0) if of == "users" else (model.data.item_counts, 1)
    spaces = []
    if model.interest is not None:
        spaces.append(interest_space(model)[side])
    if model.rating is not None:
        spaces.append((model.rating.users, model.rating.items)[side].factors[:-1])
    return unit(np.hstack([unit(space) for space in spaces]) * (counts > 0)[:, None])


@parallel.serial_blas()
def neighbours(
    model: Model, position: int, n: int, allowed: np.ndarray, of: str = "items"
) -> tuple[np.ndarray, np.ndarray]:
    """The n allowed items or users most like this one, and their cosines."""
    vectors = directions(model, of)
    others = allowed & (np.arange(len(allowed)) != position)
    return best(np.clip(vectors @ vectors[position], -1, 1), others, n)


def best(scores: np.ndarray, allowed: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the n highest allowed scores, and those scores."""
    places = np.flatnonzero(allowed)
    if len(places) > n > 0:
        places = places[scores[places] >= np.partition(scores[places], -n)[-n]]
    places = places[np.argsort(-scores[places], kind="stable")[:n]]
    return places, scores[places]
