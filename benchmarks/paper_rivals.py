"""The rivals of paper.py. Given a folder with train.csv and pairs.csv, it writes a folder of answers for each rival.

Without a folder it prints their names. It needs Surprise, implicit and LensKit, and not mfdash.
"""

import sys
from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

TOP = 10
FACTORS = 50  # for LensKit, which has no default


def lists_by(scores: np.ndarray, train: pd.DataFrame) -> pd.DataFrame:
    """From a table of users by items, each in order of first appearance."""
    (user, users), (item, items) = (pd.factorize(train[column]) for column in ("user", "item"))
    scores[user, item] = -np.inf
    best = np.argsort(-scores, axis=1, kind="stable")[:, :TOP]
    ranks = np.tile(np.arange(1, TOP + 1), len(users))
    return pd.DataFrame({"user": users.repeat(TOP), "item": items[best.ravel()], "rank": ranks})


def by_surprise(algorithm: str, train: pd.DataFrame, pairs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    import surprise

    reader = surprise.Reader(rating_scale=(train.rating.min(), train.rating.max()))
    rows = surprise.Dataset.load_from_df(train[["user", "item", "rating"]], reader).build_full_trainset()
    options = {"verbose": False} if algorithm == "KNNBaseline" else {"random_state": 0}
    model = getattr(surprise, algorithm)(**options).fit(rows)
    yield pairs.assign(prediction=[model.predict(*pair).est for pair in pairs.itertuples(index=False)])
    if algorithm == "SVD":  # its ids are numbered in order of first appearance too
        yield lists_by(model.pu @ model.qi.T + model.bi, train)


def by_implicit(algorithm: str, train: pd.DataFrame, pairs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    from implicit.cpu.als import AlternatingLeastSquares
    from implicit.cpu.bpr import BayesianPersonalizedRanking
    from threadpoolctl import threadpool_limits

    user, item = (pd.factorize(train[column])[0] for column in ("user", "item"))
    with threadpool_limits(1, "blas"):
        model = (AlternatingLeastSquares if algorithm == "ALS" else BayesianPersonalizedRanking)(random_state=0)
        model.fit(sparse.csr_matrix((np.ones(len(train), np.float32), (user, item))), show_progress=False)
    yield lists_by(model.user_factors @ model.item_factors.T, train)


def by_lenskit(algorithm: str, train: pd.DataFrame, pairs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    from lenskit.algorithms import Recommender, als, basic, bias

    rows = train[["user", "item", "rating"]]
    if algorithm == "BiasedMF":
        model = basic.Fallback(als.BiasedMF(FACTORS, rng_spec=0), bias.Bias()).fit(rows)
        yield pairs.assign(prediction=model.predict(pairs).clip(train.rating.min(), train.rating.max()))
    else:
        model = Recommender.adapt(als.ImplicitMF(FACTORS, rng_spec=0)).fit(rows[["user", "item"]])
        yield pd.concat(model.recommend(user, TOP).assign(user=user) for user in train.user.unique())


RIVALS = {
    f"{library} {version(package)} {algorithm}": partial(run, algorithm)
    for library, package, run, algorithms in (
        ("Surprise", "scikit-surprise", by_surprise, ("SVD", "NMF", "KNNBaseline")),
        ("implicit", "implicit", by_implicit, ("ALS", "BPR")),
        ("LensKit", "lenskit", by_lenskit, ("BiasedMF", "ImplicitMF")),
    )
    for algorithm in algorithms
}


def main(folder: Path) -> None:
    train, pairs = (pd.read_csv(folder / f"{name}.csv") for name in ("train", "pairs"))
    for name, run in RIVALS.items():
        (folder / name).mkdir()
        for number, table in enumerate(run(train, pairs)):
            table.to_csv(folder / name / f"{number}.csv", index=False)


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]))
    else:
        print(*RIVALS, sep="\n")
