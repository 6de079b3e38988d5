"""mfdash: a recommender workbench. Start with `read`, then `fit`."""

from importlib import import_module
from typing import Any

from mfdash.errors import InputError

__version__ = "0.1.0"

# Imported on first use, so that `mfdash --help` does not wait for pandas and numba.
_HOMES = {
    "Dataset": "mfdash.data.dataset",
    "Estimator": "mfdash.api.estimator",
    "Recommender": "mfdash.api.recommender",
    "as_code": "mfdash.handover.api",
    "compare": "mfdash.api.comparing",
    "evaluate": "mfdash.api.evaluation",
    "folds": "mfdash.api.evaluation",
    "split": "mfdash.api.evaluation",
    "fit": "mfdash.api.training",
    "load": "mfdash.api.recommender",
    "read": "mfdash.data.read",
    "read_with_report": "mfdash.data.read",
    "train": "mfdash.api.training",
    "train_on_spark": "mfdash.api.spark",
    "write_bundle": "mfdash.handover.api",
    "write_report": "mfdash.handover.api",
}

__all__ = ["InputError", *_HOMES]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mfdash' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
