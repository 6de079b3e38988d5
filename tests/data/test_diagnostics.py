import numpy as np
import pytest

from mfdash.data.diagnostics import concerns
from mfdash.data.read import read

WEAKNESSES = {
    "only 400 rows": lambda table: table[:400],
    "of users have only one or two": lambda table: table.assign(user=np.arange(600) // 2),
    "of items have a single user": lambda table: table.assign(item=np.arange(600).clip(40) - np.arange(600) % 2 * 40),
    "2 groups that share nothing": lambda table: table.assign(item=table["item"] + 1000 * (table["user"] % 2)),
    "Every rating is 4": lambda table: table.assign(rating=4),
    "already have every item": lambda table: table.assign(user=np.arange(600) // 6, item=np.arange(600) % 6),
}


def test_sound_data_raises_no_concern(ratings):
    assert concerns(read(ratings())) == []


@pytest.mark.parametrize("words", WEAKNESSES)
def test_each_weakness_is_named(words, ratings):
    assert any(words in concern for concern in concerns(read(WEAKNESSES[words](ratings()), kind="ratings")))
