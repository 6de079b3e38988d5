"""The peers, each given a case in the form that it is quickest on. Only their fits are timed."""

import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import TOP, Case, timed
from scipy import sparse
from threadpoolctl import threadpool_limits

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.models.model import Model


def surprise_fit(case: Case, algorithm: str, repeats: int = 1, **settings: Any) -> tuple[float, float]:
    """Test RMSE and seconds. What `settings` leaves out is Surprise's default."""
    import surprise

    reader = surprise.Reader(rating_scale=(case.train["value"].min(), case.train["value"].max()))
    rows = surprise.Dataset.load_from_df(case.train[["user", "item", "value"]], reader).build_full_trainset()
    model, seconds = timed(lambda: getattr(surprise, algorithm)(random_state=0, **settings).fit(rows), repeats)
    return case.rmse(
        model.predict(*pair).est for pair in zip(case.test["user"], case.test["item"], strict=True)
    ), seconds


def cmfrec_fit(case: Case, factors: int, epochs: int, repeats: int) -> tuple[float, float]:
    """Test RMSE and seconds: conjugate gradients in float32, with its default penalty and none of its extra passes."""
    from cmfrec import CMF

    (user, user_ids), (item, item_ids) = (pd.factorize(case.train[column]) for column in ("user", "item"))
    values = case.train["value"].to_numpy(np.float32)
    ratings = sparse.coo_matrix((values, (user, item)))
    lean = {"finalize_chol": False, "precompute_for_predictions": False, "verbose": False}
    settings = {"k": factors, "niter": epochs, "use_cg": True, "use_float": True, "nthreads": parallel.threads()}
    model, seconds = timed(lambda: CMF(**settings, **lean).fit(ratings), repeats)

    # A last row of zeros stands for unseen ids, whose position is -1.
    user, item = user_ids.get_indexer(case.test["user"]), item_ids.get_indexer(case.test["item"])
    users, items = (np.pad(factors, ((0, 1), (0, 0))) for factors in (model.A_, model.B_))
    biases = np.append(model.user_bias_, 0)[user] + np.append(model.item_bias_, 0)[item]
    predictions = model.glob_mean_ + biases + np.vecdot(users[user], items[item])
    return case.rmse(predictions.clip(values.min(), values.max())), seconds


class Implicit:
    """One of implicit's models, with BLAS on one thread as it asks."""

    def __init__(self, data: Dataset, make: Callable[[], Any], confidence: np.ndarray | None = None) -> None:
        self.data, self.make = data, make
        self.touches = sparse.csr_matrix(data.matrix(confidence)).sorted_indices()

    @classmethod
    def als(cls, ours: Model) -> "Implicit":
        """With the settings, weights and average ridge of our model."""
        from implicit.cpu.als import AlternatingLeastSquares

        data, settings = ours.data, ours.settings
        # Our loss over `background` is implicit's, but for a ridge that differs from row to row.
        confidence = 1 + ours.scorer.weighting.weights(data.pairs) / np.float32(settings.background)
        users, items = len(data.users), len(data.items)
        ridges = np.array([items, users]) + len(data) / np.array([users, items]) / settings.background
        ridge = settings.regularization * np.sqrt(ridges.prod())
        options = {"iterations": settings.epochs, "num_threads": parallel.threads(), "random_state": 0}
        return cls(data, lambda: AlternatingLeastSquares(settings.factors, ridge, **options), confidence)

    @classmethod
    def bpr(cls, ours: Model) -> "Implicit":
        """With our factors and epochs, and its own step size and penalty. It adds a column for the items' biases."""
        from implicit.cpu.bpr import BayesianPersonalizedRanking

        settings = ours.settings
        options = {"iterations": settings.epochs, "num_threads": parallel.threads(), "random_state": 0}
        return cls(ours.data, lambda: BayesianPersonalizedRanking(settings.factors - 1, **options))

    @classmethod
    def cosine(cls, ours: Model) -> "Implicit":
        """It counts an item among its own neighbours."""
        from implicit.nearest_neighbours import CosineRecommender

        kept = ours.settings.neighbours + 1
        return cls(ours.data, lambda: CosineRecommender(kept, num_threads=parallel.threads()))

    def fit(self) -> None:
        with threadpool_limits(1, "blas"), warnings.catch_warnings(action="ignore"):
            self.model = self.make()
            self.model.fit(self.touches, show_progress=False)

    def recommend(self) -> np.ndarray:
        return self.model.recommend(np.arange(self.touches.shape[0]), self.touches, N=TOP)[0]

    def as_lists(self, items: np.ndarray) -> pd.DataFrame:
        ranks = np.tile(np.arange(1, TOP + 1), len(items))
        columns = {"user": self.data.users.repeat(TOP), "item": self.data.items[items.ravel()], "rank": ranks}
        return pd.DataFrame(columns)[items.ravel() >= 0]


def elsewhere(
    case: Case, job: str, *arguments: Any, python: str = sys.executable, checkout: Path | None = None
) -> tuple[pd.DataFrame, float]:
    """The table and the seconds of a job of `elsewhere.py`, under another Python or another checkout of mfdash."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        case.train.to_csv(folder / "train.csv", index=False)
        case.test.drop(columns="value").to_csv(folder / "test.csv", index=False)
        command = [python, Path(__file__).with_name("elsewhere.py").resolve(), job, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve() if checkout else "")}
        seconds = subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True).stdout
        return pd.read_csv(folder / "result.csv", dtype={"user": str, "item": str}), float(seconds)
