"""Items without rows beside the others: what they are like, who would want them, and keeping what was learned."""

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.events import DAY
from mfdash.memo import keep, known, remembered
from mfdash.models.basket_learning import basket_scorer
from mfdash.models.histories import Histories
from mfdash.models.new_items import new_item_scorer
from mfdash.models.scorer import Renumbering
from mfdash.models.tfidf import item_terms
from mfdash.recommend.filters import Filters
from mfdash.recommend.similar import best

ACTIVE_DAYS = 90  # an item that a user took so long ago counts half towards how readily they take another
ACTIVITY = 0.3  # the power of that readiness, beside a score that grows with the history already


def is_described(data: Dataset, item: int) -> bool:
    return bool(np.diff(item_terms(data).matrix.indptr[item : item + 2])[0])


def alike_by_terms(data: Dataset, item: int, n: int, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The allowed items whose titles and genres are most like this one's, and their cosines. Ties go to the popular."""
    terms = item_terms(data).matrix
    cosines = np.minimum(terms @ terms[[item]].toarray()[0], 1)
    others = allowed & (cosines > 0) & (np.arange(len(allowed)) != item)
    items, _ = best(cosines.round(5) + 1e-6 * data.item_counts / (1 + data.item_counts.max()), others, n)
    return items, cosines[items]


def with_new(
    data: Dataset, item: int, items: np.ndarray, cosines: np.ndarray, n: int, filters: Filters
) -> tuple[np.ndarray, np.ndarray]:
    """An item's neighbours, ending in the items without rows that were asked for."""
    places = max(filters.rules.new_items or 0, (n - len(items)) * (filters.rules.allow is not None))
    if not places or not filters.new.any():
        return items, cosines
    new, likeness = alike_by_terms(data, item, min(places, n), filters.new)
    return np.append(items[: n - len(new)], new), np.append(cosines[: n - len(new)], likeness)


def interest_in_new(data: Dataset, people: Histories, items: np.ndarray) -> np.ndarray:
    """People by items: a score that compares users, as the logarithm of odds that have no known scale."""
    pairs = np.arange(len(people)).repeat(len(items)), np.tile(items, len(people))
    scores = new_item_scorer(data).scores(people, *pairs).reshape(len(people), len(items))
    return scores + ACTIVITY * np.log(_activity(people.trained)[people.users, None] + 0.01, dtype=np.float32)


def carry_over(old: Dataset, new: Dataset, learn: bool = False) -> None:
    """Let a data set that has grown use what was learned before of baskets and new items."""
    if (scorer := new_item_scorer(old) if learn else known(new_item_scorer, old)) is not None:
        keep(new_item_scorer, new, scorer.for_items(old, new))
    if not learn and (baskets := known(basket_scorer, old)) is not None:
        keep(basket_scorer, new, baskets.for_items(Renumbering.between(old, new), item_terms(new).matrix))


@remembered
def _activity(data: Dataset) -> np.ndarray:
    if data.time is None or not data.has_dates:
        return data.user_counts
    ages = np.maximum((data.now or 0) - data.time, 0) / DAY
    return np.bincount(data.user, 0.5 ** (ages / ACTIVE_DAYS), len(data.users))
