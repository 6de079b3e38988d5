"""The score that orders a list, for any pair: interest * P(likes)^power, or else the predicted rating."""

from itertools import pairwise

import numpy as np

from mfdash import parallel
from mfdash.analysis.history import all_histories, tags_of
from mfdash.analysis.memo import per_model
from mfdash.analysis.person import Person
from mfdash.analysis.popular import crowd_interest
from mfdash.analysis.ranking import USERS_A_BATCH
from mfdash.data.ids import UNKNOWN
from mfdash.model.fitted import Model, discount
from mfdash.model.interest import RidgeInterest
from mfdash.model.rating import pair_products

CROWD_POWER = 1.0  # of P(likes), for people without a history


def interest_in(model: Model, person: Person) -> np.ndarray | None:
    """A person's interest in every item. None where their list is ordered by rating alone."""
    if not len(person.history):
        return crowd_interest(model, person.tags)
    if model.interest is None:
        return None
    interest = model.interest.item_vectors @ person.interest
    history = person.history.emphasised(model.interest.emphasis, len(interest))
    interest[history.indices] -= history.data * own_terms(model)[history.indices]
    return interest


def person_scores(model: Model, person: Person, items: np.ndarray) -> np.ndarray:
    interest = interest_in(model, person)
    predictions = None if model.rating is None else person.unclipped(model, items)
    power = None if len(person.history) else CROWD_POWER
    return _combined(model, None if interest is None else interest[items], predictions, np.array([person.user]), power)


def pair_scores(model: Model, user: np.ndarray, item: np.ndarray) -> np.ndarray:
    """For trained-in users who have a history."""
    interest = None if model.interest is None else pair_interest(model, user, item)
    predictions = None if model.rating is None else model.rating.unclipped(user, item, model.times(user))
    return _combined(model, interest, predictions, user)


def pair_interest(model: Model, user: np.ndarray, item: np.ndarray) -> np.ndarray:
    """Interest for any pairs. That in an unknown item is 0."""
    data, interest, found = model.data, model.interest, np.zeros(len(user), np.float32)
    assert interest is not None
    pairs = np.flatnonzero(item != UNKNOWN)
    pairs = pairs[np.argsort(user[pairs], kind="stable")]
    users, starts, owner = np.unique(user[pairs], return_index=True, return_inverse=True)
    starts = np.append(starts, len(pairs))
    for first, last in pairwise(parallel.blocks(len(users), USERS_A_BATCH)):
        span = slice(starts[first], starts[last])
        rows, items, batch = owner[span] - first, item[pairs[span]], users[first:last]
        products = pair_products(interest.user_vectors(data, batch), interest.item_vectors, rows, items)
        if isinstance(interest, RidgeInterest):
            products -= interest.emphasis.histories(data, batch).sorted_indices()[rows, items] * own_terms(model)[items]
        found[pairs[span]] = products
    for place in np.flatnonzero(data.counts_of(users) == 0):
        own = pairs[starts[place] : starts[place + 1]]
        found[own] = crowd_interest(model, tags_of(data, users[place]))[item[own]]
    return found


@parallel.serial_blas()
def item_scores(model: Model, item: int) -> np.ndarray:
    """One item's score for every user who does not have it."""
    users = np.arange(len(model.data.users))
    interest = predictions = None
    if isinstance(model.interest, RidgeInterest):
        interest = all_histories(model) @ (
            model.interest.damping * (model.interest.basis @ model.interest.item_vectors[item])
        )
    elif model.interest is not None:
        interest = model.interest.user_factors[users] @ model.interest.item_vectors[item]
    if model.rating is not None:
        predictions = model.rating.unclipped(users, np.full(len(users), item), model.times(users))
    return _combined(model, interest, predictions, users)


@per_model
def own_terms(model: Model) -> np.ndarray:
    """What an item adds to the interest in itself, at a weight of 1. `ridge-svd` leaves that out of repeats."""
    interest = model.interest
    if not isinstance(interest, RidgeInterest):
        return np.zeros(len(model.data.items), np.float32)
    return interest.damping * np.einsum("ij,ij->i", interest.basis, interest.item_vectors)


def _combined(
    model: Model,
    interest: np.ndarray | None,
    predictions: np.ndarray | None,
    users: np.ndarray,
    power: float | None = None,
) -> np.ndarray:
    if interest is None:
        assert predictions is not None
        return predictions
    if predictions is None or model.rating is None or model.liking is None:
        return interest
    lean = model.liking.steepness(model.rating.user_noise(users)) * (predictions - model.liking.cut)
    return np.where(interest > 0, interest * discount(lean, power or model.liking.power), interest)
