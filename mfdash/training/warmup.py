"""Compile the kernels, or load them from numba's cache, before anyone waits for them."""

import numpy as np

from mfdash.analysis.ranking import Ranker
from mfdash.data.sample import generate
from mfdash.model.presets import PRESETS
from mfdash.model.settings import Settings
from mfdash.solvers.gibbs_chain import Chain
from mfdash.solvers.gibbs_layout import Layout
from mfdash.training.fit import fit
from mfdash.training.neighbours import Neighbours
from mfdash.training.plan import planned


def warm_up() -> None:
    """Fit every preset on a few generated rows, the default one first."""
    data = generate(users=60, items=60, ratings=600).data
    for name, preset in PRESETS.items():
        penalty = preset.defaults.get("regularization")
        model = fit(data, Settings(name, factors=4, epochs=2, regularization=penalty))
        Ranker(model).lists(np.arange(2), 2)
        if model.rating is not None:
            model.rating.predict(data.user, data.item, data.time)
        if name == "bayes":  # large data takes the other kind of chain
            settings = planned(model.settings, data)
            Chain(Layout.of(data, settings), settings, collapsed=False, number=0).sweep()
    Neighbours(data, 10).lists(np.arange(2))
