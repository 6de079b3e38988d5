"""A small mix of signals: each is put on a like scale and bent, and their weights are learned from hidden items."""

from dataclasses import dataclass

import numpy as np

from mfdash.models.scorer import Part
from mfdash.models.softmax import Contest, fit_softmax

PULL = 2.0  # towards the starting weights, against a log likelihood that is summed over the lists


@dataclass(frozen=True, eq=False)
class Mix:
    """score = the sum over the signals of weight * asinh(value / scale). Signals lie along the first axis."""

    weights: np.ndarray
    scales: np.ndarray

    @classmethod
    def starting(cls, weights: list[float], values: np.ndarray) -> "Mix":
        """Scaled so that the root mean square of each signal's values is 1."""
        scales = np.sqrt([np.mean(np.square(one), dtype=np.float64) if one.size else 0 for one in values])
        return cls(np.array(weights, np.float32), np.where(scales > 1e-12, scales, 1).astype(np.float32))

    def term(self, signal: int, values: np.ndarray) -> np.ndarray:
        return self.weights[signal] * np.arcsinh(values / self.scales[signal])

    def scores(self, values: np.ndarray | list[np.ndarray]) -> np.ndarray:
        total = self.term(0, values[0])
        for signal in range(1, len(values)):
            total += self.term(signal, values[signal])
        return total

    def learned(self, values: np.ndarray, hits: np.ndarray, free: slice = slice(None)) -> "Mix":
        """By a softmax over each list's candidates. `values` is signals by lists by candidates."""
        found = hits.any(axis=1)
        if not found.any():
            return self
        curves = np.arcsinh(values[:, found] / self.scales[:, None, None]).reshape(len(values), -1)
        hits, start, is_free = hits[found], self.weights.astype(np.float64), np.zeros(len(values), bool)
        is_free[free] = True
        # A hit counts for one over the root of `wanted`. So squared, every list counts alike.
        indptr, wanted = np.arange(len(hits) + 1) * hits.shape[1], hits.sum(axis=1) ** 2
        contest = Contest(indptr, np.ascontiguousarray(curves.T, np.float32), hits.ravel(), wanted)
        return Mix(fit_softmax(contest, start, PULL, is_free, start).weights.astype(np.float32), self.scales)

    def part(self, name: str, signals: range, links: np.ndarray, indptr: np.ndarray, reason: str = "") -> Part:
        """The sum of some terms, divided among the history's items by what each adds to those signals.

        `links` has a row for each of the signals, and a column for each share.
        """
        pair, shares = np.arange(len(indptr) - 1).repeat(np.diff(indptr)), np.zeros(links.shape[1], np.float32)
        for signal, added in zip(signals, links, strict=True):
            values = np.bincount(pair, added, len(indptr) - 1)
            slopes = np.divide(self.term(signal, values), values, np.zeros(len(values)), where=values != 0)
            shares += added * slopes[pair]
        part = Part.of_shares(name, shares, indptr)
        return part._replace(reason=reason, strength=np.maximum(part.amounts, 1e-9))
