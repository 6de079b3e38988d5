"""Finished lists: the ranker's, with repeats merged in, variety applied, and the crowd's for people without history."""

from typing import NamedTuple

import numpy as np

from mfdash import parallel
from mfdash.analysis.filters import Filters
from mfdash.analysis.person import Person
from mfdash.analysis.ranking import USERS_A_BATCH, Ranker
from mfdash.analysis.scoring import pair_scores, person_scores
from mfdash.analysis.variety import pool_size, varied
from mfdash.model.fitted import Model


class Lists(NamedTuple):
    """A row a person, best first. A short list ends in -1 and -inf."""

    items: np.ndarray
    scores: np.ndarray


class Standing(NamedTuple):
    """Where one item stands for one person."""

    rank: int  # among the items that qualify, were it one of them, before variety is applied
    among: int
    score: float
    barred: list[str]  # why it can't be in their list


def person_list(ranker: Ranker, person: Person, n: int, filters: Filters) -> Lists:
    model, history = ranker.model, person.history
    size = pool_size(n, filters.variety)
    if not len(history):
        items = np.flatnonzero(ranker.allowed)
        found = best_of(np.zeros(len(items), int), items, person_scores(model, person, items), 1, size)
    else:
        found = Lists(*ranker.rank(person.tastes(model), size))
        if filters.seen:
            scores = person_scores(model, person, history.item)
            found = _with_repeats(found, ranker.allowed, np.zeros(len(history), int), history.item, scores)
    return Lists(*varied(model, *found, n, filters.variety))


def user_lists(ranker: Ranker, users: np.ndarray, n: int, filters: Filters) -> Lists:
    model, data = ranker.model, ranker.model.data
    lists = Lists(np.empty((len(users), n), np.int32), np.empty((len(users), n), np.float32))
    has_history = data.counts_of(users) > 0
    known = np.flatnonzero(has_history)
    step = USERS_A_BATCH if filters.seen or filters.variety else max(1, len(known))
    for start in range(0, len(known), step):
        places = known[start : start + step]
        found = Lists(*ranker.lists(users[places], pool_size(n, filters.variety)))
        if filters.seen and data.has_rows:
            rows, indptr = data.rows_of(users[places])
            owner, item = np.repeat(np.arange(len(places)), np.diff(indptr)), data.item[rows]
            found = _with_repeats(found, ranker.allowed, owner, item, pair_scores(model, data.user[rows], item))
        lists.items[places], lists.scores[places] = varied(model, *found, n, filters.variety)
    strangers, which = np.unique(users[~has_history], return_inverse=True)
    if len(strangers):
        crowd = [person_list(ranker, Person.trained(model, user), n, filters) for user in strangers]
        lists.items[~has_history], lists.scores[~has_history] = (
            np.vstack(part)[which] for part in zip(*crowd, strict=True)
        )
    return lists


@parallel.serial_blas()
def standing(model: Model, person: Person, item: int, filters: Filters) -> Standing:
    rules = filters.rules(model.data)
    if not filters.seen:
        rules["They already have it."] = ~np.isin(np.arange(len(model.data.items)), person.history.item)
    rivals = np.logical_and.reduce(list(rules.values()))
    rivals[item] = True
    scores = person_scores(model, person, np.arange(len(rivals)))
    barred = [reason for reason, passes in rules.items() if not passes[item]]
    return Standing(1 + int(np.sum(scores[rivals] > scores[item])), int(rivals.sum()), float(scores[item]), barred)


def best_of(owner: np.ndarray, ids: np.ndarray, scores: np.ndarray, owners: int, n: int) -> Lists:
    """The n best ids of each owner."""
    order = np.lexsort((-scores, owner))
    place = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
    order, place = order[place < n], place[place < n]
    lists = Lists(np.full((owners, n), -1, np.int32), np.full((owners, n), -np.inf, np.float32))
    lists.items[owner[order], place], lists.scores[owner[order], place] = ids[order], scores[order]
    return lists


def _with_repeats(found: Lists, allowed: np.ndarray, owner: np.ndarray, item: np.ndarray, scores: np.ndarray) -> Lists:
    owners, n = found.items.shape
    enters = allowed[item] & (scores > found.scores[owner, -1])
    return best_of(
        np.append(np.repeat(np.arange(owners), n), owner[enters]),
        np.append(found.items, item[enters]),
        np.append(found.scores, scores[enters]),
        owners,
        n,
    )
