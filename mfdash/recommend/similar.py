"""Similar items and users, by cosine."""

import numpy as np

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.memo import public, remembered
from mfdash.models.linear import unit
from mfdash.models.model import Model
from mfdash.models.ridge_svd import LEADING, RidgeSvd
from mfdash.models.scorer import CELLS_A_BLOCK
from mfdash.models.spectrum import decompose
from mfdash.models.topn import Lists, top_n_of_pairs
from mfdash.models.vectors import VectorScorer
from mfdash.models.weighting import Weighting
from mfdash.recommend.lists import PEOPLE_A_BATCH

UNRELATED = "nobody has this item beside another: popular items"
GENRE_WEIGHT = 0.7  # gives genres, where there are any, a third of the say in which items are alike
MOST_GENRES = 32


@remembered
def interest_space(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Users' and items' leading interest vectors."""
    leading, everyone = interest_of(model).leading, np.arange(len(model.data.users))
    batches = np.split(everyone, range(PEOPLE_A_BATCH, len(everyone), PEOPLE_A_BATCH))
    return np.vstack([leading.queries(model.histories(batch)) for batch in batches]), leading.item_vectors


@remembered
def interest_of(model: Model) -> VectorScorer:
    """A model that has no vectors of its own tells what is alike by an SVD of who chose what."""
    if model.interest is not None:
        return model.interest
    return _decomposed(model.data)


@public
def _decomposed(data: Dataset) -> RidgeSvd:
    return RidgeSvd.of(decompose(data, LEADING, 0.0, Weighting(), seed=0), LEADING, 0.3, 0.0, Weighting())


def has_rating_factors(model: Model) -> bool:
    return model.rating is not None and bool(model.rating.items.factors.any())


def directions(model: Model, of: str = "items") -> np.ndarray:
    """The unit vectors whose cosine is the similarity: a row for each id, of zeros for an id without rows."""
    return _directions(model, of)


@remembered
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


@remembered
def learned_directions(model: Model, of: str) -> np.ndarray:
    """Interest and rating vectors side by side, with an equal say."""
    counts, side = (model.data.user_counts, 0) if of == "users" else (model.data.item_counts, 1)
    spaces = []
    if model.interest is not None or not has_rating_factors(model):
        spaces.append(interest_space(model)[0] if of == "users" else interest_of(model).leading.item_vectors)
    if model.rating is not None:
        spaces.append((model.rating.users, model.rating.items)[side].factors[:-1])
    return unit(np.hstack([unit(space) for space in spaces]) * (counts > 0)[:, None])


@parallel.serial_blas()
def neighbours(
    model: Model, position: int, n: int, allowed: np.ndarray, of: str = "items"
) -> tuple[np.ndarray, np.ndarray]:
    """The n allowed items or users most like this one, and their cosines, or the model's own weights."""
    others = allowed & (np.arange(len(allowed)) != position)
    if of == "items" and (rows := model.scorer.similarities(np.array([position]))) is not None:
        weights = rows.toarray()[0]
        return best(weights, others & (weights > 0), n)
    vectors = directions(model, of)
    return best(np.clip(vectors @ vectors[position], -1, 1), others, n)


def heaviest(model: Model, n: int, allowed: np.ndarray) -> Lists | None:
    """Every item's `neighbours`, where those go by the model's own weights."""
    lists, everything = Lists.empty(len(allowed), n), np.arange(len(allowed))
    for items in np.split(everything, parallel.blocks(len(allowed), 1 + CELLS_A_BLOCK // len(allowed))[1:-1]):
        if (rows := model.scorer.similarities(items)) is None:
            return None
        links = rows.sorted_indices().tocoo()
        kept = (links.data > 0) & allowed[links.col] & (links.col != items[links.row])
        found = top_n_of_pairs(links.row[kept], links.col[kept], links.data[kept], len(items), n)
        lists.items[items], lists.scores[items] = found
    return lists


def is_related(model: Model, item: int) -> bool:
    """Whether the model knows anything that could make another item like this one."""
    return bool(directions(model)[item].any())


def best(scores: np.ndarray, allowed: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the n highest allowed scores, and those scores."""
    places = np.flatnonzero(allowed)
    if len(places) > n > 0:
        places = places[scores[places] >= np.partition(scores[places], -n)[-n]]
    places = places[np.argsort(-scores[places], kind="stable")[:n]]
    return places, scores[places]
