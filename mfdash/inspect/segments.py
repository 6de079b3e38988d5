"""Groups of users by taste: k-means on the directions of their interest vectors, named after what sets each apart."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.data.ids import shortened
from mfdash.memo import remembered
from mfdash.models.linear import unit
from mfdash.models.model import Model
from mfdash.models.tfidf import item_terms
from mfdash.recommend.similar import interest_space

USUAL_COUNT, MOST_SEGMENTS, USERS_A_SEGMENT = 8, 30, 10
FACTORS = 24
CLUSTERED, MAPPED = 20_000, 1500  # users
TYPICAL = 5
TELLING = 1.25  # a segment must take a term's items this many times as often as everyone does
FILLERS = ("the", "and", "with", "for", "set", "pack", "from")


@dataclass(frozen=True, eq=False)
class Segments:
    """The largest first."""

    names: list[str]
    member: np.ndarray  # each user's segment, or -1 for one without a history
    typical: list[np.ndarray]  # the items that set each apart
    corners: np.ndarray  # where each lies on the map
    mapped: np.ndarray  # some users
    places: np.ndarray  # and where they lie


@remembered
@parallel.serial_blas()
def segments(model: Model, count: int | None = None) -> Segments:
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    data, rng = model.data, np.random.default_rng(0)
    data.require_rows()
    users = np.flatnonzero(data.user_counts)
    tastes = unit(interest_space(model)[0][users, :FACTORS])
    tastes = unit(tastes - tastes.mean(axis=0))
    sample = rng.permutation(len(users))[:CLUSTERED]
    count = count or min(USUAL_COUNT, max(2, len(users) // USERS_A_SEGMENT))
    count = min(count, len(np.unique(tastes[sample].round(4), axis=0)))
    with threadpool_limits(1, "openmp"):  # the order of its sums, and so its result, would follow the threads
        centres = unit(KMeans(count, n_init=4, random_state=0).fit(tastes[sample]).cluster_centers_)
    sizes = np.bincount((tastes @ centres.T).argmax(axis=1), minlength=count)
    centres = centres[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
    likeness, member = tastes @ centres.T, np.full(len(data.users), -1)
    member[users] = likeness.argmax(axis=1)
    # Each user has an equal say, however much they take.
    says = 1 / data.user_counts[data.user]
    taken = sparse.csr_array((says, (member[data.user], data.item)), (len(centres), len(data.items))).toarray()
    typical = [row[:TYPICAL] for row in _telling(taken, 1)]
    corners, shown = _corners(centres), sample[:MAPPED]
    places = special.softmax(5 * likeness[shown], axis=1) @ corners + rng.normal(0, 0.025, (len(shown), 2))
    return Segments(_names(data, taken, typical), member, typical, corners, users[shown], places)


def _telling(amounts: np.ndarray, lift: float) -> list[np.ndarray]:
    """For each row, the columns of which it has over `lift` times its share, by what each adds to its divergence."""
    own = amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-30)
    usual = amounts.sum(axis=0) / max(amounts.sum(), 1e-30)
    gains = special.rel_entr(own, usual) * (own >= lift * usual)
    return [np.argsort(-row, kind="stable")[: np.count_nonzero(row > 0)] for row in gains]


def _names(data: Dataset, taken: np.ndarray, typical: list[np.ndarray]) -> list[str]:
    """Two genres or words of titles; without any, a typical item. No two are alike."""
    matrix, terms = item_terms(data)
    is_genre = np.asarray(terms.isin(data.item_tags.names))
    readable = is_genre | np.asarray((terms.str.len() > 2) & terms.str.isalpha() & ~terms.isin(FILLERS))
    names: list[str] = []
    for number, telling in enumerate(_telling(taken @ matrix.sign(), TELLING)):
        best = telling[readable[telling]][:6]
        best = best[np.argsort(~is_genre[best], kind="stable")]
        words = pd.Index([terms[at] if is_genre[at] else terms[at].capitalize() for at in best], dtype="str")
        words = words[~words.str.casefold().str.removesuffix("s").duplicated()].to_list()
        choices = [" & ".join([words[0], other]) for other in words[1:]] or words
        choices += [f"Fans of {shortened(title, 32)}" for title in data.labels[typical[number]]]
        names.append(next((name for name in choices if name not in names), f"Segment {number + 1}"))
    return names


def _corners(centres: np.ndarray) -> np.ndarray:
    """Around a circle, with like segments side by side."""
    left = np.pad(np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[0], ((0, 0), (0, 1)))
    angles = 2 * np.pi * np.arctan2(left[:, 1], left[:, 0]).argsort().argsort() / len(centres)
    return np.column_stack([np.cos(angles), np.sin(angles)])
