"""One Markov chain over all the weights and precisions of `bayes`, on standardised ratings."""

import numpy as np

from mfdash import parallel
from mfdash.models.ratings import gibbs_kernels as kernels
from mfdash.models.ratings.gibbs_layout import FAMILIES, Layout, SideLayout
from mfdash.models.settings import Settings

PRIOR_SHAPE, PRIOR_RATE = 0.5, 0.05  # of every precision
USER_TAU_PRIOR, ITEM_TAU_PRIOR = 3.0, 15.0  # shape and rate alike: raters differ far more than items do
COLLAPSED_RELAX, TILED_RELAX = 0.4, 0.7
START_SPREAD = 0.1


class SideState:
    def __init__(
        self, layout: SideLayout, factors: int, tau_prior: float, collapsed: bool, rng: np.random.Generator
    ) -> None:
        rows, families = len(layout.ids), layout.features[3]
        memory = "F" if collapsed else "C"  # collapsed draws go column by column
        self.layout = layout
        self.table = np.zeros((rows + len(families), 1 + factors), np.float32, memory)  # type: ignore[call-overload]
        self.table[:rows, 1:] = START_SPREAD * rng.standard_normal((rows, factors), np.float32)
        self.prior = np.zeros_like(self.table[:rows], order=memory)  # type: ignore[call-overload]
        self.precision = np.full(1 + factors, 8 * np.sqrt(factors), np.float32)
        self.precision[0] = 10
        self.feature_precision = np.repeat(self.precision[:, None], len(FAMILIES), axis=1)
        self.members = np.eye(len(FAMILIES), dtype=np.float32)[families]
        self.family_sizes = self.members.sum(axis=0)
        self.tau_prior = tau_prior
        self.tau = np.ones(rows, np.float32)
        self.residual = np.empty(len(layout.ratings[1]), np.float32)


class Chain:
    """A collapsed chain mixes better where rows have few ratings, and uses one core. A tiled one is several times
    faster for each sweep, and uses every core."""

    def __init__(self, layout: Layout, settings: Settings, collapsed: bool, number: int) -> None:
        assert settings.factors
        self.layout, self.settings, self.collapsed = layout, settings, collapsed
        self.rng = np.random.default_rng([settings.seed, number])
        self.users = SideState(layout.users, settings.factors, USER_TAU_PRIOR, collapsed, self.rng)
        self.items = SideState(layout.items, settings.factors, ITEM_TAU_PRIOR, collapsed, self.rng)
        self.biases = [np.zeros(len(group.places), np.float32) for group in layout.groups]
        self.bias_precision = np.full(len(layout.groups), 50, np.float32)
        self.alpha = 1.0
        self.error = 1.0  # RMSE on the training rows
        self._first = 0 if settings.biases else 1
        self._relax = np.float32(COLLAPSED_RELAX if collapsed else TILED_RELAX)
        self._confidence = np.empty_like(layout.values)
        # The items' factors start at zero, so that the residuals start as the ratings themselves.
        self.items.table[:] = 0
        self.users.residual[:] = layout.values

    def sweep(self) -> None:
        for side, other in ((self.items, self.users), (self.users, self.items)):
            self._reweigh(side, other)
            self._draw_side(side, other)
        if not self.collapsed:
            parallel.each(
                lambda task: self._draw_features(*task), [(self.users, self._key()), (self.items, self._key())]
            )
        for side in (self.users, self.items):
            rows = len(side.prior)
            own_part = side.table[:rows] - side.prior
            side.precision = self._precision(rows, np.einsum("ij,ij->j", own_part, own_part))
            side.feature_precision = self._precision(side.family_sizes, np.square(side.table[rows:]).T @ side.members)
        for number, (group, biases) in enumerate(zip(self.layout.groups, self.biases, strict=True)):
            arguments = (group.cells, self.users.residual, self._confidence, biases, self.bias_precision[number])
            squares = parallel.over(
                self._blocks(group.bounds), kernels.draw_biases, *arguments, self._relax, self._key()
            )
            self.bias_precision[number] = self._precision(len(biases), sum(squares))

    def _reweigh(self, side: SideState, other: SideState) -> None:
        gammas = np.empty(0)
        if self.settings.confidence:
            gammas = self.rng.standard_gamma(side.tau_prior + side.layout.mass / 2)
        sums = parallel.over(
            self._blocks(side.layout.bounds),
            kernels.reweigh,
            *(side.layout.ratings, other.residual, other.tau, self.alpha, gammas, side.tau_prior),
            *(side.tau, side.residual, self._confidence),
        )
        weighted, plain = np.sum(sums, axis=0) / len(side.residual)
        self.error = float(np.sqrt(plain))
        self.alpha = float(self._precision(len(side.residual), weighted * len(side.residual)))

    def _draw_side(self, side: SideState, other: SideState) -> None:
        ratings, state = side.layout.ratings, (side.residual, self._confidence)
        if self.collapsed:
            tables = (other.table.T, side.table.T, side.prior.T, side.precision, side.feature_precision)
            kernels.draw_collapsed(
                self._first, ratings, side.layout.features, *state, *tables, self._relax, self._key()
            )
        else:
            arguments = (self._first, ratings, *state, other.table, side.table, side.prior, side.precision)
            parallel.over(side.layout.bounds, kernels.draw_rows, *arguments, self._relax, self._key())

    def _draw_features(self, side: SideState, key: int) -> None:
        tables = (side.table, side.prior, side.precision, side.feature_precision)
        kernels.draw_features(self._first, side.layout.features, *tables, self._relax, key)

    def _precision(self, count: int | np.ndarray, squares: float | np.ndarray) -> np.ndarray:
        """A draw of the precision of `count` weights whose squares sum to this."""
        gammas = self.rng.standard_gamma(PRIOR_SHAPE + count / 2, np.shape(squares))
        return np.asarray(gammas / (PRIOR_RATE + squares / 2), np.float32)

    def _blocks(self, bounds: list[int]) -> list[int]:
        return [bounds[0], bounds[-1]] if self.collapsed else bounds

    def _key(self) -> int:
        return int(self.rng.integers(2**62))
