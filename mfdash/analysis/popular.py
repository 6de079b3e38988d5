"""The list for someone of whom nothing is known."""

import numpy as np

from mfdash.model.fitted import Model


def popularity(model: Model) -> np.ndarray:
    """The share of users who touched each item; for ratings, times the square of the share of them who liked it."""
    data = model.data
    share = data.item_counts / max(1, np.count_nonzero(data.user_counts))
    if model.liking is not None:
        likes = np.bincount(data.item[data.value > model.liking.cut], minlength=len(data.items))
        share = share * ((likes + 1) / (data.item_counts + 2)) ** 2
    return share.astype(np.float32)
