"""Content: the cosine of an item's TF-IDF row with those of the history. An item's own share is left out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from mfdash.compiled import kernel
from mfdash.data.dataset import Dataset
from mfdash.models.blend.profiles import VIEWS, EvidenceRules, profiles
from mfdash.models.blend.signal import Pairs, Signal
from mfdash.models.histories import Histories
from mfdash.models.scorer import NewRows
from mfdash.models.tfidf import item_terms
from mfdash.models.topn import SparseRows, top_n_of_links

ITEMS_A_TERM = 200  # that a term can propose; it scores any


@dataclass(frozen=True, eq=False)
class ContentSignal(Signal):
    tag = "content-signal"
    name, columns = "content", VIEWS
    shapes: ClassVar = {"terms": ("items", "terms"), "prominence": ("items",)}

    terms: sparse.csr_array  # TF-IDF
    prominence: np.ndarray  # of the many items that share a term, the better known are proposed

    @classmethod
    def of(cls, data: Dataset, rules: EvidenceRules) -> "ContentSignal":
        return cls(item_terms(data).matrix, ((data.item_counts + 2) ** 0.25).astype(np.float32), rules=rules)

    def updated(self, rows: NewRows) -> "ContentSignal":
        return replace(self.of(rows.after, self.rules), scales=self.scales)

    @cached_property
    def _rows(self) -> SparseRows:
        return SparseRows.of(self.terms)

    @cached_property
    def _holders(self) -> SparseRows:
        """For each term, its most telling items."""
        entries = self.terms.tocoo()
        strength = entries.data * self.prominence[entries.row]
        order = np.lexsort((-strength, entries.col))
        term = entries.col[order]
        kept = order[np.arange(len(term)) - np.searchsorted(term, term) < ITEMS_A_TERM]
        places = entries.col[kept], entries.row[kept]
        return SparseRows.of(sparse.csr_array((strength[kept], places), self.terms.shape[::-1]))

    def proposals(self, histories: Histories, n: int, allowed: np.ndarray) -> np.ndarray:
        people = profiles(histories, self.rules)
        history = people.indptr, people.item, people.views @ self.rules.mix
        words = SparseRows(*_words(history, tuple(self._rows), self.terms.shape[1]))
        return top_n_of_links(words, self._holders, allowed, n, histories.seen).items

    def values(self, histories: Histories, pairs: Pairs, had: np.ndarray) -> np.ndarray:
        history = profiles(histories, self.rules)[:3]
        return _sums(history, tuple(self._rows), self.terms.shape[1], pairs.indptr, pairs.item, had)

    def reason(self, histories: Histories, values: np.ndarray, slopes: np.ndarray) -> str:
        return "like {}"

    def contributions(self, histories: Histories, entries: np.ndarray, item: np.ndarray) -> np.ndarray:
        people = profiles(histories, self.rules)
        had = people.item[entries]
        cosines = _cosines(tuple(self._rows), self.terms.shape[1], had, item)
        return people.views[entries] * (cosines * (had != item))[:, None]


@kernel
def _words(history: tuple, terms: tuple, width: int) -> tuple:
    """Each person's weight for each term, as sparse rows."""
    (starts, had, weights), (firsts, term, tfidf) = history, terms
    most = (firsts[had + 1] - firsts[had]).sum()
    indptr, words, sums = np.zeros(len(starts), np.int64), np.empty(most, np.int32), np.zeros(most, np.float32)
    places, count = np.full(width, -1, np.int64), 0
    for person in range(len(starts) - 1):
        for row in range(starts[person], starts[person + 1]):
            for at in range(firsts[had[row]], firsts[had[row] + 1]):
                if places[term[at]] < indptr[person]:
                    places[term[at]], words[count] = count, term[at]
                    count += 1
                sums[places[term[at]]] += weights[row] * tfidf[at]
        indptr[person + 1] = count
    return indptr, words[:count], sums[:count]


@kernel
def _sums(
    history: tuple, terms: tuple, width: int, indptr: np.ndarray, item: np.ndarray, own: np.ndarray
) -> np.ndarray:
    (starts, had, views), (firsts, term, tfidf) = history, terms
    sums, profile = np.zeros((len(item), len(VIEWS)), np.float32), np.zeros((width, len(VIEWS)), np.float32)
    for person in range(len(indptr) - 1):
        if indptr[person] == indptr[person + 1]:
            continue
        for row in range(starts[person], starts[person + 1]):
            for at in range(firsts[had[row]], firsts[had[row] + 1]):
                for view in range(len(VIEWS)):
                    profile[term[at], view] += tfidf[at] * views[row, view]
        for pair in range(indptr[person], indptr[person + 1]):
            for at in range(firsts[item[pair]], firsts[item[pair] + 1]):
                for view in range(len(VIEWS)):
                    itself = tfidf[at] * views[own[pair], view] if own[pair] >= 0 else np.float32(0)
                    sums[pair, view] += tfidf[at] * (profile[term[at], view] - itself)
        for row in range(starts[person], starts[person + 1]):
            for at in range(firsts[had[row]], firsts[had[row] + 1]):
                for view in range(len(VIEWS)):
                    profile[term[at], view] = 0
    return sums


@kernel
def _cosines(terms: tuple, width: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Quickest where `right` comes in runs."""
    firsts, term, tfidf = terms
    cosines, row, spread = np.zeros(len(left), np.float32), np.zeros(width, np.float32), -1
    for pair, one in enumerate(left):
        if right[pair] != spread:
            if spread >= 0:
                row[term[firsts[spread] : firsts[spread + 1]]] = 0
            spread = right[pair]
            for at in range(firsts[spread], firsts[spread + 1]):
                row[term[at]] = tfidf[at]
        for at in range(firsts[one], firsts[one + 1]):
            cosines[pair] += tfidf[at] * row[term[at]]
    return cosines
