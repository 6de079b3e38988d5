"""Items as points on a plane."""

import numpy as np
from threadpoolctl import threadpool_limits

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.inspect.factors import readable
from mfdash.memo import public
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.weighting import liking_cut
from mfdash.recommend.similar import interest_of, learned_directions

LANDMARKS = 1000
ANCHORS = 3
BANDS = 8  # across and up, for judging what is common in a part of the plane


@public
def embedding(model: Model) -> np.ndarray:
    """t-SNE of the most popular items. Each of the rest is set among its nearest few of those, so size costs little."""
    from sklearn.manifold import TSNE

    vectors, counts = learned_directions(model, "items"), model.data.item_counts
    landmarks = np.argsort(-counts, kind="stable")[: min(LANDMARKS, np.count_nonzero(counts))]
    anchors = vectors[landmarks]
    if len(landmarks) <= ANCHORS or not np.ptp(anchors, axis=0).any() or anchors.shape[1] < 2:
        return np.pad(vectors, ((0, 0), (0, 1)))[:, :2]
    tsne = TSNE(perplexity=min(25, len(landmarks) / 4), max_iter=400, angle=0.7, random_state=0)
    with parallel.serial_blas(), threadpool_limits(1, "openmp"):  # more threads only spin on a busy machine
        spots = tsne.fit_transform(anchors)

    def settle(start: int, stop: int) -> np.ndarray:
        cosines = vectors[start:stop] @ anchors.T
        nearest = np.argpartition(-cosines, ANCHORS, axis=1)[:, :ANCHORS]
        return np.vecmat(np.float32(_softmax(20 * np.take_along_axis(cosines, nearest, 1))), spots[nearest])

    points = np.vstack(parallel.over(parallel.blocks(len(vectors), 2048), settle))
    points += np.random.default_rng(0).normal(0, 0.015 * spots.std(), points.shape)  # or twins would hide each other
    points[landmarks] = spots
    return points


def _softmax(rows: np.ndarray) -> np.ndarray:
    weights = np.exp(rows - rows.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def favourites(model: Model, person: Histories) -> np.ndarray:
    """The items that a person liked, or all of theirs if they liked none."""
    liked = person.pairs.item[~(person.pairs.value <= liking_cut(model.data, model.settings.liked))]
    return liked if len(liked) else person.pairs.item


def place_in_embedding(model: Model, person: Histories) -> np.ndarray:
    """Among the items that point most nearly the way that their favourites do."""
    vectors, items = learned_directions(model, "items"), favourites(model, person)
    central = items[np.argsort(-(vectors[items] @ vectors[items].mean(axis=0)))[:7]]
    return np.median(embedding(model)[central], axis=0)


def place_on_factors(model: Model, space: str, person: Histories) -> np.ndarray:
    """Their score on each readable factor, drawn to the items' scale."""
    found = readable(model, space)
    if space == "rating" and model.predictor is not None:
        vector = model.predictor.user_rows(person)[0, 1:]
    else:
        vector = interest_of(model).queries(person)[0]
    return found.scores(vector) * np.sqrt(np.average(found.loadings**2, axis=0, weights=model.data.item_counts))


def telling_genres(data: Dataset, points: np.ndarray, items: np.ndarray, most: int) -> np.ndarray:
    """For each of these items, the genre of its own that best marks out its part of the plane, or -1.

    Only the `most` commonest genres are used.
    """
    members, genre = data.item_tags.matrix(len(data.items))[items], np.full(len(items), -1)
    common = np.argsort(-members.sum(axis=0), kind="stable")[:most]
    if not len(common) or not len(items):
        return genre
    members = members[:, common].toarray()
    bands = points[items].argsort(axis=0).argsort(axis=0) * BANDS // len(items)
    cell = bands[:, 0] * BANDS + bands[:, 1]
    near = np.column_stack([np.bincount(cell, column, BANDS**2)[cell] for column in members.T])
    telling = np.where(members > 0, near / np.maximum(members.sum(axis=0), 1) ** 0.75, 0)
    return np.where(members.any(axis=1), common[telling.argmax(axis=1)], genre)
