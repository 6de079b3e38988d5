"""Any preset that predicts ratings, behind scikit-learn's interface for regressors."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from mfdash.api import given
from mfdash.api.training import fit
from mfdash.data.read import read
from mfdash.errors import InputError
from mfdash.models.presets import PRESETS, preset_on
from mfdash.models.settings import SPECS, Settings

COLUMNS = ("user", "item", "time")
PARAMETERS = (*SPECS, "recipe")


class Estimator(RegressorMixin, BaseEstimator):
    """X has the columns user, item[, time], and y the ratings. It takes the settings of `mfdash.fit`.

    After `fit`, `recommender_` is the whole model. Its lists go by predicted rating, unless `ranking` says otherwise.
    """

    def __init__(self, model: str | None = None, **settings: Any) -> None:
        Settings.of(**dict.fromkeys(settings))  # refuses an unknown name now; scikit-learn wants values checked in fit
        for name in PARAMETERS:
            setattr(self, name, model if name == "model" else settings.get(name))

    def __repr__(self) -> str:
        return f"Estimator({', '.join(f'{name}={value!r}' for name, value in self._given().items())})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PARAMETERS}

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows, settings = _pairs(X), self._given()
        settings.setdefault("ranking", "rating")
        if (model := Settings.of(**settings).model) and not preset_on(model, "ratings").predicts_ratings:
            usable = ", ".join(name for name in PRESETS if preset_on(name, "ratings").predicts_ratings)
            raise InputError(f"{model} makes lists, and predicts no ratings. An Estimator takes {usable}.")
        rows["value"] = _numbers(y, "y", len(rows))
        if sample_weight is not None:
            rows["weight"] = _numbers(sample_weight, "sample_weight", len(rows))
        roles: dict[str, Any] = {name: name in rows and name for name in (*COLUMNS, "value", "weight")}
        self.recommender_ = fit(read(rows, kind="ratings", unrated=[], anonymous=[], **roles), **settings)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.recommender_.predict(_pairs(X))["prediction"].to_numpy(np.float64)

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if value is not None}


def _pairs(X: Any) -> pd.DataFrame:
    """A DataFrame's columns go by their names, and an array's by their order."""
    if not isinstance(X, pd.DataFrame) or pd.api.types.is_integer_dtype(X.columns):
        if np.ndim(X) != 2 or np.shape(X)[1] not in (2, 3):
            raise InputError(f"X must have the columns user, item and perhaps time, but its shape is {np.shape(X)}.")
        X = pd.DataFrame(X).set_axis(COLUMNS[: np.shape(X)[1]], axis=1).infer_objects()
    given.columns(X, "X", "user", "item")
    return X[[name for name in COLUMNS if name in X]].reset_index(drop=True)


def _numbers(column: Any, name: str, rows: int) -> np.ndarray:
    values = np.asarray(pd.to_numeric(np.ravel(column), errors="coerce"), np.float64)
    if len(values) != rows or not np.isfinite(values).all():
        raise InputError(f"{name} must hold one finite number for each of the {rows:,} rows of X.")
    return values
