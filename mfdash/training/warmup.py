"""Compile the kernels, or load them from numba's cache, before anyone waits for them."""

import numpy as np

from mfdash.data.dataset import Dataset
from mfdash.data.sample import generate, generate_shop
from mfdash.models.presets import PRESETS
from mfdash.models.ratings.gibbs_chain import Chain
from mfdash.models.ratings.gibbs_layout import Layout
from mfdash.models.settings import Settings
from mfdash.recommend.lists import lists_for
from mfdash.recommend.reasons import reasons_for
from mfdash.training.fit import fit


def warm_up() -> None:
    """Fit every preset on a few generated rows, the default one first."""
    data = generate(users=60, items=60, ratings=600).data
    small = {"factors": 4, "epochs": 2}
    for name, preset in PRESETS.items():
        numbers = preset.defaults if name != "blend" else small
        settings = _exercise(data, Settings(name, **{one: small[one] for one in small.keys() & numbers}))  # type: ignore[arg-type]
        if name == "blend":  # a shop has every signal that ratings lack
            shop = generate_shop(events=12_000, items=300, visits=20).data
            _exercise(shop, Settings(name, factors=4, epochs=1, next=True, holdout="date", horizon=91))
        if name == "bayes":  # large data takes the other kind of chain
            Chain(Layout.of(data, settings), settings, collapsed=False, number=0).sweep()


def _exercise(data: Dataset, settings: Settings) -> Settings:
    model, allowed = fit(data, settings), data.item_counts > 0
    people = model.histories([0, -1])
    lists = lists_for(model.ranker, people, 2, allowed, seen=True)
    reasons_for(model, model.ranker, people, np.arange(2), lists.items[:, 0], ~allowed)
    return model.settings
