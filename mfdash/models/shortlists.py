"""Lists for users whose histories stayed on a cluster: from the items that were found there to be new to each."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mfdash.models.histories import Histories
from mfdash.models.scorer import Part, Scorer
from mfdash.models.topn import Lists, top_n_of_pairs

SHORTLIST = 100  # items kept for each user


@dataclass(frozen=True, eq=False)
class Shortlisted(Scorer):
    """A newcomer brings a history, and so is served from the whole catalogue."""

    whole: Scorer
    shortlists: np.ndarray  # int32, a row for each user, in which -1 is none

    def scores(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> np.ndarray:
        return self.whole.scores(histories, owner, item)

    def candidates(self, histories: Histories, n: int, allowed: np.ndarray) -> Lists:
        if (histories.users < 0).all():
            return self.whole.candidates(histories, n, allowed)
        kept = self.shortlists[histories.users]
        owner, place = np.nonzero((kept >= 0) & allowed[kept])
        item = kept[owner, place]
        if not histories.are_trained:  # they have had events since
            is_new = histories.is_new(owner, item)
            owner, item = owner[is_new], item[is_new]
        return top_n_of_pairs(owner, item, self.scores(histories, owner, item), len(histories), n)

    def parts(self, histories: Histories, owner: np.ndarray, item: np.ndarray) -> list[Part]:
        return self.whole.parts(histories, owner, item)

    def answers(self, histories: Histories) -> np.ndarray:
        return self.whole.answers(histories)

    @property
    def with_repeats(self) -> Scorer:
        return self.whole.with_repeats

    def indexed(self, wrap: Callable[[Scorer], Scorer]) -> Scorer:
        return replace(self, whole=self.whole.indexed(wrap))
