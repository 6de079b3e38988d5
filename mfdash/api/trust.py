"""How much each rater weighs, and training again with less trust in some."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mfdash.api import given, lacks
from mfdash.api.recommender import Recommender
from mfdash.api.training import Result
from mfdash.data.ids import as_text
from mfdash.errors import InputError
from mfdash.evaluation.run import Run
from mfdash.evaluation.splits import GIVEN
from mfdash.inspect import trust
from mfdash.models.presets import PRESETS, SOLVER_TERMS, base_of
from mfdash.monitor import Monitor
from mfdash.training import train as training


class Distrusted(NamedTuple):
    result: Result
    items: pd.DataFrame  # item, title, ratings, from suspects[, before, after, change]: the largest moves first
    lists_kept: float  # the share of other users' top ten that stayed


def confidence(recommender: Recommender) -> pd.DataFrame:
    """user, ratings, learned, given, weight, distrusted. Their ratings weigh what was learned times what was given."""
    model, data = recommender.model, recommender.model.data
    lacks.require(model, "confidence")
    data.require_rows()
    users = np.flatnonzero(data.user_counts)
    learned = None if model.rating is None else model.rating.users.confidence
    table = pd.DataFrame({"user": data.users[users], "ratings": data.user_counts[users]})
    table["learned"] = 1.0 if learned is None else learned[users].astype(np.float64)
    table["given"] = np.bincount(data.user, data.weight, len(data.users))[users] / table["ratings"]
    table["weight"] = table["learned"] * table["given"]
    return table.assign(distrusted=table["user"].isin(distrusted(recommender)))


def distrusted(recommender: Recommender) -> pd.Index:
    """The ids of those whom this model was trained to distrust."""
    data = recommender.model.data
    return data.users[:0] if data.distrusted is None else data.distrusted


def obstacle(recommender: Recommender) -> str | None:
    """Why this model can't be trained to distrust anyone, or None if it can."""
    model, name = recommender.model, str(recommender.model.settings.model)
    if lack := lacks.lack(model, "suspects"):
        return lack.why
    if "confidence" not in SOLVER_TERMS[PRESETS[base_of(name, model.data.kind)].solver]:
        return f"{name} weighs all ratings alike, so it can't be retrained to trust some less."
    return None


def distrust(recommender: Recommender, users: Any = None, monitor: Monitor | None = None) -> Distrusted:
    """Train again, with far less weight on the ratings of these users and no others. By default, the suspects."""
    if why := obstacle(recommender):
        raise InputError(why)
    model, data = recommender.model, recommender.model.data
    data.require_rows()
    ids = recommender.suspects()["user"] if users is None else as_text(users)
    places = np.unique(np.array([given.known_user(data, user) for user in ids], int))
    run = recommender.run or Run.of_saved(model)
    settings = replace(run.asked, confidence=True)
    if not run.seconds:  # an opened model's settings are those that tuning chose, and would now switch tuning off
        settings = replace(settings, epochs=None)
    split = None if run.split.holdout == GIVEN else run.split  # a run does not hold test rows that came in a file
    retrained = training.train(trust.distrusting(data, places), settings, split, monitor)
    changed = np.union1d(places, data.users.get_indexer(distrusted(recommender)))
    items, lists_kept = trust.moved(model, retrained.model, changed[changed >= 0])
    items = items.set_axis(data.items[items.index].rename("item")).reset_index()
    return Distrusted(Result(retrained), items, lists_kept)
