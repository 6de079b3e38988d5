from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

import mfdash
from mfdash.data.sample import generate


@pytest.fixture(scope="session")
def awkward():
    return ["M*A*S*H", "$5 or $6", "<b>x</b>", "![](x.png)", "=1+1", "</style><img src=x>", "\x1b[31m"]


@pytest.fixture(scope="session")
def little(awkward):
    """A small data set whose titles, genres, user ids and name are all awkward."""

    @cache
    def make(kind="ratings"):
        data = generate(1, users=120, items=90, ratings=3000, kind=kind).data
        titles = pd.Index([f"{awkward[place % len(awkward)]} {place}" for place in range(len(data.items))])
        genres = replace(data.item_tags, names="<i>" + data.item_tags.names)
        data = replace(data, titles=titles, users="<u>person-" + data.users, item_tags=genres, name="<s>films")
        return data.take((data.user != 5) & (data.item != 5))  # ids that are known only from a side file

    return make


@pytest.fixture(scope="session")
def result(little):
    return mfdash.train(little(), epochs=20)
