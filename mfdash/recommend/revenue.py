"""What each event brought in."""

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.events import exact


def has_prices(data: Dataset) -> bool:
    return data.kind == "events" and data.log.price is not None


def is_sale(data: Dataset) -> np.ndarray:
    """A mask of the events that are purchases or returns, and not views or other signs of interest."""
    sales = np.array([*(word.effect in ("purchase", "return") for word in data.words), True])
    return np.ones(len(data.log), bool) if data.log.word is None else sales[data.log.word]


def revenue(data: Dataset) -> np.ndarray:
    """Quantity times price for each event: negative for a return, and 0 for what is no sale or has no price."""
    log = data.log
    if log.price is None:
        return np.zeros(len(log))
    weights = np.array([*(abs(word.weight) or 1 for word in data.words), 1])
    quantity = log.value if log.word is None else log.value / weights[log.word]
    return np.nan_to_num(quantity * exact(log.price)) * is_sale(data)
