"""One small adapter for each index. Each imports its library only when it is used.

An adapter is a dataclass of plain arrays, so that `mfdash.storage` can save it, with five methods:

    build(points, examples)         examples are typical queries, or None where queries resemble the points
    check(count, dimensions)        on loading: raises unless its arrays suit that many points, of that width
    efforts()                       the values worth trying, rising
    setting(effort)                 an effort in words
    candidates(queries, k, effort)  for each query, ids of which the best k by inner product are its answer;
                                    they may be in any order, repeated, or -1
"""

from mfdash.search.adapters.annoy import Annoy
from mfdash.search.adapters.descent import NeighbourDescent
from mfdash.search.adapters.exact import Exact
from mfdash.search.adapters.hnsw import Hnsw
from mfdash.search.adapters.kdtree import KdTree
from mfdash.search.adapters.lsh import Lsh
from mfdash.search.adapters.opq import Opq

Adapter = Exact | Annoy | Hnsw | Opq | Lsh | KdTree | NeighbourDescent

ADAPTERS: dict[str, type[Adapter]] = {
    "exact": Exact,
    "annoy": Annoy,
    "hnsw": Hnsw,
    "opq": Opq,
    "lsh": Lsh,
    "kdtree": KdTree,
    "pynndescent": NeighbourDescent,
}
