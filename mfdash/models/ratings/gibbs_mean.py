"""The mean of the chains' predictions, as an ordinary factor model.

Factors rotate along a chain, so they can be averaged only over a few sweeps of one chain. Those short averages are
added up as products P Q', and the sum is cut back to a low rank each time.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from mfdash import parallel
from mfdash.models.ratings.gibbs_chain import Chain, SideState
from mfdash.models.ratings.gibbs_layout import Layout, SideLayout
from mfdash.models.ratings.weights import RatingWeights, Side

RANK_MULTIPLE = 2
ROWS_A_BLOCK = 4096


def _parts(chain: Chain) -> dict[str, np.ndarray]:
    """All that is averaged as it stands."""
    parts = {"noise": np.array(1 / chain.alpha), "group variance": 1 / chain.bias_precision}
    parts |= {f"group {number}": biases for number, biases in enumerate(chain.biases)}
    for name, side in (("users", chain.users), ("items", chain.items)):
        parts |= {f"{name} bias": side.table[:, 0], f"{name} spread": 1 / side.tau}
    return parts


class ChainMean:
    def __init__(self, layout: Layout, chains: list[Chain]) -> None:
        self.layout, self.chains = layout, chains
        self._rank = RANK_MULTIPLE * (chains[0].users.table.shape[1] - 1)
        self._sums = [{name: np.zeros_like(part) for name, part in _parts(chain).items()} for chain in chains]
        self._windows = [[np.zeros_like(side.table) for side in (chain.users, chain.items)] for chain in chains]
        self._factors = [np.empty((len(table), 0), np.float32) for table in self._windows[0]]
        self._folded = np.zeros(len(chains))  # the weight that is in `_factors`, from each chain
        self._pending = np.zeros(len(chains))

    def add(self, number: int, weight: float) -> None:
        """Count one chain's present state. Different chains may be added at the same time."""
        chain = self.chains[number]
        for name, part in _parts(chain).items():
            self._sums[number][name] += weight * part
        for window, side in zip(self._windows[number], (chain.users, chain.items), strict=True):
            window += weight * side.table
        self._pending[number] += weight

    def fold(self) -> None:
        """End the short averages."""
        self._factors = self._with_windows()
        self._folded += self._pending
        self._pending[:] = 0
        for windows in self._windows:
            for window in windows:
                window[:] = 0

    def _with_windows(self) -> list[np.ndarray]:
        if not self._pending.any():
            return self._factors
        sides, shrink = (self.layout.users, self.layout.items), np.float32(self._pending[0] ** -0.5)

        def wide(side: int, start: int, stop: int) -> np.ndarray:
            """Some rows of the factors so far and of the windows, side by side."""
            fresh = (windows[side][start:stop, 1:] * shrink for windows in self._windows)
            return np.hstack([self._factors[side][start:stop], *fresh])

        def root(side: int) -> np.ndarray:
            """Of their Gram matrix, in which much-rated rows count for more."""
            mass = np.sqrt(sides[side].mass + 1)
            weight = np.sqrt(mass / mass.sum())[:, None]
            spans = pairwise(parallel.blocks(len(mass), ROWS_A_BLOCK))
            blocks = (wide(side, start, stop) * weight[start:stop] for start, stop in spans)
            values, vectors = np.linalg.eigh(sum((block.T @ block).astype(np.float64) for block in blocks))
            return vectors * np.sqrt(np.maximum(values, 0))

        def turned(side: int, turn: np.ndarray) -> np.ndarray:
            result = np.empty((len(self._factors[side]), turn.shape[1]), np.float32)
            bounds = parallel.blocks(len(result), ROWS_A_BLOCK)
            parallel.over(bounds, lambda start, stop: np.matmul(wide(side, start, stop), turn, out=result[start:stop]))
            return result

        user_root, item_root = parallel.each(root, range(2))
        left, strength, right = np.linalg.svd(user_root.T @ item_root)
        keep = max(1, min(self._rank, np.count_nonzero(strength > 1e-5 * strength[0])))
        scale = (strength[:keep] + 1e-30) ** -0.5
        turns = item_root @ right[:keep].T * scale, user_root @ left[:, :keep] * scale
        return [turned(side, turn.astype(np.float32)) for side, turn in enumerate(turns)]

    def weights(self, lowest: float, highest: float) -> RatingWeights:
        layout, chain, total = self.layout, self.chains[0], float((self._folded + self._pending).sum())
        share = total / len(self.chains)
        means = {name: np.mean([sums[name] for sums in self._sums], axis=0) / share for name in self._sums[0]}
        user_factors, item_factors = self._with_windows()
        noise, stretch = float(means["noise"]), np.float32(np.sqrt(layout.scale / total))
        groups = []
        for number, arranged in enumerate(layout.groups):
            biases = np.zeros(len(arranged.places) + 1, np.float32)
            biases[arranged.places] = layout.scale * means[f"group {number}"]
            variance = layout.scale**2 * float(means["group variance"][number])
            groups.append(replace(arranged.group, weights=biases, variance=variance))

        def side(name: str, state: SideState, other: SideState, factors: np.ndarray, shown: tuple[str, ...]) -> Side:
            bias, lookup = np.float32(layout.scale) * means[f"{name} bias"], state.layout.lookup
            places = {family: state.layout.tables[family] for family in shown if family in state.layout.tables}
            spread = _for_all_ids(state.layout, means[f"{name} spread"], state.tau_prior / (state.tau_prior - 1))
            return Side(
                lookup @ bias,
                (lookup * stretch) @ factors,
                {family: _feature_table(bias, factors, stretch, rows) for family, rows in places.items()},
                layout.scale**2 * _doubt(state, other, noise * spread),
                1 / spread if chain.settings.confidence else None,
            )

        users = side("users", chain.users, chain.items, user_factors, ("implicit", "attributes"))
        items = side("items", chain.items, chain.users, item_factors, ("attributes",))
        return RatingWeights(layout.mean, users, items, noise * layout.scale**2, lowest, highest, tuple(groups))


def _feature_table(bias: np.ndarray, factors: np.ndarray, stretch: np.float32, rows: np.ndarray) -> np.ndarray:
    """A feature that no rated id has is at row -1, and adds nothing."""
    table = np.column_stack([bias[rows], factors[rows]])
    table[:, 1:] *= stretch
    table[rows < 0] = 0
    return table


def _for_all_ids(side: SideLayout, values: np.ndarray, unrated: float) -> np.ndarray:
    everyone = np.full(side.lookup.shape[0], unrated, np.float32)
    everyone[side.ids] = values
    return everyone


def _doubt(side: SideState, other: SideState, noise: np.ndarray) -> np.ndarray:
    """The variance that each id's own vector adds to its prediction for a typical partner."""
    mass = other.layout.mass
    reach = np.einsum("i,if,if->f", mass, other.table[: len(mass)], other.table[: len(mass)]) / max(mass.sum(), 1)
    reach[0] = 1
    evidence = _for_all_ids(side.layout, side.layout.mass, 0) / noise
    columns = zip(reach, side.precision, strict=True)
    return np.asarray(sum(square / (evidence * square + precision) for square, precision in columns), np.float32)
