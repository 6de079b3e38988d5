"""A basket's list, in positions: what goes with it or, with nothing to go on, what is selling."""

from typing import NamedTuple

import numpy as np

from mfdash.data.events import Events
from mfdash.data.ids import UNKNOWN
from mfdash.models.basket_learning import basket_scorer
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.models.scorer import Scorer
from mfdash.recommend.filters import Filters
from mfdash.recommend.shaping import Picks, finished_lists
from mfdash.recommend.tables import reasons_by_slot


class Completion(NamedTuple):
    picks: Picks  # one row
    scorer: Scorer
    basket: Histories
    is_fallback: bool

    def reasons(self, model: Model, filters: Filters) -> np.ndarray:
        listed = self.picks.items[0] >= 0
        items, slots = self.picks.items[0, listed], self.picks.slots[0, listed]
        pairs = np.zeros(len(items), int), items
        return reasons_by_slot(model, self.scorer, self.basket, *pairs, slots, filters.for_baskets).to_numpy()


def completed(model: Model, items: np.ndarray, user: int, n: int, filters: Filters) -> Completion:
    """`user` is UNKNOWN for an anonymous visitor. Of the rules, those about items apply."""
    data, learned, items = model.data, basket_scorer(model.data), np.unique(items).astype(np.int32)
    events = Events(np.zeros(len(items), np.int32), items, np.ones(len(items), np.float32))
    basket, filters = Histories.given(data, events, user=user), filters.for_baskets
    scorer: Scorer = learned
    if is_fallback := not learned.informative[items].any():
        scorer, filters = learned.selling, filters.within(learned.sold | filters.new, "It has never sold.")
    if user != UNKNOWN and len(rejected := data.rejected.row(user).item):
        filters = filters.within(~np.isin(np.arange(len(data.items)), rejected), "They returned or hid it.")
    return Completion(finished_lists(model, scorer, basket, n, filters), scorer, basket, is_fallback)
