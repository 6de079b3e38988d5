"""`bayes`: the rating model by Gibbs sampling, with learned priors and a learned confidence in each user and item.

r_ui ~ Normal(mean + b_u + b_i + bias groups(t) + p_u . q_i,  1 / (alpha tau_u tau_i w_ui))
[b_u, p_u] ~ Normal(features_u x weights,  1 / lambda)         and the same for items
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.models.learner import Epoch
from mfdash.models.presets import PRESETS
from mfdash.models.ratings.gibbs_chain import Chain
from mfdash.models.ratings.gibbs_layout import Layout
from mfdash.models.ratings.gibbs_mean import ChainMean
from mfdash.models.ratings.weights import PRIOR_ROWS, RatingWeights
from mfdash.models.settings import Settings
from mfdash.models.vectors import pair_products

BURN_IN = 0.2  # the share of the sweeps over which their weight in the mean rises to 1
LONGEST_WINDOW = 10  # sweeps whose factors may be averaged as they stand
COLLAPSED_CHAINS = 2
SHORTER_CHAIN = 120


def worth_collapsing(data: Dataset) -> bool:
    """Collapsing costs about four times as much a sweep. It pays where rows are thin, and is cheap on small data."""
    ids = data.active_users + data.active_items
    return len(data) < 500_000 or len(data) < min(2_000_000, 12 * ids)


def usual_sweeps(data: Dataset) -> int:
    """Two collapsed chains need fewer than one tiled chain, and large data can afford fewer."""
    return (
        SHORTER_CHAIN if worth_collapsing(data) or len(data) > 3_000_000 else int(PRESETS["bayes"].defaults["epochs"])
    )


def window_of(sweeps: int) -> int:
    return int(np.clip(sweeps // 10, 1, LONGEST_WINDOW))


def solve(data: Dataset, settings: Settings, validation: Dataset | None = None) -> Iterator[Epoch[RatingWeights]]:
    assert settings.epochs
    layout = Layout.of(data, settings)
    collapsed = worth_collapsing(data)
    chains = [Chain(layout, settings, collapsed, number) for number in range(COLLAPSED_CHAINS if collapsed else 1)]
    mean = ChainMean(layout, chains)
    probe = None if validation is None else _Probe(layout, validation)
    lowest, highest = float(np.nanmin(data.value)), float(np.nanmax(data.value))
    window = window_of(settings.epochs)
    probe_sum, probe_weight = 0.0, 0.0

    def advance(number: int) -> np.ndarray | float:
        chains[number].sweep()
        mean.add(number, weight)
        return 0.0 if probe is None else probe.predict(chains[number])

    for sweep in range(1, settings.epochs + 1):
        weight = min(1.0, sweep / (BURN_IN * settings.epochs)) ** 3
        probe_sum += weight * sum(parallel.each(advance, range(len(chains))))
        probe_weight += weight * len(chains)
        if sweep % window == 0:
            mean.fold()
        yield Epoch(
            lambda: _with_honest_reach(mean.weights(lowest, highest), data),
            layout.scale * chains[0].error,
            None if probe is None else np.clip(layout.mean + layout.scale / probe_weight * probe_sum, lowest, highest),
            sampled=True,
        )


def _with_honest_reach(weights: RatingWeights, data: Dataset) -> RatingWeights:
    """Each row's variance is taken given all other weights, which understates it. The training errors say by how much:
    where they are (1 - h) times the noise, a rating left out would have a variance of the noise over (1 - h)."""
    rows = data.take(np.arange(0, len(data), 1 + len(data) // 50_000)).rated()
    if len(rows) < PRIOR_ROWS:
        return weights
    pairs = rows.user, rows.item, rows.time
    noise = weights.pair_noise(rows.user, rows.item)
    unexplained = np.mean(np.square(weights.unclipped(*pairs) - rows.value) / noise)
    claimed = np.mean(weights.variance(*pairs) / noise)
    return replace(weights, reach=weights.reach * float(np.clip(1 / (unexplained * claimed + 1e-9), 1, 2)) ** 0.5)


class _Probe:
    """Predicts fixed rows from a chain's present state, in standard units."""

    def __init__(self, layout: Layout, rows: Dataset) -> None:
        users, self.user = np.unique(rows.user, return_inverse=True)
        items, self.item = np.unique(rows.item, return_inverse=True)
        self.user_lookup, self.item_lookup = layout.users.lookup[users], layout.items.lookup[items]
        self.cells = []
        for arranged in layout.groups:
            assert rows.time is not None
            places = arranged.group.find(rows.user, rows.item, rows.time)
            self.cells.append((np.flatnonzero(places >= 0), np.argsort(arranged.places)[places[places >= 0]]))

    def predict(self, chain: Chain) -> np.ndarray:
        users, items = self.user_lookup @ chain.users.table, self.item_lookup @ chain.items.table
        total = users[:, 0][self.user] + items[:, 0][self.item]
        users[:, 0] = 0
        total += pair_products(users, items, self.user, self.item)
        for (rows, cells), biases in zip(self.cells, chain.biases, strict=True):
            total[rows] += biases[cells]
        return total
