"""What stands in for interest where there is no history: what the crowd likes, leaning to people of the same kind."""

import numpy as np

from mfdash.analysis.memo import per_model
from mfdash.data.dataset import Dataset
from mfdash.model.fitted import Liking, Model

PEERS_FOR_HALF_WEIGHT = 30  # an attribute that this many users have is believed by half


@per_model
def popularity(model: Model) -> np.ndarray:
    """The share of users who touched each item and, where they rated it, liked it."""
    users = np.flatnonzero(model.data.user_counts)
    if (totals := model.data.totals) is not None:
        return (totals.item_likes / len(users)).astype(np.float32)
    return _shares(model, users)


@per_model
def lift(model: Model, tag: int) -> np.ndarray:
    """How much larger that share is among the users who have this attribute."""
    data = model.data
    peers = data.user_tags.owner[data.user_tags.tag == tag]
    peers = peers[data.user_counts[peers] > 0]
    return (_shares(model, peers) - popularity(model)) * np.float32(len(peers) / (len(peers) + PEERS_FOR_HALF_WEIGHT))


def crowd_interest(model: Model, tags: np.ndarray) -> np.ndarray:
    return sum((lift(model, int(tag)) for tag in tags), popularity(model))


def crowd_items(data: Dataset) -> str:
    """What a list holds for someone without a history."""
    return "popular and well-liked items" if data.kind == "ratings" else "popular items"


@per_model
def liked_above(model: Model) -> float:
    """Values above this count as liked. Every event does."""
    if model.data.kind == "events":
        return -np.inf
    return (model.liking or Liking.of(model.data, model.settings.liked)).cut


def _shares(model: Model, users: np.ndarray) -> np.ndarray:
    data = model.data
    member = np.zeros(len(data.users), bool)
    member[users] = True
    counted = member[data.user] & ~(data.value <= liked_above(model))
    return (np.bincount(data.item[counted], minlength=len(data.items)) / max(1, len(users))).astype(np.float32)
