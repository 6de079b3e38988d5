"""A small mix of signals: each is put on a like scale and bent, and their weights are learned from hidden items."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from mfdash.models.scorer import Part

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
        wanted = (hits[found] / hits[found].sum(axis=1, keepdims=True)).astype(np.float32)
        observed, weights = curves @ wanted.ravel(), self.weights.copy()

        def loss(trial: np.ndarray) -> tuple[float, np.ndarray]:
            weights[free], moved = trial, trial - self.weights[free]
            scores = (weights @ curves).reshape(wanted.shape)
            scores -= (top := scores.max(axis=1, keepdims=True))
            totals = np.exp(scores, out=scores).sum(axis=1, keepdims=True)
            slopes = (curves @ (scores / totals).ravel() - observed)[free]
            surprise = (np.log(totals) + top).sum(dtype=np.float64) - observed.astype(np.float64) @ weights
            return surprise + PULL * moved @ moved / 2, slopes + PULL * moved

        start = self.weights[free].astype(np.float64)
        weights[free] = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
        return Mix(weights, self.scales)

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
