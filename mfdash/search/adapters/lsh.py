"""Random-plane hashes, compared by faiss. A hash knows only a direction, so each band of norms is searched apart."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mfdash import checks
from mfdash.models.linear import lengths
from mfdash.search.adapters.efforts import shortlists, widened
from mfdash.search.adapters.native import load_faiss

BITS = 512
BANDS = 6  # the norms in each are half those of the one before
# The cosine to hope for at each number of differing bits: an angle one standard error less than the estimate. Without
# that allowance, a long vector at right angles to the query would be last of all whenever its hash errs low.
COSINES = np.cos(np.maximum(np.linspace(0, np.pi, BITS + 1) - np.pi / 2 / BITS**0.5, 0)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Lsh:
    planes: np.ndarray
    ids: np.ndarray  # in order of falling norm, as are the next two
    hashes: np.ndarray
    norms: np.ndarray
    bands: list[int]

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray | None) -> "Lsh":
        planes = np.random.default_rng(0).standard_normal((points.shape[1], BITS), np.float32)
        norms = lengths(points)
        ids = np.argsort(-norms).astype(np.int32)
        cuts = np.searchsorted(-norms[ids], -norms.max() / 2 ** np.arange(1, BANDS))
        hashes = np.vstack([_hash(part, planes) for part in np.array_split(points, 1 + len(points) // 8192)])
        return cls(planes, ids, hashes[ids], norms[ids], sorted({0, *cuts.tolist(), len(points)}))

    def check(self, count: int, dimensions: int) -> None:
        checks.table(self.planes, dimensions, BITS)
        checks.table(self.hashes, count, BITS // 8, types=(np.uint8,))
        checks.table(self.norms, count)
        checks.positions(self.ids, count, count)
        checks.require(self.bands == sorted(set(self.bands)) and (self.bands[0], self.bands[-1]) == (0, count))

    def efforts(self) -> list[int]:
        return shortlists(len(self.ids))

    def setting(self, effort: int) -> str:
        return f"shortlist {effort:,}"

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        faiss = load_faiss()
        hashes, width = _hash(queries, self.planes), min(widened(effort, k), len(self.ids))
        places, guesses = [], []
        for start, stop in pairwise(self.bands):
            differing, found = faiss.knn_hamming(hashes, self.hashes[start:stop], min(width, stop - start))
            places.append(found + start)
            guesses.append(COSINES[differing] * self.norms[places[-1]])
            guesses[-1][:, : width // (4 * BANDS)] = np.inf  # or errors about long vectors crowd out all short ones
        best = np.argpartition(np.hstack(guesses), -width)[:, -width:]
        return self.ids[np.take_along_axis(np.hstack(places), best, axis=1)]


def _hash(vectors: np.ndarray, planes: np.ndarray) -> np.ndarray:
    return np.packbits(vectors @ planes > 0, axis=1)
