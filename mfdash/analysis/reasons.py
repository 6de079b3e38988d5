"""The reason for each entry of a list, in a line."""

import numpy as np
import pandas as pd

from mfdash.analysis.citations import cite, cite_for
from mfdash.analysis.history import History
from mfdash.analysis.person import Person
from mfdash.data.dataset import exact
from mfdash.model.fitted import Model

CITED = 2
POPULAR = "popular and well liked"


def user_reasons(model: Model, user: np.ndarray, item: np.ndarray, blocked: np.ndarray) -> pd.Series:
    """A line for each pair of a trained-in user and an item."""
    data = model.data
    otherwise = (data.counts_of(user) == 0).astype(int)
    otherwise[otherwise > 0] += np.isin(user[otherwise > 0], data.user_tags.owner)
    return _lines(model, History(data.item, data.value), cite(model, user, item, CITED, blocked).rows, otherwise)


def person_reasons(model: Model, person: Person, items: np.ndarray, blocked: np.ndarray) -> pd.Series:
    if len(person.history):
        cited, otherwise = cite_for(model, person, items, CITED, blocked).rows, 0
    else:
        cited, otherwise = np.full((len(items), CITED), -1), 1 + bool(len(person.tags))
    return _lines(model, person.history, cited, np.full(len(items), otherwise))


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
