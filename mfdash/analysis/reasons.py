"""The reason for each entry of a list, in a line: the items of the history that add most to what orders it."""

import numpy as np
import pandas as pd

from mfdash import parallel
from mfdash.analysis.history import Evidence, History
from mfdash.analysis.memo import per_model
from mfdash.analysis.person import Person
from mfdash.analysis.prior import prior_of
from mfdash.analysis.shares import interest_shares, taste_shares
from mfdash.data.dataset import exact
from mfdash.model.fitted import Model

CITED = 2
DISLIKED = 0.5  # an item rated in the lower half of the scale is cited only where it adds twice as much as another
POPULAR = "popular and well liked"
USERS_A_BLOCK = 128


def user_reasons(model: Model, users: np.ndarray, lists: np.ndarray) -> pd.Series:
    """A line for each real entry of these trained-in users' lists, row by row."""
    data, interest = model.data, model.interest
    cited = np.full((*lists.shape, CITED), -1)  # rows of the data
    cut = _middle_of_scale(model)
    if interest is None:
        prior_of(model)  # once, before the threads ask for it

    def fill(start: int, stop: int) -> None:
        block = users[start:stop]
        rows, indptr = data.rows_of(block)
        weights = None if interest is None else interest.emphasis.histories(data, block).data
        item, preference = data.item[rows], _preference(data.value[rows], cut)
        for place in np.flatnonzero(np.diff(indptr)):
            user, own, items = block[place], slice(*indptr[place : place + 2]), lists[start + place]
            if weights is None:
                shares = _rating_shares(model, Person(user, History.of(data, user), np.empty(0), None), items)
            else:
                shares = interest_shares(model, item[own], weights[own], items)
            cited[start + place] = _largest(shares * preference[own, None], rows[own])

    parallel.over(parallel.blocks(len(users), USERS_A_BLOCK), fill)
    strangers = np.append(data.user_counts, 0)[users] == 0
    otherwise = np.where(strangers, np.isin(users, data.user_tags.owner) + 1, 0)
    real = lists >= 0
    return _lines(model, History(data.item, data.value), cited[real], otherwise[np.nonzero(real)[0]])


def person_reasons(model: Model, person: Person, items: np.ndarray) -> pd.Series:
    history = person.history
    if not len(history):
        return _lines(model, history, np.full((len(items), CITED), -1), np.full(len(items), 1 + bool(len(person.tags))))
    if model.interest is None:
        shares = _rating_shares(model, person, items)
    else:
        weights = history.emphasised(model.interest.emphasis, len(model.data.items)).data
        shares = interest_shares(model, history.item, weights, items)
    cited = _largest(shares * _preference(history.value, _middle_of_scale(model))[:, None], np.arange(len(history)))
    return _lines(model, history, cited, np.zeros(len(items), int))


def _rating_shares(model: Model, person: Person, items: np.ndarray) -> np.ndarray:
    shares = np.zeros((len(person.history), len(items)))
    evidence = Evidence.of(model, person.user, person.history)
    shares[~np.isnan(person.history.value)] = taste_shares(model, evidence, person.vector(model)[0], items)[0]
    return shares


@per_model
def _middle_of_scale(model: Model) -> float:
    values = model.data.value
    return float(np.fmin.reduce(values) + np.fmax.reduce(values)) / 2 if model.data.kind == "ratings" else 0.0


def _preference(values: np.ndarray, cut: float) -> np.ndarray:
    return np.where(values < cut, np.float32(DISLIKED), np.float32(1))


def _largest(shares: np.ndarray, names: np.ndarray) -> np.ndarray:
    """For each column, the names of its largest positive rows, then -1."""
    cited, columns = np.empty((shares.shape[1], CITED), int), np.arange(shares.shape[1])
    for place in range(CITED):
        top = shares.argmax(axis=0)
        cited[:, place] = np.where(shares[top, columns] > 0, names[top], -1)
        shares[top, columns] = 0
    return cited


def _lines(model: Model, history: History, cited: np.ndarray, otherwise: np.ndarray) -> pd.Series:
    """`otherwise` picks the line for an entry that cites nothing: it has a history, nothing, or only attributes."""
    ratings = model.data.kind == "ratings"
    crowd = POPULAR if ratings else "popular"
    usual = "well rated by others" if model.interest is None else "the best of what is left"
    lines = pd.Series(pd.array([usual, crowd, f"{crowd} among people like you"], "str").take(otherwise))
    if not (cited >= 0).any():
        return lines
    phrases, rated = [], []
    for rows in cited.T:
        title = pd.Series(model.data.labels.array.take(history.item[rows]))
        codes, values = pd.factorize(history.value[rows], use_na_sentinel=False)
        marks = [f" {value:g}" if ratings and not np.isnan(value) else "" for value in exact(values)]
        phrases.append(title + pd.array(marks, "str").take(codes))
        rated.append(ratings & ~np.isnan(history.value[rows]))
    opening = pd.array(["because you chose ", "because you rated "], "str").take(rated[0].astype(int))
    joint = pd.array([" and chose ", " and rated ", " and "], "str").take(np.where(rated[0] == rated[1], 2, rated[1]))
    second = (joint + phrases[1]).where(cited[:, 1] >= 0, "")
    return (opening + phrases[0] + second).where(cited[:, 0] >= 0, lines)
