"""The evidence put together, and what follows from acting on it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mfdash.data.dataset import DISTRUSTED_WEIGHT, Dataset
from mfdash.errors import InputError
from mfdash.inspect.biases import typical_ratings
from mfdash.inspect.trust import habits
from mfdash.inspect.trust.campaigns import campaign
from mfdash.inspect.trust.consensus import Consensus
from mfdash.memo import remembered
from mfdash.models.model import Model
from mfdash.recommend.lists import lists_for

WORTH_SAYING = 0.25


@remembered
def suspects(model: Model) -> pd.DataFrame:
    return suspects_in(model.data)


def suspects_in(data: Dataset) -> pd.DataFrame:
    """user, ratings, strength, suspicion and evidence, the strongest first; indexed by position."""
    if data.kind != "ratings":
        raise InputError("Cheats are told by their ratings, and this data holds events.")
    crowd = Consensus(data.rated())
    signs = [sign(crowd) for sign in (habits.constant, habits.erratic, habits.obscure, habits.burst)]
    oddness = np.sum([sign.strength for sign in signs], axis=0)
    signs = [campaign(crowd, True, oddness), campaign(crowd, False, oddness), *signs]
    strengths = np.array([sign.strength for sign in signs])
    total = strengths.sum(axis=0)
    users = np.flatnonzero(total >= 1)
    users = users[np.argsort(-total[users], kind="stable")]

    def evidence(user: int) -> str:
        telling = [
            signs[at] for at in np.argsort(-strengths[:, user], kind="stable") if strengths[at, user] >= WORTH_SAYING
        ]
        text = "; ".join(sign.describe(user) for sign in telling)
        return f"{text[:1].upper()}{text[1:]}."

    columns = {
        "user": data.users[users],
        "ratings": crowd.data.user_counts[users],
        "strength": total[users],
        "suspicion": pd.array([signs[at].name for at in strengths[:, users].argmax(axis=0)], "str"),
        "evidence": pd.array([evidence(user) for user in users.tolist()], "str"),
    }
    return pd.DataFrame(columns, users)


def distrusting(data: Dataset, users: np.ndarray) -> Dataset:
    """The same rows, with far less confidence in these users'. Anyone else who was distrusted is trusted again."""
    factor = np.ones(len(data.users) + 1)  # the last is for anonymous rows
    if data.distrusted is not None:
        factor[:-1][data.users.isin(data.distrusted)] /= DISTRUSTED_WEIGHT
    factor[users] *= DISTRUSTED_WEIGHT
    weight = factor[data.log.user] * (1 if data.log.weight is None else data.log.weight)
    return replace(data.with_log(weight=weight.astype(np.float32)), distrusted=data.users[users])


class Moved(NamedTuple):
    items: pd.DataFrame  # title, ratings, from suspects, before, after, change: the largest moves first
    lists_kept: float  # the share of other users' top ten that stayed


def moved(before: Model, after: Model, users: np.ndarray) -> Moved:
    """What retraining without trust in these users did to the items that they rated, and to everyone else's lists."""
    data = before.data
    theirs = np.bincount(data.item[data.rows_of(users)[0]], minlength=len(data.items))
    table = pd.DataFrame({"title": data.labels, "ratings": data.item_counts, "from suspects": theirs})
    if before.rating is not None and after.rating is not None:
        old, new = typical_ratings(before), typical_ratings(after)
        table = table.assign(before=old, after=new, change=new - old)
        # A thinly rated item moves easily, and matters little.
        weight = np.abs(new - old) * np.sqrt(np.minimum(theirs, 10) * np.minimum(data.item_counts, 20))
        table = table.iloc[np.argsort(-weight, kind="stable")]
    others = np.random.default_rng(0).permutation(np.setdiff1d(np.flatnonzero(data.user_counts), users))[:500]
    old, new = (
        lists_for(model.ranker, model.histories(others), 10, data.item_counts > 0).items for model in (before, after)
    )
    kept = (old[:, :, None] == new[:, None, :]).any(axis=2)[old >= 0]
    return Moved(table[table["from suspects"] > 0], float(kept.mean()) if len(kept) else 1.0)
