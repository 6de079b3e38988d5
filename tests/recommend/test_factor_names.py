import numpy as np
import pandas as pd
import pytest

import mfdash
from mfdash.inspect.naming import suggested_names

OTHERS = [
    f"{word} ({1950 + 9 * at})" for at, word in enumerate(["Heat", "Up", "Jaws", "Big", "Ran", "Rope", "Tron", "Elf"])
]


def names(high, genres=None, factors=1, titled=True):
    """Of factors that all have these eight titles at their high end, and are taken by people from one country."""
    ids = [f"i{at}" for at in range(16)]
    rows = pd.DataFrame({"user": [f"u{at}" for at in range(16)], "item": ids})
    items = pd.DataFrame({"item": ids, "title": high + OTHERS, "genres": [genres] * 8 + [genres and "Drama"] * 8})
    users = rows[["user"]].assign(Country=["United Kingdom"] * 8 + ["France"] * 8)
    data = mfdash.read(rows, items.dropna(axis=1) if titled else None, users, kind="events")
    order, users = data.items.get_indexer(ids), data.users.get_indexer(rows["user"])
    loadings, scores = np.zeros((2, 16, factors))
    loadings[order[:8]] = scores[users[:8]] = 1
    return suggested_names(data, loadings, scores, [(order[:8], order[8:])] * factors)


@pytest.mark.parametrize(
    ("high", "genres", "name"),
    [
        (OTHERS, "IMAX|Action", "Action vs Drama"),
        ([f"{title[:-7]} (201{at})" for at, title in enumerate(OTHERS)], "IMAX", "The 2010s vs Drama"),
        ([f"Harry Potter and the {title}" for title in OTHERS], "Fantasy", "Harry Potter vs Drama"),
        ([f"SET OF 3 {title[:-7].upper()} CAKE CASES" for title in OTHERS], None, "Cake Cases"),
        (["Matrix, The (1999)", *OTHERS[1:]], None, "Like “The Matrix”"),
    ],
)
def test_a_name_reads_as_english(high, genres, name):
    assert names(high, genres) == (name,)


def test_without_titles_a_name_tells_who_the_users_are():
    assert names(OTHERS, titled=False) == ("Users whose country is United Kingdom",)


def test_no_two_names_begin_alike():
    assert len({name.partition(" vs ")[0] for name in names(OTHERS, "Action", factors=10)}) == 10
