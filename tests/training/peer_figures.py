"""One small case of lists and predictions, and what RecTools and LensKit make of it.

Run this file with a Python that has rectools and lenskit==0.14.4 to write peer_figures.json afresh. The tests need
only `case` and that file.
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

FIGURES = Path(__file__).with_suffix(".json")
USERS, ITEMS, LENGTHS, LIKED = 12, 40, (3, 10), 3


def case():
    """Training ratings, test ratings with predictions, and lists. Some users have more to find than a list holds."""
    random = np.random.RandomState(0)  # its stream is the same in every release of NumPy
    chances = 1 / np.arange(3, ITEMS + 3)
    train, test, lists = [], [], []
    for user in range(USERS):
        items = random.choice(ITEMS, ITEMS, replace=False, p=chances / chances.sum())
        known, later = random.randint(5, 15), random.randint(2, 22)
        train += [(f"u{user}", f"i{item}", random.randint(1, 6)) for item in items[:known]]
        test += [(f"u{user}", f"i{item}", random.randint(2, 6), random.uniform(1, 5)) for item in items[known:][:later]]
        lists += [
            (f"u{user}", f"i{item}", rank + 1) for rank, item in enumerate(random.permutation(items[known:])[:10])
        ]
    columns = {"rating": train, "rating prediction": test, "rank": lists}
    return [pd.DataFrame(rows, columns=["user", "item", *names.split()]) for names, rows in columns.items()]


def by_rectools(train, test, lists, k):
    from rectools import metrics
    from scipy.spatial.distance import cdist

    train, hits, lists = (
        rows.rename(columns={"user": "user_id", "item": "item_id"})
        for rows in (train, test[test.rating >= LIKED], lists)
    )
    touches = pd.crosstab(train.item_id, train.user_id).reindex([f"i{item}" for item in range(ITEMS)], fill_value=0)
    distances = pd.DataFrame(cdist(touches, touches, "cosine"), touches.index, touches.index).fillna(1).stack()

    class Cosine(metrics.PairwiseDistanceCalculator):
        def _get_distances_for_item_pairs(self, ones, others):
            return distances[list(zip(ones, others, strict=True))].to_numpy()

    accuracy = {
        "ndcg": metrics.NDCG(k, divide_by_achievable=True),
        "precision": metrics.Precision(k),
        "recall": metrics.Recall(k),
        "hit_rate": metrics.HitRate(k),
        "map": metrics.MAP(k),
        "mrr": metrics.MRR(k),
    }
    by_user = {name: metric.calc_per_user(lists, hits) for name, metric in accuracy.items()}
    by_user["novelty"] = metrics.MeanInvUserFreq(k).calc_per_user(lists, train)
    by_user["diversity"] = metrics.IntraListDiversity(k, Cosine()).calc_per_user(lists)
    catalogue = train.item_id.unique()
    coverage = metrics.CatalogCoverage(k, normalize=True).calc(lists[lists.item_id.isin(catalogue)], catalogue)
    return by_user, {name: figures.mean() for name, figures in by_user.items()} | {"coverage": coverage}


def by_lenskit(test):
    from lenskit.metrics.predict import mae, rmse

    errors = {"rmse": rmse, "mae": mae}
    by_user = {
        name: {user: error(own.prediction, own.rating) for user, own in test.groupby("user")}
        for name, error in errors.items()
    }
    return by_user, {name: error(test.prediction, test.rating) for name, error in errors.items()}


def main():
    train, test, lists = case()
    found = {"versions": {name: version(name) for name in ("rectools", "lenskit")}}
    for k in LENGTHS:
        (by_user, overall), (errors_by_user, errors) = by_rectools(train, test, lists, k), by_lenskit(test)
        table = pd.DataFrame(by_user | errors_by_user).round(7)
        found[k] = {"overall": overall | errors, "users": list(table.index), "by user": table.to_dict("list")}
    FIGURES.write_text("{\n" + ",\n".join(f'"{key}": {json.dumps(part)}' for key, part in found.items()) + "\n}\n")


if __name__ == "__main__":
    main()
