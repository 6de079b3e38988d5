"""Print a digest of each preset's test figures, lists and predictions, on data large enough to split over threads."""

import hashlib
import json

import pandas as pd

import mfdash
from mfdash.data.sample import generate
from mfdash.models.presets import PRESETS

data = generate(users=1500, items=300, ratings=90_000).data
pairs = data.frame.drop(columns="value")
digests = {}
for name, preset in PRESETS.items():
    ranking = "rating" if preset.predicts_ratings else "interest"
    penalty = preset.defaults.get("regularization")
    result = mfdash.train(data, name, factors=8, epochs=3, regularization=penalty, ranking=ranking, seed=5)
    tables = (pd.Series(result.metrics), result.model.recommend(), result.model.predict(pairs))
    digests[name] = [hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy()).hexdigest() for table in tables]
print(json.dumps(digests))
