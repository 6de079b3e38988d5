"""The mean of the chains' predictions, as an ordinary factor model.

Factors rotate along a chain, so they can be averaged only over a few sweeps of one chain. Those short averages are
added up as products P Q', and the sum is cut back to a low rank each time.
"""

from dataclasses import replace

import numpy as np

from mfdash import parallel
from mfdash.model.rating import RatingWeights, Side
from mfdash.solvers.gibbs_chain import Chain, SideState
from mfdash.solvers.gibbs_layout import Layout, SideLayout

RANK_MULTIPLE = 3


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

        def widen(side: int) -> tuple[np.ndarray, np.ndarray]:
            """The factors side by side, and a root of their Gram matrix, in which much-rated rows count for more."""
            wide = np.hstack([self._factors[side], *(windows[side][:, 1:] * shrink for windows in self._windows)])
            mass = np.sqrt(sides[side].mass + 1)
            weighted = wide[: len(mass)] * np.sqrt(mass / mass.sum())[:, None]
            values, vectors = np.linalg.eigh((weighted.T @ weighted).astype(np.float64))
            return wide, vectors * np.sqrt(np.maximum(values, 0))

        (users, user_root), (items, item_root) = parallel.each(widen, range(2))
        left, strength, right = np.linalg.svd(user_root.T @ item_root)
        keep = max(1, min(self._rank, np.count_nonzero(strength > 1e-5 * strength[0])))
        scale = (strength[:keep] + 1e-30) ** -0.5
        return [
            parallel.product(users, (item_root @ right[:keep].T * scale).astype(np.float32), 8192),
            parallel.product(items, (user_root @ left[:, :keep] * scale).astype(np.float32), 8192),
        ]

    def weights(self, lowest: float, highest: float) -> RatingWeights:
        layout, chain, total = self.layout, self.chains[0], float((self._folded + self._pending).sum())
        share = total / len(self.chains)
        means = {name: np.mean([sums[name] for sums in self._sums], axis=0) / share for name in self._sums[0]}
        user_factors, item_factors = (np.float32(np.sqrt(layout.scale / total)) * part for part in self._with_windows())
        noise = float(means["noise"])
        groups = []
        for number, arranged in enumerate(layout.groups):
            biases = np.zeros(len(arranged.places) + 1, np.float32)
            biases[arranged.places] = layout.scale * means[f"group {number}"]
            variance = layout.scale**2 * float(means["group variance"][number])
            groups.append(replace(arranged.group, weights=biases, variance=variance))

        def side(name: str, state: SideState, other: SideState, factors: np.ndarray, shown: tuple[str, ...]) -> Side:
            table = np.column_stack([np.float32(layout.scale) * means[f"{name} bias"], factors])
            vectors = state.layout.lookup @ table
            places = {family: state.layout.tables[family] for family in shown if family in state.layout.tables}
            spread = _for_all_ids(state.layout, means[f"{name} spread"], state.tau_prior / (state.tau_prior - 1))
            return Side(
                np.ascontiguousarray(vectors[:, 0]),
                np.ascontiguousarray(vectors[:, 1:]),
                {family: table[rows] * (rows >= 0)[:, None] for family, rows in places.items()},
                layout.scale**2 * _doubt(state, other, noise * spread),
                1 / spread if chain.settings.confidence else None,
            )

        users = side("users", chain.users, chain.items, user_factors, ("implicit", "attributes"))
        items = side("items", chain.items, chain.users, item_factors, ("attributes",))
        return RatingWeights(layout.mean, users, items, noise * layout.scale**2, lowest, highest, tuple(groups))


def _for_all_ids(side: SideLayout, values: np.ndarray, unrated: float) -> np.ndarray:
    everyone = np.full(side.lookup.shape[0], unrated, np.float32)
    everyone[side.ids] = values
    return everyone


def _doubt(side: SideState, other: SideState, noise: np.ndarray) -> np.ndarray:
    """The variance that each id's own vector adds to its prediction for a typical partner."""
    mass = other.layout.mass
    reach = mass @ np.square(other.table[: len(mass)]) / max(mass.sum(), 1)
    reach[0] = 1
    evidence = _for_all_ids(side.layout, side.layout.mass, 0) / noise
    return (reach / (evidence[:, None] * reach + side.precision)).sum(axis=1, dtype=np.float32)
