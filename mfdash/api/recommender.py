"""The object that `fit` and `load` return."""

from typing import Any

import numpy as np
import pandas as pd

from mfdash import storage
from mfdash.analysis.popular import popularity
from mfdash.analysis.ranking import Ranker
from mfdash.data.ids import as_text, encode
from mfdash.model.fitted import Model


class Recommender:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        data, rating = self.model.data, self.model.rating
        assert rating is not None
        user, item = encode(data.users, pairs["user"]), encode(data.items, pairs["item"])
        time = self.model.times(user)
        if time is not None and "time" in pairs:
            from mfdash.data.times import as_seconds

            time = as_seconds(pairs["time"])
        prediction, low, high = rating.interval(user, item, time)
        return pairs.assign(prediction=prediction, low=low, high=high)

    def recommend(self, users: Any = None, n: int = 10) -> pd.DataFrame:
        data = self.model.data
        names = data.users[data.user_counts > 0] if users is None else as_text(users).unique()
        places = encode(data.users, names)
        items, scores = Ranker(self.model).lists(places, n)
        unknown = np.append(data.user_counts, 0)[places] == 0
        if unknown.any():
            popular = popularity(self.model)
            best = np.argsort(-popular)[:n]
            items[unknown, : len(best)], scores[unknown, : len(best)] = best, popular[best]
        row, place = np.nonzero(items >= 0)
        item = items[row, place]
        return pd.DataFrame(
            {
                "user": names[row],
                "rank": place + 1,
                "item": data.items[item],
                "title": data.labels[item],
                "score": scores[row, place],
                "note": np.where(unknown[row], "unknown user", ""),
            }
        )

    def save(self, path: storage.Place) -> None:
        storage.save(self.model, path)


def load(path: storage.Place) -> Recommender:
    return Recommender(storage.load(path, Model))
