"""Scores for items without rows, from their titles and genres.

Each known item j is linked with the new item i in six ways, and a history's links are summed and mixed:

    C, the cosine of their TF-IDF rows;  N = C^3, over its sum for i;  K = T (T'T + 4 I)^-1 t_i, a ridge regression;
    the items that go with j by taste, through K; and those that the same users have, through K and through N

Three more terms guess how popular i will be. The mix is learned by hiding known items.
"""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from mfdash import parallel
from mfdash.data.dataset import Dataset
from mfdash.memo import public
from mfdash.models.histories import Histories
from mfdash.models.mixing import Mix
from mfdash.models.ridge_svd import RidgeSvd
from mfdash.models.scorer import Part, Renumbering, Scorer
from mfdash.models.spectrum import decompose, scaled_touches
from mfdash.models.tfidf import item_terms
from mfdash.models.topn import Lists, top_n_of_table
from mfdash.models.weighting import Weighting

LINKS, PRIORS = 6, 3
STARTING = [0.8, 0.6, 0.2, 0.6, 0.3, 0.5, 0.3, 0.0, -0.2]
PENALTY = 4.0
SOLVED_TERMS = 4096  # the commonest; the rest count in the cosines alone
RANK, DAMPING = 128, 0.25
TOUCHES = 400_000  # a sample of the users says which items go together
FOLDS, HIDDEN_ITEMS, USERS_A_FOLD = 4, 500, 500
CELLS_A_BLOCK = 2_000_000
CELLS_KEPT = 10_000_000  # of known items by new ones
YEAR, ERA, ERA_WEIGHT = r"\b(19\d\d|20\d\d)\b\D*$", 8, 0.25  # a year in a title is near the years around it
LIKE = "new, and like {}"


class Links(NamedTuple):
    """Of some new items."""

    table: np.ndarray  # LINKS by all items by these
    priors: np.ndarray  # PRIORS by these


@dataclass(frozen=True, eq=False)
class NewItemScorer(Scorer):
    shapes: ClassVar = {"terms": ("items", "terms"), "counts": ("items",), "touches": ("sample", "items")}

    terms: sparse.csr_array
    counts: np.ndarray  # the users of each item; it learns from those that have any
    touches: sparse.csr_array
    taste: RidgeSvd
    mix: Mix
    _kept: dict[bytes, Links] = field(default_factory=dict, init=False)
    _lock: threading.Lock = field(default_factory=threading.Lock, init=False)

    def for_items(self, old: Dataset, new: Dataset) -> "NewItemScorer":
        """What it has learned, for a data set with more items."""
        return replace(self.renumbered(Renumbering.between(old, new)), terms=terms_and_eras(new))

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        scores, (items, column) = np.empty(len(item), np.float32), np.unique(item, return_inverse=True)
        for start in range(0, len(items), self._width):
            pairs = np.flatnonzero((column >= start) & (column < start + self._width))
            people, row = np.unique(owner[pairs], return_inverse=True)
            table = self._table(self._rows(histories)[people], items[start : start + self._width])
            scores[pairs] = table[row, column[pairs] - start]
        return scores

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        items, rows, lists = np.flatnonzero(allowed), self._rows(histories), Lists.empty(len(histories), n)
        for start in range(0, len(items), self._width):
            own = items[start : start + self._width]
            found = top_n_of_table(self._table(rows, own), own, len(allowed), n, histories.seen)
            ids, scores = map(np.hstack, zip(lists, found, strict=True))
            best = np.argsort(-scores, axis=1, kind="stable")[:, :n]
            lists = Lists(np.take_along_axis(ids, best, 1), np.take_along_axis(scores, best, 1))
        return lists

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        entries, indptr = histories.pairs.entries_of(owner)
        had, (items, column) = histories.pairs.item[entries], np.unique(item, return_inverse=True)
        shares, priors = np.empty((LINKS, len(entries)), np.float32), np.empty((PRIORS, len(items)), np.float32)
        asked = column.repeat(np.diff(indptr))
        for start in range(0, len(items), self._width):
            links, own = (
                self.links(items[start : start + self._width]),
                (asked >= start) & (asked < start + self._width),
            )
            shares[:, own], priors[:, start : start + self._width] = (
                links.table[:, had[own], asked[own] - start],
                links.priors,
            )
        shares *= self._weights(histories)[entries]
        expected = sum(self.mix.term(LINKS + at, prior[column]) for at, prior in enumerate(priors))
        # Only an item with terms in common can be said to be like the new one.
        likeness = self.mix.part("likeness", range(LINKS), shares, indptr, LIKE)._replace(credit=shares[0])
        return [likeness, Part("expected popularity", np.asarray(expected), reason="new in the range")]

    def answers(self, histories: Histories) -> np.ndarray:
        return np.ones(len(histories), bool)

    def values(self, rows: sparse.csr_array, links: Links) -> list[np.ndarray]:
        return [*(rows @ one for one in links.table), *links.priors[:, None]]

    def links(self, items: np.ndarray) -> Links:
        """Kept while there is room, since the same few items are asked about again and again."""
        with self._lock:
            if (found := self._kept.get(key := items.astype(np.int64).tobytes())) is None:
                found = self._links(items)
                if sum(one.table[0].size for one in self._kept.values()) > CELLS_KEPT:
                    self._kept.popitem()
                self._kept[key] = found
            return found

    def _links(self, items: np.ndarray) -> Links:
        known, (solved, factor), asked = self._known_terms, self._solver, self.terms[items].T
        cosines = (known @ asked.tocsr()).toarray()
        regressed = np.zeros_like(cosines)
        if len(solved):
            regressed = known[:, solved] @ linalg.cho_solve(factor, asked.tocsr()[solved].toarray(), check_finite=False)
        nearest = cosines * cosines * cosines
        mass = nearest.sum(axis=0)
        nearest /= mass + 1
        taste, is_known = self.taste, self.counts > 0
        by_taste = taste.basis @ (taste.item_vectors.T @ regressed) * taste.damping[:, None]
        damping = (np.maximum(self.counts, 1) ** -DAMPING).astype(np.float32)[:, None]
        shared = (damping * (self.touches.T @ (self.touches @ one)) for one in (regressed, nearest))
        table = np.stack([cosines, nearest, regressed, by_taste, *shared], dtype=np.float32)
        table[:, ~is_known] = 0
        fame = np.log1p(self.counts, dtype=np.float32)
        fame -= fame[is_known].mean() if is_known.any() else 0
        return Links(
            table, np.array([fame @ regressed, fame @ nearest * (mass + 1) / (mass + 0.1), np.log1p(mass)], np.float32)
        )

    def _table(self, rows: sparse.csr_array, items: np.ndarray) -> np.ndarray:
        links, table = self.links(items), np.empty((rows.shape[0], len(items)), np.float32)

        def fill(start: int, stop: int) -> None:
            table[start:stop] = self.mix.scores(self.values(rows[start:stop], links))

        parallel.over(parallel.blocks(len(table), max(512, 200_000 // len(items))), fill)
        return table

    def _rows(self, histories: Histories) -> sparse.csr_array:
        return histories.pairs.matrix(len(self.counts), self._weights(histories))

    def _weights(self, histories: Histories) -> np.ndarray:
        """A rating at the bottom of the scale is no evidence of taste."""
        pairs, weights = histories.pairs, np.maximum(histories.pairs.counts, 1).astype(np.float32) ** -0.5
        return weights[pairs.owner] * ~(pairs.value < self.taste.weighting.cut)

    @property
    def _width(self) -> int:
        return max(1, CELLS_A_BLOCK // len(self.counts))

    @cached_property
    def _known_terms(self) -> sparse.csr_array:
        known = (self.terms * (self.counts > 0)[:, None]).tocsr().astype(np.float32)
        known.eliminate_zeros()
        return known

    @cached_property
    def _solver(self) -> tuple[np.ndarray, tuple]:
        known = self._known_terms
        holders = np.bincount(known.indices, minlength=known.shape[1])
        solved = np.sort(np.argsort(-holders, kind="stable")[:SOLVED_TERMS])
        gram = (known[:, solved].T @ known[:, solved]).toarray()
        gram[np.diag_indices_from(gram)] += PENALTY
        return solved, linalg.cho_factor(gram, overwrite_a=True, check_finite=False)


def terms_and_eras(data: Dataset) -> sparse.csr_array:
    """TF-IDF, in which the year that ends a title also counts for each of four overlapping spans of years."""
    terms = item_terms(data).matrix
    years = pd.to_numeric(pd.Series(data.labels.where(data.labels != data.items, "")).str.extract(YEAR)[0]).dropna()
    if len(years) < len(data.items) / 2:
        return terms
    spans = np.concatenate([4 * ((years + shift * ERA // 4) // ERA) + shift for shift in range(4)])
    places = np.tile(years.index, 4), pd.factorize(spans)[0]
    eras = sparse.csr_array(
        (np.full(len(spans), ERA_WEIGHT, np.float32), places), (len(data.items), places[1].max() + 1)
    )
    both = sparse.hstack([terms, eras], format="csr")
    return (both / np.sqrt((both * both).sum(axis=1) + 1e-12)[:, None]).tocsr().astype(np.float32)


@public
@parallel.serial_blas()
def new_item_scorer(data: Dataset) -> NewItemScorer:
    data.require_rows()
    rng, plain = np.random.default_rng(0), Weighting()
    lowest, highest = np.fmin.reduce(data.value), np.fmax.reduce(data.value)
    disliked = replace(plain, cut=float(lowest + (highest - lowest) / 4) if data.kind == "ratings" else 0.0)
    taste = RidgeSvd.of(decompose(data, RANK, DAMPING, plain, seed=0), RANK, 0.3, 0.0, disliked)
    users = rng.permutation(np.flatnonzero(data.user_counts))
    sample = users[: 1 + np.searchsorted(data.user_counts[users].cumsum(), TOUCHES)]
    touches = scaled_touches(data, DAMPING, plain)[sample]
    unscaled = Mix(np.array(STARTING, np.float32), np.ones(len(STARTING), np.float32))
    scorer = NewItemScorer(terms_and_eras(data), data.item_counts, touches, taste, unscaled)
    items = rng.permutation(np.flatnonzero(data.item_counts))
    size = max(1, min(len(items) // 10, HIDDEN_ITEMS, 4 * scorer._width))
    folds = items[: size * min(FOLDS, len(items) // size)].reshape(-1, size)
    values, hits = zip(*parallel.each(lambda hidden: _hiding(scorer, data, np.sort(hidden)), folds), strict=True)
    signals = np.concatenate(values, axis=1)
    return replace(scorer, mix=Mix.starting(STARTING, signals).learned(signals, np.vstack(hits)))


def _hiding(scorer: NewItemScorer, data: Dataset, hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The signals of these items, had they no rows, for some of the users who have any of them; and which they have."""
    is_hidden = np.isin(np.arange(len(data.items)), hidden)
    has = data.matrix()[:, hidden]
    hidden_counts = np.diff(has.indptr)
    users = np.flatnonzero((hidden_counts > 0) & (hidden_counts < data.user_counts))
    users = np.random.default_rng(int(hidden[0])).permutation(users)[:USERS_A_FOLD]
    without = replace(scorer, counts=scorer.counts * ~is_hidden)
    rows = without._rows(Histories.of(data, users))
    rows = (rows * np.sqrt(data.user_counts / np.maximum(data.user_counts - hidden_counts, 1))[users, None]).tocsr()
    values = without.values(rows.astype(np.float32), without._links(hidden))
    return np.array(np.broadcast_arrays(*values), np.float32), has[users].toarray() > 0
