"""pynndescent's graph, on lifted points. One metric serves every question, since each takes a minute to compile."""

import threading
import warnings
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
from scipy import sparse

from mfdash import checks
from mfdash.errors import InputError
from mfdash.models.topn import Catalogue, top_n
from mfdash.search.adapters.efforts import beams
from mfdash.search.geometry import level, lift

NEIGHBOURS = 30
STARTING_LEAVES = 3  # from one alone, a walk can be trapped in the wrong cluster
ANSWERS_AN_EXAMPLE = 64
# With other values, the library would read the saved arrays in another way.
_PLAIN = {"metric": "euclidean", "quantization": None, "_is_sparse": False, "_bit_trees": False}

# Two threads in its parallel kernels can abort the process, and its queries share a scratch space.
_one_at_a_time = threading.RLock()


@dataclass(frozen=True, eq=False)
class NeighbourDescent:
    """What the library would pickle, taken apart into plain values and arrays."""

    tag = "Descent"

    version: str
    plain: dict[str, Any]
    arrays: dict[str, np.ndarray]
    graph: list[np.ndarray]
    tree: list[np.ndarray]
    leaf_size: int

    @classmethod
    def build(cls, points: np.ndarray, examples: np.ndarray | None) -> "NeighbourDescent":
        if len(points) < 3:
            raise InputError(f"pynndescent needs at least 3 vectors to link, and there are {len(points)}.")
        with _one_at_a_time, warnings.catch_warnings(action="ignore", category=UserWarning):
            from pynndescent import NNDescent

            neighbours = min(NEIGHBOURS, len(points) - 1)
            index = NNDescent(
                lift(points),
                n_neighbors=neighbours,
                search_tree_leaf_budget=STARTING_LEAVES,
                random_state=0,
                progressive_build=False,
                compressed=True,
            )
            if examples is None:
                index.prepare()
            else:  # users lie far from all lifted items: without links learned from examples, a walk gets lost
                answers = top_n(examples, Catalogue.of(points), min(ANSWERS_AN_EXAMPLE, len(points)))[0]
                index.prepare(query_sample=level(examples), query_neighbors=answers)
            state = index.__getstate__()
        *tree, leaf_size = state["_search_forest"][0]
        return cls(
            version("pynndescent"),
            {name: part for name, part in state.items() if isinstance(part, int | float | str | np.generic | None)},
            {name: part for name, part in state.items() if isinstance(part, np.ndarray)},
            [state["_search_graph"].indices, state["_search_graph"].indptr],
            tree,
            int(leaf_size),
        )

    @cached_property
    def _index(self) -> Any:
        from pynndescent import NNDescent

        if self.version != version("pynndescent"):
            raise InputError(f"This index was built with pynndescent {self.version}. Build it again with this version.")
        index = NNDescent.__new__(NNDescent)
        index.__setstate__(
            self.plain
            | self.arrays
            | {"_search_graph": self._links(), "_search_forest": [(*self.tree, self.leaf_size)]}
        )
        return index

    def _links(self) -> sparse.csr_array:
        count = len(self.arrays["_raw_data"])
        return sparse.csr_array((np.ones(len(self.graph[0]), np.uint8), *self.graph), (count, count))

    def check(self, count: int, dimensions: int) -> None:
        if self.version != version("pynndescent"):
            return  # it is refused on first use, with the reason
        checks.require(all(self.plain[name] == value for name, value in (_PLAIN | {"dim": dimensions + 1}).items()))
        checks.table(self.arrays["_raw_data"], count, dimensions + 1, types=(np.float32,))
        checks.table(self.arrays["_visited"], count // 8 + 1, types=(np.uint8,))
        checks.positions(self.arrays["_vertex_order"], count, count)
        for state in ("rng_state", "search_rng_state"):
            checks.table(self.arrays[state], 3, types=(np.int64,))
        self._links().check_format(full_check=True)
        planes, offsets, children, members = self.tree
        checks.table(planes, len(children), dimensions + 1, types=(np.float32,))
        checks.table(offsets, len(children), types=(np.float32,))
        checks.table(children, len(children), 2, types=(np.int32,))
        checks.positions(members, count, count)
        forks = children[:, 0] > 0  # a leaf holds the negated ends of its members
        checks.require(np.array_equal(np.sort(children[forks].ravel()), np.arange(1, len(children))))
        starts, stops = -children[~forks].T
        checks.require(
            ((starts >= 0) & (starts <= stops) & (stops <= count) & (stops - starts <= self.leaf_size)).all()
        )

    def efforts(self) -> list[int]:
        return beams(len(self.arrays["_raw_data"]))

    def setting(self, effort: int) -> str:
        return f"beam {effort:,}"

    def candidates(self, queries: np.ndarray, k: int, effort: int) -> np.ndarray:
        # The beam is widened through k: the right epsilon would depend on the spread of the norms.
        beam = min(max(effort, k), len(self.arrays["_raw_data"]))
        with _one_at_a_time:
            found = self._index.query(level(queries), beam, epsilon=0.0, return_distances=False)
            return found[:, :k].copy()
