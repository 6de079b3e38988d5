import numpy as np
import pandas as pd
import pytest

import mfdash


@pytest.mark.parametrize("biases", [False, True])
@pytest.mark.parametrize("shift", [0, -5])
def test_planted_parts_are_found_and_no_factor_is_negative(shift, biases):
    rng = np.random.default_rng(0)
    users, items = (rng.random((count, 3)) * (rng.random((count, 3)) < 0.6) * 2 for count in (300, 120))
    truth, (user, item) = users @ items.T + shift, np.nonzero(rng.random((300, 120)) < 0.4)
    rows = pd.DataFrame({"user": user, "item": item, "rating": truth[user, item] + rng.normal(0, 0.05, len(user))})
    settings = {"factors": 3, "epochs": 60, "regularization": 0.002, "decay": 0.97, "ranking": "rating"}
    model = mfdash.fit(mfdash.read(rows, kind="ratings"), "nmf", biases=biases, **settings)
    weights = model.model.rating
    assert weights.users.factors.min() == weights.items.factors.min() == 0
    user, item = np.divmod(np.arange(truth.size), 120)
    errors = model.predict(pd.DataFrame({"user": user, "item": item}))["prediction"] - truth.ravel()
    assert np.sqrt(np.mean(errors**2)) < 0.1 * truth.std()
    found = weights.items.factors[model.model.data.items.get_indexer(np.arange(120).astype(str))]
    assert np.corrcoef(items.T, found.T)[:3, 3:].max(axis=1).min() > 0.9
