"""A signal: a scorer that measures one kind of evidence in a few columns, for the blend to weigh."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from mfdash.compiled import dot, kernel
from mfdash.data.dataset import Dataset
from mfdash.models.blend.profiles import EvidenceRules
from mfdash.models.histories import Histories
from mfdash.models.scorer import Part, Scorer

PROPOSALS = 30
ROUNDING = 1e-6  # less than this is no evidence


@dataclass(frozen=True, eq=False)
class Pairs:
    """Items for each person of a batch, as sparse rows."""

    indptr: np.ndarray  # int64
    item: np.ndarray  # int32

    @classmethod
    def of(cls, owner: np.ndarray, item: np.ndarray, people: int) -> tuple["Pairs", np.ndarray]:
        """From pairs in any order; and the place of each."""
        order = np.argsort(owner, kind="stable")
        return cls(np.searchsorted(owner[order], np.arange(people + 1)), item[order].astype(np.int32)), order.argsort()

    @classmethod
    def among(cls, table: np.ndarray, items: int) -> "Pairs":
        """The distinct items of each row of a table, in which -1 is none."""
        return cls(*_distinct(table, items))

    def __len__(self) -> int:
        return len(self.item)

    @cached_property
    def owner(self) -> np.ndarray:
        return np.arange(len(self.indptr) - 1).repeat(self.indptr[1:] - self.indptr[:-1])


@dataclass(frozen=True, eq=False, kw_only=True)
class Signal(Scorer):
    """By itself it scores by one fixed `mix` of its columns. That is also how it proposes candidates to the blend."""

    name: ClassVar[str]
    columns: ClassVar[tuple[str, ...]]
    proposes: ClassVar[int] = PROPOSALS

    rules: EvidenceRules
    scales: np.ndarray | None = None  # a value that counts as high, for each column

    @property
    def mix(self) -> np.ndarray:
        return self.rules.mix

    @abstractmethod
    def values(self, histories: Histories, pairs: Pairs, had: np.ndarray) -> np.ndarray:
        """float32 (pairs, columns). `had` is each pair's entry in `histories.pairs`, or -1."""

    def contributions(self, histories: Histories, entries: np.ndarray, item: np.ndarray) -> np.ndarray | None:
        """What each of these entries of the histories adds to an item's values. None if they belong to the item."""
        return None

    def proposals(self, histories: Histories, n: int, allowed: np.ndarray) -> np.ndarray:
        return self.candidates(histories, n, allowed).items

    def curves(self, values: np.ndarray, histories: Histories, pairs: Pairs) -> np.ndarray:
        """Two functions of each column, both 0 at 0: one that rises at once and one that rises late."""
        levels = np.maximum(values, 0) / self.scales
        return np.log1p(np.concatenate([10 * levels, levels], axis=1))

    def reason(self, histories: Histories, values: np.ndarray, slopes: np.ndarray) -> str | np.ndarray:
        """As `Part.reason`."""
        return ""

    def telling(self, values: np.ndarray, slopes: np.ndarray) -> np.ndarray | None:
        """For each pair, a mask of the columns that its reason speaks of, unless that is all of them."""
        return None

    def scaled(self, sample: Histories) -> Self:
        """With scales that suit its data, so that the same weights serve for more rows or fewer."""
        pairs = self.usual_pairs(sample)
        values = self.values(sample, pairs, sample.pairs.find(pairs.owner, pairs.item))
        positive = (column[column > ROUNDING] for column in values.T)
        return replace(
            self, scales=np.array([np.quantile(one, 0.75) if len(one) else 1 for one in positive], np.float32)
        )

    def usual_pairs(self, sample: Histories) -> Pairs:
        taken = sample.trained.item_counts > 0
        return Pairs.among(self.proposals(sample, PROPOSALS, taken), len(taken))

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return self._values_of(histories, owner, item) @ self.mix

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        values = self._values_of(histories, owner, item)
        return [self.part(histories, owner, item, values, np.tile(self.mix, (len(item), 1)), values @ self.mix)]

    def part(
        self,
        histories: Histories,
        owner: np.ndarray,
        item: np.ndarray,
        values: np.ndarray,
        slopes: np.ndarray,
        amounts: np.ndarray,
    ) -> Part:
        """A term divided among the history's items, given what a unit of each value adds to it."""
        entries, indptr = histories.pairs.entries_of(owner)
        counts, reason = np.diff(indptr), self.reason(histories, values, slopes)
        shares = self.contributions(histories, entries, item.astype(np.int32).repeat(counts))
        if shares is None:
            return Part(self.name, amounts, reason=reason, strength=amounts)
        shares = shares * slopes.repeat(counts, axis=0)
        telling = self.telling(values, slopes)
        credit = None if telling is None else np.einsum("ec,ec->e", shares, telling.repeat(counts, axis=0))
        return Part(self.name, amounts, np.einsum("ec->e", shares), reason, credit, amounts)

    def _values_of(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        pairs, places = Pairs.of(owner, item, len(histories))
        return self.values(histories, pairs, histories.pairs.find(pairs.owner, pairs.item))[places]

    def check(self, data: Dataset) -> None:
        super().check(data)
        if self.scales is not None and (self.scales.shape != (len(self.columns),) or not (self.scales > 0).all()):
            raise ValueError(f"the scales of {self.name} don't fit")


def wording(*cases: tuple[np.ndarray, str]) -> np.ndarray:
    """For each pair, the words of the first case that holds, or none."""
    holds = np.array([*(mask for mask, _ in cases), np.ones(len(cases[0][0]), bool)])
    return np.array([*(words for _, words in cases), ""], object)[holds.argmax(axis=0)]


@kernel
def products(indptr: np.ndarray, item: np.ndarray, queries: np.ndarray, table: np.ndarray) -> np.ndarray:
    """[pair, view] is queries[person, view] . table[item]."""
    found = np.empty((len(item), queries.shape[1]), np.float32)
    for person in range(len(queries)):
        for at in range(indptr[person], indptr[person + 1]):
            for view in range(queries.shape[1]):
                found[at, view] = dot(queries[person, view], table[item[at]])
    return found


@kernel
def _distinct(table: np.ndarray, items: int) -> tuple[np.ndarray, np.ndarray]:
    taken = np.full(items, -1, np.int32)
    indptr, found = np.zeros(len(table) + 1, np.int64), np.empty(table.size, np.int32)
    count = 0
    for person in range(len(table)):
        for item in table[person]:
            if item >= 0 and taken[item] != person:
                taken[item], found[count] = person, item
                count += 1
        indptr[person + 1] = count
    return indptr, found[:count]
