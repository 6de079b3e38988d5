"""One figure of an explanation, cut down to a few steps that a chart or a terminal can show."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mfdash.data.ids import shortened
from mfdash.models.model import Model
from mfdash.models.ratings.scorer import GLOBAL_MEAN
from mfdash.recommend.explain import HISTORY

CITED = 7  # items of a history that a chart names


def condensed(rows: pd.DataFrame, cited: int) -> pd.DataFrame:
    """The rows of one figure with the same sum: the `cited` largest of the history, and the rest of it as one."""
    past = rows["contribution"][rows["source"] == HISTORY]
    if len(past) <= cited + 1:
        return rows
    others = past.index.difference(past.abs().nlargest(cited).index)
    rest = {"of": rows["of"].iloc[0], "source": f"{len(others):,} other items", "contribution": past[others].sum()}
    return pd.concat([rows.drop(others), pd.DataFrame(rest, [past.index[-1]])]).sort_index(kind="stable")


@dataclass(frozen=True, eq=False)
class Steps:
    labels: list[str]
    amounts: np.ndarray
    from_mean: bool  # the first step is the global mean: a point to start from, so the scale need not reach zero

    @classmethod
    def of(cls, model: Model, rows: pd.DataFrame) -> "Steps":
        """For the rows of one figure. The time terms make one step."""
        steps: list[tuple[str, float]] = []
        for row in condensed(rows, CITED).itertuples():
            if row.source == HISTORY:
                mark = f" · {row.value:g}" if model.data.kind == "ratings" and not np.isnan(row.value) else ""
                steps.append((shortened(row.title, 30) + mark, row.contribution))
            elif row.source.startswith("time: "):
                so_far = steps.pop()[1] if steps and steps[-1][0] == "Time" else 0
                steps.append(("Time", so_far + row.contribution))
            else:
                steps.append((_capitalised(row.source), row.contribution))
        labels, amounts = zip(*steps, strict=True)
        return cls(list(labels), np.array(amounts), rows["source"].iloc[0] == GLOBAL_MEAN)

    @classmethod
    def of_signals(cls, rows: pd.DataFrame) -> "Steps":
        """For rows by signal: a step for each signal, the largest first."""
        sums = signal_sums(rows)
        return cls([_capitalised(name) for name in sums.index], sums.to_numpy(), False)

    @property
    def ends(self) -> np.ndarray:
        return self.amounts.cumsum()

    @property
    def starts(self) -> np.ndarray:
        return np.append(self.amounts[0] if self.from_mean else 0, self.ends[:-1])

    @property
    def scale(self) -> tuple[float, float]:
        """The lowest point, and the distance from there to the highest."""
        points = np.append(self.starts, self.ends)
        return float(points.min()), float(np.ptp(points)) or 1.0

    @property
    def decimals(self) -> int:
        """As many as the scale calls for."""
        return int(np.clip(2 - np.floor(np.log10(2 * self.scale[1])), 0, 6))

    def rounded(self, decimals: int) -> np.ndarray:
        """The amounts, each rounded up or down so that they add up to their rounded sum."""
        units = self.amounts * 10.0**decimals
        floors = np.floor(units)
        floors[np.argsort(floors - units, kind="stable")[: int(round(units.sum()) - floors.sum())]] += 1
        return floors / 10.0**decimals + 0.0

    def spelled(self, number: float, sign: str = "", decimals: int | None = None) -> str:
        return f"{number:{sign}.{self.decimals if decimals is None else decimals}f}".replace("-", "−")


def signal_sums(rows: pd.DataFrame) -> pd.Series:
    """What each signal adds, the largest first."""
    return rows.groupby("source")["contribution"].sum().sort_values(ascending=False, kind="stable")


def _capitalised(source: str) -> str:
    return source[0].upper() + source[1:]
