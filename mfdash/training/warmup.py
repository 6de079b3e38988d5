"""Compile the kernels, or load them from numba's cache, before anyone waits for them."""

from mfdash.data.sample import generate
from mfdash.models.presets import PRESETS
from mfdash.models.ratings.gibbs_chain import Chain
from mfdash.models.ratings.gibbs_layout import Layout
from mfdash.models.settings import Settings
from mfdash.recommend.lists import lists_for
from mfdash.training.fit import fit


def warm_up() -> None:
    """Fit every preset on a few generated rows, the default one first."""
    data = generate(users=60, items=60, ratings=600).data
    small = {"factors": 4, "epochs": 2}
    for name, preset in PRESETS.items():
        model = fit(data, Settings(name).but(**{setting: small[setting] for setting in small.keys() & preset.defaults}))
        lists_for(model.ranker, model.histories([0, -1]), 2, data.item_counts > 0, seen=True)
        if name == "bayes":  # large data takes the other kind of chain
            Chain(Layout.of(data, model.settings), model.settings, collapsed=False, number=0).sweep()
    len(generate(users=60, items=60, ratings=600, kind="events").data)
