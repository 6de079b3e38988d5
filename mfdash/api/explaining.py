"""One person and one item, taken apart for a page or a terminal."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mfdash.inspect.by_factor import explain_by_factor
from mfdash.models.blend.scorer import Blend
from mfdash.models.histories import Histories
from mfdash.models.model import Model
from mfdash.recommend.explain import ONE, explain
from mfdash.recommend.steps import Steps, condensed, signal_sums

__all__ = ["Explanation", "Histories", "Steps", "condensed", "signal_sums"]


@dataclass(frozen=True, eq=False)
class Explanation:
    """For a user, a newcomer or a what-if alike. With `seen`, the score is that of a list that holds repeats."""

    model: Model
    person: Histories
    item: int
    seen: bool = False

    @property
    def ways(self) -> list[str]:
        """What it can be taken apart by, the most telling first."""
        model = self.model
        has_signals = isinstance(model.scorer, Blend) and bool(model.ranker.answers(self.person)[0])
        has_factors = model.interest is not None or (model.rating is not None and model.rating.items.factors.any())
        return ["signal"] * has_signals + ["history"] + ["factor"] * bool(has_factors)

    def figures(self, by: str, names: Mapping[str, tuple[str, ...]] | None = None) -> dict[str, pd.DataFrame]:
        """The rows of `Recommender.explain`, for the "interest" and the "rating". Only the interest has signals."""
        asked = self.model, self.person, self.item
        rows = explain_by_factor(*asked, dict(names or {}), self.seen) if by == "factor" else explain(*asked, self.seen)
        found = {str(of): own for of, own in rows.groupby("of")}
        if by == "signal" and "interest" in found:
            found["interest"] = explain(*asked, self.seen, by_signal=True).query("of == 'interest'")
        return found

    @property
    def interval(self) -> tuple[float, float]:
        """In which the rating is 90% likely to lie."""
        assert self.model.predictor is not None
        _, low, high = self.model.predictor.interval(self.person, ONE, np.array([self.item]))[:, 0]
        return float(low), float(high)
