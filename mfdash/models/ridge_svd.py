"""`ridge-svd`: EASE (Steck, 2019) as a factor model. With X the touches, and k_i = (n_i + 2)^-damping:

diag(n_u^-0.25) X diag(k) = U S V'        d = s^2 / (s^2 + penalty s_1 s_100)
p_u = sum_j w_uj k_j V_j                  q_i = d V_i (n_i + 2)^boost / (k_i (1 - sum_f d_f V_if^2))
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.models.histories import Histories
from mfdash.models.learner import Dimension, Epoch, Learner, Space, Stage, affordable_rank
from mfdash.models.linear import lengths
from mfdash.models.scorer import NewRows, Part
from mfdash.models.settings import Settings
from mfdash.models.spectrum import EXACT_SIDE, Spectrum, decompose, scaled_touches, shorter_side
from mfdash.models.vectors import VectorScorer, fold, pair_products
from mfdash.models.weighting import Weighting
from mfdash.monitor import Monitor

LEADING = 64  # the later factors tell single items apart, and say little about kinship
RANKS = (16, 32, 64, 128, 256, 512, 1024)
USUAL_RANK = 128
# The last fit has more rows, and so more use for rank; and too little costs far more than too much. Below this,
# each halving has to win by 2%.
SAFE_RANK = 64
FIRST_RANKS = 256  # decomposing further is costly, and waits until the score is still rising here
NOISE = 0.003
PEOPLE_A_BLOCK = 1024
LONGEST_FOLDED = 0.9  # a true row of V is never longer than 1, where its scale would have no bound


@dataclass(frozen=True, eq=False)
class RidgeSvd(VectorScorer):
    """An item's own share is left out of its score, so a repeat does not recommend itself."""

    tag = "ridge-svd"
    shapes: ClassVar = {"basis": ("items", "rank"), "shrinkage": ("rank",), "damping": ("items",), "scale": ("items",)}

    basis: np.ndarray  # V, in float32
    shrinkage: np.ndarray  # d
    damping: np.ndarray  # k
    scale: np.ndarray
    weighting: Weighting

    @classmethod
    def of(cls, spectrum: Spectrum, rank: int, penalty: float, boost: float, weighting: Weighting) -> "RidgeSvd":
        basis, strengths, popularity = np.ascontiguousarray(spectrum.basis[:, :rank]), *spectrum[1:3]
        ridge = penalty * np.sqrt(strengths[0] * strengths[:100][-1])
        shrinkage = (strengths / (strengths + ridge))[:rank].astype(np.float32)
        scale = _scale(basis, shrinkage, popularity ** (boost + spectrum.damping))
        return cls(basis, shrinkage, popularity**-spectrum.damping, scale, weighting)

    @cached_property
    def item_vectors(self) -> np.ndarray:
        return self.basis * self.shrinkage * self.scale[:, None]

    @cached_property
    def leading(self) -> "RidgeSvd":
        return replace(self, basis=self.basis[:, :LEADING].copy(), shrinkage=self.shrinkage[:LEADING])

    def queries(self, histories: Histories) -> np.ndarray:
        pairs, weights = histories.pairs, self.weights(histories)[:, None]

        def of_block(start: int, stop: int) -> np.ndarray:
            return fold(pairs.indptr[start : stop + 1], pairs.item, weights, self.basis)[:, 0]

        return np.concatenate(parallel.over(parallel.blocks(len(histories) or 1, PEOPLE_A_BLOCK), of_block))

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        pairs, weights = histories.pairs, self.weights(histories)
        damped = pairs.matrix(len(self.basis), weights)
        if len(histories) > 1 and len(item) and (item == item[0]).all():  # an audience needs nobody's vector
            products = (damped @ (self.basis @ self.item_vectors[item[0]]))[owner]
        else:
            products = pair_products(parallel.product(damped, self.basis), self.item_vectors, owner, item)
        entry = pairs.find(owner, item)
        own = np.flatnonzero(entry >= 0)
        products[own] -= weights[entry[own]] * pair_products(self.basis, self.item_vectors, item[own], item[own])
        return products

    def answers(self, histories: Histories) -> np.ndarray:
        """Not those whose items say nothing of any other."""
        pairs = histories.pairs
        if not histories.source.has_rows or not len(pairs):
            return super().answers(histories)
        return np.bincount(pairs.owner, self.is_linked[pairs.item], len(histories)) > 0

    @cached_property
    def is_linked(self) -> np.ndarray:
        """A mask of the items that say something of others."""
        return np.asarray(self.basis.any(axis=1))

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        entries, indptr = histories.pairs.entries_of(owner)
        had, asked = histories.pairs.item[entries], item.repeat(np.diff(indptr))
        shares = self.weights(histories)[entries] * pair_products(self.basis, self.item_vectors, had, asked)
        return [Part.of_shares("taste", shares * (had != asked), indptr)]

    def updated(self, rows: NewRows) -> Self:
        """An item's row of V is its column of the matrix times U / s. Users need nothing: they are their histories."""
        if not len(items := rows.grown):
            return self
        power, boost = rows.settings["damping"] or 0.0, rows.settings["boost"] or 0.0
        touches, popularity = scaled_touches(rows.after, power, self.weighting), rows.after.item_counts[items] + 2.0
        users = parallel.product(touches, self.basis)  # U S
        strengths = np.einsum("uf,uf->f", users, users) + 1e-12
        folded = parallel.product(touches[:, items].T.tocsr(), users) / strengths
        folded *= np.minimum(1, LONGEST_FOLDED / (lengths(folded) + 1e-12))[:, None]
        basis, damping, scale = self.basis.copy(), self.damping.copy(), self.scale.copy()
        basis[items], damping[items] = folded, popularity**-power
        scale[items] = _scale(folded, self.shrinkage, popularity ** (boost + power))
        return replace(self, basis=basis, damping=damping, scale=scale)

    def weights(self, histories: Histories) -> np.ndarray:
        return self.weighting.weights(histories.pairs) * self.damping[histories.pairs.item]


def _scale(basis: np.ndarray, shrinkage: np.ndarray, lift: np.ndarray) -> np.ndarray:
    return lift / np.maximum(1 - np.einsum("if,if,f->i", basis, basis, shrinkage), 1e-3)


class RidgeSvdLearner(Learner[RidgeSvd]):
    """It also makes the lists of other presets. There `factors` and `regularization` are theirs, not its."""

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._spectra: dict[float, tuple[int, Spectrum]] = {}
        self._searched_rank = 0

    def names(self, settings: Settings) -> tuple[str, str]:
        is_own = settings.model == "ridge-svd" or self.data.kind == "events"
        return ("factors", "regularization") if is_own else ("list_factors", "list_penalty")

    def defaults(self, settings: Settings) -> dict[str, Any]:
        is_ratings = self.data.kind == "ratings"
        usual = {"damping": 0.0, "boost": 0.0, "memory": 0.0, "disliked": 0.6 if is_ratings else 1.0}
        usual["count_power"] = 0.5 if settings.confidence and not is_ratings else 0.0
        return usual if settings.model == "ridge-svd" else usual | self.first_trial(settings)

    def first_trial(self, settings: Settings) -> dict[str, Any]:
        rank = min(USUAL_RANK, self.highest_rank())
        return dict(zip(self.names(settings), (rank, 0.3), strict=True))

    def highest_rank(self) -> int:
        return min(affordable_rank(self.data), shorter_side(self.data))

    def space(self, settings: Settings) -> Space:
        rank_name, penalty_name = self.names(settings)
        most = self.highest_rank()
        ranks = tuple(sorted({min(rank, most) for rank in RANKS}))
        self._searched_rank = 0 if settings[rank_name] else most
        penalty = Dimension(penalty_name, (0.03, 0.1, 0.3, 1.0, 3.0, 10.0))
        boost = Dimension("boost", (-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3))
        # Each rank gets its own penalty: one at a time, the two get stuck.
        rank = Dimension(rank_name, ranks, go_on=-3 * NOISE, then=(penalty,))
        useful = Weighting.dimensions(self.data, settings)
        stages = (
            (*useful[:1], penalty, *useful[1:]),  # how histories are weighted can move the score far more than the rest
            (Dimension("damping", (0.0, 0.25), then=(rank, penalty, boost)),),
            (penalty, *(replace(one, sweep=False) for one in useful), boost),
            (Dimension(penalty_name, ratio=1.7, bounds=(0.01, 20), go_on=math.inf),),
        )

        def price(candidate: Settings) -> float:
            size = candidate[rank_name]
            return NOISE / 2 * math.log2(size) + 1 - min(1, size / SAFE_RANK) ** 0.03

        return Space(tuple(Stage(stage, repeats=False) for stage in stages), price, NOISE)

    def solve(self, settings: Settings, monitor: Monitor) -> Iterator[Epoch[RidgeSvd]]:
        rank, penalty = (settings[name] for name in self.names(settings))
        weighting = Weighting.of(self.data, settings)
        spectrum = self._spectrum(rank, settings["damping"], weighting, settings.seed, monitor)
        yield Epoch(lambda: RidgeSvd.of(spectrum, rank, penalty, settings["boost"], weighting))

    def epochs(self, settings: Settings) -> int:
        return 1

    def shown(self, settings: Settings) -> dict[str, float]:
        return {"factors": settings[self.names(settings)[0]], "regularization": settings[self.names(settings)[1]]}

    def _spectrum(self, rank: int, damping: float, weighting: Weighting, seed: int, monitor: Monitor) -> Spectrum:
        """One decomposition serves every lower rank, and every penalty, boost and weighting."""
        if rank > self._spectra.get(damping, (0,))[0]:
            reach = max(rank, self._searched_rank)
            if rank <= FIRST_RANKS and shorter_side(self.data) > EXACT_SIDE:
                reach = min(reach, FIRST_RANKS)
            self._spectra[damping] = reach, decompose(self.data, reach, damping, weighting, seed, monitor.goes_on)
        return self._spectra[damping][1]
