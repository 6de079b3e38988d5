"""The items of a history that add most to what orders a list: its interest, or else its predicted rating."""

from typing import NamedTuple

import numpy as np

from mfdash import parallel
from mfdash.analysis import ridge
from mfdash.analysis.history import Evidence, History, item_rows, user_row
from mfdash.analysis.memo import per_model
from mfdash.analysis.person import Person
from mfdash.analysis.prior import prior_of
from mfdash.analysis.shares import interest_shares, taste_shares
from mfdash.model.fitted import Model

USERS_A_BLOCK = 128
DISLIKED = 0.5  # an item rated in the lower half of the scale is cited only where it adds twice as much as another


class Citations(NamedTuple):
    """A row a pair, the largest first. Where too few items add anything, a row ends in -1 and 0."""

    rows: np.ndarray
    shares: np.ndarray


def cite(model: Model, user: np.ndarray, item: np.ndarray, most: int, blocked: np.ndarray | None = None) -> Citations:
    """For pairs of trained-in users and items, in any order. `rows` are rows of the data.

    With `blocked`, a mask of items never to cite, they are for a reason in a line. That also marks down the shares that
    would mislead: that of a disliked item, and that of a rating which the rest of the history already implies.
    """
    model.data.require_rows()
    data, interest, telling = model.data, model.interest, blocked is not None
    found = Citations(np.full((len(user), most), -1), np.zeros((len(user), most), np.float32))
    pairs = np.flatnonzero((data.counts_of(user) > 0) & (item >= 0))
    pairs = pairs[np.argsort(user[pairs], kind="stable")]
    users, starts = np.unique(user[pairs], return_index=True)
    starts = np.append(starts, len(pairs))
    if interest is None:
        prior_of(model)  # once, before the threads ask for it

    def fill(first: int, last: int) -> None:
        rows, indptr = data.rows_of(block := users[first:last])
        weights = None if interest is None else interest.emphasis.histories(data, block).data
        touched = data.item[rows]
        preference = (
            np.ones(len(rows), np.float32) if blocked is None else _worth(model, touched, data.value[rows], blocked)
        )
        for place, one in enumerate(block):
            own, theirs = slice(*indptr[place : place + 2]), pairs[starts[first + place] : starts[first + place + 1]]
            if weights is None:
                shares = _rating_shares(model, one, History.of(data, one), user_row(model, one), item[theirs], telling)
            else:
                shares = interest_shares(model, touched[own], weights[own], item[theirs])
            found.rows[theirs], found.shares[theirs] = _largest(shares * preference[own, None], rows[own], most)

    parallel.over(parallel.blocks(len(users), USERS_A_BLOCK), fill)
    return found


def cite_for(model: Model, person: Person, items: np.ndarray, most: int, blocked: np.ndarray) -> Citations:
    """For the reasons of any one person who has a history. `rows` are rows of that."""
    history = person.history
    if model.interest is None:
        shares = _rating_shares(model, person.user, history, person.vector(model), items, telling=True)
    else:
        weights = history.emphasised(model.interest.emphasis, len(model.data.items)).data
        shares = interest_shares(model, history.item, weights, items)
    return _largest(
        shares * _worth(model, history.item, history.value, blocked)[:, None], np.arange(len(history)), most
    )


def _worth(model: Model, items: np.ndarray, values: np.ndarray, blocked: np.ndarray) -> np.ndarray:
    """As a reason."""
    return np.where(values < _middle_of_scale(model), np.float32(DISLIKED), np.float32(1)) * ~blocked[items]


def _rating_shares(
    model: Model, user: int, history: History, vector: np.ndarray, items: np.ndarray, telling: bool
) -> np.ndarray:
    evidence, shares = Evidence.of(model, user, history), np.zeros((len(history), len(items)))
    rated = taste_shares(model, evidence, vector[0], items)[0]
    if telling:
        penalty = prior_of(model).penalty(len(evidence.rows))
        probes = ridge.solve(evidence.vectors, evidence.confidence, penalty, item_rows(model, items).T)
        left_over = evidence.confidence * (evidence.surprise - evidence.vectors @ vector)
        rated = np.minimum(rated, left_over[:, None] * (evidence.vectors @ probes))
    shares[~np.isnan(history.value)] = rated
    return shares


@per_model
def _middle_of_scale(model: Model) -> float:
    if not model.data.has_rows:
        return 0.0 if model.rating is None else (model.rating.lowest + model.rating.highest) / 2
    values = model.data.value
    return float(np.fmin.reduce(values) + np.fmax.reduce(values)) / 2 if model.data.kind == "ratings" else 0.0


def _largest(shares: np.ndarray, rows: np.ndarray, most: int) -> Citations:
    """`shares` is history by items."""
    if len(shares) < most:
        shares, rows = np.pad(shares, ((0, most - len(shares)), (0, 0))), np.pad(rows, (0, most - len(rows)))
    against, each = np.negative(shares.T, order="C"), np.arange(shares.shape[1])[:, None]
    top = np.argpartition(against, most - 1, axis=1)[:, :most]
    top = top[each, np.argsort(against[each, top], axis=1)]
    largest = -against[each, top]
    return Citations(np.where(largest > 0, rows[top], -1), np.maximum(largest, 0))
