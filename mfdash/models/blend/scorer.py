"""score(u, i) = the sum over the signals of their terms. Lists are drawn from what the signals propose."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.models.blend.again import AgainSignal
from mfdash.models.blend.content import ContentSignal
from mfdash.models.blend.crowd import PopularSignal, TrendSignal
from mfdash.models.blend.follows import FollowsSignal
from mfdash.models.blend.liking import VETO, LikingSignal
from mfdash.models.blend.next_factors import NextSignal
from mfdash.models.blend.signal import Pairs, Signal
from mfdash.models.blend.taste import TasteSignal
from mfdash.models.blend.weights import CONTEXTS, NEW, REPEATS, Weights, circumstances, contexts, weighted_signals
from mfdash.models.histories import Histories
from mfdash.models.presets import SIGNALS
from mfdash.models.ratings.scorer import RatingScorer
from mfdash.models.scorer import Part, Scorer
from mfdash.models.topn import Lists, top_n_of_pairs
from mfdash.models.vectors import VectorScorer

PEOPLE_A_BLOCK = 256
PAIRS_A_BLOCK = 50_000
FEW_ITEMS = 256  # so few are all scored
WIDER = 5  # times as many proposals, for someone who is expected to dislike the first


class Term(NamedTuple):
    signal: Signal
    weights: Weights
    values: np.ndarray  # (pairs, columns)
    curves: np.ndarray
    gate: np.ndarray  # what the contexts multiply the term by
    amounts: np.ndarray

    @property
    def slopes(self) -> np.ndarray:
        """What a unit of each value adds to the term."""
        added = (self.curves * self.weights.curves).reshape(len(self.values), 2, self.values.shape[1]).sum(axis=1)
        return np.divide(added * self.gate[:, None], self.values, np.zeros_like(added), where=abs(self.values) > 1e-20)


@dataclass(frozen=True, eq=False)
class Blend(Scorer):
    """A signal without a weight is absent, but for `taste`, `popular` and `content`, which have other uses."""

    tag = "blend"

    weights: dict[str, float]  # those of the recipe
    taste: TasteSignal
    popular: PopularSignal
    content: ContentSignal
    trend: TrendSignal | None = None
    again: AgainSignal | None = None
    follows: FollowsSignal | None = None
    next: NextSignal | None = None
    liking: LikingSignal | None = None
    lists: str = NEW

    @cached_property
    def signals(self) -> list[tuple[Signal, Weights]]:
        """Those that count. Liking always does, for its veto."""
        present = (signal for name in SIGNALS if (signal := getattr(self, name)) is not None)
        weighted = ((signal, Weights.read(self.weights, self.lists, signal)) for signal in present)
        return [(signal, weights) for signal, weights in weighted if weights.curves.any() or signal is self.liking]

    @cached_property
    def with_repeats(self) -> "Blend":
        return replace(self, lists=REPEATS) if self.lists == NEW and weighted_signals(self.weights, REPEATS) else self

    @property
    def vectors(self) -> VectorScorer:
        return self.taste.vectors

    def indexed(self, wrap: Callable[[Scorer], Scorer]) -> "Blend":
        return replace(self, taste=self.taste.indexed(wrap))

    def weighted(self, weights: dict[str, float]) -> "Blend":
        """With these weights, and without the signals that they leave out."""
        unused = {"trend", "again", "follows", "next"} - weighted_signals(weights)
        return replace(self, weights=weights, **dict.fromkeys(unused))  # type: ignore[arg-type]

    def with_liking(self, predictor: RatingScorer) -> "Blend":
        return replace(self, liking=LikingSignal(predictor, rules=self.popular.rules))

    def recounted(self, data: Dataset) -> "Blend":
        """With what is popular and trending counted afresh."""
        counted: dict[str, Any] = {
            one.name: one.recounted(data) for one in (self.popular, self.trend) if one is not None
        }
        return replace(self, **counted)

    def answers(self, histories: Histories) -> np.ndarray:
        """The crowd's weights were learned beside personal terms, so they would not serve someone who has none."""
        pairs = histories.pairs
        if not len(pairs):
            return super().answers(histories)
        return (
            np.bincount(pairs.owner, self._telling[pairs.item] & self.popular.rules.counts(pairs), len(histories)) > 0
        )

    @cached_property
    def _telling(self) -> np.ndarray:
        """A mask of the items that give a history something to go by."""
        used = weighted_signals(self.weights, self.lists)
        is_described = (np.diff(self.content.terms.indptr) > 0) & ("content" in used)
        return self.taste.vectors.is_linked | is_described | ("again" in used)

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        lists = Lists.empty(len(histories), n)

        def fill(start: int, stop: int) -> None:
            block = histories if stop - start == len(histories) else histories.take(slice(start, stop))
            lists.items[start:stop], lists.scores[start:stop] = self._best(block, n, allowed)

        parallel.over(parallel.blocks(len(histories), max(1, min(PEOPLE_A_BLOCK, PAIRS_A_BLOCK // max(n, 1)))), fill)
        return lists

    def proposals(self, histories: Histories, n: int, allowed: np.ndarray) -> list[np.ndarray]:
        """A table from each signal. `popular` proposes even without a weight, so that every list is filled."""
        if (count := int(np.count_nonzero(allowed))) <= FEW_ITEMS:
            return [self.popular.proposals(histories, count, allowed)]
        proposing = {self.popular: None, **{signal: None for signal, _ in self.signals if signal.proposes}}
        return [signal.proposals(histories, max(n, signal.proposes), allowed) for signal in proposing]

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        pairs, places = Pairs.of(owner, item, len(histories))
        scores, asked = np.empty(len(pairs), np.float32), pairs.indptr + np.append(0, histories.counts.cumsum())

        def fill(start: int, stop: int) -> None:
            own = slice(pairs.indptr[start], pairs.indptr[stop])
            if own.stop > own.start:
                block = histories if stop - start == len(histories) else histories.take(slice(start, stop))
                scores[own] = self._sum(block, Pairs(pairs.indptr[start : stop + 1] - own.start, pairs.item[own]))[0]

        cuts = np.searchsorted(asked, np.arange(0, asked[-1], PAIRS_A_BLOCK))
        parallel.over(np.unique(np.append(cuts, len(histories))), fill)
        return scores[places]

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        pairs, places = Pairs.of(owner, item, len(histories))
        had, parts = histories.pairs.find(pairs.owner, pairs.item), {}
        with parallel.serial_blas():
            for term in self._terms(histories, pairs, had):
                figures = term.values[places], term.slopes[places], term.amounts[places]
                parts[term.signal.name] = term.signal.part(histories, owner, item, *figures)
        # Trend and popularity overlap, so one's weight often takes back part of the other's. They make one claim.
        crowd = [parts[name] for name in ("popular", "trend") if name in parts]
        for part in crowd:
            is_leading = part.amounts >= np.max([one.amounts for one in crowd], axis=0)
            parts[part.term] = part._replace(strength=sum(one.amounts for one in crowd) * is_leading)
        return list(parts.values())

    def _best(self, histories: Histories, n: int, allowed: np.ndarray, wider: bool = False) -> Lists:
        tables = self.proposals(histories, WIDER * max(n, self.popular.proposes) if wider else n, allowed)
        if wider and self.liking:
            tables.append(self.liking.proposals(histories, n, allowed))
        pairs = Pairs.among(np.concatenate(tables, axis=1), len(allowed))
        scores, vetoed = self._sum(histories, pairs, np.full(len(pairs), -1))
        lists = top_n_of_pairs(pairs.owner, pairs.item, scores, len(histories), n)
        if vetoed is not None and not wider:
            short = np.flatnonzero(np.bincount(pairs.owner[~vetoed], minlength=len(histories)) < n)
            if len(short):
                lists.items[short], lists.scores[short] = self._best(histories.take(short), n, allowed, wider=True)
        return lists

    def _sum(
        self, histories: Histories, pairs: Pairs, had: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The scores, and a mask of the pairs that liking vetoes."""
        had = histories.pairs.find(pairs.owner, pairs.item) if had is None else had
        scores, vetoed = np.zeros(len(pairs), np.float32), None
        for term in self._terms(histories, pairs, had):
            scores += term.amounts
            if isinstance(term.signal, LikingSignal):
                vetoed = term.signal.vetoes(term.values)
        return scores, vetoed

    def _terms(self, histories: Histories, pairs: Pairs, had: np.ndarray) -> Iterator[Term]:
        context = contexts(circumstances(histories), self._usual, pairs.owner, had)
        for signal, weights in self.signals:
            values = signal.values(histories, pairs, had)
            curves, gate = signal.curves(values, histories, pairs), np.maximum(1 + context @ weights.contexts, 0)
            amounts = (curves @ weights.curves) * gate
            if isinstance(signal, LikingSignal):
                amounts -= np.float32(VETO) * signal.vetoes(values)
            yield Term(signal, weights, values, curves, gate, amounts)

    @cached_property
    def _usual(self) -> np.ndarray:
        return np.array([self.weights.get(f"usual.{name}", 0) for name in CONTEXTS[:2]], np.float32)
