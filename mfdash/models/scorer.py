"""The one protocol through which lists, newcomers, what-if, reasons, indexes and evaluation all go."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from mfdash import checks
from mfdash.data.dataset import Dataset
from mfdash.memo import remembered
from mfdash.models.histories import Histories
from mfdash.models.learner import learner_for
from mfdash.models.presets import PRESETS
from mfdash.models.settings import Settings
from mfdash.models.topn import Lists, top_n_of_table
from mfdash.monitor import Monitor

if TYPE_CHECKING:
    from mfdash.models.vectors import VectorScorer

CELLS_A_BLOCK = 2_000_000
GROWTH = 1.25  # an item with this many times the users that it had is folded in afresh
UNACCOUNTED = "not accounted for"  # the term by which a trained vector differs from the solve that explains it
_KINDS: dict[str, type["Scorer"]] = {}


class Part(NamedTuple):
    """One named term of the scores of some pairs."""

    term: str
    amounts: np.ndarray  # one for each pair
    # Where the term is a sum over the history, what each item of it adds: pair after pair, in the order of
    # `histories.pairs.entries_of(owner)`.
    shares: np.ndarray | None = None
    # What to say of a pick that this term explains, for all pairs or for each. With shares, {} stands for an item of
    # the history, and no words mean "because you chose". Without, no words mean that it is never the reason.
    reason: str | np.ndarray = ""
    credit: np.ndarray | None = None  # what to cite items by, where their shares would mislead
    strength: np.ndarray | None = None  # its claim to be the reason. Without one, the history comes first

    @classmethod
    def of_shares(cls, term: str, shares: np.ndarray, indptr: np.ndarray) -> "Part":
        pair = np.arange(len(indptr) - 1).repeat(np.diff(indptr))
        return cls(term, np.bincount(pair, shares, len(indptr) - 1), shares)


@dataclass(frozen=True, eq=False)
class Renumbering:
    """For each id of a new data set, its position in an old one, or UNKNOWN."""

    users: np.ndarray
    items: np.ndarray
    user_tags: np.ndarray
    item_tags: np.ndarray

    @classmethod
    def between(cls, old: Dataset, new: Dataset) -> "Renumbering":
        sides = ((data.users, data.items, data.user_tags.names, data.item_tags.names) for data in (old, new))
        return cls(*(before.get_indexer(after) for before, after in zip(*sides, strict=True)))

    @remembered
    def applied(self, scorer: Any) -> Any:
        """A scorer that two others share stays shared."""
        return scorer.renumbered(self)


@dataclass(frozen=True, eq=False)
class NewRows:
    """A model's data before and after newer rows joined it, under the same ids."""

    before: Dataset
    after: Dataset
    settings: Settings

    @cached_property
    def changed(self) -> Histories:
        """The users who have newer rows, as edited histories."""
        had, has = (np.bincount(data.log.user + 1, minlength=len(data.users) + 1) for data in (self.before, self.after))
        users = np.flatnonzero(has[1:] > had[1:])
        return Histories(self.before, users, self.after, users)

    @cached_property
    def grown(self) -> np.ndarray:
        """The items that are new, or are known far better than they were."""
        return np.flatnonzero(self.after.item_counts > GROWTH * self.before.item_counts)

    def recounted(self, preset: str) -> Any:
        """The scorer of a preset that has no epochs, with the settings that it had."""
        return next(learner_for(preset, self.after).solve(self.settings, Monitor())).weights()

    @remembered
    def applied(self, scorer: Any) -> Any:
        """A scorer that two others share stays shared."""
        return scorer.updated(self)


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    """A frozen dataclass of weights that scores items for people. Only `scores` must be written.

    Pairs are given as two arrays: `owner` holds rows of the histories, and `item` positions of known items.
    """

    tag: ClassVar[str]  # what it is saved under. It never changes, whatever becomes of the class
    # The axes of each array: "users", "items", or any other name, for a length that must agree between arrays.
    shapes: ClassVar[dict[str, tuple[str, ...]]] = {}

    def __init_subclass__(cls) -> None:
        if "tag" in vars(cls):
            _KINDS[cls.tag] = cls

    @staticmethod
    def of_tag(tag: str) -> type["Scorer"]:
        """Each kind is defined beside the learner of some preset, or in what that imports."""
        modules = (preset.learner.partition(":")[0] for preset in PRESETS.values())
        while tag not in _KINDS:
            import_module(f"mfdash.models.{next(modules)}")
        return _KINDS[tag]

    @abstractmethod
    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        """One for each pair."""

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        """Each person's n best among the allowed items that they have not seen, with the scores of `scores`."""
        items = np.flatnonzero(allowed)

        def best(block: Histories) -> Lists:
            pairs = np.arange(len(block)).repeat(len(items)), np.tile(items, len(block))
            table = self.scores(block, *pairs).reshape(len(block), len(items))
            return top_n_of_table(table, items, len(allowed), n, block.seen)

        return in_blocks(histories, max(1, CELLS_A_BLOCK // max(1, len(items))), best)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        """Terms that add up to `scores`."""
        return [Part(self.tag, self.scores(histories, owner, item))]

    def answers(self, histories: Histories) -> np.ndarray:
        """A mask of the people of whom it has something to say. The rest get the model's fallback."""
        return histories.counts > 0

    @property
    def with_repeats(self) -> "Scorer":
        """What scores a list that may hold items that the person has."""
        return self

    @property
    def vectors(self) -> "VectorScorer | None":
        """The vectors behind it, for similar items, factors and indexes."""
        return None

    def similarities(self, items: np.ndarray) -> sparse.csr_array | None:
        """A row for each: what having it adds to every item's score, where the weights are from item to item."""
        return None

    def indexed(self, wrap: Callable[["Scorer"], "Scorer"]) -> "Scorer":
        """Itself, with `wrap` put around whatever finds its candidates by `vectors`."""
        return wrap(self)

    def ceiling(self, histories: Histories, products: np.ndarray) -> np.ndarray:
        """The most that an item can score for each person, if the product of their `vectors` is at most this."""
        return products

    def check(self, data: Dataset) -> None:
        """Raises a ValueError unless what was loaded fits together."""
        lengths = {"users": len(data.users), "items": len(data.items)}
        for name, axes in self.shapes.items():
            if (array := getattr(self, name)) is not None:
                shape = (lengths.setdefault(axis, length) for axis, length in zip(axes, array.shape, strict=True))
                checks.table(array, *shape, types=(*checks.FLOATS, np.int32, np.int64))
        for inner in self._inner().values():
            inner.check(data)

    def renumbered(self, places: Renumbering) -> Self:
        """The same weights for the ids of another data set, with zeros for those that are new."""
        changes: dict[str, Any] = {name: places.applied(inner) for name, inner in self._inner().items()}
        for name, axes in self.shapes.items():
            array = getattr(self, name)
            for number, axis in enumerate(axes):
                if axis in vars(places) and array is not None:
                    array = changes[name] = picked(array, getattr(places, axis), number)
        return replace(self, **changes)

    def recounted(self, data: Dataset) -> "Scorer":
        """With whatever follows the times, such as trends, counted on other events of the same ids."""
        return self

    def updated(self, rows: NewRows) -> Self:
        """With newer rows taken in cheaply: what is counted is counted again, and users and items are folded in.

        It has been renumbered for their ids already.
        """
        return replace(self, **{name: rows.applied(inner) for name, inner in self._inner().items()})

    def _inner(self) -> dict[str, "Scorer"]:
        return {one.name: part for one in fields(self) if isinstance(part := getattr(self, one.name), Scorer)}


def total(parts: list[Part]) -> np.ndarray:
    return np.sum([part.amounts for part in parts], axis=0).astype(np.float32)


def picked(array: Any, places: np.ndarray, axis: int = 0) -> Any:
    """The rows or columns of a dense or sparse array at these places, and zeros for UNKNOWN."""
    if isinstance(array, np.ndarray):
        return np.pad(array, [(0, number == axis) for number in range(array.ndim)]).take(places, axis)
    known = np.flatnonzero(places >= 0)
    ones = np.ones(len(known), array.dtype)
    picker = sparse.csr_array((ones, (known, places[known])), (len(places), array.shape[axis]))
    return sparse.csr_array(array @ picker.T if axis else picker @ array)


def in_blocks(histories: Histories, size: int, lists: Callable[[Histories], Lists]) -> Lists:
    """The lists of so many people at a time, which bounds the memory."""
    if len(histories) <= size:
        return lists(histories)
    found = [lists(histories.take(slice(start, start + size))) for start in range(0, len(histories), size)]
    return Lists(*map(np.vstack, zip(*found, strict=True)))
