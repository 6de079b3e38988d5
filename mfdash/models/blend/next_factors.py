"""Next: factors of what people go on to. The value is h . e_i, which `next_solver` defines and learns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from mfdash.data.dataset import Dataset
from mfdash.memo import remembered
from mfdash.models.blend import next_solver
from mfdash.models.blend.profiles import EvidenceRules, profiles, trusted
from mfdash.models.blend.signal import Pairs, Signal, products
from mfdash.models.histories import Histories
from mfdash.models.learner import VERY_FEW_ROWS, Epoch, is_thin
from mfdash.models.linear import unit
from mfdash.models.scorer import NewRows
from mfdash.models.tfidf import item_terms
from mfdash.models.topn import top_n
from mfdash.models.vectors import Catalogues, fold, pair_products

STEPS_IN_ALL, THIN_STEPS_IN_ALL = 3_200_000, 2_400_000  # over all epochs, on data of middling size
EPOCHS = (10, 24)
EVENTS_AN_EPOCH = (700_000, 2_500_000)  # the bounds on a quarter of them all
MORE_EPOCHS = 4  # over the newer baskets alone
TAKERS_FOR_HALF = 10
HIGH = 3.0  # a value that counts as such


@dataclass(frozen=True, eq=False)
class NextSignal(Signal):
    tag = "next-signal"
    name, columns, proposes = "next", ("factors",), 40
    shapes: ClassVar = {"factors": ("items", "factors"), "mixer": ("memories", "factors"), "lean": ("items",)}

    factors: np.ndarray  # e
    mixer: np.ndarray  # W, one memory's above another's
    lean: np.ndarray  # the part of the log odds that popularity gives, which only proposals need

    @classmethod
    def solve(cls, data: Dataset, rules: EvidenceRules, epochs: int, seed: int) -> Iterator[Epoch["NextSignal"]]:
        rows = trusted(data, rules)
        lean = _lean(data, rules)
        most = round(share_an_epoch(len(rows)) * steps(data, rules))
        for epoch in next_solver.solve(rows, item_terms(data).matrix, epochs, most, seed):
            yield Epoch(lambda: cls(*epoch.weights(), lean, rules=rules), epoch.error)  # noqa: B023

    @property
    def mix(self) -> np.ndarray:
        return np.ones(1, np.float32)

    @cached_property
    def _catalogues(self) -> Catalogues:
        return Catalogues(np.column_stack([self.factors, self.lean]))

    def proposals(self, histories: Histories, n: int, allowed: np.ndarray) -> np.ndarray:
        queries = np.ones((len(histories), self.factors.shape[1] + 1), np.float32)
        queries[:, :-1] = self._queries(histories)[0]
        return top_n(queries, self._catalogues.of(allowed), n, histories.seen).items

    def values(self, histories: Histories, pairs: Pairs, had: np.ndarray) -> np.ndarray:
        return products(pairs.indptr, pairs.item, self._queries(histories)[0][:, None], self.factors)

    def contributions(self, histories: Histories, entries: np.ndarray, item: np.ndarray) -> np.ndarray:
        people = profiles(histories, self.rules)
        weights = people.memories * self._queries(histories)[1][histories.pairs.owner]
        pulls = fold(np.arange(len(weights) + 1), people.item, weights, self.factors).reshape(-1, len(self.mixer))
        return pair_products(pulls @ self.mixer, self.factors, entries, item)[:, None]

    def curves(self, values: np.ndarray, histories: Histories, pairs: Pairs) -> np.ndarray:
        """The value is already a logarithm."""
        return np.concatenate([values / HIGH, np.maximum(values, 0) ** 2 / (2 * HIGH**2)], axis=1)

    def reason(self, histories: Histories, values: np.ndarray, slopes: np.ndarray) -> str:
        return "people go on from {} to this"

    def scaled(self, sample: Histories) -> Self:
        return self

    def updated(self, rows: NewRows) -> Self:
        """A new item starts the way in which its takers differ from the others who came. Then all learn on."""
        factors, people = self.factors.copy(), rows.changed
        if len(new := rows.grown[rows.before.item_counts[rows.grown] == 0]):
            queries, takers = self._queries(people)[0], people.pairs.matrix(len(factors))[:, new].T
            counts = takers.sum(axis=1)[:, None]
            factors[new] = unit(takers @ (queries - queries.mean(axis=0))) * counts / (counts + TAKERS_FOR_HALF)
        log = trusted(rows.after, self.rules)
        assert log.time is not None and rows.before.last_times is not None
        is_new = (rows.before.user_counts[log.owner] == 0) | (log.time > rows.before.last_times[log.owner])
        start, no_terms = next_solver.WarmStart(factors, self.mixer, is_new), sparse.csr_array((len(factors), 0))
        most, seed = EVENTS_AN_EPOCH[0], rows.settings.seed
        *_, last = next_solver.solve(log, no_terms, MORE_EPOCHS, most, seed, start)
        learned, mixer = last.weights()
        factors = np.where((rows.after.item_counts > 0)[:, None], learned, factors)
        return replace(self, factors=factors, mixer=mixer, lean=_lean(rows.after, self.rules))

    def _queries(self, histories: Histories) -> tuple[np.ndarray, np.ndarray]:
        """h, and what each was multiplied by to give it its length."""
        people = profiles(histories, self.rules)
        queries = (
            fold(people.indptr, people.item, people.memories, self.factors).reshape(-1, len(self.mixer)) @ self.mixer
        )
        stretch = next_solver.LENGTH / (np.sqrt((queries * queries).sum(axis=1, keepdims=True)) + np.float32(1e-12))
        return queries * stretch, stretch


def _lean(data: Dataset, rules: EvidenceRules) -> np.ndarray:
    counts = np.bincount(trusted(data, rules).item, minlength=len(data.items))
    return (next_solver.LEAN * np.log(counts + 0.5)).astype(np.float32)


@remembered
def steps(data: Dataset, rules: EvidenceRules) -> int:
    """How many baskets come after another."""
    rows = trusted(data, rules)
    assert rows.time is not None
    return int(np.count_nonzero((rows.time[1:] != rows.time[:-1]) & (rows.owner[1:] == rows.owner[:-1])))


def are_worth_trying(data: Dataset) -> bool:
    """Not where most rows are of items with very few rows, whose factors would cost the most and learn the least."""
    return 2 * int(data.item_counts[data.item_counts < VERY_FEW_ROWS].sum()) <= len(data)


def share_an_epoch(events: int) -> float:
    return min(1, float(np.clip(events / 4, *EVENTS_AN_EPOCH)) / max(events, 1))


def usual_epochs(data: Dataset, rules: EvidenceRules) -> int:
    in_all = THIN_STEPS_IN_ALL if is_thin(data) else STEPS_IN_ALL
    return int(np.clip(in_all // max(steps(data, rules), 1), *EPOCHS))
