"""A model, and the same one as Spark would leave it: with totals and shortlists in place of rows."""

from dataclasses import replace
from functools import cache

import numpy as np

import mfdash
from mfdash.data.dataset import Totals
from mfdash.data.sample import generate
from mfdash.data.tags import Tags
from mfdash.models.presets import PRESETS
from mfdash.recommend.lists import lists_for


@cache
def twins(preset):
    data = generate(1, users=120, items=90, ratings=3000, kind="ratings" if preset == "als" else "events").data
    data = replace(data.with_log(time=None), user_tags=Tags())
    penalty = PRESETS[preset].defaults["regularization"]
    whole = mfdash.fit(data, preset, factors=6, epochs=10, regularization=penalty, ranking="rating")
    liked = data.value > (data.value.mean() if preset == "als" else 0)
    totals = Totals(data.user_counts, data.item_counts, np.bincount(data.item[liked], minlength=len(data.items)))
    bare = replace(data.take(np.empty(0, int)), totals=totals)
    kept = lists_for(whole.model.scorer, whole.model.histories(np.arange(len(data.users))), 40, data.item_counts > 0)
    return whole, mfdash.Recommender(replace(whole.model, data=bare, shortlists=kept.items))
